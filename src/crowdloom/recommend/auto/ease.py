"""EASE (Steck, 2019): a ridge regression of each task on the others."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.linalg import inv
from scipy.sparse import csr_array

from crowdloom.data.arrays import Floats, Ints
from crowdloom.data.history import History

FEWEST_PREDICTORS, MOST_PREDICTORS = 256, 2048
LEAST_WORKERS = 4  # a rarer task predicts little, and the other signals cover it
RIDGES = (2.0, 0.25)  # times the root of the number of pairs; the blend weighs the two


@dataclass(frozen=True, eq=False)
class Ease:
    """Only the most popular tasks predict, so nothing is tasks × tasks past MOST_PREDICTORS.

    With their columns A of the history X, and P = (AᵀA + λI)⁻¹, a worker's row a gives any other
    task the score aPAᵀx. A predictor j may not predict itself, which gives a_j − (aP)_j / P_jj.
    """

    predictors: Ints
    inverses: tuple[Floats, ...]

    @classmethod
    def fit(cls, history: History) -> Ease:
        n_common = np.count_nonzero(history.popularity >= LEAST_WORKERS)
        n_predictors = np.clip(n_common, FEWEST_PREDICTORS, MOST_PREDICTORS)
        predictors = np.argsort(-history.popularity, kind="stable")[:n_predictors]
        chosen = history.preferences[:, predictors]
        gram = (chosen.T @ chosen).toarray()
        unit = np.float32(np.sqrt(history.counts.nnz)) * np.eye(len(gram), dtype=np.float32)
        inverses = (inv(gram + ridge * unit, assume_a="pos") for ridge in RIDGES)
        return cls(predictors, tuple(map(np.ascontiguousarray, inverses)))

    def sides(self, history: History) -> tuple[csr_array, csr_array]:
        """A, and Xᵀ without the predictors' entries: what `scores` needs of a history."""
        others = history.preferences.copy()
        others.data[np.isin(others.indices, self.predictors)] = 0
        others.eliminate_zeros()
        chosen = history.preferences[:, self.predictors]
        return chosen if others.nnz else csr_array(chosen.shape, dtype=np.float32), others.T.tocsr()

    def scores(self, rows: csr_array, chosen: csr_array, others: csr_array) -> Iterator[Floats]:
        """Tasks × these rows, for each ridge. Only the first reaches past the predictors."""
        own = rows[:, self.predictors]
        solved = [np.ascontiguousarray((own @ inverse).T) for inverse in self.inverses]
        beyond = others @ (chosen @ solved[0])
        for inverse, products in zip(self.inverses, solved, strict=True):
            scores = beyond.copy()
            scores[self.predictors] = own.T.toarray() - products / inverse.diagonal()[:, None]
            yield scores
