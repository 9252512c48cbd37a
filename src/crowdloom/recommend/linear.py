"""What the models with the score x_w·y_i share: X is workers × features, Y tasks × features."""

from collections.abc import Callable

import numpy as np
from scipy.sparse import csr_array

from crowdloom.data.arrays import Floats, Ints, ragged_range
from crowdloom.data.history import with_values
from crowdloom.data.sparsity import MOSTLY_ZEROS
from crowdloom.driver.blocks import strips
from crowdloom.recommend.model import Reasons

# Gives the rows of X for some workers, as dense columns: features × workers.
Preferences = Callable[[Ints], Floats]


def linear_scores(features: csr_array, preferences: Preferences, workers: Ints) -> Floats:
    scores = np.empty((len(workers), features.shape[0]), np.float32)
    for rows in strips(len(workers), max(features.shape)):
        scores[rows] = (features @ preferences(workers[rows]).astype(np.float32, order="C")).T
    return scores


def linear_reasons(
    features: csr_array, preferences: Preferences, workers: Ints, tasks: Ints
) -> Reasons:
    """A feature's part is x_wf y_if."""
    described = features[tasks]
    parts = described.data.astype(float)
    distinct, which = np.unique(workers, return_inverse=True)
    owner = which[ragged_range(np.diff(described.indptr))[0]]
    order = np.argsort(owner, kind="stable")
    bounds = np.searchsorted(owner[order], np.arange(len(distinct) + 1))
    for rows in strips(len(distinct), max(features.shape)):
        entries = order[bounds[rows.start] : bounds[rows.stop]]
        values = preferences(distinct[rows])
        parts[entries] *= values[described.indices[entries], owner[entries] - rows.start]
    reasons = with_values(described, parts)
    reasons.eliminate_zeros()
    return Reasons(features=reasons)


def commonest(features: csr_array, most: int) -> Ints:
    """The features that the most tasks have, in their own order."""
    tasks = np.bincount(features.indices, minlength=features.shape[1])
    return np.sort(np.argsort(-tasks, kind="stable")[:most])


def overlaps(left: csr_array, right: csr_array) -> Floats:
    """leftᵀ·right, dense and in double precision."""
    if right.nnz <= MOSTLY_ZEROS / 3 * right.shape[0] * right.shape[1]:
        return (left.T.tocsr().astype(float) @ right.astype(float)).toarray()
    total = np.zeros((left.shape[1], right.shape[1]))
    for rows in strips(*right.shape):
        total += left[rows].toarray().astype(float).T @ right[rows].toarray().astype(float)
    return total
