"""Answers as integer arrays."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from crowdloom.data.arrays import Bools, Floats, Ints, distinct, totals

NO_GOLD = -1


@dataclass(frozen=True, eq=False)
class Answers:
    """Distinct (task, worker, label) rows in sorted order, so the input's order leaves no trace.

    `weight` is a row's share of its worker's one voice on that task. `gold` and `features`
    have one row a task, and a task may have no answers. `usual` has the class shares to expect,
    where they are not even.
    """

    task: Ints
    worker: Ints
    label: Ints
    weight: Floats
    gold: Ints
    n_workers: int
    n_classes: int
    features: Floats | None = None
    usual: Floats | None = None

    @classmethod
    def from_rows(
        cls,
        task: Ints,
        worker: Ints,
        label: Ints,
        *,
        shape: tuple[int, int, int],
        share_voice: bool = True,
    ) -> Answers:
        """Code rows that may repeat. `shape` counts the tasks, workers and classes."""
        n_tasks, n_workers, n_classes = shape
        keys = task.astype(np.int64)  # In place from here on: these are the largest arrays.
        for bound, codes in ((n_workers, worker), (n_classes, label)):
            keys *= bound
            keys += codes
        keys.sort()
        weight = np.ones(len(keys))
        if len(copies := np.flatnonzero(keys[1:] == keys[:-1]) + 1):
            np.add.at(weight, np.searchsorted(keys, keys[copies]), 1)
            keys, weight = np.delete(keys, copies), np.delete(weight, copies)
        label = _split_off(keys, n_classes)
        if share_voice:
            conflicts = np.flatnonzero(keys[1:] == keys[:-1])
            shared = np.union1d(conflicts, conflicts + 1)
            voice = np.unique(keys[shared], return_inverse=True)[1]
            shares = weight[shared] / totals(voice, weight[shared], 0)[voice]
            weight.fill(1)
            weight[shared] = shares
        worker = _split_off(keys, n_workers)
        task = keys.astype(np.int32)
        return cls(task, worker, label, weight, np.full(n_tasks, NO_GOLD), n_workers, n_classes)

    def __len__(self) -> int:
        return len(self.task)

    @property
    def n_tasks(self) -> int:
        return len(self.gold)

    @cached_property
    def voices(self) -> Floats:
        """How many workers answered each task."""
        return totals(self.task, self.weight, self.n_tasks).round()

    @cached_property
    def checkable(self) -> Bools:
        """The tasks on which an answer can be checked, against a second one or against gold."""
        return self.voices + (self.gold != NO_GOLD) >= 2

    @property
    def informative(self) -> Bools:
        """The tasks that have an answer or gold."""
        return (self.voices > 0) | (self.gold != NO_GOLD)

    def cells(self) -> tuple[Ints, Ints]:
        """The (worker, label) pairs that occur, as worker × classes + label, and each answer's."""
        pairs = self.worker.astype(np.int64)
        pairs *= self.n_classes
        pairs += self.label
        return distinct(pairs, self.n_workers * self.n_classes)

    def votes(self) -> csr_array:
        """The voices for each class, tasks × classes."""
        shape = (self.n_tasks, self.n_classes)
        return csr_array((self.weight, (self.task, self.label)), shape=shape)

    def each_label_once(self) -> Answers:
        """Count each of a worker's conflicting repeats as a whole answer."""
        return replace(self, weight=np.ones(len(self)))

    def where(self, keep: Bools) -> Answers:
        """Some of the answers, among the same tasks, workers and classes."""
        columns = ("task", "worker", "label", "weight")
        return replace(self, **{name: getattr(self, name)[keep] for name in columns})

    def between(self, start: int, stop: int) -> Answers:
        """The tasks from `start` up to `stop`, numbered again from zero."""
        rows = slice(*np.searchsorted(self.task, np.array([start, stop], self.task.dtype)))
        return replace(
            self,
            task=self.task[rows] - start,
            worker=self.worker[rows],
            label=self.label[rows],
            weight=self.weight[rows],
            gold=self.gold[start:stop],
            features=None if self.features is None else self.features[start:stop],
        )


def _split_off(keys: Ints, bound: int) -> Ints:
    """Divide the keys by `bound` in place, and give the remainders."""
    remainders = np.empty(len(keys), np.int32)
    np.divmod(keys, bound, out=(keys, remainders), casting="unsafe")
    return remainders
