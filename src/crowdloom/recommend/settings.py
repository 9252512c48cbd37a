"""What the paper's models share: the confidence in a count, and checks of their settings."""

from math import inf
from numbers import Integral, Real

import numpy as np
from scipy.sparse import csr_array

from crowdloom.data.arrays import Floats
from crowdloom.errors import require

MOST_CONFIDENCE = 1e8  # beside more than this, an undone task's weight is lost to rounding


def confidence(counts: csr_array, alpha: float) -> tuple[Floats, Floats]:
    """The paper's q = 1 + αc, and q·p, for each entry."""
    q = np.minimum(1 + alpha * counts.data.astype(float), MOST_CONFIDENCE)
    return q, q * np.minimum(counts.data, 1)


def require_above_zero(**settings: object) -> None:
    for name, value in settings.items():
        fine = isinstance(value, Real) and 0 < float(value) < inf
        require(fine, f"{name} must be a number above 0, not {value}")


def require_zero_or_more(**settings: object) -> None:
    for name, value in settings.items():
        fine = isinstance(value, Real) and 0 <= float(value) < inf
        require(fine, f"{name} must be a number, 0 or more, not {value}")


def require_whole(least: int, **settings: object) -> None:
    for name, value in settings.items():
        fine = isinstance(value, Integral) and int(value) >= least
        require(fine, f"{name} must be a whole number, {least} or more, not {value}")
