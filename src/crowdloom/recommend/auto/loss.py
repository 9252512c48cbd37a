"""How badly some scores rank the held-out tasks, and the slope of that."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from crowdloom.data.arrays import Floats, Ints, totals
from crowdloom.recommend.auto.algebra import damped
from crowdloom.recommend.auto.trials import Lists

DUELS = 12
DUEL_WEIGHT = 3.0


@dataclass(frozen=True, eq=False)
class Contest:
    """Some lists. `inputs` has a column for each held-out pair and then for each rival.

    A held-out task pays log(1 + Σ exp(s_rival − s)) over all its rivals, which orders the top of
    the list, and log(1 + exp(s_rival − s)) in duels with random ones, which orders the rest.
    """

    inputs: Floats
    owner: Ints
    stakes: Floats
    weights: Floats
    duels: Ints  # held-out pairs × DUELS, among all the rivals

    @classmethod
    def of(cls, lists: Lists, rows: slice, inputs: Callable[[Floats], Floats]) -> Contest:
        pairs = slice(*lists.owner.searchsorted([rows.start, rows.stop]))
        owner, weights = lists.owner[pairs] - rows.start, lists.weights[rows]
        ends = np.cumsum(weights, axis=1, dtype=float)
        ends = ends / np.maximum(ends[:, -1:], 1e-9) + np.arange(len(ends))[:, None]
        chance = np.random.default_rng(rows.start).random((len(owner), 1))
        draws = owner[:, None] + (np.arange(DUELS) + chance) / DUELS
        duels = np.minimum(ends.ravel().searchsorted(draws), weights.size - 1)
        stakes = damped(lists.counts[pairs]) / damped(lists.counts).mean()
        stakes *= weights.sum(axis=1)[owner] > 0  # a worker who has done everything has no rivals
        rivals = lists.rivals[:, rows].reshape(len(lists.rivals), -1)
        return cls(inputs(np.hstack([lists.held[:, pairs], rivals])), owner, stakes, weights, duels)

    def losses(self, scores: Floats) -> tuple[Floats, Floats]:
        """Each list's loss, and the slope of their sum along each score."""
        held, rivals = scores[: len(self.owner)], scores[len(self.owner) :]
        n_lists, table = len(self.weights), rivals.reshape(self.weights.shape)
        peak = table.max(axis=1, keepdims=True)
        pull = np.exp(table - peak) * self.weights
        mass = pull.sum(axis=1) + np.float32(1e-20)
        field, field_slope = _softplus((np.log(mass) + peak[:, 0])[self.owner] - held)
        duels, duel_slopes = _softplus(rivals[self.duels] - held[:, None])
        loss = self.stakes * (field + DUEL_WEIGHT * duels.mean(axis=1))
        field_slope *= self.stakes
        duel_slopes *= self.stakes[:, None] * (DUEL_WEIGHT / DUELS)
        pull *= (totals(self.owner, field_slope, n_lists) / mass)[:, None]
        on_rivals = pull.ravel() + totals(self.duels.ravel(), duel_slopes.ravel(), len(rivals))
        slopes = np.concatenate([-field_slope - duel_slopes.sum(axis=1), on_rivals], dtype="f4")
        return totals(self.owner, loss, n_lists), slopes


def _softplus(values: Floats) -> tuple[Floats, Floats]:
    """log(1 + eˣ) and its slope."""
    small = 1 + np.exp(-np.abs(values))
    loss = np.maximum(values, 0) + np.log(small)
    return loss, np.exp(values - loss)
