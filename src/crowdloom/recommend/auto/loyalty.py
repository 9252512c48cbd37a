"""How far workers keep to a column's values. Useless columns would drown a useful one."""

import numpy as np
from scipy.sparse import csr_array

from crowdloom.data.history import History, ones
from crowdloom.recommend.auto.algebra import reciprocal, times_columns

FLOOR = 0.005


def by_loyalty(history: History, number: int) -> csr_array:
    """A view's features. Numbers and categories are scaled by their intraclass correlation.

    That is the mean product of the centred values of two tasks of one worker, over their variance.
    """
    view, features = history.views[number], history.feature_blocks[number]
    if view.kind != "columns":
        return features
    done = ones(history.counts)
    size = np.diff(done.indptr)
    weight = ((size > 1) * reciprocal(size)).astype(np.float32)
    centred = view.values - history.popularity @ view.values / history.popularity.sum()
    squares = centred**2
    # Over a worker's pairs, Σ xᵢxⱼ = (Σ x)² − Σ x².
    products = weight @ (done @ centred) ** 2 - weight @ done @ squares
    loyalty = products * reciprocal(weight * np.float32(size - 1) @ done @ squares)
    return times_columns(features, np.tile(loyalty.clip(0) + FLOOR, 2))
