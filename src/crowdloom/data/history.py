"""Who did what, integer-coded: the rows as given, and the matrices that recommenders read."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array, hstack

from crowdloom.data.arrays import Bools, Floats, Ints
from crowdloom.data.views import View

NO_PLACE = -1


@dataclass(frozen=True, eq=False)
class Records:
    """One entry a row, and a pair may have several. Every `count` is above zero.

    `place` is NO_PLACE, and `day` (since 1970) is NaN, in a row that has none.
    """

    worker: Ints
    task: Ints
    count: Floats
    place: Ints
    day: Floats

    def where(self, keep: Bools | Ints) -> Records:
        return Records(**{name: column[keep] for name, column in vars(self).items()})

    def then(self, later: Records) -> Records:
        return Records(
            *map(np.concatenate, zip(vars(self).values(), vars(later).values(), strict=True))
        )


@dataclass(frozen=True, eq=False)
class History:
    """`content` describes the tasks; it has a row for each, done or not."""

    records: Records
    n_workers: int
    n_tasks: int
    n_places: int = 0
    content: tuple[View, ...] = ()

    def where(self, keep: Bools) -> History:
        """Only these records. What is derived from them forgets the others too."""
        return replace(self, records=self.records.where(keep))

    def of_tasks(self, tasks: Ints) -> History:
        """Only these tasks, which are in order and include all that were done."""
        records = replace(self.records, task=tasks.searchsorted(self.records.task).astype(np.int32))
        content = tuple(view.rows(tasks) for view in self.content)
        return replace(self, records=records, n_tasks=len(tasks), content=content)

    @cached_property
    def counts(self) -> csr_array:
        """The paper's C, workers × tasks. A stored entry means that the worker did the task."""
        rows = self.records
        return tally(rows.worker, rows.task, rows.count, (self.n_workers, self.n_tasks))

    @cached_property
    def preferences(self) -> csr_array:
        """The paper's P = [c ≥ 1], with the entries of C. A count under 1 stands as it is."""
        return with_values(self.counts, np.minimum(self.counts.data, 1))

    @cached_property
    def popularity(self) -> Floats:
        """How many workers did each task."""
        return self.preferences.sum(axis=0, dtype=float).astype(np.float32)

    @cached_property
    def views(self) -> tuple[View, ...]:
        """The content, then the paper's features: the places where each task was done."""
        if not self.n_places:
            return self.content
        rows = self.records.where(self.records.place != NO_PLACE)
        seen = tally(rows.task, rows.place, rows.count, (self.n_tasks, self.n_places))
        return (*self.content, View("place", "terms", ones(seen), np.diff(seen.indptr) > 0))

    @cached_property
    def feature_blocks(self) -> tuple[csr_array, ...]:
        """Each view as tasks × features, never negative.

        Terms are yes or no. Other views give their positive parts and then their negative ones,
        so that a preference that cannot be negative can still be for low values.
        """
        return tuple(
            ones(view.values)
            if isinstance(view.values, csr_array)
            else hstack([csr_array(np.maximum(sign * view.values, 0)) for sign in (1, -1)], "csr")
            for view in self.views
        )

    @cached_property
    def features(self) -> csr_array:
        """The paper's Y: the blocks side by side."""
        return hstack([csr_array((self.n_tasks, 0), dtype=np.float32), *self.feature_blocks], "csr")


def tally(row: Ints, column: Ints, values: Floats, shape: tuple[int, int]) -> csr_array:
    """Sums in single precision, with sorted 32-bit indices, as the compiled kernels expect."""
    places = (row.astype(np.int32, copy=False), column.astype(np.int32, copy=False))
    return csr_array((values.astype(np.float32, copy=False), places), shape)


def with_values(matrix: csr_array, values: Floats) -> csr_array:
    """The same entries with other values."""
    values = values.astype(np.float32, copy=False)
    return csr_array((values, matrix.indices, matrix.indptr), matrix.shape)


def ones(matrix: csr_array) -> csr_array:
    return with_values(matrix, np.ones(matrix.nnz, np.float32))
