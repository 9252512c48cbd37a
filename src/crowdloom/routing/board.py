"""Where each task stands: its beliefs, its answers, and the answers that are still to come."""

from dataclasses import dataclass, field, replace

import numpy as np

from crowdloom.data.arrays import Bools, Floats, Ints
from crowdloom.routing.beliefs import Beliefs, boost_of
from crowdloom.routing.stopping import DONE, OPEN, Rules


@dataclass(eq=False)
class Board:
    """Each array has one entry a task.

    It is `blank` until the answers show two classes, and nothing can be done before that.
    A task to which the question does not apply, as `applies` says, counts as done.
    `mass` is the Σs² of the answers. `guessed` marks the tasks that the content has an opinion of,
    and `checks` those of them that it would settle, but that are spot-checked. `lot` is a fixed
    random number below 1. `wanting` marks the tasks that are open even if all that was asked for
    agrees, and `sure` says how well a task can test a worker.
    """

    beliefs: Beliefs
    rules: Rules
    blank: bool
    gold: Bools
    applies: Bools
    answers: Ints
    mass: Floats
    least: Ints
    guessed: Bools
    checks: Bools
    topic: Ints
    lot: Floats
    asked: Ints = field(init=False)
    asked_mass: Floats = field(init=False)
    wanting: Bools = field(init=False)
    sure: Floats = field(init=False)
    _asked_boost: Floats = field(init=False)

    def __post_init__(self) -> None:
        size = len(self.gold)
        self.asked, self.wanting = np.zeros(size, int), np.zeros(size, bool)
        self.asked_mass, self._asked_boost, self.sure = np.zeros((3, size))
        self._refresh(self.tasks)

    @property
    def tasks(self) -> Ints:
        return np.arange(len(self.gold))

    def only(self, tasks: Ints) -> Board:
        """A copy that has these tasks, numbered from zero, and nothing asked for."""
        names = ("gold", "applies", "answers", "mass", "least", "guessed", "checks", "topic", "lot")
        columns = {name: getattr(self, name)[tasks] for name in names}
        return replace(self, beliefs=self.beliefs.only(tasks), **columns)

    def count(self, tasks: Ints) -> Ints:
        """Answers given and answers asked for."""
        return self.answers[tasks] + self.asked[tasks]

    def informed(self, tasks: Ints) -> Bools:
        """Whether more is known than the class shares."""
        answered = (self.answers[tasks] > 0) & (not self.blank)
        return answered | self.guessed[tasks] | self.gold[tasks]

    def status(self, tasks: Ints) -> Ints:
        confidence = self.beliefs.confidence(tasks)
        return self._status(tasks, confidence, self.answers[tasks], self.mass[tasks])

    def ask(self, tasks: Ints, skill: Floats, sign: int = 1) -> None:
        """Count answers of this skill as asked for or, with a `sign` of −1, no longer so."""
        boost = boost_of(self.beliefs.shares[self.beliefs.best(tasks)[0]], skill)
        np.add.at(self.asked, tasks, sign)
        for sums, added in ((self.asked_mass, skill**2), (self._asked_boost, boost)):
            np.add.at(sums, tasks, sign * added)
            sums[tasks] = sums[tasks].clip(0) * (self.asked[tasks] > 0)
        self._refresh(tasks)

    def absorb(self, tasks: Ints, labels: Ints, skill: Floats) -> None:
        """Take one answer for each of these distinct tasks."""
        free = ~self.gold[tasks] & (not self.blank)
        self.beliefs.absorb(tasks[free], labels[free], skill[free])
        self.answers[tasks] += 1
        self.mass[tasks] += skill**2
        self._refresh(tasks)

    def _status(self, tasks: Ints, confidence: Floats, answers: Ints, mass: Floats) -> Ints:
        known = not self.blank
        status = self.rules.status(confidence * known, answers, self.least[tasks], mass * known)
        return np.where(self.gold[tasks] | ~self.applies[tasks], DONE, status)

    def _refresh(self, tasks: Ints) -> None:
        self.wanting[tasks] = self.status(tasks) == OPEN
        asked = tasks[self.wanting[tasks] & (self.asked[tasks] > 0)]
        mass = self.asked_mass[asked]
        hope = self.beliefs.hope(asked, self._asked_boost[asked], mass)
        then = self._status(asked, hope, self.count(asked), self.mass[asked] + mass)
        self.wanting[asked] = then == OPEN
        sure = self.beliefs.sureness(tasks) * self.informed(tasks)
        self.sure[tasks] = np.where(self.gold[tasks], 1, sure)
