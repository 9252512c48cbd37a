"""Implicit-ALS-Neg (Lin, Kamar and Horvitz, AAAI 2014), a baseline of the recommendation paper."""

from dataclasses import dataclass
from typing import ClassVar

from crowdloom.data.arrays import Floats, Ints
from crowdloom.data.history import History
from crowdloom.recommend.als import ALS, Factors
from crowdloom.recommend.settings import require_above_zero


@dataclass(frozen=True)
class ALSNeg(ALS):
    """Passing over a task says more, the more often others did it.

    Minimises Σ_done (1 + αc_wi)(p_wi − u_w·v_i)² + Σ_undone n_i (u_w·v_i)² + λ(‖U‖² + ‖V‖²).
    The paper makes n_i the task's total count, and gives no scale. Here n_i is that total over
    the mean total of the tasks that were done, times `negative`: at 1, an undone task weighs on
    average what it does in plain implicit ALS. A task that nobody did scores 0.
    """

    name: ClassVar[str] = "als-neg"
    needs_features: ClassVar[bool] = False
    usual_ridge: ClassVar[float] = 300.0
    negative: float = 1.0

    def __post_init__(self) -> None:
        super().__post_init__()
        require_above_zero(negative=self.negative)

    def fit(self, history: History) -> ALSNegModel:
        totals = _totals(history)
        scale = self.negative / float(totals[totals > 0].mean()) if totals.any() else 0.0
        return ALSNegModel(**vars(self.factorise(history, scale * totals, self.name)), scale=scale)


@dataclass(frozen=True, eq=False)
class ALSNegModel(Factors):
    scale: float  # n_i over the task's total count

    def extended(self, history: History, changed: Ints) -> ALSNegModel:
        undone = self.scale * _totals(history)[len(self.tasks) :]
        return self.with_tasks(history, undone).with_workers(history, changed)


def _totals(history: History) -> Floats:
    return history.counts.astype(float).sum(axis=0)
