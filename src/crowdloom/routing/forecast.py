"""How many more answers the target needs, from playing out a sample of the open tasks."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from crowdloom.data.arrays import Floats, Ints
from crowdloom.routing.beliefs import NO_CLASS
from crowdloom.routing.board import Board
from crowdloom.routing.joint import overall
from crowdloom.routing.stopping import DONE, OPEN

PLAYS, MOST_STEPS = 1000, 100


class Step(NamedTuple):
    """Once every task that is still open has had one more answer: the `answers` so far, the open
    tasks that have become `done`, and the `gain` in the parts' summed confidence, a part."""

    answers: float
    done: float
    gain: float


class Forecast(NamedTuple):
    """The answers that the open tasks will take, and how many of them will still need review."""

    answers: int
    review: int
    steps: tuple[Step, ...] = ()


def forecast(parts: Sequence[tuple[Board, Floats]], tasks: Ints, crowd: int) -> Forecast:
    """Each play draws a class by the beliefs, and answers from workers of the part's skills.

    It ends at the latest when all voices of the `crowd` have answered.
    """
    random, scale = np.random.default_rng(0), len(tasks) / PLAYS
    by_lot = tasks[np.argsort(parts[0][0].lot[tasks])]
    boards = [board.only(by_lot[np.arange(PLAYS) * len(tasks) // PLAYS]) for board, _ in parts]
    truths, plays = [_drawn(board, random) for board in boards], np.arange(PLAYS)

    def state() -> tuple[Ints, float]:
        confidence = np.mean([board.beliefs.confidence(plays).sum() for board in boards])
        return overall(np.stack([board.status(plays) for board in boards])), float(confidence)

    (status, start), answers, steps = state(), 0, list[Step]()
    for _ in range(MOST_STEPS):
        had = np.max([board.answers for board in boards], axis=0)
        if not len(left := plays[(status == OPEN) & (had < crowd)]):
            break
        for board, truth, (_, skills) in zip(boards, truths, parts, strict=True):
            skill, shares = random.choice(skills, len(left)), board.beliefs.shares
            guess = random.choice(len(shares), len(left), p=shares)
            board.absorb(
                left, np.where(random.random(len(left)) < skill, truth[left], guess), skill
            )
        (status, confidence), answers = state(), answers + len(left)
        done = int(np.count_nonzero(status == DONE))
        steps.append(Step(answers * scale, done * scale, (confidence - start) * scale))
    review = int(np.count_nonzero(status != DONE))
    return Forecast(round(answers * scale), round(review * scale), tuple(steps))


def _drawn(board: Board, random: np.random.Generator) -> Ints:
    beliefs = board.beliefs
    slot = (beliefs.chances[:-1].cumsum(axis=0) < random.random(PLAYS)).sum(axis=0)
    truth, other = (
        beliefs.classes[slot, board.tasks],
        random.choice(len(beliefs.shares), PLAYS, p=beliefs.shares),
    )
    return np.where(truth == NO_CLASS, other, truth)
