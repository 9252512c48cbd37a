"""What a pair is worth, in doubt that its answer is expected to remove.

An answer teaches of four things:

    its task       the fall in its doubt (`beliefs`), less for each answer already asked for
    like tasks     s² · the neighbourhood's doubt / (its answered tasks + 2)², if content is of use
    other workers  it checks those who answered the task before
    its worker     as far as the task is sure

Knowing a worker is worth reach / N², where N counts the answers that their skill rests on and reach
those that they could give: one more lowers the variance by 1/N², and all of those answers gain.
"""

import numpy as np

from crowdloom.data.arrays import Bools, Floats, Ints, totals
from crowdloom.routing.board import Board
from crowdloom.routing.expertise import Expertise
from crowdloom.routing.neighbourhoods import Neighbourhoods
from crowdloom.routing.offers import Offer, Pairs

FADING = 3.0  # by the Σs² asked for. More than the fall in doubt, as waiting for them costs nothing
FIRST_ANSWER = 1.5
TEACHING = 5.0
KNOWING = 0.03
RIVALS = 10.0  # where more workers than this are offered a task, each one's reach is less
CHECK_WEIGHT = 0.1  # what a check of an earlier answer adds to N
JITTER = 0.002  # breaks ties
# Beyond all other value: for an answer that the least number calls for, and for a fair trial.
OWED, FAIR = 1e9, 1e6
FAIR_TRIAL, NEWCOMER = 3, 10  # checked answers
LEAST_OFFERED, SETTLED = 10, 0.7
UNCOUNTED = 1e-200  # keeps an open task above zero, however much was asked for


class Value:
    """`past` has the answers so far. `tests` adds those asked for to each worker's N.

    A worker with enough tasks to do is `due` a fair trial.
    """

    def __init__(
        self, board: Board, skills: Expertise, near: Neighbourhoods, offer: Offer, past: Pairs
    ) -> None:
        self.board, self.skills, self.near = board, skills, near
        n_workers, n_tasks = len(skills.mean), len(board.gold)
        n_open = np.count_nonzero(board.wanting & offer.tasks)
        offered = offer.offered(board.wanting) * ~skills.guessing
        self.due = (offered > 0) & (offered >= min(LEAST_OFFERED, n_open / 2))
        self._reach = offered * min(1, RIVALS * n_open / offered.sum().clip(1))
        self._reach += totals(past.worker, 1.0 * board.wanting[past.task], n_workers)
        self.tests = np.zeros(n_workers)
        self._settled = min(SETTLED, 0.9 * float(board.sure.max()))

        # The more of a worker's answers get checked, the less the next check tells.
        unchecked = totals(past.worker, 1 - board.sure[past.task], n_workers)
        weight = skills.weight[past.worker]
        weight += CHECK_WEIGHT * board.lot[past.task] * unchecked[past.worker]
        self._checking = totals(past.task, KNOWING * self._reach[past.worker] / weight**2, n_tasks)
        # The more has been bought, the less a task may go without any label.
        self._first = FIRST_ANSWER + board.answers.mean() ** 2 / 2
        self._good = float(np.quantile(skills.mean, 0.75)) if n_workers else 0.5

    def need(self, tasks: Ints) -> Floats:
        """The worth of a good worker's answer."""
        return self.work(tasks, np.full(len(tasks), self._good))

    def work(self, tasks: Ints, skill: Floats) -> Floats:
        """All but what the answers teach of their own workers."""
        board, count = self.board, self.board.count(tasks)
        value = TEACHING * skill**2 * self.near.lesson(tasks, count == 0) / (1 + count) ** 2
        if board.blank:  # tasks with fewer answers come strictly first
            value = (value + skill**2 / 2) * (1.0 + count) ** -30
        else:
            gain = board.beliefs.gain(tasks, skill)
            share = gain / board.beliefs.impurity(tasks).clip(1e-12)
            unchecked = (1 - board.sure[tasks] * (count > 1)) / (1 + board.asked[tasks])
            value += self._checking[tasks] * unchecked * share
            unlabelled = (count == 0) & (board.checks[tasks] | ~board.guessed[tasks])
            gain = np.where(unlabelled, self._first * np.maximum(gain, skill**2 / 2), gain)
            # The fall in doubt looks one answer ahead, which undervalues a task that needs several.
            value += gain * np.sqrt(1 + count) * np.exp(-FADING * board.asked_mass[tasks])
        value += OWED * skill**2 * (board.rules.least - count).clip(0)
        return (value + UNCOUNTED) * (1 + JITTER * board.lot[tasks]) * board.wanting[tasks]

    def power(self, tasks: Ints) -> Floats:
        """Gold comes first, and then the surest tasks that have room for an answer."""
        board = self.board
        power = (board.sure[tasks] + board.gold[tasks]) * (1 + JITTER * board.lot[tasks])
        power /= 1 + JITTER * board.count(tasks)
        return power * (board.count(tasks) < board.rules.limit)

    def weight(self, workers: Ints) -> Floats:
        """N."""
        return self.skills.weight[workers] + self.tests[workers]

    def curiosity(self, workers: Ints) -> Floats:
        """The worth of an answer to a sure task, for what it shows of its worker."""
        return KNOWING * self._reach[workers] / self.weight(workers) ** 2

    def trial(self, pairs: Pairs, fair: Bools) -> Floats:
        """What answers teach of their own workers. Only a newcomer gets a task that needs none.

        `fair` marks the pairs whose worker is to have a fair trial now.
        """
        board, (tasks, workers) = self.board, pairs
        settled = (board.answers[tasks] > 1) & (board.sure[tasks] >= self._settled)
        settled |= board.gold[tasks]
        value = self.curiosity(workers) * board.sure[tasks] * (1 + board.gold[tasks])
        value += FAIR * (fair & settled) * self.power(tasks)
        return value * (board.wanting[tasks] | settled & (self.checked(workers) < NEWCOMER))

    def checked(self, workers: Ints) -> Floats:
        return self.skills.checked[workers] + self.tests[workers]
