"""Each worker's best tasks. An excluded task is left out, not scored low, so it cannot return."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from crowdloom.data.arrays import Bools, Floats, Ints, ragged_range
from crowdloom.data.history import History
from crowdloom.driver.blocks import BLOCK_SIZE, THREADS, Blocks
from crowdloom.driver.progress import track
from crowdloom.driver.threads import one_blas_thread
from crowdloom.recommend.model import Model

SHORT_LIST = 64  # up to this length, keeping a list in order beats sorting
FEW_SCORES = 1 << 16  # these are sorted sooner than the compiled scan is loaded
CHUNK_WORKERS = 256


class Ranked(NamedTuple):
    """Lists of any lengths, end to end: row after row, and within a row the best first."""

    row: Ints
    task: Ints
    score: Floats

    @property
    def lengths(self) -> Ints:
        """Of the lists that are not empty."""
        return np.diff(np.flatnonzero(np.diff(self.row, prepend=-1, append=-1)))


def best(
    model: Model,
    history: History,
    workers: Ints,
    n: int,
    skip: csr_array | None = None,
    allowed: Bools | None = None,
    also: csr_array | None = None,
) -> Iterator[Ranked]:
    """The lists of `workers` in their order, a chunk at a time, with worker codes for rows.

    `skip` and `also` are all workers × tasks: pairs to leave out, and pairs that are open though
    their task is not `allowed`. Of equal scores, the more popular task comes first.
    """
    ranks = precedence_of(history)
    # A listed task takes several times the memory of a score.
    width = history.n_tasks + 8 * min(n, history.n_tasks)
    size = int(np.clip(2 * BLOCK_SIZE // max(width, 1), 1, CHUNK_WORKERS))
    chunks = [workers[start : start + size] for start in range(0, len(workers), size)]

    def lists(chunk: Ints) -> Ranked:
        skipped = None if skip is None else skip[chunk]
        if also is not None:
            closed = csr_array((also[chunk].toarray() == 0) & (allowed is not None and ~allowed))
            skipped = closed if skipped is None else closed + skipped
        for_all = allowed if also is None else None
        ranked = top(model.scores(history, chunk), n, skipped, for_all, ranks)
        return ranked._replace(row=chunk[ranked.row])

    rounds = range(0, len(chunks), THREADS)
    with track("lists", len(rounds)) as advance:
        for start in rounds:
            with one_blas_thread():
                ready = Blocks(chunks[start : start + THREADS]).collect(lists)
            yield from ready
            advance()


def precedence_of(history: History) -> Ints:
    """Each task's rank from 0: the more popular first, then the lower code."""
    return _inverse(np.argsort(-history.popularity, kind="stable"))


def top(
    scores: Floats, n: int, skip: csr_array | None, allowed: Bools | None, precedence: Ints
) -> Ranked:
    """The `n` best columns of each row, or as many as there are, compared in single precision.

    `skip` has an entry for each excluded pair, and `allowed` marks the columns to choose from.
    `precedence` is a permutation of the columns' numbers; of equal scores, its lowest wins.
    """
    scores = np.ascontiguousarray(scores, np.float32)
    n_rows, n_tasks = scores.shape
    n = min(n, n_tasks)
    skip = csr_array(scores.shape) if skip is None else skip
    allowed = np.ones(n_tasks, bool) if allowed is None else allowed
    tasks: Ints
    lengths: Ints
    if 0 < n <= SHORT_LIST and scores.size > FEW_SCORES:
        from crowdloom.recommend.top_kernel import scan

        tasks, lengths = np.empty((n_rows, n), np.int32), np.empty(n_rows, np.int32)
        starts, skipped, ranks = (
            np.ascontiguousarray(part, np.int32) for part in (skip.indptr, skip.indices, precedence)
        )
        scan(scores, starts, skipped, ~allowed, ranks, tasks, lengths)
    else:
        tasks, lengths = _sort(scores, n, skip, allowed, precedence)
    row, place = ragged_range(lengths)
    task = tasks[row, place]
    return Ranked(row, task, scores[row, task])


def _sort(
    scores: Floats, n: int, skip: csr_array, allowed: Bools, precedence: Ints
) -> tuple[Ints, Ints]:
    """One integer holds the score above the precedence, and plain integers sort fastest."""
    # Subtracting from zero also makes the two zeros one. NaN counts as the worst score.
    bits = (0 - np.fmax(scores, -np.inf)).view(np.int32)
    bits ^= (bits >> 31) & 0x7FFFFFFF  # the bits of negative floats run backwards
    keys = bits.astype(np.int64)
    keys <<= 32
    keys |= precedence
    excluded = np.int64(0x7FFFFFFF << 32)  # above the key of any score
    keys[:, ~allowed] = excluded
    keys[ragged_range(np.diff(skip.indptr))[0], skip.indices] = excluded
    if n < keys.shape[1]:
        keys.partition(n, axis=1)
    keys = np.sort(keys[:, :n], axis=1)
    return _inverse(precedence)[keys & 0xFFFFFFFF], (keys != excluded).sum(axis=1)


def _inverse(permutation: Ints) -> Ints:
    inverse = np.empty(len(permutation), np.int32)
    inverse[permutation] = np.arange(len(permutation))
    return inverse
