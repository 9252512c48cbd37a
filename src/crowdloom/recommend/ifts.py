"""Implicit Factorization with Task Similarity (Rahman, Joppa and Basu Roy, 2016)."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from crowdloom.data.arrays import Floats, Ints
from crowdloom.data.history import History
from crowdloom.recommend.als import ALS, Factors, Pull
from crowdloom.recommend.settings import require_zero_or_more
from crowdloom.recommend.similarity import Similarity, across


@dataclass(frozen=True)
class IFTS(ALS):
    """Implicit ALS, in which tasks with similar features are drawn to similar vectors.

    Minimises Σ_wi q_wi (p_wi − u_w·v_i)² + λ(‖U‖² + ‖V‖²) + β/2 Σ_ij s_ij ‖v_i − v_j‖²,
    with q = 1 + αc and s_ij = sigmoid(y_i·y_j). Every pair has s ≥ 1/2, so the last sum grows
    with the square of the number of tasks; β is `similarity` divided by that number.

    A task feels the others as β Σ_j s_ij ‖v_i − v_j‖², which is all that places one that nobody
    did. All tasks move at once, and as Σ_ij s_ij ‖v_i + v_j‖² ≥ 0, the objective cannot rise.
    """

    name: ClassVar[str] = "ifts"
    needs_features: ClassVar[bool] = True
    similarity: float = 100.0

    def __post_init__(self) -> None:
        super().__post_init__()
        require_zero_or_more(similarity=self.similarity)

    def fit(self, history: History) -> IFTSModel:
        beta = self.easing(history) * self.similarity / history.n_tasks
        similar = Similarity.of(history.features, self.seed)
        stiffness = beta * similar.times(np.ones((history.n_tasks, 1)))[:, 0]

        def penalty(tasks: Floats) -> Pull:
            return Pull(stiffness, beta * similar.times(tasks))

        factors = self.factorise(history, np.ones(history.n_tasks), self.name, penalty)
        if similar.group_size is not None:
            sampled = (
                f"Most tasks share features, so {self.name} compared each with a random"
                f" {similar.group_size - 1:,} of the others."
            )
            factors = replace(factors, notes=(*factors.notes, sampled))
        return IFTSModel(**vars(factors), beta=beta)


@dataclass(frozen=True, eq=False)
class IFTSModel(Factors):
    beta: float

    def extended(self, history: History, changed: Ints) -> IFTSModel:
        known = len(self.tasks)
        if known == history.n_tasks:
            return self.with_workers(history, changed)
        # A column of ones gives Σ_j s_ij with the same product.
        vectors = np.pad(self.tasks, ((0, 0), (0, 1)), constant_values=1)
        sums = self.beta * across(history.features[known:], history.features[:known], vectors)
        placed = self.with_tasks(history, np.ones(len(sums)), Pull(sums[:, -1], sums[:, :-1]))
        return placed.with_workers(history, changed)
