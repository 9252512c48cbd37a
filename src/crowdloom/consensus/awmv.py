"""Adaptive weighted majority voting, after Zhang, Sheng and others (2017)."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from crowdloom.consensus.fit import Fit
from crowdloom.consensus.grid import Crowd, Sheet
from crowdloom.consensus.majority import weighted_vote
from crowdloom.data.answers import Answers
from crowdloom.data.arrays import Floats


@dataclass(frozen=True)
class AWMV:
    """Votes for a class that the crowd neglects count for more.

    The published method has two classes and finds the share of positive votes that divides
    them. Ours, for any number: t_k lies midway between class k's mean vote share on the tasks
    that it leads and on the others, and a vote for k weighs 1 / t_k. With two classes
    t_0 + t_1 = 1, so a task is positive exactly when its positive share exceeds t_1.
    """

    name: ClassVar[str] = "awmv"

    def fit(self, answers: Answers) -> Fit:
        crowd = Crowd.of(answers)
        (led, share_led, share), n_tasks = crowd.sheets.sum(_leads)
        # One imagined unanimous task on each side defines t_k for a class that never leads.
        threshold = ((share_led + 1) / (led + 1) + (share - share_led) / (n_tasks - led + 1)) / 2
        return weighted_vote(crowd, 1 / threshold)


def _leads(sheet: Sheet) -> tuple[Floats, int]:
    """For each class: the tasks it leads, its summed share on those, and on all."""
    shares = sheet.start * (sheet.answers.voices > 0)
    leads = (shares > 0) & (shares >= shares.max(axis=0) - 1e-9)
    leading = leads / leads.sum(axis=0).clip(1)
    sums = sheet.class_totals(np.stack([leading, leading * shares, shares]))
    return sums, int(np.count_nonzero(sheet.answers.voices))
