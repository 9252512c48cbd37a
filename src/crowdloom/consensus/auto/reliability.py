"""Where no answer checks another, how far to believe content that contradicts a worker.

If lone answers agree with the content 80% of the time, either may be the one that errs. The answers
cannot tell, but this can: the content is at least as good as its agreement with the best workers,
and those are usually very good. Whatever they fall short by is put down to the content.
"""

import numpy as np
from scipy.sparse import csr_array

from crowdloom.consensus.auto.by_topic import Residuals
from crowdloom.consensus.auto.readings import Reading
from crowdloom.data.answers import Answers
from crowdloom.data.arrays import Bools

# The best workers lie so many standard deviations above the mean, and are this often right.
BEST_WORKERS, THEIR_ACCURACY = 2.0, 0.98
LUCKY_SPREAD = 0.06  # which equal workers often show by chance
CHECKS = 50.0  # tasks with a second answer or gold that leave 1/e of the doubt


def reliability(
    answers: Answers, rows: csr_array, described: Bools, plain: Reading, raw: bool
) -> float:
    """The share of the content's opinion to keep, given the posterior `rows` under all of it.

    `raw` text and images get the benefit of the doubt. A column may be somebody's guess.
    """
    memory, chance = plain.profiles.memory, plain.profiles.chance
    checks = np.count_nonzero(answers.checkable) + (memory.seen.sum() / 2 if memory else 0)
    weight, right = answers.weight * described[answers.task], rows[answers.task, answers.label]
    mean = np.full(len(right), weight @ right / max(weight.sum(), 1e-9))
    variance, error = Residuals(answers.worker, weight, mean, right - mean).spread
    variance += 2 * error if raw else -(LUCKY_SPREAD**2)
    best = mean[0] + BEST_WORKERS * np.sqrt(max(variance, 0))
    shortfall = np.clip((THEIR_ACCURACY - best) / (THEIR_ACCURACY - chance), 0, 0.9)
    return float(1 - shortfall * np.exp(-checks / CHECKS))
