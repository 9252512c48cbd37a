"""Weighted alternating least squares (Hu, Koren and Volinsky, ICDM 2008).

Minimises Σ_wi q_wi (p_wi − u_w·v_i)² + λ(‖U‖² + ‖V‖²) + a model's own penalty on V, where
q_wi = 1 + αc_wi for a task that the worker did, and the task's weight n_i for one they did not.
With V fixed, each worker solves

    (Σ_i n_i v_i v_iᵀ + λI + Σ_done (q_wi − n_i) v_i v_iᵀ) u_w = Σ_done q_wi p_wi v_i,

and the tasks do likewise. All rows share the first sum. In its eigenvectors it is diagonal, so
a step of conjugate gradients costs only the row's own entries.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array

from crowdloom.data.arrays import TINY, Floats, Ints, ragged_range
from crowdloom.data.history import History, with_values
from crowdloom.driver.blocks import Blocks, spans
from crowdloom.driver.rounds import Stopping, iterate
from crowdloom.driver.threads import one_blas_thread
from crowdloom.recommend.model import Reasons
from crowdloom.recommend.settings import (
    confidence,
    require_above_zero,
    require_whole,
    require_zero_or_more,
)
from crowdloom.wording import counted

STEPS = 3  # of conjugate gradients in a round; the next round goes on from there
ENOUGH = 0.25  # a row takes fewer once its squared residual has fallen to this share


class Pull(NamedTuple):
    """A penalty, as each task feels it while the others stand still: d_i‖v_i‖² − 2 v_i·t_i."""

    stiffness: Floats  # tasks: d
    towards: Floats  # tasks × factors: t


@dataclass(frozen=True)
class ALS:
    """The settings of the models that are fitted this way.

    Fitting ends when a round lowers the objective by less than the share `tolerance`.
    Without `regularization`, λ is `usual_ridge`, and the penalties are eased for a history so small
    that they would shrink every vector to zero.
    """

    usual_ridge: ClassVar[float] = 200.0
    factors: int = 32
    alpha: float = 50.0
    regularization: float | None = None
    rounds: int = 50
    tolerance: float = 2e-3
    seed: int = 0

    def __post_init__(self) -> None:
        require_whole(1, factors=self.factors, rounds=self.rounds)
        require_whole(0, seed=self.seed)
        if self.regularization is not None:
            require_above_zero(regularization=self.regularization)
        require_zero_or_more(alpha=self.alpha, tolerance=self.tolerance)

    def easing(self, history: History) -> float:
        """The share of the penalties to apply: under 1 only for a small history, by default."""
        size = float(np.linalg.norm(confidence(history.counts, self.alpha)[1]))
        return 1.0 if self.regularization else min(max(size / 20 / self.usual_ridge, 1e-9), 1.0)

    def factorise(
        self,
        history: History,
        undone: Floats,
        title: str,
        penalty: Callable[[Floats], Pull] | None = None,
    ) -> Factors:
        """`undone` is n. A `penalty` must equal Σ_i d_i‖v_i‖² − v_i·t_i, as a Laplacian does."""
        by_worker = _Rows.of_workers(history.counts, self.alpha, undone, np.float32)
        by_task = _Rows.of_tasks(history.counts, self.alpha, undone, np.float32)
        ridge = self.regularization or self.usual_ridge * self.easing(history)
        at_zero = np.sum(by_worker.target * history.preferences.data, dtype=float)

        def step(state: tuple[Floats, Floats]) -> tuple[tuple[Floats, Floats], float]:
            workers, tasks = state
            workers, loss = by_worker.solve(tasks, ridge, start=workers)
            pull = None if penalty is None else penalty(tasks)
            of_workers, of_tasks = ridge * _squares(workers).sum(), ridge * _squares(tasks).sum()
            if pull is not None:
                drawn = np.sum(tasks * pull.towards, dtype=float)
                of_tasks += pull.stiffness @ _squares(tasks) - drawn
            loss += at_zero + of_tasks
            # U·s and V/s score alike, and cost least when their penalties are equal.
            # Left to itself, ALS creeps towards that balance for hundreds of rounds.
            if min(of_workers, of_tasks) > 0:
                scale = float(of_tasks / of_workers) ** 0.25
                workers, tasks = workers * scale, tasks / scale
                pull = pull and Pull(pull.stiffness, pull.towards / scale)
            tasks, _ = by_task.solve(workers, ridge, pull, start=tasks)
            return (workers, tasks), np.log(max(loss, TINY))

        random = np.random.default_rng(self.seed)
        start = (
            np.zeros((history.n_workers, self.factors), np.float32),
            0.01 * random.standard_normal((history.n_tasks, self.factors), np.float32),
        )
        with one_blas_thread():
            run = iterate(step, start, Stopping(self.rounds, self.tolerance), title)
        capped = f"{title} stopped at its limit of {counted(self.rounds, 'round')}, unconverged."
        notes = () if run.converged else (capped,)
        horizon = np.zeros(history.n_workers, np.int32)
        rough = Factors(*run.state, undone, horizon, self.alpha, ridge, notes)
        # Reasons add up to the score only where the worker's equations hold exactly.
        return rough.with_workers(history, np.arange(history.n_workers))


@dataclass(frozen=True, eq=False)
class Factors:
    """The score is u_w·v_i."""

    workers: Floats  # U, workers × factors
    tasks: Floats  # V, tasks × factors
    undone: Floats  # tasks: n
    horizon: Ints  # workers: how many tasks there were when each was last solved
    alpha: float
    regularization: float
    notes: tuple[str, ...]

    def scores(self, history: History, workers: Ints) -> Floats:
        return self.workers[workers] @ self.tasks.T

    def reasons(self, history: History, workers: Ints, tasks: Ints) -> Reasons:
        """u_w = A_w⁻¹ Σ_j q_wj p_wj v_j, so a past task j adds q_wj p_wj v_jᵀ A_w⁻¹ v_i."""
        done = history.counts[workers]
        _, parts = confidence(done, self.alpha)
        lengths = np.diff(done.indptr)
        before = np.concatenate([[0], np.cumsum(lengths + 1)]) * self.tasks.shape[1]
        for horizon in np.unique(self.horizon[workers]):
            # The diagonal form of the shared sum is worth keeping for many pairs at once.
            for start, stop in spans(0, len(workers), lambda a, b: (before[b] - before[a]) / 4):
                pairs = start + np.flatnonzero(self.horizon[workers[start:stop]] == horizon)
                rows = _Rows.of_workers(done[pairs], self.alpha, self.undone[:horizon], np.float64)
                rows.target[:] = 0
                pull = Pull(np.zeros(len(pairs)), self.tasks[tasks[pairs]])
                echo, _ = rows.solve(self.tasks[:horizon], self.regularization, pull)
                owner, place = ragged_range(lengths[pairs])
                entries = done.indptr[pairs][owner] + place
                parts[entries] *= np.einsum("ef,ef->e", echo[owner], self.tasks[rows.columns])
        return Reasons(tasks=with_values(done, parts))

    def with_workers(self, history: History, changed: Ints) -> Self:
        """Solve these workers exactly, given the tasks."""
        new = history.n_workers - len(self.workers)
        workers, horizon = np.pad(self.workers, ((0, new), (0, 0))), np.pad(self.horizon, (0, new))
        rows = _Rows.of_workers(history.counts[changed], self.alpha, self.undone, np.float64)
        workers[changed], _ = rows.solve(self.tasks, self.regularization)
        horizon[changed] = len(self.tasks)
        return replace(self, workers=workers, horizon=horizon)

    def with_tasks(self, history: History, undone: Floats, pull: Pull | None = None) -> Self:
        """Solve the new tasks exactly, given the known workers. The arguments are theirs alone."""
        if not len(undone):
            return self
        counts = history.counts[: len(self.workers), len(self.tasks) :]
        rows = _Rows.of_tasks(counts, self.alpha, undone, np.float64)
        placed, _ = rows.solve(self.workers, self.regularization, pull)
        tasks = np.concatenate([self.tasks, placed], dtype=np.float32)
        return replace(self, tasks=tasks, undone=np.concatenate([self.undone, undone]))


@dataclass(frozen=True, eq=False)
class _Rows:
    """One side's equations. An undone pair weighs its row's weight times its column's."""

    starts: Ints
    columns: Ints
    extra: Floats  # q − n
    target: Floats  # q·p
    row_weight: Floats
    column_weight: Floats

    @classmethod
    def of_workers(cls, counts: csr_array, alpha: float, undone: Floats, real: type) -> _Rows:
        return cls._of(counts, alpha, np.ones(counts.shape[0]), undone, real)

    @classmethod
    def of_tasks(cls, counts: csr_array, alpha: float, undone: Floats, real: type) -> _Rows:
        return cls._of(counts.T.tocsr(), alpha, undone, np.ones(counts.shape[0]), real)

    @classmethod
    def _of(
        cls, counts: csr_array, alpha: float, by_row: Floats, by_column: Floats, real: type
    ) -> _Rows:
        q, target = confidence(counts, alpha)
        extra = q - np.repeat(by_row, np.diff(counts.indptr)) * by_column[counts.indices]
        starts, columns = (np.asarray(part, np.int32) for part in (counts.indptr, counts.indices))
        return cls(starts, columns, *(p.astype(real) for p in (extra, target, by_row, by_column)))

    def solve(
        self, others: Floats, ridge: float, pull: Pull | None = None, start: Floats | None = None
    ) -> tuple[Floats, float]:
        """A few steps from `start`, or else the solution; and Σ xᵀAx − 2bᵀx there."""
        from crowdloom.recommend.als_kernel import descend

        real, n_rows, k = self.extra.dtype, len(self.row_weight), others.shape[1]
        # In exact arithmetic k steps would do.
        steps, tolerance = (10 * k, 1e-20) if start is None else (STEPS, ENOUGH)
        vectors = np.empty((n_rows, k), real)

        def solve_span(span: tuple[int, int]) -> tuple[float]:
            rows = slice(*span)
            diagonal = np.outer(self.row_weight[rows], spectrum) + real.type(ridge)
            turned = np.zeros_like(diagonal) if start is None else start[rows] @ basis
            towards = np.zeros_like(diagonal)
            if pull is not None:
                diagonal += pull.stiffness[rows, None]
                towards += pull.towards[rows] @ basis
            entries = self.starts[span[0] : span[1] + 1], self.columns, self.extra, self.target
            loss = descend(*entries, others, diagonal, towards, turned, steps, tolerance)
            vectors[rows] = turned @ basis.T
            return (loss,)

        def work(first: int, last: int) -> float:
            return k * (int(self.starts[last] - self.starts[first]) + 4 * (last - first)) / 2

        with one_blas_thread():
            weighted = others * np.sqrt(self.column_weight)[:, None]
            spectrum, basis = np.linalg.eigh(weighted.T @ weighted)
            spectrum, others = np.maximum(spectrum, 0), others @ basis
            (loss,) = Blocks(spans(0, n_rows, work)).sum(solve_span)
        return vectors, loss


def _squares(vectors: Floats) -> Floats:
    return np.einsum("if,if->i", vectors, vectors).astype(float)
