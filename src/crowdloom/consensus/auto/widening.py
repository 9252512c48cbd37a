"""With many classes: readings moved onto a grid that has slots between a task's votes.

On a long scale the truth is often a level that nobody chose. Only the ordered reading can tell
such levels apart, so the others are fitted without them, and take each for "the rest".
"""

from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from crowdloom.consensus.auto.profiles import Profiles
from crowdloom.consensus.auto.readings import Reading
from crowdloom.consensus.grid import Grid
from crowdloom.consensus.tables import Counts
from crowdloom.data.answers import Answers
from crowdloom.data.arrays import Floats

REACH = 2  # steps on either side of a task's median answer


def middles(answers: Answers) -> csr_array:
    """Marks the classes within reach of each task's median answer, as tasks × classes."""
    labels = np.sort(answers.task * np.int64(answers.n_classes) + answers.label) % answers.n_classes
    task, first, count = np.unique(answers.task, return_index=True, return_counts=True)
    middle = (labels[first + (count - 1) // 2] + labels[first + count // 2]) // 2
    near = (middle[:, None] + np.arange(-REACH, REACH + 1)).clip(0, answers.n_classes - 1)
    places = task.repeat(near.shape[1]), near.ravel()
    return csr_array((np.ones(near.size), places), (answers.n_tasks, answers.n_classes))


def widened(reading: Reading, wide: Grid) -> Reading:
    """The same reading on a grid of the same answers that has more entries."""
    old, memory = reading.profiles, reading.profiles.memory
    place = old.grid.find(wide.cell, wide.truth)
    found = old.grid.keys[place] == wide.keys
    rest = old.grid.find(np.arange(wide.n_cells), np.full(wide.n_cells, wide.n_classes))
    place = np.where(found, place, rest[wide.cell])

    def moved(counts: Floats) -> Floats:
        return counts[..., place] * found

    if memory is not None:
        entries, rows, usual = map(moved, (memory.entries, memory.rows, memory.usual))
        memory = replace(memory, entries=entries, rows=rows, usual=usual)
    profiles = Profiles.of(wide, Counts(moved(old.entries), np.zeros(0), np.zeros(0)), memory)
    tables = replace(reading.tables, log_answer=reading.tables.log_answer[:, place])
    return replace(reading, tables=tables, profiles=replace(profiles, seen=old.seen))
