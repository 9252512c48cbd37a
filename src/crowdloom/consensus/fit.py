"""What every model takes and gives."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import ClassVar, Protocol, runtime_checkable

import numpy as np
from scipy.sparse import csr_array, vstack

from crowdloom.data.answers import NO_GOLD, Answers
from crowdloom.data.arrays import Floats, Ints
from crowdloom.driver.blocks import Blocks, spans

# Up to here every task keeps a probability for every class.
FEW_CLASSES = 20
TIE = 1e-9  # closer than this, rounding must not decide


@dataclass(frozen=True, eq=False)
class Fit:
    """`probabilities` is tasks × classes. `notes` say in words what the method chose."""

    probabilities: csr_array
    objectives: tuple[float, ...] = ()
    converged: bool = True
    parameters: Mapping[str, Floats] = field(default_factory=dict)
    notes: tuple[str, ...] = ()


@runtime_checkable
class Model(Protocol):
    name: ClassVar[str]

    def fit(self, answers: Answers) -> Fit: ...


def answer_blocks(answers: Answers, width: int) -> Blocks[Answers]:
    """Blocks for a model that holds `width` numbers for each answer or task."""
    ends = np.searchsorted(answers.task, np.arange(answers.n_tasks + 1))

    def size(start: int, stop: int) -> float:
        return float(ends[stop] - ends[start] + stop - start) * width

    return Blocks([answers.between(*span) for span in spans(0, answers.n_tasks, size)])


def negligible(n_classes: int) -> float:
    """The probability under which a class is left out of a task's row."""
    return min(1e-3, 1e-6 * n_classes) if n_classes > FEW_CLASSES else 0.0


def as_rows(beliefs: Floats) -> csr_array:
    """Turn classes × tasks into sparse rows. Each task keeps at least one class."""
    n_classes, n_tasks = beliefs.shape
    rows = np.ascontiguousarray(beliefs.T)
    keep = rows >= negligible(n_classes)
    keep[np.arange(n_tasks), rows.argmax(axis=1)] = True
    classes = np.broadcast_to(np.arange(n_classes, dtype=np.int32), rows.shape)
    ends = np.concatenate([[0], np.cumsum(np.count_nonzero(keep, axis=1))]).astype(np.int32)
    return csr_array((rows[keep], classes[keep], ends), shape=rows.shape)


def stack(rows: Sequence[csr_array]) -> csr_array:
    return rows[0] if len(rows) == 1 else vstack(rows, format="csr")


def top_classes(probabilities: csr_array) -> tuple[Ints, Floats]:
    """Each task's most probable class and its probability. A tie goes to the first class."""
    probabilities.sort_indices()
    starts = probabilities.indptr[:-1]
    best = np.maximum.reduceat(probabilities.data, starts)
    near = np.flatnonzero(
        probabilities.data >= np.repeat(best - TIE, np.diff(probabilities.indptr))
    )
    first = near[np.searchsorted(near, starts)]
    return probabilities.indices[first], probabilities.data[first]


def placed(rows: csr_array, tasks: Ints, n_tasks: int) -> csr_array:
    """Rows for all tasks, given those of the sorted `tasks`. The others are empty."""
    ends = np.zeros(n_tasks + 1, rows.indptr.dtype)
    ends[tasks + 1] = np.diff(rows.indptr)
    return csr_array((rows.data, rows.indices, np.cumsum(ends)), (n_tasks, rows.shape[1]))


def filled(rows: csr_array, shares: Floats) -> Floats:
    """The reverse of `as_rows`. What a row lacks of 1 is split by the class `shares`."""
    beliefs = rows.toarray().T
    return beliefs + np.outer(shares, (1 - beliefs.sum(axis=0)).clip(0))


def with_gold(beliefs: Floats, gold: Ints) -> Floats:
    """Make the gold tasks of `beliefs` (classes × tasks) certain, in place."""
    known = np.flatnonzero(gold != NO_GOLD)
    beliefs[:, known] = 0
    beliefs[gold[known], known] = 1
    return beliefs


def vote_shares(answers: Answers) -> Floats:
    """Each class's share of a task's voices, classes × tasks; even where there are none."""
    votes = answers.votes().toarray().T.copy()
    votes[:, answers.voices == 0] = 1
    return with_gold(votes / votes.sum(axis=0), answers.gold)
