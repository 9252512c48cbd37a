"""Dawid and Skene (Applied Statistics, 1979)."""

from dataclasses import dataclass
from functools import partial
from typing import ClassVar

import numpy as np

from crowdloom.consensus.fit import Fit
from crowdloom.consensus.grid import Crowd, Grid
from crowdloom.consensus.start import led_by_gold
from crowdloom.consensus.tables import Counts, Tables, finish, first_counts, run_em
from crowdloom.data.answers import Answers
from crowdloom.driver.rounds import Stopping
from crowdloom.errors import require

FLOOR = 1e-10  # keeps an empty count from ruling a class out for good


@dataclass(frozen=True)
class DawidSkene:
    """A confusion matrix π_j[k, l] = P(label = l | class = k) a worker, and class shares.

    Each row of each matrix starts with `smoothing` imagined answers, half of them right and half
    guessed, and the classes with as many imagined tasks; 0 gives the maximum-likelihood fit.
    """

    name: ClassVar[str] = "dawid-skene"
    smoothing: float = 1.0
    rounds: int = 200
    tolerance: float = 1e-5

    def __post_init__(self) -> None:
        require(self.smoothing >= 0, f"smoothing must be 0 or more, not {self.smoothing}")

    def fit(self, answers: Answers) -> Fit:
        crowd = led_by_gold(Crowd.of(answers))
        maximise = partial(self._maximise, crowd.grid)
        # With lone answers only, any matrices fit equally well, and EM would drift from the votes.
        stopping = Stopping(self.rounds, self.tolerance if answers.checkable.any() else np.inf)
        return finish(crowd, run_em(crowd, maximise, first_counts(crowd), stopping, self.name))

    def _maximise(self, grid: Grid, counts: Counts) -> Tables:
        guessed = self.smoothing / (2 * grid.n_classes)
        imagined = guessed + self.smoothing / 2 * grid.right
        seen = grid.named(counts.entries[0]).clip(FLOOR)
        log_seen = np.log(seen + imagined)
        log_rows = np.log(grid.row_totals(seen) + self.smoothing)
        shares = (counts.classes + 2 * guessed) / (counts.classes.sum() + self.smoothing)
        shares = shares.clip(FLOOR)
        # Σ imagined · log π over all K labels of a row; a label without an entry adds a constant.
        penalty = (imagined * log_seen).sum() - self.smoothing * log_rows.sum()
        penalty += 2 * guessed * np.log(shares).sum()
        return Tables((log_seen - log_rows[grid.row])[None], shares, float(penalty))
