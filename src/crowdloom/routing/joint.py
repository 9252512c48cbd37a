"""All the parts of a survey at once. A worker who gets a task answers every question on it."""

from collections.abc import Sequence

import numpy as np

from crowdloom.consensus.auto.by_topic import NO_TOPIC
from crowdloom.data.arrays import Bools, Floats, Ints
from crowdloom.routing.offers import Pairs
from crowdloom.routing.stopping import DONE, OPEN, REVIEW
from crowdloom.routing.value import FAIR_TRIAL, Value


class Joint:
    """A pair is worth the sum over the `parts`, and a task is done when all of them are.

    The topics are those of the first part.
    """

    def __init__(self, parts: Sequence[Value]) -> None:
        self.parts, self.boards = parts, [part.board for part in parts]
        first = self.boards[0]
        self.rules, self.topic, self.tasks = first.rules, first.topic, first.tasks
        self.blank = all(board.blank for board in self.boards)
        self.gold = np.all([b.gold | ~b.applies for b in self.boards], axis=0)
        self.strength = max(part.near.strength for part in parts)
        self._same_topics = [np.array_equal(board.topic, first.topic) for board in self.boards]

    @property
    def guessing(self) -> Bools:
        return guessers(self.parts)

    def answers(self, tasks: Ints) -> Ints:
        return np.stack([board.answers[tasks] for board in self.boards]).max(axis=0)

    def count(self, tasks: Ints) -> Ints:
        """Answers given and answers asked for."""
        return self.answers(tasks) + self.boards[0].asked[tasks]

    def wanting(self, tasks: Ints) -> Bools:
        wanting = np.any([board.wanting[tasks] for board in self.boards], axis=0)
        return wanting & (self.count(tasks) < self.rules.limit)

    def sure(self, tasks: Ints) -> Floats:
        return np.stack([board.sure[tasks] for board in self.boards]).max(axis=0)

    def statuses(self, tasks: Ints) -> Ints:
        """Parts × tasks. A task that has had its most answers is closed in every part."""
        status = np.stack([board.status(tasks) for board in self.boards])
        full = self.answers(tasks) >= self.rules.limit
        return np.where((status == OPEN) & full, REVIEW if self.rules.stops else DONE, status)

    def need(self, tasks: Ints) -> Floats:
        return np.sum([part.need(tasks) for part in self.parts], axis=0)

    def power(self, tasks: Ints) -> Floats:
        return np.sum([part.power(tasks) for part in self.parts], axis=0)

    def skills(self, pairs: Pairs) -> list[Floats]:
        return [p.skills.skill(pairs.worker, p.board.topic[pairs.task]) for p in self.parts]

    def work(self, pairs: Pairs) -> Floats:
        skills = zip(self.parts, self.skills(pairs), strict=True)
        return np.sum([part.work(pairs.task, skill) for part, skill in skills], axis=0)

    def trial(self, pairs: Pairs, fair: Bools) -> Floats:
        return np.sum([part.trial(pairs, fair) for part in self.parts], axis=0)

    def merit(self, workers: Ints, topic: int) -> Floats:
        """The mean s²."""
        topics = zip(self.parts, self._same_topics, strict=True)
        return np.mean(
            [p.skills.skill(workers, topic if same else NO_TOPIC) ** 2 for p, same in topics],
            axis=0,
        )

    def doubt(self, workers: Ints) -> Floats:
        """The spread of a skill, as a share of it."""
        shares = [p.skills.spread[workers] / p.skills.skill(workers, NO_TOPIC) for p in self.parts]
        return np.mean(shares, axis=0)

    def weight(self, workers: Ints) -> Floats:
        return np.mean([part.weight(workers) for part in self.parts], axis=0)

    def curiosity(self, workers: Ints) -> Floats:
        return np.sum([part.curiosity(workers) for part in self.parts], axis=0)

    def untried(self, workers: Ints) -> Bools:
        """Who is owed a fair trial. A worker with next to no tasks to do is not."""
        checked = np.max([part.checked(workers) for part in self.parts], axis=0)
        return np.any([part.due[workers] for part in self.parts], axis=0) & (
            checked < FAIR_TRIAL - 0.5
        )


def guessers(parts: Sequence[Value]) -> Bools:
    """The workers who guess on most of these parts."""
    return np.mean([part.skills.guessing for part in parts], axis=0) > 0.5


def overall(statuses: Ints) -> Ints:
    """Of each task, from parts × tasks: open if any part is, and else in review if any is."""
    return np.where((statuses == OPEN).any(axis=0), OPEN, statuses.max(axis=0))
