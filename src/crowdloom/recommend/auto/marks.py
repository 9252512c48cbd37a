"""How well each worker did each task."""

import numpy as np
from scipy.sparse import csr_array

from crowdloom.data.arrays import Floats, Ints, totals
from crowdloom.data.history import History, ones, with_values
from crowdloom.recommend.auto.algebra import as_columns


class Marks:
    """Each answer's chance of being right, less what the task's other answers say of its ease."""

    def __init__(self, history: History) -> None:
        right = history.preferences
        self.crowd = float(right.data.mean())
        above = right.data - self.crowd
        others = totals(right.indices, above, history.n_tasks)[right.indices] - above
        answers = np.bincount(right.indices)[right.indices]
        self.values, self.done = with_values(right, above - others / answers), ones(right)
        self.means = self.values.sum(axis=1) / np.maximum(np.diff(right.indptr), 1)

    def near(self, directions: csr_array, workers: Ints) -> tuple[Floats, Floats]:
        """Tasks × workers: the sum of their marks, and of their answers, times the cosines."""
        marks, answers = (
            directions @ (directions.T @ as_columns(matrix, workers))
            for matrix in (self.values, self.done)
        )
        return marks, answers
