"""Ways to buy answers, played on a finished project. They see no truth."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from crowdloom.consensus.fit import Model, top_classes
from crowdloom.consensus.majority import MajorityVote
from crowdloom.consensus.zencrowd import ZenCrowd
from crowdloom.data.answers import Answers
from crowdloom.data.arrays import Bools, Floats, Ints
from crowdloom.data.history import tally
from crowdloom.pipeline.auto import fit_auto
from crowdloom.routing.briefing import Briefing
from crowdloom.routing.offers import Listed, Pairs
from crowdloom.routing.router import Market, Router
from crowdloom.routing.stopping import Rules

OVERLAPS = (1, 2, 3, 4, 5, 7, 10, 15, 20, 30, 50)
THRESHOLDS, MOST_OVERLAP = (0.6, 0.7, 0.8, 0.9, 0.95, 0.99), 10
# A round buys a quarter of an answer a task or, if that is more, a sixth of what has been bought.
ROUND, GROWTH = 0.25, 1 / 6
TURNS = 100  # in a round of arrivals; the workers of one turn are at work at the same time


class Point(NamedTuple):
    """Where a policy has got to: with its `setting`, it bought `answers` and gives `labels`."""

    setting: float
    answers: int
    labels: Ints


@dataclass(frozen=True, eq=False)
class Stage:
    """A project whose answers are hidden, one for each pair. `order` lists them as they come in."""

    briefing: Briefing
    order: Ints
    _known: dict[object, tuple[Ints, Floats]] = field(default_factory=dict)

    @property
    def answers(self) -> Answers:
        return self.briefing.prepared.project.answers

    @cached_property
    def place(self) -> Ints:
        """How many of its task's answers come in before each answer."""
        by_task = self.order[np.argsort(self.answers.task[self.order], stable=True)]
        task, place = self.answers.task[by_task], np.empty(len(by_task), int)
        place[by_task] = np.arange(len(task)) - np.searchsorted(task, task)
        return place

    def top(self, bought: Bools, model: Model | None = None) -> tuple[Ints, Floats]:
        """Each task's label and confidence, by a model of the answers alone or else by `auto`."""
        key = model, np.packbits(bought).tobytes()
        if key not in self._known:
            answers = self.answers.where(bought)
            if model is not None:
                self._known[key] = top_classes(model.fit(answers).probabilities)
            else:
                self._known[key] = fit_auto(self.briefing.prepared.with_answers(answers))[0].top
        return self._known[key]

    def router(self, bought: Bools, rules: Rules) -> Router:
        """One that has seen the `bought` answers, and is offered the others."""
        answers, left = self.answers, self.answers.where(~bought)
        offer = tally(left.worker, left.task, left.weight, (answers.n_workers, answers.n_tasks))
        ones = np.ones(answers.n_workers)
        market = Market(Listed(offer), cost=ones, capacity=ones * np.inf)
        return self.briefing.with_answers(answers.where(bought)).router(market, rules)

    def find(self, pairs: Pairs) -> Ints:
        """The answer of each pair."""
        return np.searchsorted(self._keys, pairs.keys(self.answers.n_workers))

    def rounds(self) -> Iterator[tuple[int, int]]:
        """Ranges of counts that add up to all the answers."""
        start, least = 0, ROUND * np.count_nonzero(self.answers.voices)
        while start < len(self.answers):
            stop = min(start + math.ceil(max(least, GROWTH * start)), len(self.answers))
            yield start, stop
            start = stop

    @cached_property
    def _keys(self) -> Ints:
        return Pairs(self.answers.task, self.answers.worker).keys(self.answers.n_workers)


def fixed_overlap(stage: Stage, voting: bool) -> Iterator[Point]:
    """The first few answers on each task; and last, all of them."""
    most = int(stage.place.max()) + 1
    for overlap in [*(overlap for overlap in OVERLAPS if overlap < most), most]:
        bought = stage.place < overlap
        if voting:
            # A tie goes to the earlier answer, and not always to the same class.
            votes = replace(stage.answers, weight=1 - 1e-6 * stage.place / most).where(bought)
            labels, _ = top_classes(MajorityVote().fit(votes).probabilities)
        else:
            labels, _ = stage.top(bought)
        yield Point(overlap, int(bought.sum()), labels)


def confidence_stopping(stage: Stage, by_auto: bool) -> Iterator[Point]:
    """A task gets one more answer at a time, and is closed for good once it passes a threshold.

    Confidence and labels come from one accuracy for each worker, as on a platform; or `by_auto`,
    so that only the buying differs from the router's.
    """
    model = None if by_auto else ZenCrowd()
    for threshold in THRESHOLDS:
        bought, is_open = stage.place == 0, np.ones(stage.answers.n_tasks, bool)
        for place in range(1, MOST_OVERLAP):
            # Nothing checks a lone answer, so by one accuracy a worker it would look certain.
            if by_auto or place > 1:
                is_open &= stage.top(bought, model)[1] < threshold
            bought = bought | (stage.place == place) & is_open[stage.answers.task]
        yield Point(threshold, int(bought.sum()), stage.top(bought, model)[0])


def routing(stage: Stage, rules: Rules, arrivals: bool) -> Iterator[Point]:
    """Rounds of `assign`. With `arrivals`, workers come in the stage's order and get a task each,
    and the router follows their answers between the fits."""
    answers = stage.answers
    bought = np.zeros(len(answers), bool)
    router = stage.router(bought, rules)
    for number, (start, stop) in enumerate(stage.rounds(), 1):
        before = bought.sum()
        if arrivals:
            for turn in np.array_split(stage.order[start:stop], min(TURNS, stop - start)):
                rows = stage.find(router.pick(len(turn), answers.worker[turn]))
                bought[rows] = True
                for row in rows:
                    router.record(
                        *(int(a[row]) for a in (answers.task, answers.worker, answers.label))
                    )
        else:
            bought[stage.find(router.pick(stop - start))] = True
        if bought.sum() > before:
            router = stage.router(bought, rules)
        yield Point(number, int(bought.sum()), router.board.beliefs.best(router.board.tasks)[0])
