"""Feat-Based-NNLS (Rahman, Joppa and Basu Roy, 2016)."""

from dataclasses import dataclass, replace
from typing import ClassVar, Literal, get_args

import numpy as np
from scipy.sparse import csr_array, vstack

from crowdloom.data.arrays import Bools, Floats, Ints
from crowdloom.data.history import History
from crowdloom.driver.blocks import BLOCK_SIZE, Blocks, strips
from crowdloom.driver.progress import track
from crowdloom.driver.threads import one_blas_thread
from crowdloom.errors import require
from crowdloom.recommend.linear import commonest, linear_reasons, linear_scores, overlaps
from crowdloom.recommend.model import Reasons
from crowdloom.recommend.settings import confidence, require_above_zero, require_zero_or_more
from crowdloom.wording import counted, quoted

Form = Literal["objective", "paper"]

GRAM_SIZE = 1 << 24  # numbers of YᵀY that are kept for all workers
ROOM = 1 << 22  # numbers in the largest array of one worker
BATCH = 64  # workers
MOST_STEPS = 500  # for a worker who does not fit that room


@dataclass(frozen=True)
class NNLS:
    """Each worker's preferences x_w ≥ 0 over the task features. The score is x_w·y_i.

    Minimises Σ_i q_wi (p_wi − x_w·y_i)² + λ‖x_w‖², with q = 1 + αc. Without the constraint, that
    is to solve Ax = b, where A = YᵀQY + λI and b = YᵀQp. The paper minimises ‖Ax − b‖² instead,
    which differs once a constraint binds; `form="paper"` does the same.
    """

    name: ClassVar[str] = "nnls"
    needs_features: ClassVar[bool] = True
    alpha: float = 50.0
    regularization: float = 300.0
    form: Form = "objective"

    def __post_init__(self) -> None:
        require_zero_or_more(alpha=self.alpha)
        require_above_zero(regularization=self.regularization)
        known = self.form in get_args(Form)
        require(known, f"form must be 'objective' or 'paper', not {quoted(self.form)}")

    def fit(self, history: History) -> NNLSModel:
        nobody = csr_array((0, 0), dtype=np.float32)
        empty = NNLSModel(nobody, np.zeros(0, bool), self.alpha, self.regularization, self.form)
        return empty.extended(history, np.arange(history.n_workers))


@dataclass(frozen=True, eq=False)
class NNLSModel:
    preferences: csr_array  # X, workers × features
    rough: Bools  # workers: too large for the exact solver
    alpha: float
    regularization: float
    form: Form

    @property
    def notes(self) -> tuple[str, ...]:
        workers = counted(int(self.rough.sum()), "worker")
        note = f"nnls is approximate for {workers} with too many features for its exact solver."
        return (note,) if self.rough.any() else ()

    def scores(self, history: History, workers: Ints) -> Floats:
        return linear_scores(history.features, self._columns, workers)

    def reasons(self, history: History, workers: Ints, tasks: Ints) -> Reasons:
        return linear_reasons(history.features, self._columns, workers, tasks)

    def extended(self, history: History, changed: Ints) -> NNLSModel:
        kept = self.preferences.copy()
        kept.resize((history.n_workers, history.features.shape[1]))
        rough = np.pad(self.rough, (0, history.n_workers - len(self.rough)))
        if len(changed):
            with one_blas_thread():
                solved, rough[changed] = self._solve(history.counts[changed], history.features)
            source = np.arange(history.n_workers)
            source[changed] = history.n_workers + np.arange(len(changed))
            kept = vstack([kept, solved], format="csr")[source]
        return replace(self, preferences=kept, rough=rough)

    def _columns(self, workers: Ints) -> Floats:
        return self.preferences[workers].T.toarray()

    def _solve(self, counts: csr_array, features: csr_array) -> tuple[csr_array, Bools]:
        from crowdloom.recommend.nnls_kernel import Shared, solve

        n_workers, n_features = counts.shape[0], features.shape[1]
        common = commonest(features, GRAM_SIZE // max(n_features, 1))
        slot = np.full(n_features, -1)
        slot[common] = np.arange(len(common))
        every = len(common) == n_features
        gram = overlaps(features if every else features[:, common], features)
        # The tasks of a feature are read only where its row of YᵀY is not kept.
        by_feature = (features[:0] if every else features).T.tocsr()
        ridge = float(self.regularization)
        shared = Shared(*_parts(features), *_parts(by_feature), slot, gram, ridge)
        starts, tasks, _ = _parts(counts)
        q, target = confidence(counts, self.alpha)
        extra, paper = q - 1, self.form == "paper"

        def batch(rows: slice) -> tuple[csr_array, Bools]:
            solutions = np.zeros((rows.stop - rows.start, n_features))
            bounds = starts[rows.start : rows.stop + 1]
            solve(shared, bounds, tasks, extra, target, paper, ROOM, solutions)
            rough = np.isnan(solutions[:, :1].sum(axis=1))
            for row in np.flatnonzero(rough):
                solutions[row] = self._descend(counts[[rows.start + row]], features)
            advance()
            return csr_array(solutions.astype(np.float32)), rough

        batches = strips(n_workers, max(n_features, BLOCK_SIZE // BATCH))
        with track("nnls", len(batches)) as advance:
            solved, rough = zip(*Blocks(batches).collect(batch), strict=True)
        return vstack(solved, format="csr"), np.concatenate(rough)

    def _descend(self, counts: csr_array, features: csr_array) -> Floats:
        """One worker by L-BFGS-B, which needs only products with A."""
        from scipy.optimize import Bounds, minimize

        q, target = np.ones(features.shape[0]), np.zeros(features.shape[0])
        q[counts.indices], target[counts.indices] = confidence(counts, self.alpha)
        b = features.T @ target
        chosen = np.flatnonzero((b > 0) | (self.form == "paper"))
        y, b = features[:, chosen].astype(float), b[chosen]
        # Scaled so, the curvature is about the same along every feature.
        diagonal = y.power(2).T @ q + self.regularization
        unit = 1 / (diagonal if self.form == "paper" else np.sqrt(diagonal))

        def times(x: Floats) -> Floats:
            return y.T @ (q * (y @ x)) + self.regularization * x

        def objective(scaled: Floats) -> tuple[float, Floats]:
            x = unit * scaled
            excess = times(x) - b
            if self.form == "paper":
                return excess @ excess / 2, unit * times(excess)
            return x @ (excess - b) / 2, unit * excess

        options = {"maxiter": MOST_STEPS, "ftol": 1e-13}
        found = minimize(
            objective, 0 * b, method="L-BFGS-B", jac=True, bounds=Bounds(0), options=options
        )
        solution = np.zeros(features.shape[1])
        solution[chosen] = unit * found.x
        return solution


def _parts(matrix: csr_array) -> tuple[Ints, Ints, Floats]:
    """In the types that the kernel is compiled for."""
    starts, columns = (np.asarray(part, np.int32) for part in (matrix.indptr, matrix.indices))
    return starts, columns, np.asarray(matrix.data, np.float32)
