"""A worker on an ordered scale: how fast their answers thin out with distance, and their habits.

    P(l | k, j) = exp(θ_j · f(l, k)) / Z_jk,   θ_j ~ Normal(the crowd's θ, spreads²)

With d = (l − k) / (a typical miss), f holds [l = k], −|d|, −d²/2 and a habit for each label.
A guesser has only habits, and habits that rise along the scale are a bias. The crowd's habits are
held at zero, or the whole scale could drift. The log posterior of θ_j is concave:

    gradient = Σ count · (f − E_k f) − (θ_j − the crowd's θ) / spreads²
    −Hessian = Σ count · Cov_k f + 1 / spreads²
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array

from crowdloom.consensus.auto.profiles import Profiles
from crowdloom.consensus.auto.widening import REACH
from crowdloom.consensus.grid import Grid
from crowdloom.data.arrays import Floats, Ints, softmax, totals
from crowdloom.driver.blocks import BLOCK_SIZE, Blocks, strips

SPREADS, HABIT_SPREAD = (0.5, 0.5, 0.3), 0.7  # of θ among workers
MOST_HABITS = 7  # on a longer scale, neighbouring labels share them
MISS = 1.5  # the mean |d| of a wrong answer, unless that makes a step count more than 1
HALF_A_SAY = 10.0  # answers at which a worker has half a say in the crowd's θ
FIRST_STEPS, HALVINGS = 2, 6
ROOM = 8  # numbers that the curves may take for each entry of the grid


@dataclass(frozen=True, eq=False)
class Curves:
    grid: Grid
    features: Floats  # labels × classes × p
    curve: Ints  # of each worker
    offset: Floats  # curves × p: what earlier projects add to the prior mean
    theta: Floats  # curves × p

    @classmethod
    def of(cls, plain: Profiles) -> Curves:
        """Fitted to the counts of the plain reading."""
        grid, counts = plain.grid, plain.entries[0]
        features, curve = _features(grid, counts), _curve_of(plain)
        offset = np.zeros((curve.max() + 1, features.shape[2]))
        # θ on [l = k] adds itself to the log odds of being right.
        usual = plain.accuracy(0 * plain.hits, 0 * plain.seen)
        earlier = np.log(usual / (1 - usual))
        offset[:, 0] = totals(curve, earlier - earlier.mean(), 0) / np.bincount(curve)
        curves = cls(grid, features, curve, offset, offset + np.eye(offset.shape[1])[1])
        for _ in range(FIRST_STEPS):
            curves = curves.improved(counts)
        return curves

    def improved(self, counts: Floats) -> Curves:
        """One Newton step for each curve, toward the `counts` of the entries."""
        grid, (n, p), n_classes = self.grid, self.theta.shape, self.grid.n_classes
        curve, truth = self.curve[grid.worker], grid.truth.clip(max=n_classes - 1)
        counts, flat = grid.named(counts), self.features.reshape(-1, p)
        sums = csr_array((counts, (curve, grid.label * n_classes + truth)), (n, len(flat))) @ flat
        rows = totals(curve * n_classes + truth, counts, n * n_classes).reshape(n, -1)
        seen = rows.sum(axis=1) + 1e-9
        crowd = np.average(self.theta - self.offset, axis=0, weights=seen / (seen + HALF_A_SAY))
        crowd[len(SPREADS) :] = 0

        def step(part: slice) -> Floats:
            return self._newton(self.theta[part], crowd + self.offset[part], sums[part], rows[part])

        steps = Blocks(strips(n, max(len(flat), p * p))).collect(step)
        return replace(self, theta=np.concatenate(steps))

    def table(self) -> Floats:
        """P(label | class) for each entry. "The rest" is the mean of the classes out of reach."""
        grid, steps = self.grid, np.arange(self.grid.n_classes)
        far = abs(steps[:, None] - steps) > REACH
        far = far / far.sum(axis=1, keepdims=True).clip(1)

        def block(part: slice) -> Floats:
            chances, _ = self._chances(self.theta[part])
            return np.concatenate([chances, far[:, None] @ chances], axis=1, dtype=np.float32)

        whole = np.concatenate(Blocks(strips(len(self.theta), far.size)).collect(block), axis=2)
        return whole[grid.label, grid.truth, self.curve[grid.worker]].astype(float)

    def _newton(self, theta: Floats, centre: Floats, sums: Floats, rows: Floats) -> Floats:
        """`sums` is Σ count · f, and `rows` the count of each class, for some of the curves."""
        p = theta.shape[1]
        flat = self.features.reshape(-1, p)
        precision = np.append(SPREADS, np.full(p - len(SPREADS), HABIT_SPREAD)) ** -2.0

        def objective(theta: Floats, log_norm: Floats) -> Floats:
            strayed = (theta - centre) ** 2 @ precision
            return np.vecdot(sums, theta) - np.vecdot(rows, log_norm) - strayed / 2

        chances, log_norm = self._chances(theta)
        means = (chances.transpose(1, 2, 0) @ self.features.swapaxes(0, 1)).swapaxes(0, 1)
        expected = means * rows[:, :, None]
        products = (flat[:, :, None] * flat[:, None]).reshape(len(flat), -1)
        curvature = ((chances * rows.T).reshape(len(flat), -1).T @ products).reshape(-1, p, p)
        curvature += np.diag(precision) - expected.mT @ means
        gradient = sums - expected.sum(axis=1) - precision * (theta - centre)
        new = theta + np.linalg.solve(curvature, gradient[:, :, None])[:, :, 0]

        before, worse = objective(theta, log_norm) - 1e-6, np.ones(len(theta), bool)
        for _ in range(HALVINGS):
            log_norm[worse] = self._chances(new[worse])[1]
            worse = objective(new, log_norm) < before
            if not worse.any():
                break
            new[worse] = (new[worse] + theta[worse]) / 2
        return np.where(worse[:, None], theta, new)

    def _chances(self, theta: Floats) -> tuple[Floats, Floats]:
        """P as labels × classes × curves, and log Z as curves × classes."""
        n_classes, _, p = self.features.shape
        scores = (self.features.reshape(-1, p) @ theta.T).reshape(n_classes, -1)
        chances, log_norm = softmax(scores)
        return chances.reshape(n_classes, n_classes, -1), log_norm.reshape(n_classes, -1).T


def _features(grid: Grid, counts: Floats) -> Floats:
    steps, n_habits = np.arange(grid.n_classes), min(grid.n_classes, MOST_HABITS)
    misses = counts * ~grid.right
    miss = max(1.0, float(abs(grid.label - grid.truth) @ misses / (misses.sum() + 1)) / MISS)
    d = (steps[:, None] - steps) / miss
    place = np.linspace(0, n_habits - 1, grid.n_classes)
    habits = (1 - abs(place[:, None] - np.arange(n_habits))).clip(0)
    by_distance = np.stack([d == 0, -abs(d), -(d**2) / 2], axis=2)
    return np.concatenate([by_distance, habits[:, None].repeat(grid.n_classes, axis=1)], axis=2)


def _curve_of(plain: Profiles) -> Ints:
    """A curve costs classes² numbers. If that is too much, the least active workers share one."""
    most = ROOM * max(BLOCK_SIZE, len(plain.grid.keys)) // plain.grid.n_classes**2
    seen = plain.seen[0].round(6)
    # Workers who are equally active fare alike, whatever their ids.
    own = seen > (np.sort(seen)[-most - 1] if len(seen) > most else -1)
    return np.where(own, np.cumsum(own) - 1, own.sum())
