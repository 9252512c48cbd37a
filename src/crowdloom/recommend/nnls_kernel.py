"""Lawson and Hanson's active set for one worker, on a matrix that is never built.

A = YᵀY + λI + Dᵀdiag(extra)D, where D holds the features of the worker's own tasks. Only the
columns that enter the solution are computed. The triangle R, the rows W and z give the
unconstrained solution on the free features P, by R x_P = z, and its residual b − Ax = b − Wᵀz:

    the objective, xᵀAx − 2bᵀx:  RᵀR = A_PP,  RᵀW = the rows P of A  (a partial Cholesky);
    the paper's form, ‖Ax − b‖²:  WᵀR = the columns P of A, with orthonormal rows in W  (a QR).
"""

from typing import NamedTuple

import numpy as np

from crowdloom.data.arrays import Floats, Ints
from crowdloom.recommend.compiled import kernel

ROUNDING = 1e-13


class Shared(NamedTuple):
    """Y by task and by feature, and the rows of YᵀY that are worth keeping."""

    task_starts: Ints
    task_features: Ints
    task_values: Floats
    feature_starts: Ints
    feature_tasks: Ints
    feature_values: Floats
    slot: Ints  # features: the row in `gram`, or −1
    gram: Floats
    ridge: float


@kernel
def solve(
    shared: Shared,
    starts: Ints,
    tasks: Ints,
    extra: Floats,
    target: Floats,
    paper: bool,
    room: int,
    solutions: Floats,
) -> None:
    """Fill the zeros of `solutions`, workers × features.

    A worker who needs an array of more than `room` numbers gets NaN in the first column.
    """
    n_features = len(shared.slot)
    place, chosen = np.empty(n_features, np.int64), np.empty(n_features, np.int64)
    for worker in range(len(solutions)):
        first, last = starts[worker], starts[worker + 1]
        # Y is never negative, so a feature of none of the worker's tasks can only raise the
        # objective. That does not hold in the paper's form.
        for feature in range(n_features):
            place[feature] = paper
        for entry in range(first, last):
            for at in range(shared.task_starts[tasks[entry]], shared.task_starts[tasks[entry] + 1]):
                place[np.uint32(shared.task_features[at])] = 1
        width = 0
        for feature in range(n_features):
            if place[feature]:
                place[feature], chosen[width] = width, feature
                width += 1
            else:
                place[feature] = -1
        if (last - first) * width > 2 * room:
            solutions[worker, 0] = np.nan
            continue
        own, b = np.zeros((last - first, width), np.float32), np.zeros(width)
        for entry in range(first, last):
            for at in range(shared.task_starts[tasks[entry]], shared.task_starts[tasks[entry] + 1]):
                column = np.uint32(place[np.uint32(shared.task_features[at])])
                own[entry - first, column] = shared.task_values[at]
                b[column] += target[entry] * shared.task_values[at]
        if width:
            mine = extra[first:last]
            _active_set(shared, place, chosen[:width], own, mine, b, paper, room, solutions[worker])


@kernel
def _active_set(
    shared: Shared,
    place: Ints,
    chosen: Ints,
    own: Floats,
    extra: Floats,
    residual: Floats,
    paper: bool,
    room: int,
    solution: Floats,
) -> None:
    width = len(chosen)
    most = width if width * width <= room else room // width
    rows, triangle = np.empty((most, width)), np.empty((most, most))  # W, and R by column
    z, x, trial = np.zeros(most), np.zeros(most), np.zeros(most)
    free, barred = np.empty(most, np.int64), np.zeros(width)
    gradient = np.zeros(width) if paper else residual
    # A step that gains less than rounding does in the residual would only chase that rounding.
    least = ROUNDING * np.sqrt(_dot(residual, residual))
    size = 0
    for _ in range(10 * width):
        if paper:
            _times(shared, own, extra, residual, gradient)
        new, steepest = -1, 0.0 if paper else least
        for column in range(width):
            if gradient[column] > steepest and not barred[column]:
                new, steepest = column, gradient[column]
        if new < 0:
            break
        if size == most:
            solution[0] = np.nan
            return

        row, above = rows[size], triangle[size]
        _column(shared, place, chosen, own, extra, new, row)
        for i in range(size):
            above[i] = 0.0
        whole = np.sqrt(_dot(row, row)) if paper else row[new]
        for _ in range(1 + paper):  # Gram-Schmidt needs a second pass to stay orthogonal
            for i in range(size):
                overlap = _dot(rows[i], row) if paper else rows[i, new]
                above[i] += overlap
                for column in range(width):
                    row[column] -= overlap * rows[i, column]
        left = np.sqrt(_dot(row, row)) if paper else row[new]
        barred[new] = 1
        if left <= ROUNDING * whole:  # the free features already span this one
            continue
        pivot = left if paper else np.sqrt(left)
        for column in range(width):
            row[column] *= 1 / pivot
        gain = _dot(row, residual) if paper else residual[new] / pivot
        if paper and gain <= least:
            continue
        above[size], z[size], x[size], free[size] = pivot, gain, 0.0, new
        for column in range(width):
            residual[column] -= gain * row[column]
        size += 1

        # Move towards the unconstrained solution, and bind each feature that reaches zero.
        while True:
            for i in range(size):
                trial[i] = z[i]
            leaving, share = -1, 2.0
            for i in range(size - 1, -1, -1):
                value = trial[i] / triangle[i, i]
                trial[i] = value
                for j in range(i):
                    trial[j] -= value * triangle[i, j]
                if value < 0 and x[i] / (x[i] - value) < share:
                    leaving, share = i, x[i] / (x[i] - value)
            for i in range(size):
                x[i] = trial[i] if leaving < 0 else x[i] + share * (trial[i] - x[i])
                if x[i] < 0:
                    x[i] = 0.0
            if leaving < 0:
                break
            barred[free[leaving]] = 0
            size -= 1
            for i in range(leaving, size):
                free[i], x[i] = free[i + 1], x[i + 1]
            _remove(triangle, rows, z, leaving, size)
            for column in range(width):
                residual[column] += z[size] * rows[size, column]
    for i in range(size):
        solution[chosen[free[i]]] = x[i]


@kernel
def _remove(triangle: Floats, rows: Floats, z: Floats, leaving: int, size: int) -> None:
    """Drop a column of R, and rotate pairs of rows of R, W and z until R is a triangle again."""
    for i in range(leaving, size):
        for j in range(i + 2):
            triangle[i, j] = triangle[i + 1, j]
    for i in range(leaving, size):
        length = np.sqrt(triangle[i, i] ** 2 + triangle[i, i + 1] ** 2)
        cos, sin = triangle[i, i] / length, triangle[i, i + 1] / length
        for j in range(i, size):
            a, b = triangle[j, i], triangle[j, i + 1]
            triangle[j, i], triangle[j, i + 1] = cos * a + sin * b, cos * b - sin * a
        for j in range(rows.shape[1]):
            a, b = rows[i, j], rows[i + 1, j]
            rows[i, j], rows[i + 1, j] = cos * a + sin * b, cos * b - sin * a
        z[i], z[i + 1] = cos * z[i] + sin * z[i + 1], cos * z[i + 1] - sin * z[i]


@kernel
def _column(
    shared: Shared, place: Ints, chosen: Ints, own: Floats, extra: Floats, new: int, out: Floats
) -> None:
    """Column `new` of A, among the chosen features."""
    feature = chosen[new]
    slot = shared.slot[feature]
    for column in range(len(out)):
        out[column] = shared.gram[slot, np.uint32(chosen[column])] if slot >= 0 else 0.0
    if slot < 0:
        for entry in range(shared.feature_starts[feature], shared.feature_starts[feature + 1]):
            task, value = shared.feature_tasks[entry], np.float64(shared.feature_values[entry])
            for at in range(shared.task_starts[task], shared.task_starts[task + 1]):
                column = place[shared.task_features[at]]
                if column >= 0:
                    out[column] += value * shared.task_values[at]
    out[new] += shared.ridge
    for task in range(len(own)):
        weight = extra[task] * own[task, new]
        if weight:
            for column in range(len(out)):
                out[column] += weight * own[task, column]


@kernel
def _times(shared: Shared, own: Floats, extra: Floats, vector: Floats, out: Floats) -> None:
    """A·vector, where all features are chosen."""
    width = len(out)
    # A dense row is several times quicker, number for number, than a sparse one.
    dense = len(shared.gram) == width and width * width < 8 * len(shared.task_values)
    for column in range(width):
        out[column] = shared.ridge * vector[column]
        if dense:
            out[column] += _dot(shared.gram[column], vector)
    for task in range(0 if dense else len(shared.task_starts) - 1):
        weight = 0.0
        for at in range(shared.task_starts[task], shared.task_starts[task + 1]):
            weight += shared.task_values[at] * vector[shared.task_features[at]]
        for at in range(shared.task_starts[task], shared.task_starts[task + 1]):
            out[shared.task_features[at]] += weight * shared.task_values[at]
    for task in range(len(own)):
        weight = 0.0
        for column in range(width):
            weight += own[task, column] * vector[column]
        weight *= extra[task]
        for column in range(width):
            out[column] += weight * own[task, column]


@kernel
def _dot(left: Floats, right: Floats) -> float:
    total = 0.0
    for at in range(len(left)):
        total += left[at] * right[at]
    return total
