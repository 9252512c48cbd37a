"""The principal axes of some rows, dense or sparse."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import eigh
from scipy.sparse import csr_array

from crowdloom.data.arrays import Floats
from crowdloom.data.sparsity import Rows

WHOLE = 768  # with no more rows or columns than this, every axis is found
NOISE_FLOOR = 1e-6  # of the top axis' energy: what single precision can resolve


@dataclass(frozen=True, eq=False)
class Spectrum:
    """(rows − mean) · axes = places, whose columns are orthonormal. The strongest come first.

    `energy` is the rows' sum of squares along each axis.
    """

    mean: Floats
    axes: Floats  # width × axes
    places: Floats  # rows × axes
    energy: Floats

    @classmethod
    def of(cls, rows: Rows, wanted: int) -> Spectrum:
        """Of rows that are both many and wide, only about the top `wanted` axes are found."""
        mean = rows.mean(axis=0, dtype=float).astype(np.float32)
        if isinstance(rows, csr_array) and rows.shape[1] <= WHOLE // 8:
            rows = rows.toarray()
        if isinstance(rows, csr_array) or rows.shape[1] > min(len(rows), WHOLE):
            span = _span(rows, mean, wanted)
            centred = rows @ span - mean @ span
        else:
            span, centred = None, rows - mean
        axes, energy = _whitening(centred.T @ centred)
        return cls(mean, axes if span is None else span @ axes, centred @ axes, energy)


def _whitening(gram: Floats) -> tuple[Floats, Floats]:
    """W with Wᵀ · gram · W = I, and the eigenvalues, largest first."""
    energy, vectors = eigh(gram, driver="evd", check_finite=False)
    keep = np.flatnonzero(energy > max(NOISE_FLOOR * energy.max(initial=0), 1e-10))[::-1]
    return vectors[:, keep] / np.sqrt(energy[keep]), energy[keep]


def _span(rows: Rows, mean: Floats, wanted: int) -> Floats:
    """An orthonormal basis (width × axes) of the rows' span, or of its strongest part.

    The latter comes from subspace iteration (Halko, Martinsson and Tropp, 2011).
    """

    def orthonormal(vectors: Floats) -> Floats:
        return vectors @ _whitening(vectors.T @ vectors)[0]

    def mixed(weights: Floats) -> Floats:
        return rows.T @ weights - np.outer(mean, weights.sum(axis=0))

    n_rows = rows.shape[0]
    if n_rows <= WHOLE:
        gram = rows @ rows.T
        gram = gram.toarray() if isinstance(gram, csr_array) else gram
        gram -= gram.mean(axis=0)
        return mixed(_whitening(gram - gram.mean(axis=1, keepdims=True))[0])
    span = mixed(np.random.default_rng(0).standard_normal((n_rows, wanted + 16), np.float32))
    for _ in range(2):
        span = mixed(orthonormal(rows @ span - mean @ span))
    return orthonormal(span)
