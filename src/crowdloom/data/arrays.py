"""Array types, and the few array idioms that every layer needs."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]

TINY = 1e-300


def totals(group: Ints, values: Floats, size: int) -> Floats:
    """Sum `values` (n,) or (rows, n) by `group` (n,), giving (size,) or (rows, size)."""
    if values.ndim == 1:
        return np.bincount(group, values, size).astype(float, copy=False)
    return np.stack([totals(group, row, size) for row in values])


def distinct(keys: Ints, bound: int) -> tuple[Ints, Ints]:
    """The sorted distinct keys, all below `bound`, and each key's place among them."""
    if bound > 4 * len(keys):
        return np.unique(keys, return_inverse=True)
    present = np.zeros(bound, bool)
    present[keys] = True
    return np.flatnonzero(present), (np.cumsum(present, dtype=np.int32) - 1)[keys]


def ragged_range(lengths: Ints) -> tuple[Ints, Ints]:
    """Lengths [2, 3] give owners [0, 0, 1, 1, 1] and places [0, 1, 0, 1, 2]."""
    owner = np.repeat(np.arange(len(lengths)), lengths)
    return owner, np.arange(len(owner)) - (np.cumsum(lengths) - lengths)[owner]


def softmax(scores: Floats) -> tuple[Floats, Floats]:
    """Normalise exp(scores) in place over all axes but the last; also give the log normalisers.

    Tasks lie along the last axis, so each reduction adds a few long contiguous rows.
    """
    states = tuple(range(scores.ndim - 1))
    peak = scores.max(axis=states)
    scores -= peak
    np.exp(scores, out=scores)
    mass = scores.sum(axis=states)
    scores /= mass
    return scores, peak + np.log(mass)


def log(values: Floats) -> Floats:
    """The logarithm, where zero quietly gives minus infinity."""
    with np.errstate(divide="ignore"):
        return np.log(values)


def unit_rows(rows: Floats) -> Floats:
    with np.errstate(over="ignore"):
        lengths = np.linalg.norm(rows, axis=1, keepdims=True)
    return rows / np.where(lengths > 0, lengths, 1)


def golden_turns(count: int, first: int = 0) -> Floats:
    """A number below 1 for each of `count` places, numbered from `first`.

    Multiples of the golden ratio spread evenly, and fall in step with no pattern in the ids.
    """
    turns = (first + np.arange(count)) * (5**0.5 - 1) / 2
    return turns - np.floor(turns)


def evenly(count: int, share: float, first: int = 0) -> Bools:
    """Mark about `share` of `count` places, numbered from `first`."""
    return golden_turns(count, first) < share
