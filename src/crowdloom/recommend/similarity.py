"""The paper's task similarity, s_ij = sigmoid(y_i·y_j), without a tasks × tasks array.

With t = y_i·y_j,  s_ij = 1/2 + slope·t + rest(t).  The first two terms factorise, and the slope
makes the rest vanish at t = 1 as it does at t = 0. So with yes/no features, only the pairs that
share two or more are stored. Where even those are too many, each task is compared with a random
group of others, which stands for them all: an unbiased estimate of any sum over pairs.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from crowdloom.data.arrays import Floats, Ints
from crowdloom.data.history import tally, with_values
from crowdloom.driver.blocks import THREADS, Blocks, strips

MOST_PAIRS = 16_000_000
SLOPE = float(np.tanh(0.5) / 2)

_Pairs = tuple[Ints, Ints, Floats]


@dataclass(frozen=True, eq=False)
class Similarity:
    features: csr_array
    slope: float
    rest: csr_array  # above the diagonal
    group_size: int | None  # None where no pair is left out

    @classmethod
    def of(cls, features: csr_array, seed: int) -> Similarity:
        n_tasks = features.shape[0]
        tasks = np.arange(n_tasks, dtype=np.int32)
        blocks = [(tasks[rows], tasks[rows.start :]) for rows in strips(n_tasks, n_tasks)]
        if (rest := _rest(features, blocks, SLOPE, MOST_PAIRS)) is not None:
            return cls(features, SLOPE, rest, None)
        # A sampled rest is negative, and could outweigh an exact slope. So the slope goes in too.
        n_groups = min(-(-(n_tasks**2) // MOST_PAIRS), n_tasks // 2)
        groups = np.array_split(np.random.default_rng(seed).permutation(tasks), n_groups)
        rest = _rest(features, [(group, group) for group in groups], 0.0, np.inf)
        assert rest is not None
        share = sum(len(group) * (len(group) - 1) for group in groups) / (n_tasks * (n_tasks - 1))
        return cls(features, 0.0, rest * np.float32(1 / share), len(groups[-1]))

    def times(self, vectors: Floats) -> Floats:
        """Σ_{j≠i} s_ij v_j for each task i."""
        halves = Blocks([self.rest, self.rest.T])
        (product,) = halves.sum(lambda half: (half @ vectors,))
        product += (vectors.sum(axis=0, dtype=float) - vectors) / 2
        if self.slope:
            own = self.features.power(2).sum(axis=1)[:, None] * vectors
            product += self.slope * (self.features @ (self.features.T @ vectors) - own)
        return product


def across(new: csr_array, old: csr_array, vectors: Floats) -> Floats:
    """Σ_j s_ij v_j over the `old` tasks j, for each `new` task i. Both are rows of features."""
    by_feature = old.T.tocsr()

    def strip(rows: slice) -> Floats:
        overlaps = new[rows] @ by_feature
        return with_values(overlaps, _above_half(overlaps.data)) @ vectors

    sums = Blocks(strips(new.shape[0], old.shape[0])).collect(strip)
    return np.concatenate([vectors[:0], *sums]) + vectors.sum(axis=0, dtype=float) / 2


def _above_half(overlaps: Floats) -> Floats:
    """sigmoid(t) − 1/2."""
    return np.tanh(overlaps / 2) / 2


def _rest(
    features: csr_array, blocks: list[tuple[Ints, Ints]], slope: float, most: float
) -> csr_array | None:
    """The rest for the pairs i < j in blocks of rows × columns, unless there are over `most`."""

    def pairs(block: tuple[Ints, Ints]) -> _Pairs:
        rows, columns = block
        overlaps = features[columns] @ features[rows].T
        if slope:
            overlaps.data[overlaps.data == 1] = 0
            overlaps.eliminate_zeros()
        found = overlaps.tocoo()
        i, j = rows[found.col], columns[found.row]
        t = found.data[i < j]
        return i[i < j], j[i < j], _above_half(t) - slope * t

    found: list[_Pairs] = []
    for start in range(0, len(blocks), THREADS):
        found += Blocks(blocks[start : start + THREADS]).collect(pairs)
        if sum(len(values) for _, _, values in found) > most:
            return None
    i, j, values = map(np.concatenate, zip(*found, strict=True))
    found.clear()
    return tally(i, j, values, (features.shape[0],) * 2)
