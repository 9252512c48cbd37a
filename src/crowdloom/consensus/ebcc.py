"""Enhanced Bayesian classifier combination (Li, Rubinstein and Cohn, ICML 2019)."""

from dataclasses import dataclass
from functools import partial
from typing import ClassVar

import numpy as np

from crowdloom.consensus.fit import Fit
from crowdloom.consensus.grid import Crowd, Grid, Sheet
from crowdloom.consensus.start import led_by_gold
from crowdloom.consensus.tables import Counts, State, Tables, finish, first_counts, run_em
from crowdloom.data.answers import Answers
from crowdloom.data.arrays import Floats
from crowdloom.driver.progress import track
from crowdloom.driver.rounds import Run, Stopping
from crowdloom.errors import require

SUBTYPE_PRIOR = 0.01
RIGHT_PRIOR, WRONG_PRIOR = 4.0, 1.0


@dataclass(frozen=True)
class EBCC:
    """Each class has subtypes, and each worker an answer distribution for every subtype.

    τ ~ Dir(α), class ~ τ;  π_k ~ Dir(0.01), subtype ~ π_k;  v_jkm ~ Dir(β_k), label ~ v_jkm,
    where α is the summed vote shares, and β_k is 4 on class k and 1 elsewhere.
    Mean-field inference; of `restarts` random starts the one with the best ELBO is kept.
    """

    name: ClassVar[str] = "ebcc"
    subtypes: int = 10
    restarts: int = 40
    seed: int = 0
    rounds: int = 500
    tolerance: float = 1e-6

    def __post_init__(self) -> None:
        require(min(self.subtypes, self.restarts) >= 1, "subtypes and restarts must be at least 1")
        require(self.seed >= 0, f"seed must be 0 or more, not {self.seed}")

    def fit(self, answers: Answers) -> Fit:
        crowd = led_by_gold(Crowd.of(answers.each_label_once(), kinds=self.subtypes))
        # A class that nobody voted for would otherwise have no proper prior.
        class_prior = first_counts(crowd).classes[0].clip(SUBTYPE_PRIOR)
        maximise = partial(_maximise, crowd.grid, class_prior)
        stopping = Stopping(self.rounds, self.tolerance)

        def restart(number: int) -> Run[State]:
            def split(sheet: Sheet) -> Floats:
                random = np.random.default_rng([self.seed, number, sheet.first_task])
                draws = random.exponential(size=(self.subtypes, *sheet.start.shape))
                return draws / draws.sum(axis=0)

            run = run_em(crowd, maximise, first_counts(crowd, split), stopping, self.name)
            advance()
            return run

        with track(f"{self.name} restarts", self.restarts) as advance:
            best = max(map(restart, range(self.restarts)), key=lambda run: run.objectives[-1])
        return finish(crowd, best)


def _maximise(grid: Grid, class_prior: Floats, counts: Counts) -> Tables:
    """Expected logarithms under the Dirichlet posteriors; the penalty is minus their KL terms."""
    seen = grid.named(counts.entries)
    row_prior = RIGHT_PRIOR + WRONG_PRIOR * (grid.n_classes - 1)
    in_class = counts.classes.sum(axis=0)
    terms = [
        _dirichlet(seen, np.where(grid.right, RIGHT_PRIOR, WRONG_PRIOR)),
        _dirichlet(grid.row_totals(seen), np.array(row_prior)),
        _dirichlet(counts.classes, np.array(SUBTYPE_PRIOR)),
        _dirichlet(in_class, np.array(SUBTYPE_PRIOR * len(seen))),
        _dirichlet(in_class, class_prior),
        _dirichlet(in_class.sum(keepdims=True), class_prior.sum(keepdims=True)),
    ]
    (answer, row, subtype, subtypes, share, shares), divergences = zip(*terms, strict=True)
    penalty = sum(divergences[1::2]) - sum(divergences[::2])
    return Tables(answer - row[:, grid.row], np.exp(subtype - subtypes + share - shares), penalty)


def _dirichlet(counts: Floats, prior: Floats) -> tuple[Floats, float]:
    """ψ(prior + counts), and a sum from which a Dirichlet's KL divergence from its prior is made.

    The divergence is that sum over the components minus that sum over their totals.
    """
    from scipy.special import digamma, gammaln

    psi = digamma(prior + counts)
    return psi, float((counts * psi - gammaln(prior + counts) + gammaln(prior)).sum())
