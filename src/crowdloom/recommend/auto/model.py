"""The default recommender."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import ClassVar

import numpy as np
from scipy.sparse import csr_array, hstack, vstack

from crowdloom.data.arrays import Floats, Ints
from crowdloom.data.history import History
from crowdloom.driver.threads import one_blas_thread
from crowdloom.recommend.auto.algebra import shares, times_rows
from crowdloom.recommend.auto.blend import Batch, Blend
from crowdloom.recommend.auto.ease import Ease
from crowdloom.recommend.auto.notes import notes
from crowdloom.recommend.auto.signals import (
    TOGETHER,
    Name,
    Signals,
    offered,
    views_of,
)
from crowdloom.recommend.auto.skill import Skill
from crowdloom.recommend.auto.training import Trainer
from crowdloom.recommend.auto.trials import run_trials
from crowdloom.recommend.model import Reasons

ENOUGH_TO_LEARN = 30  # held-out pairs
PAIRS_A_STRIP = 1 << 15  # their inputs and units stay in the processor's cache
TIE_BREAK = 0.01

_PREPARING = threading.Lock()


@dataclass(frozen=True)
class AutoRecommender:
    """Holds out parts of the history, and learns which blend of signals finds them again."""

    name: ClassVar[str] = "auto"
    needs_features: ClassVar[bool] = False

    def fit(self, history: History) -> AutoModel:
        names = offered(history)
        with one_blas_thread():
            trials = run_trials(history, names)
            ease = Ease.fit(history)
            signals = Signals(history, ease)
            skill = Skill.fit(signals)
            if trials is None or len(trials.lists.owner) < ENOUGH_TO_LEARN:
                plain = Batch.of(signals, names, np.arange(1)).layout().plain()
                said = notes(history, None, names, skill)
                return AutoModel(names, ease, plain, skill, False, said)
            trainer = Trainer(trials.lists, trials.layout)
            kept = trainer.choose()
            blend = trainer.blend(kept)
        sources = tuple(name for name, keep in zip(names, kept, strict=True) if keep)
        said = notes(history, trials, sources, skill)
        return AutoModel(sources, ease, blend, skill, trials.met_new, said)


@dataclass(frozen=True, eq=False)
class AutoModel:
    """`met_new` says whether the blend has learned how high to put a task that nobody has done."""

    sources: tuple[Name, ...]
    ease: Ease
    blend: Blend
    skill: Skill | None
    met_new: bool
    notes: tuple[str, ...]

    def scores(self, history: History, workers: Ints) -> Floats:
        signals = self._signals(history)
        scores = np.empty((len(workers), history.n_tasks), np.float32)
        for rows in signals.batches(len(workers)):
            batch = Batch.of(signals, self.sources, workers[rows])
            height = PAIRS_A_STRIP // (rows.stop - rows.start)
            strips = (slice(start, start + height) for start in range(0, history.n_tasks, height))
            blended = np.vstack([self.blend.scores(batch.across(tasks)) for tasks in strips])
            blended = self._placed(signals, blended)
            if self.skill:
                blended += self.skill.scores(signals, workers[rows])
            scores[rows] = blended.T
        return scores

    def reasons(self, history: History, workers: Ints, tasks: Ints) -> Reasons:
        """What a source adds to a score is shared out as its first signal is made up."""
        signals = self._signals(history)
        distinct, place = np.unique(workers, return_inverse=True)
        order = np.argsort(place, kind="stable")
        starts = place[order].searchsorted(np.arange(len(distinct) + 1))
        views = views_of(history)
        gains = {name: np.zeros(len(tasks)) for name in (*self.sources, *views)}
        for rows in signals.batches(len(distinct)):
            pairs = order[starts[rows.start] : starts[rows.stop]]
            batch = Batch.of(signals, self.sources, distinct[rows])
            inputs, layout = batch.at(place[pairs] - rows.start, tasks[pairs]), batch.layout()
            for number, name in enumerate(self.sources):
                others = (layout.source[: layout.n_pairs] != number)[:, None]
                without = self.blend.scores(inputs._replace(pairs=inputs.pairs * others))
                gains[name][pairs] = np.maximum(self.blend.scores(inputs) - without, 0)
        for name in self._placing(history):
            gains[name][history.popularity[tasks] == 0] = 1

        def stacked(parts: Callable[[int, Ints], csr_array]) -> csr_array:
            own = zip(distinct, np.split(tasks[order], starts[1:-1]), strict=True)
            return vstack([parts(*pair) for pair in own], "csr")[np.argsort(order)]

        by_task = times_rows(shares(stacked(signals.together.parts)), gains[TOGETHER])
        by_view = [
            times_rows(shares(stacked(signals.described(view).parts)), gains[name])
            for view, name in enumerate(views)
        ]
        if self.skill:
            by_view[self.skill.view] += stacked(partial(self.skill.parts, signals))
        return Reasons(by_task, hstack(by_view, "csr") if views else None)

    def extended(self, history: History, changed: Ints) -> AutoModel:
        """The signals follow from the history, and a copy prepares them afresh."""
        return replace(self)

    def _placing(self, history: History) -> list[Name]:
        """The views that say which tasks a new one is like. None if the blend sees to that."""
        useful = [name for name in self.sources if name.view is not None]
        return [] if useful and self.met_new else useful or views_of(history)

    def _placed(self, signals: Signals, scores: Floats) -> Floats:
        """Where the blend cannot place a new task, it gets the mean score of the tasks like it."""
        done = (signals.history.popularity > 0)[:, None].astype(np.float32)
        views = [name.view for name in self._placing(signals.history) if name.view is not None]
        if done.all() or (self.met_new and not views):
            return scores
        both = np.hstack([scores * done, done])
        # A task that is like no other gets the mean of all.
        sums = np.tile(both.mean(axis=0) * np.float32(1e-3), (len(done), 1))
        for view in views:
            sums += signals.described(view).spread(both)
        means = sums[:, :-1] / sums[:, -1:]
        # Features that were of no use may only break the ties among new tasks.
        return np.where(done, scores, scores + TIE_BREAK * means if self.met_new else means)

    def _signals(self, history: History) -> Signals:
        with _PREPARING:
            if history not in self._prepared:
                self._prepared.clear()
                self._prepared[history] = Signals(history, self.ease)
            return self._prepared[history]

    @cached_property
    def _prepared(self) -> dict[History, Signals]:
        return {}
