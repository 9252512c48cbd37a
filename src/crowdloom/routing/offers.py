"""Who may take which task. An offer gives a shortlist of pairs, and never all tasks × workers."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from crowdloom.data.arrays import Bools, Floats, Ints
from crowdloom.routing.queue import Queue

WORKERS_A_TASK = 4
# Where workers have tasks of their own, the best pair is often not on the most urgent task.
LISTED_DEPTH = 5


class Pairs(NamedTuple):
    task: Ints
    worker: Ints

    @classmethod
    def joined(cls, parts: Iterable[Pairs]) -> Pairs:
        return cls(*map(np.concatenate, zip(NO_PAIRS, *parts, strict=True)))

    @property
    def size(self) -> int:
        return len(self.task)

    def keys(self, width: int) -> Ints:
        """One number for each pair, where all workers are below `width`."""
        return self.task * np.int64(width) + self.worker

    def where(self, keep: Bools | Ints) -> Pairs:
        return Pairs(self.task[keep], self.worker[keep])


NO_PAIRS = Pairs(np.zeros(0, int), np.zeros(0, int))


@dataclass(frozen=True, eq=False)
class Seats:
    """The sorted `workers` who can take a task in a wave of `size`, with the `room` of each.

    `merit` gives their worth on a topic. After n picks it is divided by (1 + `rate` · n)².
    """

    size: int
    workers: Ints
    room: Floats
    merit: Callable[[int], Floats]
    rate: Floats


@dataclass(frozen=True, eq=False)
class Anything:
    """Each of the `workers` may take each of the `tasks`."""

    workers: Bools
    tasks: Bools

    def offered(self, among: Bools) -> Floats:
        """For each worker, how many of some tasks."""
        return self.workers * float(np.count_nonzero(among & self.tasks))

    def allows(self, pairs: Pairs) -> Bools:
        return self.tasks[pairs.task]

    def shortlist(self, queue: Queue, seats: Seats, wanted: int) -> tuple[Pairs, bool]:
        """About `wanted` pairs of urgent tasks and worthy workers; and whether that is all."""
        heads, whole = queue.heads(wanted // min(WORKERS_A_TASK, len(seats.workers)))
        n_tasks = sum(map(len, heads.values()))
        width = min(max(wanted // max(n_tasks, 1), WORKERS_A_TASK), len(seats.workers))
        pairs = Pairs.joined(_dealt(tasks, topic, seats, width) for topic, tasks in heads.items())
        return pairs, whole and width == len(seats.workers)


@dataclass(frozen=True, eq=False)
class Listed:
    """Only the pairs that `table`, workers × tasks, has."""

    table: csr_array

    @cached_property
    def workers(self) -> Bools:
        return np.diff(self.table.indptr) > 0

    @cached_property
    def tasks(self) -> Bools:
        return np.diff(self._by_task.indptr) > 0

    @cached_property
    def _n_tasks(self) -> int:
        return int(self.tasks.sum())

    @cached_property
    def _by_task(self) -> csr_array:
        return self.table.T.tocsr()

    def offered(self, among: Bools) -> Floats:
        return self.table.astype(bool) @ among.astype(float)

    def allows(self, pairs: Pairs) -> Bools:
        return self.values(pairs) > 0

    def values(self, pairs: Pairs) -> Floats:
        return self.table[pairs.worker, pairs.task] if pairs.size else np.zeros(0)

    def shortlist(self, queue: Queue, seats: Seats, wanted: int) -> tuple[Pairs, bool]:
        ends, wanted = self.table.indptr, LISTED_DEPTH * wanted
        theirs = int((ends[seats.workers + 1] - ends[seats.workers]).sum())
        if theirs <= wanted:
            row, task = self.table[seats.workers].nonzero()
            return Pairs(task, seats.workers[row]), True
        heads, whole = queue.heads(1 + wanted * self._n_tasks // theirs)
        tasks = np.concatenate([np.zeros(0, int), *heads.values()])
        row, worker = self._by_task[tasks].nonzero()
        return Pairs(tasks[row], worker).where(np.isin(worker, seats.workers)), whole


type Offer = Anything | Listed


def _dealt(tasks: Ints, topic: int, seats: Seats, width: int) -> Pairs:
    """Pair each task with `width` workers, each as often as they are likely to be picked.

    Picks go on until every worker's merit has sunk to one level, which bisection finds.
    """
    tickets = np.full(len(seats.workers), len(tasks))
    if width < len(seats.workers):
        merit, wanted = np.sqrt(seats.merit(topic)), width * len(tasks)

        def above(level: float) -> Ints:
            picks = np.minimum(np.ceil((merit / level - 1) / seats.rate), seats.room)
            return np.ceil(picks * wanted / seats.size).clip(0, len(tasks)).astype(int)

        low, high = merit.max() * 1e-6, merit.max()
        for _ in range(24):
            level = np.sqrt(low * high)
            low, high = (level, high) if above(level).sum() >= wanted else (low, level)
        # Equals all pass at one level, and only as many of them as are needed get in.
        tickets = above(high)
        extra = above(low) - tickets
        tickets += extra * (extra.cumsum() - extra < wanted - tickets.sum())
    workers = np.repeat(seats.workers, tickets)
    shuffled = np.random.default_rng(0).permutation(tasks)
    return Pairs(np.resize(shuffled, len(workers)), workers)
