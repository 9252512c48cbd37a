"""The pairs that must not be handed out again."""

import numpy as np

from crowdloom.data.arrays import Bools, Ints
from crowdloom.routing.offers import Pairs


class Taken:
    """Sorted keys of (task, voice). The workers of a group have one `voice`, so a task that one of
    them has answered is of no use with another. New keys are kept apart, where adding is cheap.

    A `barred` pair brought no answer, and so holds for its own worker alone.
    """

    def __init__(self, voice: Ints, pairs: Pairs, barred: Pairs) -> None:
        self.voice, grouped = voice, (np.bincount(voice) > 1)[voice[barred.worker]]
        self._old = np.sort(self._keys(Pairs.joined([pairs, barred.where(~grouped)])))
        self._new, self._barred = self._old[:0], barred.where(grouped).keys(len(voice))

    def has(self, pairs: Pairs) -> Bools:
        keys, found = self._keys(pairs), np.isin(pairs.keys(len(self.voice)), self._barred)
        order = np.argsort(keys)  # sorted keys are found several times sooner
        keys = keys[order]
        for known in filter(len, (self._old, self._new)):
            found[order] |= known.take(np.searchsorted(known, keys), mode="clip") == keys
        return found

    def add(self, pairs: Pairs) -> None:
        keys = np.sort(self._keys(pairs))
        self._new = np.insert(self._new, np.searchsorted(self._new, keys), keys)

    def remove(self, pairs: Pairs) -> None:
        """Undo `add`."""
        self._new = np.delete(self._new, np.searchsorted(self._new, self._keys(pairs)))

    def counts(self, workers: Bools, n_tasks: int) -> Ints:
        """How many of these workers' voices each task has had."""
        counted = np.zeros(len(self.voice), bool)
        counted[self.voice[workers]] = True
        keys = np.sort(np.concatenate([self._old, self._new]), stable=True)
        task, voice = np.divmod(keys[np.diff(keys, prepend=-1) > 0], len(self.voice))
        return np.bincount(task[counted[voice]], minlength=n_tasks)

    def _keys(self, pairs: Pairs) -> Ints:
        return Pairs(pairs.task, self.voice[pairs.worker]).keys(len(self.voice))
