"""Where the project stands, by the same rules as `assign`."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from crowdloom.data.arrays import Bools, Ints, golden_turns
from crowdloom.data.survey import regrouped
from crowdloom.pipeline.findings import Findings
from crowdloom.pipeline.outcome import Outcome
from crowdloom.report.text import short
from crowdloom.routing.briefing import router_for
from crowdloom.routing.joint import guessers, overall
from crowdloom.routing.standing import Standing
from crowdloom.routing.stopping import DONE, STATUSES, Rules
from crowdloom.wording import counted

SAMPLE = 2000  # answers, whose workers stand for those to come
LOWER_TARGETS = (0.95, 0.9, 0.85, 0.8, 0.7)
NOTABLE, FEW_DONE = 0.01, 0.1  # a change in a share; of the open tasks
MILESTONES = (0.5, 0.75, 0.9)  # of the forecast's answers


@dataclass(frozen=True)
class Counts:
    """Tasks, in the order of `STATUSES`."""

    open: int
    done: int
    review: int

    @classmethod
    def of(cls, status: Ints) -> Counts:
        return cls(*np.bincount(status, minlength=len(STATUSES)).tolist())

    @property
    def total(self) -> int:
        return self.open + self.done + self.review


@dataclass(frozen=True)
class Purchase:
    """The project after so many more answers."""

    answers: float
    done: float
    accuracy: float | None


@dataclass(frozen=True, eq=False)
class Asked:
    """One question. `parts` has the places of its parts among all the project's."""

    outcome: Outcome
    standing: Standing
    number: int
    parts: list[int]

    @property
    def name(self) -> str:
        return short(self.outcome.question.name or "", 120)

    @property
    def kind(self) -> str:
        question = self.outcome.question
        if self.outcome.multi:
            return f"{counted(len(question.options), 'option')} to tick"
        n_classes = len(self.outcome.first.classes)
        if question.kind == "ordered":
            return f"a scale of {counted(n_classes, 'level')}"
        return counted(n_classes, "class", "classes")

    @property
    def applies(self) -> Bools:
        return self.standing.boards[self.number].parts[0].applies

    @cached_property
    def status(self) -> Ints:
        return overall(self.standing.statuses[self.parts])

    @cached_property
    def counts(self) -> Counts:
        return Counts.of(self.status[self.applies])

    @property
    def accuracy(self) -> float | None:
        if self.standing.boards[self.number].parts[0].blank or not self.applies.any():
            return None
        return float(self.standing.decided[self.number][1][self.applies].mean())

    @property
    def barred(self) -> Bools:
        return guessers([self.standing.router.joint.parts[part] for part in self.parts])


@dataclass(frozen=True, eq=False)
class Progress:
    findings: Findings
    rules: Rules

    @cached_property
    def standing(self) -> Standing:
        """Future answers come from the workers so far, as often as before, but for the guessers."""
        router, briefs = router_for(self.findings, self.rules)
        workers = max((part.answers.worker for part in self.findings.parts), key=len)
        sample = workers[(golden_turns(min(SAMPLE, len(workers))) * len(workers)).astype(int)]
        return Standing(router, briefs, likely=sample[~router.joint.guessing[sample]])

    @cached_property
    def questions(self) -> list[Asked]:
        places = regrouped(self.findings.questions, range(len(self.findings.parts)))
        return [
            Asked(outcome, self.standing, number, list(places[number].parts))
            for number, outcome in enumerate(self.findings.outcomes)
        ]

    @cached_property
    def counts(self) -> Counts:
        return Counts.of(self.standing.status)

    @property
    def accuracy_of_done(self) -> float | None:
        return self.standing.mean_confidence(self.standing.status == DONE)

    def lower_target(self) -> tuple[float, int] | None:
        """The highest of a few lower targets that most tasks have reached, and how many have."""
        boards = self.standing.router.joint.boards
        sure = np.min(
            [np.where(b.gold | ~b.applies, 1, b.beliefs.confidence(b.tasks)) for b in boards],
            axis=0,
        )
        for target in LOWER_TARGETS:
            reached = int(np.count_nonzero((sure >= target) & (self.visits > 0)))
            if target < self.rules.target and reached > len(sure) / 2:
                return target, reached
        return None

    @property
    def method(self) -> str:
        return self.findings.parts[0].method

    @property
    def checkable(self) -> bool:
        return any(part.answers.checkable.any() for part in self.findings.parts)

    @property
    def has_gold(self) -> bool:
        return any(board.gold.any() for board in self.standing.router.joint.boards)

    @property
    def has_ticks(self) -> bool:
        return any(outcome.multi for outcome in self.findings.outcomes)

    @cached_property
    def visits(self) -> Ints:
        """How many workers answered each task."""
        joint = self.standing.router.joint
        return joint.answers(joint.tasks)

    @property
    def size(self) -> str:
        return (
            f"{counted(int(self.visits.sum()), 'answer')} from "
            f"{counted(len(self.findings.parts[0].workers), 'worker')} on "
            f"{counted(self.counts.total, 'task')}"
        )

    @cached_property
    def purchases(self) -> list[Purchase]:
        """None at all, a few of the forecast's steps that make a difference, and its last."""
        forecast, accuracy = self.standing.forecast, self.standing.accuracy
        if forecast is None or accuracy is None or not forecast.steps:
            return []
        steps, total = forecast.steps, self.counts.total
        on_the_way = np.searchsorted(
            [step.answers for step in steps], np.multiply(MILESTONES, steps[-1].answers)
        )
        # The gain is a mean over parts, which is one over labels only if each part is a label.
        plain = not self.has_ticks and all(asked.applies.all() for asked in self.questions)
        found = [Purchase(0, self.counts.done, accuracy if plain else None)]
        for place in sorted({0, *on_the_way.tolist(), len(steps) - 1}):
            answers, done, gain = steps[place]
            # The discount for shared errors can lower the confidence, but not the accuracy.
            then = min(accuracy + max(gain, 0) / total, 1) if plain else None
            purchase = Purchase(answers, self.counts.done + done, then)
            if purchase.done - found[-1].done >= max(NOTABLE * total, 1):
                found.append(purchase)
        # The last step takes the place of one that is hardly different.
        return [*(found[:-1] or found), purchase]

    @property
    def futile(self) -> bool:
        """Whether all the forecast's answers would leave the open tasks much as they are."""
        forecast, tasks = self.standing.forecast, self.counts.open
        if forecast is None or not forecast.steps:
            return False
        return (
            forecast.steps[-1].done < FEW_DONE * tasks and forecast.steps[-1].gain < NOTABLE * tasks
        )
