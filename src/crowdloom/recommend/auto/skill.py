"""Which tasks a worker would get right. Whoever is handed tasks shows this, and no taste."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from crowdloom.data.arrays import Floats, Ints, totals
from crowdloom.recommend.auto.algebra import lengths, times_columns
from crowdloom.recommend.auto.signals import Signals

IMAGINED = 5.0  # answers at the worker's own mean, so that a few real ones say little
MOST_WORKERS = 1000  # that the slope is fitted on
LEAST_T = 3.0


@dataclass(frozen=True)
class Skill:
    """A worker's *edge* on a task is their mean mark on the tasks like it, less their mean on all.

    `slope` turns an edge into log odds of being right, which are added to the blend's score.
    """

    view: int
    slope: float

    @classmethod
    def fit(cls, signals: Signals) -> Skill | None:
        """By the view whose edges best foretell each mark from the others, if any does."""
        history = signals.history
        several = np.flatnonzero(np.diff(history.counts.indptr) > 2)
        if history.counts.data.min() >= 1 or not history.views or not len(several):
            return None
        marks, workers = signals.marks, np.random.default_rng(0).permutation(several)
        fits = [
            _regress(signals, view, workers[:MOST_WORKERS]) for view in range(len(history.views))
        ]
        view = int(np.argmax([t for t, _ in fits]))
        t, slope = fits[view]
        return cls(view, slope / max(marks.crowd * (1 - marks.crowd), 0.1)) if t > LEAST_T else None

    def scores(self, signals: Signals, workers: Ints) -> Floats:
        """Tasks × workers."""
        marks = signals.marks
        sums, answers = marks.near(signals.directions(self.view), workers)
        return self.slope * (sums - marks.means[workers] * answers) / (answers + IMAGINED)

    def parts(self, signals: Signals, worker: int, tasks: Ints) -> csr_array:
        """The score of each of these tasks, by feature."""
        marks = signals.marks
        directions, done = signals.directions(self.view), marks.done[[worker]]
        edges, met = (
            (row @ directions).toarray()[0]
            for row in (marks.values[[worker]] - marks.means[worker] * done, done)
        )
        scale = self.slope / (directions[tasks] @ met + IMAGINED)
        return csr_array(times_columns(directions[tasks], edges) * scale[:, None])


def _regress(signals: Signals, view: int, workers: Ints) -> tuple[float, float]:
    """The t statistic, over workers, and the slope. An answer has no part in its own edge."""
    marks, directions = signals.marks, signals.directions(view)
    itself, products, squares = lengths(directions) ** 2, [], 0.0
    for rows in signals.batches(len(workers)):
        batch = workers[rows]
        own = marks.values[batch].tocoo()
        sums, answers = (near[own.col, own.row] for near in marks.near(directions, batch))
        sums, answers = sums - own.data * itself[own.col], answers - itself[own.col]
        size = np.bincount(own.row)[own.row]
        mean = (marks.means[batch][own.row] * size - own.data) / (size - 1)
        edge = (sums - mean * answers) / (answers + IMAGINED)
        products.append(totals(own.row, edge * (own.data - mean), len(batch)))
        squares += edge @ edge
    each = np.concatenate(products)
    return float(each.sum() / np.sqrt(each @ each + 1e-9)), float(each.sum() / (squares + 1e-9))
