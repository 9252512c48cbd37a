"""Ways to buy answers, played on a finished project. They see no truth."""

import math
from collections.abc import Iterator, Sequence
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
from crowdloom.data.survey import Survey, parts_of, regrouped
from crowdloom.pipeline.auto import Prepared, fit_auto, ready
from crowdloom.routing.briefing import Briefing
from crowdloom.routing.offers import Listed, Pairs
from crowdloom.routing.router import NO_LABEL, Market, Router
from crowdloom.routing.stopping import Rules

OVERLAPS = (1, 2, 3, 4, 5, 7, 10, 15, 20, 30, 50)
THRESHOLDS, MOST_OVERLAP = (0.6, 0.7, 0.8, 0.9, 0.95, 0.99), 10
# A round buys a quarter of an answer a task or, if that is more, a sixth of what has been bought.
ROUND, GROWTH = 0.25, 1 / 6
TURNS = 100  # in a round of arrivals; the workers of one turn are at work at the same time


Labels = list[Ints]  # of each question, as parts × tasks


class Point(NamedTuple):
    """Where a policy has got to: with its `setting`, it bought `answers` and gives `labels`."""

    setting: float
    answers: int
    labels: Labels


@dataclass(frozen=True, eq=False)
class Visits:
    """What can be bought: a worker's answers to all questions on a task. They are sorted."""

    task: Ints
    worker: Ints
    n_workers: int
    file_order: Ints

    @classmethod
    def of(cls, survey: Survey) -> Visits:
        width = len(survey.project.workers)
        keys, first = np.unique(Pairs(*survey.rows).keys(width), return_index=True)
        return cls(*np.divmod(keys, width), width, np.argsort(first))

    def find(self, pairs: Pairs) -> Ints:
        return np.searchsorted(self._keys, pairs.keys(self.n_workers))

    @cached_property
    def _keys(self) -> Ints:
        return Pairs(self.task, self.worker).keys(self.n_workers)


@dataclass(frozen=True, eq=False)
class Stage:
    """A project whose answers are hidden. `order` lists the `visits` as they come in."""

    briefing: Briefing
    visits: Visits
    order: Ints
    _known: dict[object, tuple[Labels, Floats]] = field(default_factory=dict)

    @cached_property
    def place(self) -> Ints:
        """How many of its task's visits come in before each visit."""
        by_task = self.order[np.argsort(self.visits.task[self.order], stable=True)]
        task, place = self.visits.task[by_task], np.empty(len(by_task), int)
        place[by_task] = np.arange(len(task)) - np.searchsorted(task, task)
        return place

    @cached_property
    def hidden(self) -> list[tuple[Answers, Ints]]:
        """Each part's answers, and the visit of each."""
        answers = [part.project.answers for part in self.briefing.parts]
        return [(own, self.visits.find(Pairs(own.task, own.worker))) for own in answers]

    def shown(self, bought: Bools) -> Briefing:
        return self.briefing.with_answers([own.where(bought[visit]) for own, visit in self.hidden])

    def top(self, bought: Bools, model: Model | None = None) -> tuple[Labels, Floats]:
        """The labels and each task's least confidence, by a model of answers or else by `auto`."""
        key = model, np.packbits(bought).tobytes()
        if key not in self._known:
            questions = self.shown(bought).questions
            parts = parts_of(questions if model else map(ready, questions))
            self._known[key] = self.decide([_top(part, model) for part in parts])
        return self._known[key]

    def decide(self, tops: Sequence[tuple[Ints, Floats]]) -> tuple[Labels, Floats]:
        questions = regrouped(self.briefing.questions, tops)
        sure = [
            np.where(own.voices > 0, top[1], 1)
            for (own, _), top in zip(self.hidden, tops, strict=True)
        ]
        return [question.decide(question.parts)[0] for question in questions], np.min(sure, axis=0)

    def router(self, bought: Bools, rules: Rules) -> Router:
        """One that has seen the `bought` visits, and is offered the others."""
        visits, ones = self.visits, np.ones(self.visits.n_workers)
        left, shape = np.flatnonzero(~bought), (len(ones), len(self.briefing.lot))
        offer = tally(visits.worker[left], visits.task[left], np.ones(len(left)), shape)
        return self.shown(bought).router(Market(Listed(offer), ones, ones * np.inf), rules)

    def labels(self, router: Router) -> Labels:
        return self.decide([board.beliefs.best(board.tasks) for board in router.joint.boards])[0]

    def rounds(self) -> Iterator[tuple[int, int]]:
        """Ranges of counts that add up to all the visits."""
        start, least = 0, ROUND * np.count_nonzero(self.place == 0)
        while start < len(self.order):
            stop = min(start + math.ceil(max(least, GROWTH * start)), len(self.order))
            yield start, stop
            start = stop


def _top(part: Prepared, model: Model | None) -> tuple[Ints, Floats]:
    answers = part.project.answers
    if not len(answers):  # of a question that few visits answer
        return np.zeros(answers.n_tasks, int), np.zeros(answers.n_tasks)
    return fit_auto(part)[0].top if model is None else top_classes(model.fit(answers).probabilities)


def fixed_overlap(stage: Stage, voting: bool) -> Iterator[Point]:
    """The first few answers on each task; and last, all of them."""
    most = int(stage.place.max()) + 1
    if voting:  # A tie goes to the earlier answer, and not always to the same class.
        votes = [
            replace(own, weight=1 - 1e-6 * stage.place[visit] / most) for own, visit in stage.hidden
        ]
        stage = Stage(stage.briefing.with_answers(votes), stage.visits, stage.order)
    for overlap in [*(overlap for overlap in OVERLAPS if overlap < most), most]:
        bought = stage.place < overlap
        yield Point(
            overlap, int(bought.sum()), stage.top(bought, MajorityVote() if voting else None)[0]
        )


def confidence_stopping(stage: Stage, by_auto: bool) -> Iterator[Point]:
    """A task gets one more answer at a time, and is closed for good once it passes a threshold.

    Confidence and labels come from one accuracy for each worker, as on a platform; or `by_auto`,
    so that only the buying differs from the router's.
    """
    model = None if by_auto else ZenCrowd()
    for threshold in THRESHOLDS:
        bought, is_open = stage.place == 0, np.ones(len(stage.briefing.lot), bool)
        for place in range(1, MOST_OVERLAP):
            # Nothing checks a lone answer, so by one accuracy a worker it would look certain.
            if by_auto or place > 1:
                is_open &= stage.top(bought, model)[1] < threshold
            bought = bought | (stage.place == place) & is_open[stage.visits.task]
        yield Point(threshold, int(bought.sum()), stage.top(bought, model)[0])


def routing(stage: Stage, rules: Rules, arrivals: bool) -> Iterator[Point]:
    """Rounds of `assign`. With `arrivals`, workers come in the stage's order and get a task each,
    and the router follows their answers between the fits."""
    visits, bought = stage.visits, np.zeros(len(stage.order), bool)
    given = np.full((len(stage.hidden), len(bought)), NO_LABEL)
    for labels, (own, visit) in zip(given, stage.hidden, strict=True):
        labels[visit] = own.label
    router = stage.router(bought, rules)
    for number, (start, stop) in enumerate(stage.rounds(), 1):
        before = bought.sum()
        if arrivals:
            for turn in np.array_split(stage.order[start:stop], min(TURNS, stop - start)):
                rows = visits.find(router.pick(len(turn), visits.worker[turn]))
                bought[rows] = True
                for row in rows:
                    router.record(int(visits.task[row]), int(visits.worker[row]), *given[:, row])
        else:
            bought[visits.find(router.pick(stop - start))] = True
        if bought.sum() > before:
            router = stage.router(bought, rules)
        yield Point(number, int(bought.sum()), stage.labels(router))
