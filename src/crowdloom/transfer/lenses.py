"""Ways to look at a view. Each turns its rows into features on which a linear model is fitted."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array, diags_array

from crowdloom.data.arrays import Floats, evenly, unit_rows
from crowdloom.data.sparsity import Rows
from crowdloom.transfer.spectrum import Spectrum

LANDMARKS = 384
SOURCE_AXES = 64
BACKGROUND = 3.0  # a term that is this much commoner here than in a source gets half weight
LEAST_PROBABILITY = 1e-3


@dataclass(frozen=True)
class Plain:
    def features(self, values: Rows) -> Rows:
        return values


@dataclass(frozen=True)
class LogOdds:
    """For a model's class probabilities. None of them is taken as certain."""

    def features(self, values: Rows) -> Floats:
        logs = np.log(values + np.float32(LEAST_PROBABILITY / values.shape[1]))
        return logs - logs.mean(axis=1, keepdims=True)


@dataclass(frozen=True, eq=False)
class Nearness:
    """exp(−distance / reach) to some landmark tasks, which lets the classes' borders bend."""

    landmarks: Floats
    reach: float

    @classmethod
    def of(cls, values: Floats) -> Nearness:
        landmarks = values[evenly(len(values), LANDMARKS / len(values))]
        return cls(landmarks, float(np.sqrt(landmarks.var(axis=0).sum())) or 1.0)

    def features(self, values: Rows) -> Floats:
        squares = values @ (-2 * self.landmarks.T)
        squares += np.einsum("td,td->t", values, values)[:, None]
        squares += np.einsum("td,td->t", self.landmarks, self.landmarks)
        distances = np.sqrt(squares.clip(0, out=squares), out=squares)
        return np.exp(np.divide(distances, -self.reach, out=distances), out=distances)


@dataclass(frozen=True, eq=False)
class SourceAxes:
    """A task's direction among the axes along which a source's tasks differ most.

    Words that go together there then count as alike here, though no two tasks here show it.
    """

    axes: Floats  # width × axes
    centre: Floats

    @classmethod
    def of(cls, source: Rows, target: Rows) -> SourceAxes:
        spectrum = Spectrum.of(source, SOURCE_AXES)
        axes = (spectrum.axes * spectrum.energy**0.75)[:, :SOURCE_AXES]
        return cls(axes, target.mean(axis=0) @ axes)

    def features(self, values: Rows) -> Floats:
        return unit_rows(values @ self.axes - self.centre)


@dataclass(frozen=True, eq=False)
class Rarity:
    """Terms weighed by how peculiar they are to the project, with a source as the background.

    A few tasks cannot tell a topic's words from everyday ones; thousands of other texts can.
    """

    weights: Floats

    @classmethod
    def of(cls, source: csr_array, target: csr_array) -> Rarity:
        there, here = ((rows > 0).mean(axis=0) for rows in (source, target))
        here = here.clip(1 / target.shape[0])
        return cls((here / (here + BACKGROUND * there)).astype(np.float32))

    def features(self, values: Rows) -> csr_array:
        weighed = values @ diags_array(self.weights)
        lengths = np.sqrt(weighed.multiply(weighed).sum(axis=1)).clip(1e-12)
        return diags_array(1 / lengths) @ weighed


Lens = Plain | LogOdds | Nearness | SourceAxes | Rarity
