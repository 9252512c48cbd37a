"""The same list for everyone."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from crowdloom.data.arrays import Floats, Ints
from crowdloom.data.history import History
from crowdloom.recommend.model import Reasons


@dataclass(frozen=True)
class Popularity:
    """A task's score is the number of workers who did it."""

    name: ClassVar[str] = "popularity"
    needs_features: ClassVar[bool] = False

    def fit(self, history: History) -> "PopularityModel":
        return PopularityModel()


@dataclass(frozen=True, eq=False)
class PopularityModel:
    """The history holds all there is to know."""

    notes: tuple[str, ...] = ()

    def scores(self, history: History, workers: Ints) -> Floats:
        return np.tile(history.popularity, (len(workers), 1))

    def reasons(self, history: History, workers: Ints, tasks: Ints) -> Reasons:
        return Reasons()

    def extended(self, history: History, changed: Ints) -> "PopularityModel":
        return self
