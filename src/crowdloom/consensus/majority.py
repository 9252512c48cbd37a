"""Plain voting."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy.sparse import csr_array

from crowdloom.consensus.fit import Fit, stack
from crowdloom.consensus.grid import Crowd, Sheet
from crowdloom.consensus.tables import first_counts
from crowdloom.data.answers import Answers
from crowdloom.data.arrays import Floats


@dataclass(frozen=True)
class MajorityVote:
    """A class's probability is its share of the task's voices."""

    name: ClassVar[str] = "majority"

    def fit(self, answers: Answers) -> Fit:
        return weighted_vote(Crowd.of(answers), np.ones(answers.n_classes))


def weighted_vote(crowd: Crowd, class_weights: Floats) -> Fit:
    """Vote shares times a weight for each class. A task with no votes gets the class shares."""
    in_class = first_counts(crowd).classes[0]
    shares = in_class / in_class.sum()

    def rows(sheet: Sheet) -> csr_array:
        votes = sheet.start * np.append(class_weights, 0)[sheet.classes]
        silent = votes.sum(axis=0) == 0
        if silent.any():
            votes = np.where(silent, np.exp(sheet.log_prior(shares[None])[0]), votes)
        return sheet.rows(votes / votes.sum(axis=0), shares)

    return Fit(stack(crowd.sheets.collect(rows)))
