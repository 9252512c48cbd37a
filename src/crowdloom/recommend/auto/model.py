"""The default recommender."""

import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar

import numpy as np
from scipy.sparse import csr_array, hstack, vstack

from crowdloom.data.arrays import Floats, Ints
from crowdloom.data.history import History
from crowdloom.driver.threads import one_blas_thread
from crowdloom.recommend.auto.algebra import shares, times_rows
from crowdloom.recommend.auto.blend import Batch, Blend
from crowdloom.recommend.auto.ease import Ease
from crowdloom.recommend.auto.signals import SEASONS, TOGETHER, VISITS, Signals, offered
from crowdloom.recommend.auto.training import Trainer
from crowdloom.recommend.auto.trials import Trials, run_trials
from crowdloom.recommend.model import Reasons
from crowdloom.wording import counted, quoted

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
            if trials is None or len(trials.lists.owner) < ENOUGH_TO_LEARN:
                batch = Batch.of(Signals(history, ease), names, np.arange(1))
                note = "auto has too little history to tune on, so it blends all signals evenly."
                return AutoModel(names, ease, batch.layout().plain(), False, (note,))
            trainer = Trainer(trials.lists, trials.layout)
            kept = trainer.choose()
            blend = trainer.blend(kept)
        sources = tuple(name for name, keep in zip(names, kept, strict=True) if keep)
        notes = tuple(_notes(history, trials, sources))
        return AutoModel(sources, ease, blend, trials.met_new, notes)


@dataclass(frozen=True, eq=False)
class AutoModel:
    """`knows_new` says whether the blend has learned how to score a task that nobody has done."""

    sources: tuple[str, ...]
    ease: Ease
    blend: Blend
    knows_new: bool
    notes: tuple[str, ...]

    def scores(self, history: History, workers: Ints) -> Floats:
        signals = self._signals(history)
        scores = np.empty((len(workers), history.n_tasks), np.float32)
        for rows in signals.batches(len(workers)):
            batch = Batch.of(signals, self.sources, workers[rows])
            height = PAIRS_A_STRIP // (rows.stop - rows.start)
            strips = (slice(start, start + height) for start in range(0, history.n_tasks, height))
            blended = np.vstack([self.blend.scores(batch.across(tasks)) for tasks in strips])
            scores[rows] = self._placed(signals, blended).T
        return scores

    def reasons(self, history: History, workers: Ints, tasks: Ints) -> Reasons:
        """What a source adds to a score is shared out as its first signal is made up."""
        signals = self._signals(history)
        distinct, place = np.unique(workers, return_inverse=True)
        order = np.argsort(place, kind="stable")
        starts = place[order].searchsorted(np.arange(len(distinct) + 1))
        views = [str(number) for number in range(len(history.views))]
        gains = {name: np.zeros(len(tasks)) for name in (*self.sources, *views)}
        for rows in signals.batches(len(distinct)):
            pairs = order[starts[rows.start] : starts[rows.stop]]
            batch = Batch.of(signals, self.sources, distinct[rows])
            inputs, layout = batch.at(place[pairs] - rows.start, tasks[pairs]), batch.layout()
            for number, name in enumerate(self.sources):
                others = (layout.source[: layout.n_pairs] != number)[:, None]
                without = self.blend.scores(inputs._replace(pairs=inputs.pairs * others))
                gains[name][pairs] = np.maximum(self.blend.scores(inputs) - without, 0)
        for name in views if self._places_new else ():
            gains[name][history.popularity[tasks] == 0] = 1

        def parts(name: str) -> csr_array:
            source = signals.together if name == TOGETHER else signals.described(name)
            own = zip(distinct, np.split(tasks[order], starts[1:-1]), strict=True)
            made_up = vstack([source.parts(*pair) for pair in own], "csr")[np.argsort(order)]
            return times_rows(shares(made_up), gains[name])

        return Reasons(parts(TOGETHER), hstack([*map(parts, views)], "csr") if views else None)

    def extended(self, history: History, changed: Ints) -> AutoModel:
        """The signals follow from the history, and a copy prepares them afresh."""
        return replace(self)

    @property
    def _places_new(self) -> bool:
        return not (self.knows_new and any(name.isdigit() for name in self.sources))

    def _placed(self, signals: Signals, scores: Floats) -> Floats:
        """Where the blend cannot place a new task, it gets the mean score of the tasks like it."""
        history = signals.history
        done = (history.popularity > 0)[:, None].astype(np.float32)
        if not self._places_new or done.all():
            return scores
        both = np.hstack([scores * done, done])
        # A task that is like no other gets the mean of all.
        sums = np.tile(both.mean(axis=0) * np.float32(1e-3), (len(done), 1))
        for number in range(len(history.views)):
            sums += signals.described(str(number)).spread(both)
        means = sums[:, :-1] / sums[:, -1:]
        # Features that were of no use may only break the ties among new tasks.
        return np.where(done, scores, scores + TIE_BREAK * means if self.knows_new else means)

    def _signals(self, history: History) -> Signals:
        with _PREPARING:
            if history not in self._prepared:
                self._prepared.clear()
                self._prepared[history] = Signals(history, self.ease)
            return self._prepared[history]

    @cached_property
    def _prepared(self) -> dict[History, Signals]:
        return {}


def _notes(history: History, trials: Trials, kept: Sequence[str]) -> Iterator[str]:
    titles = {
        TOGETHER: "popularity and who did what",
        VISITS: "the places that each worker visits",
        SEASONS: "the seasons in which each worker is active",
    }
    for number, view in enumerate(history.views):
        kind = " as embeddings" if view.kind == "embedding" else ""
        title = f"the tasks' {quoted(view.name)}{kind}"
        derived = number == len(history.content)
        titles[str(number)] = "the places where each task was done" if derived else title
    pairs = counted(len(trials.lists.owner), "held-out pair")
    yield f"auto tuned its blend on {pairs} from {counted(trials.splits, 'split')}."
    yield f"It uses: {'; '.join(titles[name] for name in kept)}."
    if dropped := [titles[name] for name in offered(history) if name not in kept]:
        yield f"Left out, as they added nothing: {'; '.join(dropped)}."
