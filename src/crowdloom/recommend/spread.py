"""Spread the work, so that not everyone is sent to the same tasks."""

from collections.abc import Iterable, Iterator

import numpy as np

from crowdloom.recommend.top import Ranked

DEPTH = 20  # a list is chosen from this many times its length
CROWDING = 30


def shortlist(n: int) -> int:
    return DEPTH * max(n, 5)


def spread_out(chunks: Iterable[Ranked], n: int, n_tasks: int) -> Iterator[Ranked]:
    """From each shortlist in turn, the `n` tasks of least cost, still in the order of their scores.

    A task costs (its rank + n) × (1 + CROWDING × the share of the lists so far that hold it).
    Ranks, unlike scores, mean the same for every method.
    """
    held, served = np.zeros(n_tasks), 0
    for chunk in chunks:
        keep, start = np.zeros(len(chunk.task), bool), 0
        for length in chunk.lengths:
            tasks, served = chunk.task[start : start + length], served + 1
            cost = (np.arange(length) + n) * (1 + CROWDING * held[tasks] / served)
            chosen = np.argsort(cost, kind="stable")[:n]
            keep[start + chosen] = True
            held[tasks[chosen]] += 1
            start += length
        yield Ranked(chunk.row[keep], chunk.task[keep], chunk.score[keep])
