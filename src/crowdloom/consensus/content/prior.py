"""The fitted label prior: from a task's views to its class probabilities."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array

from crowdloom.consensus.fit import as_rows, stack
from crowdloom.data.arrays import Floats, Ints, softmax
from crowdloom.data.views import View
from crowdloom.driver.blocks import spans
from crowdloom.transfer.lenses import LANDMARKS, Lens


@dataclass(frozen=True, eq=False)
class Readout:
    """Class scores that are linear in one view, as seen through one lens."""

    view: int
    lens: Lens
    weights: Floats  # features × classes
    offset: Floats

    def scores(self, views: Sequence[View], rows: Ints) -> Floats:
        """Classes × rows; zero for a task that lacks the view."""
        view = views[self.view]
        scores = self.lens.features(view.values[rows]) @ self.weights + self.offset
        return scores.T * view.known[rows]


@dataclass(frozen=True, eq=False)
class Prior:
    """P(class | content) = floor + (1 − Σ floor) · softmax(bias + scores / temperature)."""

    readouts: tuple[Readout, ...]
    bias: Floats
    floor: Floats
    temperature: float = 1.0

    def softened(self, temperature: float, kept: float, shares: Floats) -> Prior:
        """Less sure of itself: its log odds, and all but `kept` of it, go to the `shares`."""
        bias = np.log(shares) + (self.bias - np.log(shares)) / temperature
        return replace(self, bias=bias, floor=(1 - kept) * shares, temperature=temperature)

    def scores(self, views: Sequence[View], rows: Ints) -> Floats:
        scores = np.zeros((len(self.bias), len(rows)))
        for readout in self.readouts:
            scores += readout.scores(views, rows)
        return scores / self.temperature + self.bias[:, None]

    def predict(self, views: Sequence[View], rows: Ints) -> csr_array:
        """Rows × classes."""
        parts = spans(0, len(rows), lambda a, b: (b - a) * max(len(self.bias), LANDMARKS))
        chances = (softmax(self.scores(views, rows[a:b]))[0] for a, b in parts)
        floor = self.floor[:, None]
        return stack([as_rows(floor + (1 - floor.sum()) * part) for part in chances])
