"""How many more answers the target needs, from playing out a sample of the open tasks."""

from typing import NamedTuple

import numpy as np

from crowdloom.data.arrays import Floats, Ints
from crowdloom.routing.beliefs import NO_CLASS
from crowdloom.routing.board import Board
from crowdloom.routing.stopping import DONE, OPEN

PLAYS, MOST_STEPS = 1000, 100


class Forecast(NamedTuple):
    """The answers that the open tasks will take, and how many of them will still need review."""

    answers: int
    review: int


def forecast(board: Board, tasks: Ints, skills: Floats, crowd: int) -> Forecast:
    """Each play draws a class by the beliefs, and answers from workers of these `skills`.

    It ends at the latest when all voices of the `crowd` have answered.
    """
    random, shares = np.random.default_rng(0), board.beliefs.shares
    by_lot = tasks[np.argsort(board.lot[tasks])]
    plays = board.only(by_lot[np.arange(PLAYS) * len(tasks) // PLAYS])
    slot = (plays.beliefs.chances[:-1].cumsum(axis=0) < random.random(PLAYS)).sum(axis=0)
    truth = plays.beliefs.classes[slot, plays.tasks]
    truth = np.where(truth == NO_CLASS, random.choice(len(shares), PLAYS, p=shares), truth)
    left, answers = plays.tasks, 0
    for _ in range(MOST_STEPS):
        if not len(left := left[(plays.status(left) == OPEN) & (plays.answers[left] < crowd)]):
            break
        skill, guess = (
            random.choice(skills, len(left)),
            random.choice(len(shares), len(left), p=shares),
        )
        plays.absorb(left, np.where(random.random(len(left)) < skill, truth[left], guess), skill)
        answers += len(left)
    review = np.count_nonzero(plays.status(plays.tasks) != DONE)
    return Forecast(round(answers * len(tasks) / PLAYS), round(review * len(tasks) / PLAYS))
