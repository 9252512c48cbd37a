"""The tasks to look at first."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from crowdloom.consensus.fit import top_classes
from crowdloom.data.answers import NO_GOLD
from crowdloom.data.arrays import Floats, Ints
from crowdloom.pipeline.fitted import Fitted
from crowdloom.report.content import Gallery, Shown
from crowdloom.report.progress import Asked
from crowdloom.report.room import Room
from crowdloom.report.text import class_names, names, short
from crowdloom.report.votes import Ballot, ballots
from crowdloom.routing.standing import REASONS
from crowdloom.routing.stopping import DONE, OPEN, REVIEW, STATUSES

GOLD_SHARE = 1 / 3  # of the room, if other tasks want it too
FEWEST_AGAINST = 2  # votes


@dataclass(frozen=True)
class Card:
    """Where several options can be ticked, the `ballot` is that of one `option`.

    `decided` is the class that the ballot explains, and `classes` names the codes in it.
    """

    task: str
    status: str
    reason: str
    gold: bool
    label: str
    confidence: float
    option: str | None
    decided: int
    classes: list[str]
    ballot: Ballot
    content: Shown


@dataclass(frozen=True, eq=False)
class Tasks:
    asked: Asked
    gallery: Gallery
    room: Room

    @property
    def exact(self) -> bool:
        return self.asked.standing.questions[self.asked.number].parts[0].study is not None

    @cached_property
    def disputed(self) -> dict[int, int]:
        """The gold tasks that the crowd contradicts, the clearest first, each with a part."""
        found = (
            (-lead, task, place)
            for place, part in enumerate(self.asked.outcome.question.parts)
            for task, lead in zip(*(column.tolist() for column in _disputed(part)), strict=True)
        )
        places: dict[int, int] = {}
        for _, task, place in sorted(found):
            places.setdefault(task, place)
        return places

    @cached_property
    def cards(self) -> list[Card]:
        doubtful = self._doubtful()
        for_gold = max(int(GOLD_SHARE * self.room.tasks), self.room.tasks - len(doubtful), 1)
        chosen = dict(list(self.disputed.items())[:for_gold])
        parts, statuses = self.asked.outcome.question.parts, self.asked.standing.statuses
        for task in doubtful[: self.room.tasks - len(chosen)].tolist():
            holding = statuses[self.asked.parts, task] == self.asked.status[task]
            chosen[task] = int(np.where(holding, [p.top[1][task] for p in parts], 2).argmin())
        cards: dict[int, Card] = {}
        for place in set(chosen.values()):
            tasks = [task for task, own in chosen.items() if own == place]
            cards.update(zip(tasks, self._cards(np.array(tasks), place), strict=True))
        return [cards[task] for task in chosen]

    def _doubtful(self) -> Ints:
        """Answered tasks: those in review, then the open, then the done; the least sure first."""
        outcome, status = self.asked.outcome, self.asked.status
        answers = outcome.first.answers
        tasks = np.flatnonzero((answers.voices > 0) & (answers.gold == NO_GOLD))
        if answers.n_classes < 2:
            return tasks[:0]
        rank = np.argsort([REVIEW, OPEN, DONE])[status[tasks]]
        keys = 2 * rank + outcome.decided[1][tasks].round(9)
        if len(keys) > self.room.tasks:
            near = keys <= np.partition(keys, self.room.tasks)[self.room.tasks]
            tasks, keys = tasks[near], keys[near]
        return tasks[np.argsort(keys, kind="stable")[: self.room.tasks]]

    def _cards(self, tasks: Ints, place: int) -> list[Card]:
        asked, outcome = self.asked, self.asked.outcome
        (classes, confidence), options = outcome.decided, outcome.question.options
        study = asked.standing.questions[asked.number].parts[place].study
        found = ballots(outcome.skills[place], study, tasks, classes[place, tasks], self.room.votes)
        reasons = asked.standing.reasons(asked.parts[place])

        def label(task: int) -> str:
            if not outcome.multi:
                return self._classes[classes[0, task]]
            ticked = (short(options[option]) for option in np.flatnonzero(classes[:, task]))
            return short(", ".join(ticked), 200) or "nothing ticked"

        ids = names(outcome.first.tasks.decode(tasks))
        return [
            Card(
                name,
                STATUSES[asked.status[task]],
                REASONS[reasons[task]],
                task in self.disputed,
                label(task),
                float(confidence[task]),
                short(options[place]) if options else None,
                int(classes[place, task]),
                self._classes,
                ballot,
                self.gallery.of(task),
            )
            for name, task, ballot in zip(ids, tasks.tolist(), found, strict=True)
        ]

    @cached_property
    def _classes(self) -> list[str]:
        return class_names(self.asked.outcome)


def _disputed(fitted: Fitted) -> tuple[Ints, Floats]:
    """The gold tasks on which one other class has most of the votes, and its lead over the rest."""
    answers = fitted.answers
    tasks = np.flatnonzero((answers.gold != NO_GOLD) & (answers.voices > 0))
    if not len(tasks):
        return tasks, np.zeros(0)
    rival, votes = top_classes(answers.where(answers.gold[answers.task] != NO_GOLD).votes()[tasks])
    lead = 2 * votes - answers.voices[tasks]
    against = (rival != answers.gold[tasks]) & (votes >= FEWEST_AGAINST) & (lead > 0)
    return tasks[against], lead[against]
