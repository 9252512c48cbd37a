"""Data held as blocks of whole tasks. Models ask for sums over them and never hold all rows."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from typing import Any

# Numbers in a block's largest array. It ignores the core count, so all machines sum alike.
BLOCK_SIZE = 1 << 21
THREADS = min(os.cpu_count() or 1, 8)
_POOL_NAME = "crowdloom-pool-"


@dataclass(frozen=True)
class Blocks[Block]:
    """Blocks in memory, worked on by threads: NumPy and SciPy release the interpreter lock."""

    parts: Sequence[Block]

    def map[Value](self, derive: Callable[[Block], Value]) -> Blocks[Value]:
        return Blocks(list(self._apply(derive)))

    def sum[Sums: tuple[Any, ...]](self, measure: Callable[[Block], Sums]) -> Sums:
        """Add up, field by field, the tuple that `measure` gives for each block."""
        results = self._apply(measure)
        total: Any = next(results)
        for result in results:
            total = tuple(left + right for left, right in zip(total, result, strict=True))
        return total

    def collect[Value](self, extract: Callable[[Block], Value]) -> list[Value]:
        """One value a block, in task order."""
        return list(self._apply(extract))

    def _apply[Value](self, function: Callable[[Block], Value]) -> Iterator[Value]:
        # A thread of the pool that waited for the pool could wait for ever.
        if len(self.parts) == 1 or threading.current_thread().name.startswith(_POOL_NAME):
            yield from map(function, self.parts)
            return
        # A few at a time, so that results waiting to be added cannot fill the memory.
        for start in range(0, len(self.parts), 2 * THREADS):
            yield from _pool(os.getpid()).map(function, self.parts[start : start + 2 * THREADS])


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One pool a process: a forked child does not inherit its parent's threads."""
    return ThreadPoolExecutor(THREADS, thread_name_prefix=f"{_POOL_NAME}{process}")


def spans(start: int, stop: int, size: Callable[[int, int], float]) -> list[tuple[int, int]]:
    """Halve the range of tasks until `size(start, stop)` of each part fits a block."""
    if stop - start <= 1 or size(start, stop) <= BLOCK_SIZE:
        return [(start, stop)]
    middle = (start + stop) // 2
    return spans(start, middle, size) + spans(middle, stop, size)


def strips(n_rows: int, width: int) -> list[slice]:
    """Cut rows of equal width into parts that fit a block."""
    height = max(BLOCK_SIZE // max(width, 1), 1)
    return [slice(start, min(start + height, n_rows)) for start in range(0, n_rows, height)]
