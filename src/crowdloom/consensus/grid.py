"""The layout of the tables that hold P(answer | worker, true class).

A *cell* is a (worker, label) pair that occurs. An *entry* is a cell with a true class.
With few classes every cell has an entry for every class, and a task has a *slot* for each.
With many, a task has slots only for its voted classes, the common ones, and one for all the rest;
only the entries that those slots use exist. So no table is workers × classes × classes.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from crowdloom.consensus.fit import FEW_CLASSES, as_rows, negligible
from crowdloom.data.answers import NO_GOLD, Answers
from crowdloom.data.arrays import TINY, Bools, Floats, Ints, distinct, log, ragged_range, totals
from crowdloom.driver.blocks import Blocks, spans

COMMON = 0.1  # of all votes


@dataclass(frozen=True, eq=False)
class Grid:
    """The entries, sorted by `keys` = class × cells + cell. Class `n_classes` is "the rest"."""

    keys: Ints
    cell_worker: Ints
    cell_label: Ints
    n_workers: int
    votes: Floats  # for each class; a gold label counts as one
    usual: Floats | None = None  # the class shares to expect

    @property
    def n_classes(self) -> int:
        return len(self.votes)

    @property
    def complete(self) -> bool:
        return self.n_classes <= FEW_CLASSES

    @property
    def n_cells(self) -> int:
        return len(self.cell_worker)

    @cached_property
    def cell(self) -> Ints:
        return self.keys % self.n_cells

    @cached_property
    def truth(self) -> Ints:
        return self.keys // self.n_cells

    @cached_property
    def worker(self) -> Ints:
        return self.cell_worker[self.cell]

    @cached_property
    def label(self) -> Ints:
        return self.cell_label[self.cell]

    @cached_property
    def right(self) -> Bools:
        """Whether an entry's label is its class."""
        return np.equal(self.label, self.truth)

    @cached_property
    def row(self) -> Ints:
        """Numbers the (worker, class) pairs: the rows of the confusion matrices."""
        return self._with_truth(self.worker, self.n_workers)

    @cached_property
    def pair(self) -> Ints:
        """Numbers the (label, class) pairs: the cells of the whole crowd's confusion matrix."""
        return self._with_truth(self.label, self.n_classes)

    def _with_truth(self, codes: Ints, bound: int) -> Ints:
        return distinct(self.truth * bound + codes, (self.n_classes + 1) * bound)[1]

    def find(self, cell: Ints, truth: Ints) -> Ints:
        keys = truth.astype(np.int64) * self.n_cells + cell
        return keys if self.complete else np.searchsorted(self.keys, keys)

    def named(self, counts: Floats, entry: Ints | slice = slice(None)) -> Floats:
        """Drop the counts under "the rest", which stands for classes a worker has not met."""
        return counts if self.complete else counts * (self.truth[entry] < self.n_classes)

    def row_totals(self, counts: Floats) -> Floats:
        return totals(self.row, counts, int(self.row.max()) + 1)

    def hits(self, counts: Floats) -> Floats:
        """Each worker's right answers."""
        return totals(self.worker[self.right], counts[..., self.right], self.n_workers)


@dataclass(frozen=True, eq=False)
class Sheet:
    """A block of tasks laid out on a grid. Beliefs are arrays of kinds × slots × tasks."""

    answers: Answers
    first_task: int
    cell: Ints  # of each answer
    classes: Ints  # slots × tasks, or slots × 1 on a complete grid; -1 pads
    incidence: csr_array  # tasks × cells, or (slots · tasks) × entries
    start: Floats  # slots × tasks: where a fit begins
    leaning: Floats | None = None  # slots × tasks: log P(class | content) − log P(class)
    checked: Floats | None = None  # stands in for `answers.checkable` where content helps

    @property
    def complete(self) -> bool:
        return self.answers.n_classes <= FEW_CLASSES

    @property
    def span(self) -> slice:
        return slice(self.first_task, self.first_task + self.answers.n_tasks)

    @property
    def tested(self) -> Floats | Bools:
        """How far each task tests its answers, from 0 to 1."""
        return self.answers.checkable if self.checked is None else self.checked

    @property
    def bare(self) -> Sheet:
        return replace(self, leaning=None)

    def gather(self, table: Floats) -> Floats:
        """Sum a table (kinds × entries) over each task's answers."""
        sums = self.incidence @ table.reshape(-1, self.incidence.shape[1]).T
        return np.ascontiguousarray(sums.T).reshape(len(table), *self.start.shape)

    def scatter(self, beliefs: Floats) -> Floats:
        """Sum beliefs over each entry's answers: the transpose of `gather`."""
        sums = self.incidence.T @ beliefs.reshape(-1, self.incidence.shape[0]).T
        return np.ascontiguousarray(sums.T).reshape(len(beliefs), -1)

    def class_totals(self, beliefs: Floats) -> Floats:
        if self.complete:
            return beliefs.sum(axis=2)
        listed = self.classes[:-1] >= 0
        values = beliefs[:, :-1][:, listed]
        return totals(self.classes[:-1][listed], values, self.answers.n_classes)

    def log_prior(self, prior: Floats) -> Floats:
        """Spread a prior (kinds × classes) over the slots; gold rules out all slots but one."""
        if self.complete:
            slots = prior[:, :, None]
        else:
            slots = np.pad(prior, ((0, 0), (0, 2)))[:, self.classes]
            slots[:, -1] = (prior.sum(axis=1)[:, None] - slots.sum(axis=1)).clip(0)
        gold = self.answers.gold
        if gold.max() != NO_GOLD:
            slots = slots * ((gold == NO_GOLD) | (self.classes == gold))
        return log(slots) if self.leaning is None else log(slots) + self.leaning

    def rows(self, beliefs: Floats, shares: Floats) -> csr_array:
        """Beliefs (slots × tasks) as tasks × classes; the rest is split by the class `shares`."""
        if self.complete:
            return as_rows(beliefs)
        shape = (self.answers.n_tasks, self.answers.n_classes)
        floor = negligible(self.answers.n_classes)
        slot, task = np.nonzero(self.classes[:-1] >= 0)
        voted = self.classes[slot, task]
        unvoted_share = 1 - totals(task, shares[voted], shape[0])
        scale = beliefs[-1] / unvoted_share.clip(1e-9)
        commonest = np.argsort(-shares, kind="stable")
        worth_listing = np.searchsorted(-shares[commonest], -floor / scale.clip(TINY))
        other_task, rank = ragged_range(worth_listing.clip(self.classes[0] < 0))
        other = commonest[rank]
        new = ~np.isin(other_task * shape[1] + other, task * shape[1] + voted)
        keep = beliefs[slot, task] >= np.minimum(floor, beliefs[:-1].max(axis=0))[task]
        values = np.concatenate(
            [beliefs[slot, task][keep], (scale[other_task] * shares[other])[new]]
        )
        tasks = np.concatenate([task[keep], other_task[new]])
        return csr_array((values, (tasks, np.concatenate([voted[keep], other[new]]))), shape=shape)


@dataclass(frozen=True, eq=False)
class Crowd:
    grid: Grid
    sheets: Blocks[Sheet]
    n_answers: int
    n_gold: int

    @classmethod
    def of(cls, answers: Answers, kinds: int = 1, likely: csr_array | None = None) -> Crowd:
        """Lay out the answers for a model with up to `kinds` kinds of task in each class.

        With many classes, those `likely` (tasks × classes) for other reasons get a slot too.
        """
        n_classes = answers.n_classes
        cells, cell = answers.cells()
        votes = totals(answers.label, answers.weight, n_classes)
        votes += np.bincount(answers.gold[answers.gold != NO_GOLD], minlength=n_classes)
        ends = np.searchsorted(answers.task, np.arange(answers.n_tasks + 1, dtype=np.int32))
        if n_classes <= FEW_CLASSES:
            candidates, widths = None, np.full(answers.n_tasks, n_classes)
            keys: Ints = np.arange(n_classes * len(cells))
        else:
            candidates = _candidates(answers, np.flatnonzero(votes >= COMMON * votes.sum()), likely)
            widths = np.diff(candidates.indptr)
            answer, place = ragged_range(widths[answers.task])
            truth = candidates.indices[candidates.indptr[answers.task[answer]] + place]
            keys = distinct(truth.astype(np.int64) * len(cells) + cell[answer], 1 << 62)[0]
        worker, label = np.divmod(cells, n_classes)
        grid = Grid(keys, worker, label, answers.n_workers, votes, answers.usual)

        def size(start: int, stop: int) -> float:
            rows = ends[stop] - ends[start] + kinds * (stop - start)
            numbers = float(rows * widths[start:stop].max())
            # Each block hands back a whole table, so blocks smaller than that save nothing.
            return numbers if numbers > kinds * len(keys) else 0

        def sheet(span: tuple[int, int]) -> Sheet:
            start, stop = span
            listed = None if candidates is None else candidates[start:stop]
            part = answers.between(start, stop)
            return _sheet(part, start, cell[ends[start] : ends[stop]], grid, listed)

        sheets = Blocks(spans(0, answers.n_tasks, size)).map(sheet)
        return cls(grid, sheets, len(answers), int(np.count_nonzero(answers.gold != NO_GOLD)))


def _candidates(answers: Answers, common: Ints, likely: csr_array | None) -> csr_array:
    """Each task's voted, gold and likely classes, the common ones and, last, the rest."""
    known = np.flatnonzero(answers.gold != NO_GOLD)
    classes = answers.gold[known]
    if likely is not None:
        known, classes = np.hstack([(known, classes), (likely >= COMMON).nonzero()])
    always = np.append(common, answers.n_classes)
    task = np.concatenate([answers.task, known, np.arange(answers.n_tasks).repeat(len(always))])
    truth = np.concatenate([answers.label, classes, np.tile(always, answers.n_tasks)])
    votes = np.pad(answers.weight, (0, len(task) - len(answers)))
    return csr_array((votes, (task, truth)), shape=(answers.n_tasks, answers.n_classes + 1))


def _sheet(part: Answers, first: int, cell: Ints, grid: Grid, listed: csr_array | None) -> Sheet:
    n_tasks = part.n_tasks
    if listed is None:
        classes: Ints = np.arange(grid.n_classes)[:, None]
        ends = np.searchsorted(part.task, np.arange(n_tasks + 1, dtype=np.int32)).astype(np.int32)
        incidence = csr_array((part.weight, cell, ends), shape=(n_tasks, grid.n_cells))
        votes = totals(part.label * n_tasks + part.task, part.weight, grid.n_classes * n_tasks)
        votes = votes.reshape(-1, n_tasks)
    else:
        widths = np.diff(listed.indptr)
        task, slot = ragged_range(widths)
        n_slots = max(widths.max(), 2)
        slot[listed.indices == grid.n_classes] = n_slots - 1
        classes, votes = np.full((n_slots, n_tasks), -1), np.zeros((n_slots, n_tasks))
        classes[slot, task], votes[slot, task] = listed.indices, listed.data
        slot, answer = np.nonzero((classes >= 0)[:, part.task])
        task = part.task[answer]
        places = (slot * n_tasks + task, grid.find(cell[answer], classes[slot, task]))
        incidence = csr_array((part.weight[answer], places), shape=(votes.size, len(grid.keys)))
    start = np.where(part.gold == NO_GOLD, votes / part.voices.clip(1), classes == part.gold)
    return Sheet(part, first, cell, classes, incidence, start)
