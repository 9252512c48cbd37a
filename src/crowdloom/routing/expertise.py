"""How skilled each worker is, and how well that is known.

With q the chance that their label is right by all else that is known of the task, and h how often
they give that label, an answer has the likelihood (s · q + (1 − s) · h) / h. Unlike a rate of
agreement, a likelihood stays valid when the tasks were chosen by what was believed of them.
A worker who always gives one label has h = 1, and so earns nothing by it.
"""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csc_array

from crowdloom.consensus.auto.cross_check import NO_PARTNER, Checks
from crowdloom.consensus.auto.memory import Record
from crowdloom.data.arrays import Floats, Ints, distinct, softmax, totals
from crowdloom.driver.blocks import strips

SKILLS = np.linspace(0, 0.98, 15)
_MIDDLES = (np.arange(len(SKILLS)) + 0.5) / len(SKILLS)
USUAL = _MIDDLES * (1 - _MIDDLES) ** 0.6  # Beta(2, 1.6), before this crowd is known
USUAL /= USUAL.sum()
USUAL_WORKERS, ROUNDS = 10.0, 5  # imagined workers behind it, and rounds that fit it to the crowd
USUAL_LABELS = 20.0  # imagined answers behind h
ONE_PARTNER = 10.0  # checks that one other worker can give alone, as either may be the one who errs
RECORD_WEIGHT, LONGEST_RECORD = 0.3, 30.0  # of an earlier project's answers
LEAST_SKILL = 0.02
# A guesser's likeliest skill is at most this, and a fair worker's is so much less likely, in logs.
NO_SKILL, FAIR_SKILL, CLEARLY = 0.15, 0.3, 4.0
FEWEST_CHECKED = 10  # anybody may start with a few slips
ANSWER_VARIANCE = 0.2  # turns the variance of a skill into a count of answers


class Expertise:
    """A posterior over `SKILLS` for each worker. `evidence` is skills × workers, in logs.

    `by_topic` is workers × topics, and is added to the skill. Its last column is for no topic.
    `checked` counts the answers behind the evidence, and `weight` what they are worth.
    """

    def __init__(self, evidence: Floats, checked: Floats, recalled: Floats, by_topic: Floats):
        self._evidence, self._recalled, self.by_topic = evidence, recalled, by_topic
        self.checked, self._crowd = checked, USUAL
        tested = (evidence + recalled)[:, (checked > 0) | recalled.any(axis=0)]
        for _ in range(ROUNDS):
            found = softmax(tested + np.log(self._crowd)[:, None])[0].sum(axis=1)
            self._crowd = (found + USUAL_WORKERS * USUAL) / (tested.shape[1] + USUAL_WORKERS)
        self.mean, self.spread, self.weight = np.zeros((3, len(checked)))
        self.guessing = np.zeros(len(checked), bool)
        self._summarise(np.arange(len(checked)))

    def skill(self, workers: Ints, topics: Ints | int) -> Floats:
        return (self.mean[workers] + self.by_topic[workers, topics]).clip(LEAST_SKILL, SKILLS[-1])

    def learn(self, worker: int, ratio: float) -> None:
        """Take one more checked answer, whose q / h is `ratio`."""
        self._evidence[:, worker] += np.log1p(SKILLS * (ratio - 1))
        self.checked[worker] += 1
        self._summarise(np.array([worker]))

    def _summarise(self, workers: Ints) -> None:
        evidence = self._evidence[:, workers]
        chances, _ = softmax(evidence + self._recalled[:, workers] + np.log(self._crowd)[:, None])
        self.mean[workers] = mean = SKILLS @ chances
        variance = SKILLS**2 @ chances - mean**2 + 1e-4
        self.spread[workers], self.weight[workers] = np.sqrt(variance), ANSWER_VARIANCE / variance
        # Only their answers here can bar a worker, or they could never prove an old record wrong.
        fair = evidence[np.searchsorted(SKILLS, max(SKILLS @ self._crowd, FAIR_SKILL))]
        unskilled = SKILLS[evidence.argmax(axis=0)] <= NO_SKILL
        unskilled &= self.checked[workers] >= FEWEST_CHECKED
        self.guessing[workers] = unskilled & (evidence.max(axis=0) - fair > CLEARLY)


def evidence_of(checks: Checks, shares: Floats, n_voices: int) -> tuple[Floats, Floats]:
    """The log likelihood of each skill (skills × voices), and each voice's checked answers."""
    tested = np.flatnonzero(checks.weight)
    surplus = _surplus(checks, shares, n_voices)[tested]
    voice, weight = checks.voice[tested], checks.weight[tested]
    partner = checks.partner[tested]
    paired = np.flatnonzero(partner != NO_PARTNER)
    couple = distinct(voice[paired] * np.int64(n_voices) + partner[paired], n_voices**2)[1]
    weight[paired] /= 1 + (np.bincount(couple)[couple] - 1) / ONE_PARTNER
    evidence = np.zeros((n_voices, len(SKILLS)))
    for rows in strips(len(tested), len(SKILLS)):
        size = rows.stop - rows.start
        whose = csc_array((weight[rows], voice[rows], np.arange(size + 1)), (n_voices, size))
        evidence += whose @ np.log(1 + np.outer(surplus[rows], SKILLS.astype(np.float32)))
    return evidence.T, totals(voice, weight, n_voices)


def _surplus(checks: Checks, shares: Floats, n_voices: int) -> Floats:
    """q / h − 1. In place, as there is one for each answer."""
    cell = distinct(checks.voice * np.int64(len(shares)) + checks.label, n_voices * len(shares))[1]
    habit = (USUAL_LABELS * shares)[checks.label]
    habit += (np.bincount(cell) - 1)[cell]
    habit /= (np.bincount(checks.voice) - 1 + USUAL_LABELS)[checks.voice]
    return (np.divide(checks.support, habit, out=habit) - 1).astype(np.float32)


def recalled_from(records: Sequence[Record], shares: Floats, n_workers: int) -> Floats:
    """What earlier projects say, as a log likelihood of skills × workers."""
    hits, seen = sum((np.stack([r.hits, r.seen]) for r in records), np.zeros((2, n_workers)))
    accuracy = SKILLS + (1 - SKILLS) * (shares @ shares)
    evidence = np.outer(np.log(accuracy), hits) + np.outer(np.log1p(-accuracy), seen - hits)
    return evidence * np.minimum(RECORD_WEIGHT, LONGEST_RECORD / seen.clip(1))
