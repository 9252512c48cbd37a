"""ZenCrowd (Demartini, Difallah and Cudré-Mauroux, WWW 2012)."""

from dataclasses import dataclass
from functools import partial
from typing import ClassVar

from crowdloom.consensus.fit import Fit
from crowdloom.consensus.grid import Crowd
from crowdloom.consensus.one_coin import one_coin_tables
from crowdloom.consensus.start import led_by_gold
from crowdloom.consensus.tables import finish, first_counts, run_em
from crowdloom.data.answers import Answers
from crowdloom.driver.rounds import Stopping


@dataclass(frozen=True)
class ZenCrowd:
    """One reliability r_j a worker, and classes that are equally likely beforehand.

    P(label = l | class = k) is r_j if l = k, and (1 − r_j) / (K − 1) otherwise.
    """

    name: ClassVar[str] = "zencrowd"
    rounds: int = 200
    tolerance: float = 1e-6

    def fit(self, answers: Answers) -> Fit:
        crowd = led_by_gold(Crowd.of(answers))
        maximise = partial(one_coin_tables, crowd.grid)
        stopping = Stopping(self.rounds, self.tolerance)
        return finish(crowd, run_em(crowd, maximise, first_counts(crowd), stopping, self.name))
