"""The Bayesian weighted average (Li, Rubinstein and Cohn, WWW 2019)."""

from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from crowdloom.consensus.fit import Fit, answer_blocks, as_rows, stack, vote_shares, with_gold
from crowdloom.data.answers import Answers
from crowdloom.data.arrays import Floats, totals
from crowdloom.driver.rounds import Stopping, iterate

PRIOR_ANSWERS = 15.0  # the paper's a


class _Sums(NamedTuple):
    errors: Floats  # classes × workers: Σ_i (z_i − y_ij)²
    total: Floats  # classes: Σ_i z_i
    squares: Floats  # classes: Σ_i z_i²


class _Weights(NamedTuple):
    precision: Floats  # classes × workers: v_j
    mean: Floats  # classes: μ


@dataclass(frozen=True)
class BWA:
    """Each class against the rest, with y_ij = 1 where worker j gave task i that class.

    z_i = (μ + Σ_j v_j y_ij) / (1 + Σ_j v_j),  μ = mean z,
    v_j = (a + N_j) / (b + Σ_i (z_i − y_ij)²),  a = 15,  b = 4aε(1 − 1/K),
    where ε is the answer-weighted mean of z(1 − z) at the vote shares.
    """

    name: ClassVar[str] = "bwa"
    rounds: int = 200
    tolerance: float = 1e-7

    def fit(self, answers: Answers) -> Fit:
        answers = answers.each_label_once()
        n_classes = answers.n_classes
        n_tasks = np.count_nonzero(answers.voices)
        blocks = answer_blocks(answers, n_classes // 4 + 4).map(_Block.of)
        (spread,) = blocks.sum(lambda block: (block.spread(),))
        epsilon = max(spread / (len(answers) * n_classes), 1e-6)  # a unanimous crowd gives 0
        prior_errors = 4 * PRIOR_ANSWERS * epsilon * (1 - 1 / n_classes)
        seen = PRIOR_ANSWERS + totals(answers.worker, answers.weight, answers.n_workers)

        def weights(sums: _Sums) -> _Weights:
            return _Weights(seen / (prior_errors + sums.errors), sums.total / n_tasks)

        def step(before: _Weights) -> tuple[_Weights, float]:
            sums = _Sums(*blocks.sum(lambda block: block.sums(block.scores(before))))
            # The log posterior of z, with each v_j integrated out.
            scatter = (sums.squares - sums.total**2 / n_tasks).sum()
            misfit = (seen * np.log(prior_errors + sums.errors)).sum()
            return weights(sums), -(scatter + misfit) / (2 * len(answers))

        first = weights(_Sums(*blocks.sum(lambda block: block.sums(vote_shares(block.answers)))))
        run = iterate(step, first, Stopping(self.rounds, self.tolerance), self.name)

        def rows(block: _Block) -> csr_array:
            scores = block.scores(run.state)
            return as_rows(scores / scores.sum(axis=0))

        return Fit(stack(blocks.collect(rows)), run.objectives, run.converged)


@dataclass(frozen=True, eq=False)
class _Block:
    answers: Answers
    asked: csr_array  # tasks × workers, with one number for each pair that occurs

    @classmethod
    def of(cls, answers: Answers) -> _Block:
        shape = (answers.n_tasks, answers.n_workers)
        return cls(answers, csr_array((answers.weight, (answers.task, answers.worker)), shape))

    def spread(self) -> float:
        shares = vote_shares(self.answers)
        return float((shares * (1 - shares)).sum(axis=0) @ self.answers.voices)

    def scores(self, weights: _Weights) -> Floats:
        """z, classes × tasks."""
        task, worker, label = self.answers.task, self.answers.worker, self.answers.label
        everyone = (self.asked @ weights.precision.T).T
        support = np.zeros(everyone.shape) + weights.mean[:, None]
        np.add.at(support, (label, task), weights.precision[label, worker])
        return with_gold(support / (1 + everyone), self.answers.gold)

    def sums(self, scores: Floats) -> _Sums:
        task, worker, label = self.answers.task, self.answers.worker, self.answers.label
        scores = scores * (self.answers.voices > 0)
        squares = scores**2
        # (z − y)² = z² + y(1 − 2z), and y is 1 for one class of each answer.
        errors = (self.asked.T @ squares.T).T
        np.add.at(errors, (label, worker), 1 - 2 * scores[label, task])
        return _Sums(errors, scores.sum(axis=1), squares.sum(axis=1))
