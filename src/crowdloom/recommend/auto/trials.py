"""Hold out parts of a history, and note the signals of what was held out and of its rivals."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from crowdloom.data.arrays import Bools, Floats, Ints, ragged_range
from crowdloom.data.history import History, tally
from crowdloom.driver.blocks import Blocks
from crowdloom.driver.progress import track
from crowdloom.metrics.splits import folds
from crowdloom.recommend.auto.algebra import reciprocal
from crowdloom.recommend.auto.blend import Batch, Layout
from crowdloom.recommend.auto.ease import Ease
from crowdloom.recommend.auto.signals import Name, Signals
from crowdloom.recommend.traces import Traces

SPLITS = 10
MOST_LISTS = 5000
MOST_HELD = 16  # of one list
RIVALS = 96
NEWCOMERS, FEW_TASKS = 0.1, 3  # at least this share of the lists start from so few tasks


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


def run_trials(history: History, sources: Sequence[Name]) -> Trials | None:
    """As many splits as it takes to get MOST_LISTS lists. None if nothing can be held out."""
    traces, random = Traces.find(history), np.random.default_rng(0)
    parts: list[Lists] = []
    splits, room, with_new = 0, MOST_LISTS, _can_learn_new(history)
    with track("auto: holding out", SPLITS) as advance:
        for held in folds(history.records, SPLITS):
            kept, hidden = history.where(~held), history.where(held).counts
            tried = (hidden @ (with_new | (kept.popularity > 0)) > 0) & (_sizes(kept) > 0)
            workers = random.permutation(np.flatnonzero(tried))[:room]
            if len(workers):
                kept = traces.forget(_with_newcomers(kept, workers, random), random)
                signals = Signals(kept, Ease.fit(kept))
                candidates = with_new | (kept.popularity > 0)
                parts += _try(signals, sources, np.sort(workers), hidden, history, candidates)
                layout = Batch.of(signals, sources, workers[:1]).layout()
                splits, room = splits + 1, room - len(workers)
            if room < MOST_LISTS // 10:
                break
            advance()
    return Trials(Lists.joined(parts), layout, splits, with_new) if parts else None


def _sizes(history: History) -> Ints:
    return np.diff(history.counts.indptr)


def _can_learn_new(history: History) -> bool:
    """Whether rare tasks can stand for new ones: a split makes a task of one worker new."""
    doers = np.bincount(history.counts.indices, minlength=history.n_tasks)
    n_new, n_rare = np.count_nonzero(doers == 0), np.count_nonzero(doers == 1)
    share = n_rare / history.counts.nnz
    if history.content and share > 0.5:  # most work is on new tasks
        return True
    # If tasks are listed only once they are done, being new gives the answer away.
    listed = n_new >= n_rare / SPLITS / 2
    # Where few tasks are rare, a mass of undone ones was not passed over: it has just come in.
    passed_over = share > 0.1 or (share > 0.01 and n_new <= 5 * n_rare)
    return bool(listed and passed_over)


def _with_newcomers(history: History, workers: Ints, random: np.random.Generator) -> History:
    """The blend must serve newcomers too. If few of these workers are, the first are cut short."""
    sizes, rows = _sizes(history), history.records
    busy = workers[sizes[workers] > FEW_TASKS]
    chosen = busy[: max(int(NEWCOMERS * len(workers)) - len(workers) + len(busy), 0)]
    if not len(chosen):
        return history
    theirs = history.counts[chosen].tocoo()
    order = np.lexsort((random.random(theirs.nnz), theirs.row))
    first = order[ragged_range(sizes[chosen])[1] <= theirs.row % FEW_TASKS]
    shape = history.counts.shape
    left = tally(chosen[theirs.row[first]], theirs.col[first], np.ones(len(first)), shape)
    keep = ~np.isin(rows.worker, chosen)
    keep[~keep] = left[rows.worker[~keep], rows.task[~keep]] > 0
    return history.where(keep)


def _try(
    signals: Signals,
    sources: Sequence[Name],
    workers: Ints,
    hidden: csr_array,
    whole: History,
    candidates: Bools,
) -> list[Lists]:
    def lists(rows: slice) -> Lists:
        chosen = workers[rows]
        batch, random = Batch.of(signals, sources, chosen), np.random.default_rng(chosen[0])
        held = hidden[chosen].tocoo()
        undone = np.tile(candidates, (len(chosen), 1))
        undone[whole.counts[chosen].nonzero()] = False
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

    walk, _votes, ease, _looser_ease = batch.pairs[0]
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
