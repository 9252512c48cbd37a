"""Hold out parts of a history, and note the signals of what was held out and of its rivals."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from crowdloom.data.arrays import Bools, Floats, Ints
from crowdloom.data.history import History
from crowdloom.driver.blocks import Blocks
from crowdloom.driver.progress import track
from crowdloom.metrics.splits import folds
from crowdloom.recommend.auto.algebra import reciprocal
from crowdloom.recommend.auto.blend import Batch, Layout
from crowdloom.recommend.auto.ease import Ease
from crowdloom.recommend.auto.signals import Signals
from crowdloom.recommend.traces import Traces

SPLITS = 10
MOST_LISTS = 5000
MOST_HELD = 16  # of one list
RIVALS = 96


@dataclass(frozen=True, eq=False)
class Lists:
    """A list is one worker in one split: held-out tasks, and a sample of the tasks not done.

    A rival stands for `weights` tasks, so sums over the sample estimate sums over all.
    """

    held: Floats  # inputs × held-out pairs
    owner: Ints  # the list of each, in order
    counts: Floats
    rivals: Floats  # inputs × lists × rivals
    weights: Floats  # lists × rivals

    @classmethod
    def joined(cls, parts: Sequence[Lists]) -> Lists:
        firsts = np.cumsum([0, *(len(part.weights) for part in parts)])
        return cls(
            np.hstack([part.held for part in parts]),
            np.concatenate([p.owner + first for p, first in zip(parts, firsts, strict=False)]),
            np.concatenate([part.counts for part in parts]),
            np.hstack([part.rivals for part in parts]),
            np.vstack([part.weights for part in parts]),
        )


@dataclass(frozen=True, eq=False)
class Trials:
    """`met_new` says whether tasks that nobody had done were among the candidates."""

    lists: Lists
    layout: Layout
    splits: int
    met_new: bool


def run_trials(history: History, sources: Sequence[str]) -> Trials | None:
    """As many splits as it takes to get MOST_LISTS lists. None if nothing can be held out."""
    traces, random = Traces.find(history), np.random.default_rng(0)
    parts: list[Lists] = []
    splits, room, met_new = 0, MOST_LISTS, False
    n_new = np.count_nonzero(history.popularity == 0)
    with track("auto: holding out", SPLITS) as advance:
        for held in folds(history.records, SPLITS):
            kept, hidden = history.where(~held), history.where(held).counts
            kept = traces.forget(kept, random)
            # If tasks are listed only once they are done, being new gives the answer away.
            open_to_new = bool(0 < np.count_nonzero(kept.popularity == 0) <= 2 * n_new)
            candidates = open_to_new | (kept.popularity > 0)
            tried = (hidden @ candidates > 0) & (np.diff(kept.counts.indptr) > 0)
            workers = np.sort(random.permutation(np.flatnonzero(tried))[:room])
            if len(workers):
                signals = Signals(kept, Ease.fit(kept))
                parts += _try(signals, sources, workers, hidden, candidates)
                layout = Batch.of(signals, sources, workers[:1]).layout()
                splits, room, met_new = splits + 1, room - len(workers), met_new or open_to_new
            if room < MOST_LISTS // 10:
                break
            advance()
    return Trials(Lists.joined(parts), layout, splits, met_new) if parts else None


def _try(
    signals: Signals, sources: Sequence[str], workers: Ints, hidden: csr_array, candidates: Bools
) -> list[Lists]:
    def lists(rows: slice) -> Lists:
        chosen = workers[rows]
        batch, random = Batch.of(signals, sources, chosen), np.random.default_rng(chosen[0])
        held = hidden[chosen].tocoo()
        undone = np.tile(candidates, (len(chosen), 1))
        undone[(signals.history.counts[chosen] + held).nonzero()] = False
        order = np.lexsort((random.random(held.nnz), held.row))
        order = order[candidates[held.col[order]]]
        order = order[
            np.arange(len(order)) - held.row[order].searchsorted(held.row[order]) < MOST_HELD
        ]
        rivals, weights = _sample(batch, undone, random)
        return Lists(
            np.vstack(batch.at(held.row[order], held.col[order])),
            held.row[order],
            held.data[order],
            np.vstack(
                batch.at(np.arange(len(chosen)).repeat(rivals.shape[1]), rivals.ravel())
            ).reshape(-1, *rivals.shape),
            weights,
        )

    return Blocks(signals.batches(len(workers))).collect(lists)


def _sample(batch: Batch, undone: Bools, random: np.random.Generator) -> tuple[Ints, Floats]:
    """Rivals and their weights. Those that a source favours are drawn more often."""
    n_lists, n_tasks = undone.shape
    if n_tasks <= RIVALS:
        return np.tile(np.arange(n_tasks), (n_lists, 1)), undone.astype(np.float32)

    walk, _, ease, *_ = batch.pairs[0]
    others = [np.square(first) for first, *_ in batch.pairs[1:]]
    chance = np.full(walk.shape, 1 / n_tasks, np.float32)
    for favour in (walk, np.square(np.maximum(ease, 0)), *others):
        chance += favour * reciprocal(np.ones(n_tasks, np.float32) @ favour)
    chance = np.multiply(chance.T, undone, dtype=float, order="C")
    ends = np.cumsum(chance, axis=1)
    draws = (np.arange(RIVALS) + random.random((n_lists, 1))) / RIVALS * ends[:, -1:]
    rivals = np.array([row.searchsorted(at) for row, at in zip(ends, draws, strict=True)])
    weights = ends[:, -1:] / RIVALS * reciprocal(np.take_along_axis(chance, rivals, 1))
    return rivals, weights.astype(np.float32)
