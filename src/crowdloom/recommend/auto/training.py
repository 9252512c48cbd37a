"""Choose the sources that earn their place, and fit the blend of their signals."""

from dataclasses import replace

import numpy as np

from crowdloom.data.arrays import Bools, Floats
from crowdloom.driver.blocks import Blocks
from crowdloom.recommend.auto.blend import Blend, Layout, compress
from crowdloom.recommend.auto.loss import Contest
from crowdloom.recommend.auto.trials import Lists

UNITS = 12
PENALTY = 50.0
STEPS, SUM_STEPS = 100, 40
LISTS_A_BLOCK = 256
LUCK = 0.05  # the chance that a useless source is kept
LEAST_GAIN = 0.0015  # of the loss; random features gain about this, by standing in for task ids
ENOUGH_TO_DROP = 300  # held-out pairs; with fewer, a useful source could not show it


class Trainer:
    """Inputs are compressed and standardised, so that one penalty suits all weights."""

    def __init__(self, lists: Lists, layout: Layout) -> None:
        self._lists, self._layout, n_pairs = lists, layout, layout.n_pairs
        sizes = [np.abs(row[row != 0]) for row in lists.held[:n_pairs]]
        self._knees = np.array([np.median(s) / 2 if len(s) else 1 for s in sizes], np.float32)
        both = (lists.held, lists.rivals[:, lists.weights > 0])
        both_sides = [self._compressed(side) for side in both if side.size]
        self._low = np.array([side.min(axis=1) for side in both_sides]).min(axis=0)
        self._high = np.array([side.max(axis=1) for side in both_sides]).max(axis=0)
        self._mean = np.mean([side.mean(axis=1) for side in both_sides], axis=0)
        squares = [((side - self._mean[:, None]) ** 2).mean(axis=1) for side in both_sides]
        self._spread = np.sqrt(np.mean(squares, axis=0)) + np.float32(0.05)
        n_lists = len(lists.weights)
        starts = range(0, n_lists, LISTS_A_BLOCK)
        blocks = Blocks([slice(start, min(start + LISTS_A_BLOCK, n_lists)) for start in starts])
        self._contests = blocks.map(lambda rows: Contest.of(lists, rows, self._standardised))

    def choose(self) -> Bools:
        """Which sources to keep. Each must improve a weighted sum of those before it.

        If p useless inputs are added, twice the t statistic of the lists' gains is about √χ²_p.
        """
        from scipy.special import chdtri

        source = self._layout.source
        kept = np.ones(source.max() + 1, bool)
        if len(kept) == 1 or len(self._lists.owner) < ENOUGH_TO_DROP:
            return kept
        kept[1:], weights = False, np.zeros(len(source))
        weights[source == 0], losses = self._sum(source == 0, weights)
        for number in range(1, len(kept)):
            used = kept[source] | (source == number)
            tried, tried_losses = self._sum(used, weights)
            gains = losses - tried_losses
            bar = np.sqrt(chdtri(np.count_nonzero(source == number), LUCK) * len(gains)) / 2
            if gains.sum() > max(bar * gains.std(), LEAST_GAIN * losses.sum()):
                kept[number], weights[used], losses = True, tried, tried_losses
        return kept

    def blend(self, kept: Bools) -> Blend:
        used, n_pairs = kept[self._layout.source], self._layout.n_pairs
        start = np.random.default_rng(0).normal(0, 0.2, (UNITS + 1, used.sum() + 2))
        start[0] = np.r_[self._plain[used], 0, 0]
        weights = self._descend(used, start, STEPS)[0].astype(np.float32)
        inner = weights[:, :-2] / self._spread[used]
        bias = weights[:, -2] - inner @ self._mean[used]
        low, high = (ends[n_pairs:][used[n_pairs:]] for ends in (self._low, self._high))
        return Blend(self._knees[used[:n_pairs]], low, high, inner, bias, weights[1:, -1])

    @property
    def _plain(self) -> Floats:
        return self._layout.plain_weights * self._spread

    def _sum(self, used: Bools, start: Floats) -> tuple[Floats, Floats]:
        weights, losses = self._descend(used, np.r_[start[used], 0, 0][None], SUM_STEPS)
        return weights[0, :-2], losses

    def _descend(self, used: Bools, start: Floats, steps: int) -> tuple[Floats, Floats]:
        """The weights and each list's loss. A unit's row is: inner weights, bias, outer weight."""
        from scipy.optimize import minimize

        contests = self._contests.map(lambda c: replace(c, inputs=c.inputs[np.r_[used, True]]))
        centre, n_held = np.zeros(start.shape), len(self._lists.owner)
        centre[0, :-2] = self._plain[used]

        def objective(flat: Floats) -> tuple[float, Floats]:
            weights = flat.reshape(start.shape)
            loss, slope = contests.sum(lambda contest: _gradient(contest, weights))
            away = weights - centre
            total = loss + PENALTY * (away**2).sum() / 2
            return total / n_held, (slope + PENALTY * away).ravel() / n_held

        options = {"maxiter": steps, "maxcor": 20, "ftol": 1e-6}
        found = minimize(objective, start.ravel(), jac=True, method="L-BFGS-B", options=options)
        weights = found.x.reshape(start.shape)
        losses = contests.collect(lambda c: c.losses(_forward(c.inputs, weights)[0])[0])
        return weights, np.concatenate(losses)

    def _compressed(self, inputs: Floats) -> Floats:
        n_pairs = self._layout.n_pairs
        return np.vstack([compress(inputs[:n_pairs], self._knees), inputs[n_pairs:]])

    def _standardised(self, inputs: Floats) -> Floats:
        """With a last row of ones, for the bias."""
        standard = (self._compressed(inputs) - self._mean[:, None]) / self._spread[:, None]
        return np.vstack([standard, np.ones(standard.shape[1], np.float32)])


def _forward(inputs: Floats, weights: Floats) -> tuple[Floats, Floats, Floats]:
    """The scores, the units and their outer weights."""
    units = weights[:, :-1].astype(np.float32) @ inputs
    np.maximum(units[1:], 0, out=units[1:])
    outer = np.r_[1, weights[1:, -1]].astype(np.float32)
    return outer @ units, units, outer


def _gradient(contest: Contest, weights: Floats) -> tuple[float, Floats]:
    scores, units, outer = _forward(contest.inputs, weights)
    losses, slopes = contest.losses(scores)
    on_outer = units @ slopes
    on_outer[0], units[0] = 0, 1  # the weighted sum is always on, with an outer weight of 1
    np.multiply(units > 0, slopes, out=units)
    on_inner = units @ contest.inputs.T * outer[:, None]
    return float(losses.sum()), np.column_stack([on_inner, on_outer]).astype(float)
