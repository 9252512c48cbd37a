"""Class shares and workers' habits may choose a label, but thin evidence cannot settle a task.

Contested tasks follow the class shares far less than the others do.
"""

from dataclasses import dataclass

import numpy as np

from crowdloom.consensus.auto.readings import Reading
from crowdloom.consensus.grid import Sheet
from crowdloom.data.answers import NO_GOLD
from crowdloom.data.arrays import TINY, Floats, totals

ODDS_IN_A_TIE = 2.0
STRANGER = 18.0


@dataclass(frozen=True, eq=False)
class Ceiling:
    """Two limits on the odds of a task's best class.

    If it has as many votes as a rival, and leads or trails by m in its workers' log odds:
    2 · exp(m²). That exceeds exp(m), so it never binds a weighted vote.
    On a lone answer by a worker with n checked answers: about 18 + n.
    """

    ballots: Floats  # 2 × entries: a vote, and its log odds
    log_record: Floats  # of each worker

    @classmethod
    def of(cls, reading: Reading) -> Ceiling:
        grid, checked = reading.profiles.grid, reading.profiles.seen.sum(axis=0)
        # Workers who are a slip or two apart are equals.
        error = np.maximum(1 - reading.accuracy, 0.01 + 2 / (checked + 8))
        log_odds = np.log((1 - error) / error)[grid.worker]
        return cls(np.stack([grid.right, grid.right * log_odds]), np.log(STRANGER + checked))

    def apply(self, sheet: Sheet, beliefs: Floats) -> Floats:
        """Lower the best of each task's beliefs (slots × tasks), in place. It stays the best."""
        answers = sheet.answers
        best = beliefs.argmax(axis=0), np.arange(answers.n_tasks)
        records = totals(
            answers.task, answers.weight * self.log_record[answers.worker], answers.n_tasks
        )
        least_doubt = np.exp(-records)

        votes, log_odds = sheet.gather(self.ballots)
        tied = (votes == votes[best]) & (votes > 0)
        tied[best] = False
        slot, task = np.nonzero(tied)
        level = np.exp(-((log_odds[slot, task] - log_odds[best[0][task], task]) ** 2))
        np.maximum.at(least_doubt, task, level / (level + ODDS_IN_A_TIE))
        least_doubt *= (answers.gold == NO_GOLD) & (answers.voices > 0)

        beliefs[best] = 0
        beliefs *= (least_doubt / beliefs.sum(axis=0).clip(TINY)).clip(1)
        beliefs[best] = 1 - beliefs.sum(axis=0)
        return beliefs
