"""What earlier projects showed of the workers, as counts that join this project's own."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array

from crowdloom.consensus.grid import Grid
from crowdloom.data.arrays import Floats, Ints, totals


@dataclass(frozen=True, eq=False)
class Record:
    """An earlier project's expected counts, in the worker and class codes of this one.

    `confusions` has a row worker × classes + label and a column for each true class. It is None
    where the classes differ. `accuracy` is that of the whole earlier crowd.
    """

    hits: Floats
    seen: Floats
    accuracy: float
    confusions: csr_array | None

    def by_group(self, groups: Ints) -> Record:
        """Each group has the mean record of its members."""
        share, confusions = 1 / np.bincount(groups)[groups], self.confusions
        if confusions is not None:
            n_classes, cells = confusions.shape[1], confusions.tocoo()
            worker, label = np.divmod(cells.row, n_classes)
            places = (groups[worker] * n_classes + label, cells.col)
            confusions = csr_array((cells.data * share[worker], places), confusions.shape)
        hits, seen = totals(groups, share * np.stack([self.hits, self.seen]), 0)
        return Record(hits, seen, self.accuracy, confusions)


@dataclass(frozen=True, eq=False)
class Memory:
    hits: Floats  # of each worker
    seen: Floats
    entries: Floats
    rows: Floats  # of each entry: the count of its row
    usual: Floats  # of each entry: its count, had the worker answered as the whole crowd did

    @classmethod
    def of(cls, record: Record, grid: Grid, accuracy_now: float) -> Memory:
        """Another question may be easier or harder. Then a worker keeps their odds of being right
        relative to the crowd's."""
        nothing = np.zeros(len(grid.keys))
        if record.confusions is None:
            hits = record.hits * accuracy_now / record.accuracy
            misses = (record.seen - record.hits) * (1 - accuracy_now) / (1 - record.accuracy)
            hits *= record.seen / (hits + misses).clip(1e-9)
            return cls(hits, record.seen, nothing, nothing, nothing)
        n_classes, cells = grid.n_classes, record.confusions.tocoo()
        worker, label = np.divmod(cells.row, n_classes)
        by_worker = csr_array((cells.data, (worker, cells.col)), (grid.n_workers, n_classes))
        by_label = csr_array((cells.data, (label, cells.col)), (n_classes, n_classes))
        truth = grid.truth.clip(max=n_classes - 1)
        entries = record.confusions[grid.worker * n_classes + grid.label, truth]
        rows = by_worker[grid.worker, truth]
        usual = rows * by_label[grid.label, truth] / by_label.sum(axis=0).clip(1e-9)[truth]
        return cls(record.hits, record.seen, *map(grid.named, (entries, rows, usual)))

    def levelled(self) -> Memory:
        """The same crowd, as if its workers were all alike."""
        hits = self.seen * self.hits.sum() / self.seen.sum()
        return replace(self, hits=hits, entries=self.usual)

    def scaled(self, weight: float) -> Memory:
        return Memory(*(weight * counts for counts in vars(self).values()))

    def joined(self, other: Memory | None) -> Memory:
        if other is None:
            return self
        return Memory(*(counts + vars(other)[name] for name, counts in vars(self).items()))
