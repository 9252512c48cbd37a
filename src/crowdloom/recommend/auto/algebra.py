"""Steps that the signals share. In a dense array, each column is one worker of a batch."""

import numpy as np
from scipy.sparse import csr_array

from crowdloom.data.arrays import Floats, Ints
from crowdloom.data.history import with_values


def reciprocal(values: Floats) -> Floats:
    """1/x, and 1 where x is zero."""
    return (1 / np.where(values > 0, values, 1)).astype(np.float32)


def damped(counts: Floats) -> Floats:
    """A thousand repeats say more than one, but not a thousand times more. Fractions stand."""
    return np.minimum(counts, np.sqrt(counts))


def times_rows(matrix: csr_array, factors: Floats) -> csr_array:
    return with_values(matrix, matrix.data * np.repeat(factors, np.diff(matrix.indptr)))


def times_columns(matrix: csr_array, factors: Floats) -> csr_array:
    return with_values(matrix, matrix.data * factors[matrix.indices])


def shares(matrix: csr_array) -> csr_array:
    """Rows that add up to 1."""
    return times_rows(matrix, reciprocal(matrix.sum(axis=1)))


def lengths(matrix: csr_array) -> Floats:
    return np.sqrt(with_values(matrix, matrix.data**2).sum(axis=1))


def directions(matrix: csr_array) -> csr_array:
    """Rows of length 1."""
    return times_rows(matrix, reciprocal(lengths(matrix)))


def rarity(holders: Floats, among: int) -> Floats:
    """The inverse document frequency."""
    return np.log1p(among / (1 + holders)).astype(np.float32)


def as_columns(matrix: csr_array, rows: Ints) -> Floats:
    return matrix[rows].T.toarray(order="C")
