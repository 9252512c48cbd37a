"""What every recommender offers."""

from dataclasses import dataclass
from typing import ClassVar, Protocol, runtime_checkable

from scipy.sparse import csr_array

from crowdloom.data.arrays import Floats, Ints
from crowdloom.data.history import History


@dataclass(frozen=True, eq=False)
class Reasons:
    """What drove each of some (worker, task) pairs: its parts of the score, a row a pair.

    `tasks` has a column for each task, `features` for each column of `History.features`.
    A model that has no parts of one kind leaves it out.
    """

    tasks: csr_array | None = None
    features: csr_array | None = None


class Model(Protocol):
    """A frozen dataclass of arrays. Each call gets the history it was fitted on or extended to."""

    @property
    def notes(self) -> tuple[str, ...]:
        """Sentences for the summary."""

    def scores(self, history: History, workers: Ints) -> Floats:
        """A new float32 array of these workers × all tasks, done ones too. Higher is better."""

    def reasons(self, history: History, workers: Ints, tasks: Ints) -> Reasons:
        """For the pairs (workers[i], tasks[i])."""

    def extended(self, history: History, changed: Ints) -> Model:
        """The model for a history that has grown, with no refit.

        Workers and tasks keep their codes, and new ones follow. So do the columns of
        `History.features`. `changed` lists the workers who are new or have new records.
        """


@runtime_checkable
class Method(Protocol):
    """A recommender's settings."""

    name: ClassVar[str]
    needs_features: ClassVar[bool]

    def fit(self, history: History) -> Model: ...
