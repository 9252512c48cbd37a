"""Feature-Based-Reg, a baseline of Rahman, Joppa and Basu Roy (2016)."""

from dataclasses import dataclass
from functools import partial
from typing import ClassVar

import numpy as np

from crowdloom.data.arrays import TINY, Floats, Ints
from crowdloom.data.history import History
from crowdloom.driver.threads import one_blas_thread
from crowdloom.recommend.linear import commonest, linear_reasons, linear_scores, overlaps
from crowdloom.recommend.model import Reasons
from crowdloom.recommend.settings import require_above_zero

MOST_INVERTED = 1500  # features
MOST_STEPS = 500
TOLERANCE = 1e-12  # of the squared residual, as a share of the first


@dataclass(frozen=True)
class FeatureReg:
    """Ridge regression of each worker's counts on the features of all tasks.

    x_w = (YᵀY + λI)⁻¹ Yᵀc_w minimises Σ_i (c_wi − x_w·y_i)² + λ‖x_w‖², and the score is x_w·y_i.
    """

    name: ClassVar[str] = "feature-reg"
    needs_features: ClassVar[bool] = True
    regularization: float = 1000.0

    def __post_init__(self) -> None:
        require_above_zero(regularization=self.regularization)

    def fit(self, history: History) -> FeatureRegModel:
        common = commonest(history.features, MOST_INVERTED)
        block = history.features[:, common]
        with one_blas_thread():
            gram = overlaps(block, block)
            # Twin features make the matrix singular if λ is lost to rounding.
            ridge = np.maximum(self.regularization, 1e-12 * np.diag(gram))
            inverse = np.linalg.inv(gram + np.diag(ridge))
        return FeatureRegModel(self.regularization, common, inverse)


@dataclass(frozen=True, eq=False)
class FeatureRegModel:
    """X is dense and too large to keep, so a worker is solved when asked for."""

    regularization: float
    common: Ints
    inverse: Floats  # of YᵀY + λI among the common features
    notes: tuple[str, ...] = ()

    def scores(self, history: History, workers: Ints) -> Floats:
        return linear_scores(history.features, partial(self._solve, history), workers)

    def reasons(self, history: History, workers: Ints, tasks: Ints) -> Reasons:
        return linear_reasons(history.features, partial(self._solve, history), workers, tasks)

    def extended(self, history: History, changed: Ints) -> FeatureRegModel:
        """Nothing is kept of any worker. Only YᵀY has to follow the tasks."""
        return FeatureReg(self.regularization).fit(history)

    def _solve(self, history: History, workers: Ints) -> Floats:
        """Features × workers: directly, or by conjugate gradients if there are rare features."""
        features = history.features
        residual = (history.counts[workers] @ features).T.toarray(order="C").astype(float)
        if len(self.common) == features.shape[1]:
            return self.inverse @ residual
        features = features.astype(float)
        diagonal = features.power(2).sum(axis=0)[:, None] + self.regularization
        solution, direction = np.zeros_like(residual), np.zeros_like(residual)
        before = first = np.ones(len(workers))
        for step in range(MOST_STEPS):
            guess = residual / diagonal
            guess[self.common] = self.inverse @ residual[self.common]
            size = np.einsum("fw,fw->w", guess, residual)
            first = first if step else size
            # A worker who is done stands still, and so does not depend on the others asked for.
            size = size * (size > TOLERANCE * first)
            if not size.any():
                break
            direction *= size / (before + TINY)
            direction += guess
            image = features.T @ (features @ direction) + self.regularization * direction
            length = size / (np.einsum("fw,fw->w", direction, image) + TINY)
            solution += length * direction
            residual -= length * image
            before = size
        return solution
