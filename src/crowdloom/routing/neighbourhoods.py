"""Small groups of like tasks, by which an answer counts for what it teaches the content."""

from collections.abc import Sequence

import numpy as np

from crowdloom.data.arrays import Bools, Floats, Ints, evenly, golden_turns, totals, unit_rows
from crowdloom.data.views import View
from crowdloom.transfer.spectrum import Spectrum

TASKS_EACH = 16
AXES, SAMPLE = 16, 700
LEAST_STRENGTH = 0.05  # content that has shown nothing yet may do so later


def neighbour_order(views: Sequence[View]) -> Ints:
    """The rows that have content, in the order of a k-d tree over their main axes."""
    from scipy.spatial import KDTree

    places = []
    for view in views:
        known = np.flatnonzero(view.known)
        if len(known) > 1:
            found = Spectrum.of(view.values[known[evenly(len(known), SAMPLE / len(known))]], AXES)
            axes = found.axes[:, :AXES] * np.sqrt(found.energy[:AXES])
            places.append((view.values @ axes - found.mean @ axes) * view.known[:, None])
    joined = np.hstack(places) if places else np.zeros((0, 0))
    if not len(rows := np.flatnonzero(joined.any(axis=1))):
        return rows
    return rows[KDTree(unit_rows(joined[rows]), leafsize=4).indices]


class Neighbourhoods:
    """Runs of `TASKS_EACH` tasks in an `order` where like tasks are close. The last is no run.

    `strength` is that of the content, from 0 to 1.
    """

    def __init__(
        self, order: Ints, doubt: Floats, answered: Bools, lot: Floats, strength: float
    ) -> None:
        self._run = np.full(len(doubt), len(order) // TASKS_EACH + 1)
        self._run[order] = np.arange(len(order)) // TASKS_EACH
        size = len(order) // TASKS_EACH + 2
        # Each open task counts alike. Lessons drawn from the doubtful ones alone taught less.
        self.strength, mean = strength, doubt.sum() / max(int(np.count_nonzero(doubt)), 1)
        self._doubt = totals(self._run[order], mean * (doubt[order] > 0), size)
        self._doubt *= max(strength, LEAST_STRENGTH)
        self._taught = totals(self._run, answered.astype(float), size)
        # A run's unanswered tasks take turns, far ones first, or one wave would pick them all.
        apart = golden_turns(len(order), int(1e6 * lot[order].mean()) if len(order) else 0)
        turns = order[np.lexsort((apart, answered[order], self._run[order]))]
        self._turn = np.zeros(len(doubt))
        self._turn[turns] = np.arange(len(order)) % TASKS_EACH

    def lesson(self, tasks: Ints, unanswered: Bools) -> Floats:
        """The fall in doubt / (answered tasks + 2) from one more."""
        run = self._run[tasks]
        return self._doubt[run] / (self._taught[run] + self._turn[tasks] * unanswered / 2 + 2) ** 2

    def teach(self, tasks: Ints, sign: int = 1) -> None:
        """Count these tasks as answered or, with a `sign` of −1, no longer so."""
        np.add.at(self._taught, self._run[tasks], sign)
