"""The same list for everyone, and for any worker whom another model knows nothing of."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from crowdloom.data.arrays import Bools, Floats, Ints
from crowdloom.data.history import History, tally
from crowdloom.recommend.model import Model, Reasons


@dataclass(frozen=True)
class Popularity:
    """A task's score is the number of workers who did it."""

    name: ClassVar[str] = "popularity"
    needs_features: ClassVar[bool] = False

    def fit(self, history: History) -> PopularityModel:
        return PopularityModel()


@dataclass(frozen=True, eq=False)
class PopularityModel:
    """The history holds all there is to know."""

    notes: tuple[str, ...] = ()

    def scores(self, history: History, workers: Ints) -> Floats:
        return np.tile(history.popularity, (len(workers), 1))

    def reasons(self, history: History, workers: Ints, tasks: Ints) -> Reasons:
        return Reasons()

    def extended(self, history: History, changed: Ints) -> PopularityModel:
        return self


@dataclass(frozen=True, eq=False)
class Welcoming:
    """A model, but popularity for a worker with no history, whose code may lie past the last."""

    model: Model
    notes: tuple[str, ...] = ()

    @staticmethod
    def known(history: History, workers: Ints) -> Bools:
        return np.diff(history.counts.indptr, append=0).take(workers, mode="clip") > 0

    def scores(self, history: History, workers: Ints) -> Floats:
        known = self.known(history, workers)
        if known.all():
            return self.model.scores(history, workers)
        scores = PopularityModel().scores(history, workers)
        if known.any():
            scores[known] = self.model.scores(history, workers[known])
        return scores

    def reasons(self, history: History, workers: Ints, tasks: Ints) -> Reasons:
        known = np.flatnonzero(self.known(history, workers))
        if not len(known):
            return Reasons()
        found = self.model.reasons(history, workers[known], tasks[known])
        back = tally(known, np.arange(len(known)), np.ones(len(known)), (len(tasks), len(known)))
        return Reasons(*(None if part is None else back @ part for part in vars(found).values()))

    def extended(self, history: History, changed: Ints) -> Welcoming:
        return Welcoming(self.model.extended(history, changed))
