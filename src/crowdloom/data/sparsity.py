"""Dense rows that are mostly zeros, such as TF-IDF weights, multiply faster as sparse ones."""

import numpy as np
from scipy.sparse import csr_array

from crowdloom.data.arrays import Floats

type Rows = Floats | csr_array

MOSTLY_ZEROS = 0.15  # the share of other values under which sparse products win


def numbers_a_row(rows: Floats) -> int:
    """How many numbers `compact` keeps of a typical row."""
    share = np.count_nonzero(rows != 0) / max(rows.size, 1)
    return int(np.ceil(rows.shape[1] * (share if share < MOSTLY_ZEROS else 1)))


def compact(rows: Floats) -> Rows:
    """The same numbers in double precision, sparse if few of them are not zero."""
    if numbers_a_row(rows) == rows.shape[1]:
        return rows.astype(float, copy=False)
    # Several times quicker than SciPy's own conversion.
    row, column = np.divmod(np.flatnonzero(rows != 0), rows.shape[1])
    starts = np.searchsorted(row, np.arange(len(rows) + 1))
    return csr_array((rows[row, column], column, starts), rows.shape, dtype=float)
