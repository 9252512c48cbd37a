"""Witnesses: predictors of a task's class that never see that task's own answers.

A witness learns from the crowd's beliefs T (tasks × classes) and gives one or more sets of scores.
Centre T on its n tasks. With orthonormal places U and energies s, ridge regression fits H·T, where
H = U·diag(s/(s+λ))·Uᵀ. With h_i = H_ii + 1/n, the fit that leaves task i out exceeds the mean of
the other tasks by

    ((H·T)_i − h_i·T_i) / (1 − h_i) + T_i / (n − 1)

Without the terms in n, a task's own belief would leak back through the mean.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from crowdloom.consensus.content.prior import Readout
from crowdloom.data.arrays import Bools, Floats, Ints
from crowdloom.data.sparsity import Rows
from crowdloom.data.views import View
from crowdloom.transfer.lenses import Lens, LogOdds, Nearness, Plain, Rarity, SourceAxes
from crowdloom.transfer.spectrum import WHOLE, Spectrum

PENALTIES = (0.03, 0.3, 3.0, 30.0)  # λ, where a task's features have a mean square of 1
AXES = 256
FEWEST_TASKS = 5


@dataclass(frozen=True, eq=False)
class Testimony:
    """`scores` takes some tasks and their beliefs, and gives sets × classes × tasks.

    `readout` takes a weight for each set, and gives their weighted sum for use on other tasks.
    """

    scores: Callable[[Ints | slice, Floats], Floats]
    readout: Callable[[Floats], Readout]


@dataclass(frozen=True, eq=False)
class Ridge:
    """One set of scores for each penalty. A task that lacks the view has a place of zeros."""

    view: int
    lens: Lens
    spectrum: Spectrum
    shrink: Floats  # penalties × axes: s / (s + λ)
    known: Bools

    @classmethod
    def of(cls, number: int, lens: Lens, view: View) -> Ridge:
        known = _known(view)
        spectrum = Spectrum.of(lens.features(known), AXES)
        # Nearness to landmarks is a sample of a kernel's columns, whose energies are its squares.
        energy = np.sqrt(spectrum.energy) if isinstance(lens, Nearness) else spectrum.energy
        energy = energy * (known.shape[0] / max(energy.sum(), 1e-9))
        shrink = energy / (energy + np.array(PENALTIES, np.float32)[:, None])
        top = (energy / energy.max(initial=1e-9)) ** 3 / 2
        shrink = np.vstack([shrink, top])
        places = _spread(spectrum.places, view.known)
        return cls(number, lens, replace(spectrum, places=places), shrink, view.known)

    @cached_property
    def leverage(self) -> Floats:
        """h, as penalties × 1 × tasks."""
        return (self.shrink @ (self.spectrum.places**2).T + 1 / self.count)[:, None].clip(max=0.999)

    @cached_property
    def count(self) -> int:
        return int(np.count_nonzero(self.known))

    def mean(self, beliefs: csr_array) -> Floats:
        return (self.known @ beliefs / self.count)[:, None]

    def main_axes(self, count: int) -> Readout:
        """A readout whose scores are a task's coordinates on the top axes."""
        slopes = self.spectrum.axes[:, :count] * np.sqrt(self.spectrum.energy[:count])
        return Readout(self.view, self.lens, slopes, -self.spectrum.mean @ slopes)

    def learn(self, beliefs: csr_array) -> Testimony:
        places, mean = self.spectrum.places, self.mean(beliefs)
        fitted = self.shrink[:, None] * (beliefs.T @ places)  # penalties × classes × axes

        def scores(tasks: Ints | slice, own: Floats) -> Floats:
            leverage, own = self.leverage[:, :, tasks], (own - mean) * self.known[tasks]
            flat = fitted.reshape(len(fitted) * len(own), -1) @ places[tasks].T
            fit = flat.reshape(len(fitted), *own.shape)
            return (fit - leverage * own) / (1 - leverage) + own / (self.count - 1)

        def readout(weights: Floats) -> Readout:
            slopes = self.spectrum.axes @ np.tensordot(weights, fitted, 1).T
            return Readout(self.view, self.lens, slopes, -self.spectrum.mean @ slopes)

        return Testimony(scores, readout)


@dataclass(frozen=True, eq=False)
class RareTerms:
    """What the top axes of a terms view leave out: a vote of the tasks that share rare terms."""

    top: Ridge
    terms: csr_array

    @cached_property
    def leverage(self) -> Floats:
        """Each task's squared distance from the top axes, times n / (n − 1) for the mean."""
        spectrum, count = self.top.spectrum, self.top.count
        squares = self.terms.multiply(self.terms).sum(axis=1) - 2 * self.terms @ spectrum.mean
        squares += spectrum.mean @ spectrum.mean - spectrum.places**2 @ spectrum.energy
        return squares * count / (count - 1)

    def learn(self, beliefs: csr_array) -> Testimony:
        spectrum, known, mean = self.top.spectrum, self.top.known, self.top.mean(beliefs)
        slopes = (self.terms.T @ beliefs).toarray() - np.outer(spectrum.mean, known @ beliefs)
        slopes -= spectrum.axes @ (spectrum.energy * (beliefs.T @ spectrum.places)).T
        offset = -spectrum.mean @ slopes

        def scores(tasks: Ints | slice, own: Floats) -> Floats:
            fitted = (self.terms[tasks] @ slopes + offset).T
            return ((fitted - self.leverage[tasks] * (own - mean)) * known[tasks])[None]

        return Testimony(scores, lambda w: Readout(self.top.view, Plain(), w * slopes, w * offset))


@dataclass(frozen=True, eq=False)
class Verbatim:
    """A model's class probabilities, taken at their word. It has nothing to learn."""

    view: int
    log_odds: Floats  # tasks × classes

    def learn(self, beliefs: csr_array) -> Testimony:
        identity = np.eye(self.log_odds.shape[1], dtype=np.float32)
        return Testimony(
            lambda tasks, _: self.log_odds[tasks].T[None],
            lambda weight: Readout(self.view, LogOdds(), weight * identity, 0 * identity[0]),
        )


Witness = Ridge | RareTerms | Verbatim


def witnesses_of(number: int, view: View) -> Iterator[Witness]:
    """The witnesses of one view of the tasks that have answers."""
    if view.kind == "probabilities" and view.known.any():
        yield Verbatim(number, LogOdds().features(view.values) * view.known[:, None])
    if np.count_nonzero(view.known) < FEWEST_TASKS:
        return
    ridge = Ridge.of(number, LogOdds() if view.kind == "probabilities" else Plain(), view)
    yield ridge
    if isinstance(view.values, csr_array):
        if ridge.count > WHOLE and len(ridge.spectrum.energy) >= AXES:
            yield RareTerms(ridge, view.values)
    elif view.kind != "probabilities":
        yield Ridge.of(number, Nearness.of(_known(view)), view)


def source_witnesses(number: int, view: View, source: View) -> Iterator[Witness]:
    """The same view, seen along a source's main axes and against its everyday terms."""
    counts = np.count_nonzero(view.known), np.count_nonzero(source.known)
    if view.kind != "probabilities" and min(counts) >= FEWEST_TASKS:
        yield Ridge.of(number, SourceAxes.of(_known(source), _known(view)), view)
        if view.kind == "terms":
            yield Ridge.of(number, Rarity.of(_known(source), _known(view)), view)


def _known(view: View) -> Rows:
    return view.rows(np.flatnonzero(view.known)).values


def _spread(rows: Floats, known: Bools) -> Floats:
    if known.all():
        return rows
    spread = np.zeros((len(known), rows.shape[1]), rows.dtype)
    spread[known] = rows
    return spread
