"""Whether errors go together, where contested tasks were given more answers.

Held-out answers then mislead. If four of five answers agree, the fifth is likely to differ, or five
would not have been bought; and that looks like tasks that trick the crowd. The likelihood of all of
a task's answers has no such bias, whatever rule decided to buy them. It is compared under two
models: errors are independent; or one task in 1 + r is hard, where an error rate e is

    e + r · δ on hard tasks and e − δ on the others,  δ = d · e(1 − e) / (1 + d · r · e)
"""

import numpy as np

from crowdloom.consensus.auto.readings import Reading
from crowdloom.consensus.grid import Crowd, Sheet
from crowdloom.data.arrays import Floats, log, softmax

EASY_TO_HARD = 4.0  # r
DIFFERENCES = (0.35, 0.55, 0.8)  # d, as in most real crowds
ODDS_OF_SHARED = 30.0  # beforehand: of 28 real crowds, 27 show such errors
# From no sign of such buying to a sure one, in correlation less two standard errors.
CORRELATIONS = (0.15, 0.3)


def adaptivity(crowd: Crowd) -> float:
    """From 0 to 1, as the tasks with more answers are those on which two answers differ more."""

    def moments(sheet: Sheet) -> tuple[Floats]:
        voices = sheet.answers.voices
        votes, voices = sheet.start[:, voices > 1], voices[voices > 1]
        differing = (1 - (votes**2).sum(axis=0)) * voices / (voices - 1)
        columns = np.stack([np.ones(len(voices)), np.log(voices), differing])
        return (columns @ columns.T,)

    (sums,) = crowd.sheets.sum(moments)
    count = max(float(sums[0, 0]), 1.0)
    spread = sums[1:, 1:] - np.outer(sums[0, 1:], sums[0, 1:]) / count + 1e-6 * np.eye(2)
    correlation = spread[0, 1] / np.sqrt(spread[0, 0] * spread[1, 1])
    return float(np.interp(correlation - 2 / np.sqrt(count), CORRELATIONS, (0, 1)))


def chance_of_hard_tasks(crowd: Crowd, plain: Reading) -> float:
    grid, r = crowd.grid, EASY_TO_HARD
    error, d = 1 - plain.accuracy[grid.worker], np.array(DIFFERENCES)[:, None]
    change = d * np.where(grid.right, -error, 1 - error) / (1 + d * r * error)
    easy, hard = np.log1p(-change), np.log1p(r * change)  # in each answer's log chance

    def gains(sheet: Sheet) -> tuple[Floats]:
        mixed = np.logaddexp(sheet.gather(easy) + np.log(r), sheet.gather(hard)) - np.log(1 + r)
        mixed += log(plain.tables.beliefs(sheet)[0])
        return (np.array([softmax(slots)[1].sum() for slots in mixed]),)

    scores = crowd.sheets.sum(gains)[0] + np.log(ODDS_OF_SHARED / len(DIFFERENCES))
    return float(1 - softmax(np.append(0, scores)[:, None])[0][0, 0])
