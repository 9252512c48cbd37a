"""Scores of ranked lists. Each array has one entry for each held-out (worker, task) pair."""

import numpy as np
from scipy.sparse import csr_array

from crowdloom.data.arrays import Floats, Ints

TOP = 10
PERCENTS = np.arange(1, 101)
_FEW = 12  # held-out tasks, for which two scans each cost less than one sort


def held_out_ranks(scores: Floats, skip: csr_array, held_out: csr_array) -> tuple[Floats, Ints]:
    """Each pair's rank from 0 among its worker's candidates, and how many those are.

    All three are workers × tasks, and the results are in the order of `held_out.data`. Every task
    is a candidate unless it is in `skip` and not held out. Ties share their mean rank; NaN is last.
    """
    ranks, candidates = np.empty(held_out.nnz), np.empty(held_out.nnz, np.int64)
    for worker in np.flatnonzero(np.diff(held_out.indptr)):
        pairs = slice(*held_out.indptr[worker : worker + 2])
        tasks = held_out.indices[pairs]
        open_tasks = np.ones(scores.shape[1], bool)
        open_tasks[skip.indices[skip.indptr[worker] : skip.indptr[worker + 1]]] = False
        open_tasks[tasks] = True
        field = scores[worker][open_tasks]
        ranks[pairs], candidates[pairs] = _ranks(scores[worker][tasks], field), len(field)
    return ranks, candidates


def _ranks(own: Floats, field: Floats) -> Floats:
    """Tied scores fill the ranks from the number that are better up to the number as good."""
    if len(own) <= _FEW and not np.isnan(own).any():
        ends = np.array([np.count_nonzero(field > s) + np.count_nonzero(field >= s) for s in own])
    else:
        best_first = np.sort(-field)
        ends = best_first.searchsorted(-own, "left") + best_first.searchsorted(-own, "right")
    return (ends - 1) / 2


def mpr(ranks: Floats, candidates: Ints, counts: Floats) -> float:
    """The mean percentile rank, weighted by count: 0 is best, and a random list scores 1/2."""
    return float(np.average(ranks / np.maximum(candidates - 1, 1), weights=counts.astype(float)))


def ndcg(ranks: Floats, workers: Ints, top: int = TOP) -> float:
    """The mean over workers of Σ 1/log₂(rank + 2) for ranks under `top`, over its best value."""
    gains = np.bincount(workers, (ranks < top) / np.log2(ranks + 2))
    sizes = np.bincount(workers)
    best = np.cumsum(1 / np.log2(np.arange(top) + 2))
    return float(np.mean(gains[sizes > 0] / best[np.minimum(sizes[sizes > 0], top) - 1]))


def precision_recall(ranks: Floats, candidates: Ints, workers: Ints) -> tuple[Floats, Floats]:
    """For each t of PERCENTS, when each worker is offered the top t% of their candidates.

    Lists are rounded up to whole tasks. Both figures pool the pairs of all workers.
    """
    sizes = candidates[np.unique(workers, return_index=True)[1]]
    hits = np.array([np.count_nonzero(ranks < np.ceil(candidates * t / 100)) for t in PERCENTS])
    offered = np.array([np.ceil(sizes * t / 100).sum() for t in PERCENTS])
    # A large tie can put more mean ranks under the limit than the list has places.
    return np.minimum(hits / offered, 1), hits / len(ranks)


def coverage(picked: Ints, n_tasks: int) -> float:
    """The share of tasks that are in somebody's list. Negative codes pad short lists."""
    return len(np.unique(picked[picked >= 0])) / n_tasks
