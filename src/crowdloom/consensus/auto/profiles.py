"""The worker model of `auto`: crowd, worker, kind of task, confusion row, each shrunk to the last.

For worker j on a task of class k and kind m:

    accuracy      a_j  = (hits + 3 · the crowd's accuracy + 0.5 / K) / (answers + 3.5)
    on kind m     a_jm = (hits on m + 20 · a_j) / (answers on m + 20)
    expectation   b_l  = a_jm if l = k; else 1 − a_jm, split as the crowd splits its errors on k
    P(l | k, m)        = (count of l in the row + s · b_l) / (count of the row + s)

The answer being weighed is left out of these counts, so that it cannot vouch for itself.
The counts of earlier projects, if any, are added to them.
K counts each class by its presence, so that a typo or an unused class changes next to nothing.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from crowdloom.consensus.auto.memory import Memory
from crowdloom.consensus.grid import Grid
from crowdloom.consensus.tables import Counts
from crowdloom.data.arrays import Floats, Ints, totals

# Imagined answers behind each level of the model.
LIKE_THE_CROWD = 3.0
GUESSED = 0.5  # so that a newcomer may err even in a crowd that never has
ON_EACH_KIND = 20.0
OF_EACH_ERROR = 2.5
OF_THE_CROWD = 10.0

MOST_SHRINKAGE = 1e4
FULLY_PRESENT = 0.1  # of a typical class's votes
ALL = slice(None)


class LeftOut(NamedTuple):
    """Answers to weigh, with the belief that each adds to each of its n entries."""

    worker: Ints  # of each answer
    entry: Ints | slice  # n
    answer: Ints  # n: whose entry it is
    belief: Floats  # kinds × n


@dataclass(frozen=True, eq=False)
class Profiles:
    """All that the counts say of the crowd and its workers."""

    grid: Grid
    presence: Floats  # of each class, from 0 to 1
    entries: Floats  # kinds × entries
    rows: Floats  # kinds × rows
    hits: Floats  # kinds × workers
    seen: Floats  # kinds × workers
    pairs: Floats  # the crowd's count of each (label, class)
    errors: Floats  # the crowd's wrong answers on each class
    memory: Memory | None

    @classmethod
    def of(cls, grid: Grid, counts: Counts, memory: Memory | None) -> Profiles:
        entries = grid.named(counts.entries)
        pooled = entries.sum(axis=0)
        return cls(
            grid,
            _presence(grid.votes),
            entries,
            rows=grid.row_totals(entries),
            hits=grid.hits(entries),
            seen=totals(grid.worker, counts.entries, grid.n_workers),
            pairs=totals(grid.pair, pooled, 0),
            errors=totals(grid.truth, pooled * ~grid.right, grid.n_classes + 1),
            memory=memory,
        )

    @property
    def chance(self) -> float:
        return float(1 / self.presence.sum())

    def accuracy(self, hits: Floats, seen: Floats, worker: Ints | slice = ALL) -> Floats:
        """a_j, from kinds × workers counts."""
        chance, hits, seen = self.chance, hits.sum(axis=0), seen.sum(axis=0)
        all_hits, all_seen = self.hits.sum(), self.seen.sum()
        if (memory := self.memory) is not None:
            hits, seen = hits + memory.hits[worker], seen + memory.seen[worker]
            all_hits, all_seen = all_hits + memory.hits.sum(), all_seen + memory.seen.sum()
        crowd = _shrunk(all_hits, all_seen, (1 + chance) / 2, OF_THE_CROWD)
        imagined = LIKE_THE_CROWD + GUESSED
        newcomer = (LIKE_THE_CROWD * crowd + GUESSED * chance) / imagined
        return _shrunk(hits, seen, newcomer, imagined)

    def expected(self, out: LeftOut) -> Floats:
        """b: the chance of each entry's label from the worker's accuracy alone."""
        grid, n_answers = self.grid, len(out.worker)
        right = grid.right[out.entry]
        own_hits = totals(out.answer, out.belief * right, n_answers)
        hits = (self.hits.take(out.worker, axis=1) - own_hits).clip(0)
        seen = self.seen.take(out.worker, axis=1) - totals(out.answer, out.belief, n_answers)
        seen = np.maximum(seen, hits)  # the beliefs may have moved since they were counted
        accuracy = self.accuracy(hits, seen, out.worker)[None]
        if len(hits) > 1:
            accuracy = _shrunk(hits, seen, accuracy, ON_EACH_KIND)
        error_share, accuracy = self._error_share(out), accuracy.take(out.answer, axis=1)
        return np.where(right, accuracy, (1 - accuracy) * error_share)

    def _error_share(self, out: LeftOut) -> Floats:
        """Of the crowd's errors on each entry's class, the share that has its label."""
        grid = self.grid
        own = grid.named(out.belief.sum(axis=0), out.entry)
        pairs, errors = self.pairs[grid.pair[out.entry]], self.errors[grid.truth[out.entry]]
        others = (self.presence.sum() - np.append(self.presence, 0))[grid.truth[out.entry]]
        even_share = self.presence[grid.label[out.entry]] / others
        return _shrunk(pairs - own, (errors - own).clip(0), even_share, OF_EACH_ERROR * others)

    def chances(self, out: LeftOut, expected: Floats, shrinkage: float) -> Floats:
        """P(label | class, kind) for each entry."""
        own = self.grid.named(out.belief, out.entry)
        count = (self.entries[:, out.entry] - own).clip(0)
        row = (self.rows.take(self.grid.row[out.entry], axis=1) - own).clip(0)
        if self.memory is not None and len(count) == 1:  # it knows nothing of kinds
            count, row = count + self.memory.entries[out.entry], row + self.memory.rows[out.entry]
        # A rare class with free rows would turn into a cluster of other classes' tasks.
        presence = np.append(self.presence, 1)[self.grid.truth[out.entry]]
        return _shrunk(count, row, expected, shrinkage / presence)

    def measured_shrinkage(self, squares: Floats, expected: Floats) -> float:
        """The s at which rows drawn from Dirichlet(s · b) would stray from b as far as these do.

        Two answers in one row are both l with chance b_l² + r · b_l(1 − b_l), where r ≈ 1/s.
        Weigh that by u_l / b_l, where u is the presence, and the sum over l is m + (K − m) · r,
        where m = Σ u_l · b_l.
        """
        grid, squares = self.grid, self.grid.named(squares)
        count, row = self.entries[0], self.rows[0][grid.row]
        # Pairs are counted as (Σq)² − Σq², and weighed so that each row counts by its length.
        same_label = (count**2 - squares).clip(0) / (expected[0] * (row + 1))
        any_label = (count * row - squares) / (row + 1)
        presence = self.presence[grid.label]
        room = (any_label.sum() + 2) / self.chance - (presence * any_label).sum() - 2
        spread = (presence * (same_label - any_label)).sum() / room
        return float(1 / np.clip(spread, 1 / MOST_SHRINKAGE, 1))


def typical_answers(grid: Grid, counts: Counts) -> LeftOut:
    """One average answer of each cell. Leaving that out keeps a round to sparse products.

    It is exact where it matters most: for a cell with a single answer.
    """
    in_cell = totals(grid.cell, counts.entries.sum(axis=0), grid.n_cells)
    belief = counts.entries / in_cell.clip(1)[grid.cell]
    return LeftOut(grid.cell_worker, ALL, grid.cell, belief)


def _presence(votes: Floats) -> Floats:
    """A rare class counts in proportion to its votes. The two commonest always count in full."""
    typical = (votes**2).sum() / votes.sum()
    enough = min(FULLY_PRESENT * typical, np.sort(votes)[-2])
    unseen = 1 / len(votes)
    return ((votes + unseen) / (enough + unseen)).clip(max=1)


def _shrunk(
    hits: ArrayLike, seen: ArrayLike, toward: Floats | float, imagined: Floats | float
) -> Floats:
    return np.add(hits, imagined * toward) / np.add(seen, imagined)
