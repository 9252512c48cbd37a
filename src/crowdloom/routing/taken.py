"""The pairs that must not be handed out again."""

import numpy as np

from crowdloom.data.arrays import Bools, Ints
from crowdloom.routing.offers import Pairs


class Taken:
    """Sorted keys of (task, voice). The workers of a group have one `voice`, so a task that one of
    them has had is of no use with another. New keys are kept apart, where adding is cheap."""

    def __init__(self, voice: Ints, pairs: Pairs) -> None:
        self.voice = voice
        self._old = np.sort(self._keys(pairs))
        self._new = self._old[:0]

    def has(self, pairs: Pairs) -> Bools:
        keys, found = self._keys(pairs), np.zeros(pairs.size, bool)
        order = np.argsort(keys)  # sorted keys are found several times sooner
        keys = keys[order]
        for known in filter(len, (self._old, self._new)):
            found[order] |= known.take(np.searchsorted(known, keys), mode="clip") == keys
        return found

    def fresh(self, pairs: Pairs) -> Pairs:
        """Those that are not taken, and no two of them alike."""
        pairs = pairs.where(np.unique(self._keys(pairs), return_index=True)[1])
        return pairs.where(~self.has(pairs))

    def add(self, pairs: Pairs) -> None:
        keys = np.sort(self._keys(pairs))
        self._new = np.insert(self._new, np.searchsorted(self._new, keys), keys)

    def remove(self, pairs: Pairs) -> None:
        """Undo `add`."""
        self._new = self._new[~np.isin(self._new, self._keys(pairs))]

    def counts(self, workers: Bools, n_tasks: int) -> tuple[Ints, int]:
        """How many of these workers' voices each task has had, and how many there are."""
        counted = np.zeros(len(self.voice), bool)
        counted[self.voice[workers]] = True
        keys = np.sort(np.concatenate([self._old, self._new]), stable=True)
        task, voice = np.divmod(keys[np.diff(keys, prepend=-1) > 0], len(self.voice))
        return np.bincount(task[counted[voice]], minlength=n_tasks), int(counted.sum())

    def _keys(self, pairs: Pairs) -> Ints:
        return pairs.task * np.int64(len(self.voice)) + self.voice[pairs.worker]
