"""The methods of the CrowdMKT paper (Han, Tu, Yu, Wang and Domeniconi, IJCAI 2020).

Each turns the tasks into codes, which needs no answers, and then fits a crowd model on them.

    method      codes                                             answer model
    pgm         the features themselves                           Eq. 8
    stl-alm     sparse, on a dictionary shared with one source    Gaussian
    crowdmkt    sparse, on a dictionary shared with all sources   Eq. 8

The paper's SKT and MKT are `crowdmkt` with one and with two sources.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import inf
from numbers import Integral, Real
from typing import ClassVar

import numpy as np

from crowdloom.consensus.expertise import ExpertiseModel, class_prior, with_intercept
from crowdloom.consensus.fit import Fit
from crowdloom.consensus.gaussian import gaussian_answers
from crowdloom.data.answers import Answers
from crowdloom.data.arrays import Floats, Ints
from crowdloom.data.project import Content, Project
from crowdloom.encoders.flat import FlatEncoder
from crowdloom.encoders.models import Models
from crowdloom.errors import InputError, require
from crowdloom.transfer.dictionary import Dictionary, learn_dictionary
from crowdloom.wording import counted

# The paper leaves the codes' scale open, though it sets the strength of both priors.
RMS_NORM = 2.0


@dataclass(frozen=True, eq=False)
class CodeModel:
    """From a task's content to its class probabilities."""

    encoder: FlatEncoder
    dictionary: Dictionary | None
    scale: float
    class_weights: Floats

    def predict(self, content: Content) -> Floats:
        """Classes × tasks."""
        rows = self.encoder.encode(content)
        codes = rows if self.dictionary is None else self.dictionary.encode(rows)
        return class_prior(self.class_weights, with_intercept(codes * self.scale))


STORED = (CodeModel, Dictionary)


@dataclass(frozen=True, eq=False)
class Codes:
    """The rows of a tasks table as `values` (rows × width), and how they were made."""

    values: Floats
    encoder: FlatEncoder
    dictionary: Dictionary | None = None
    notes: tuple[str, ...] = ()
    converged: bool = True

    @property
    def scale(self) -> float:
        energy = np.einsum("td,td->", self.values, self.values, dtype=float)
        return RMS_NORM / float(np.sqrt(energy / len(self.values)))

    def features(self, tasks: Ints, n_tasks: int) -> Floats:
        """Row i, scaled and with its intercept, at `tasks[i]`. Other tasks get a code of zeros."""
        features = with_intercept(np.zeros((n_tasks, self.values.shape[1])))
        features[tasks, :-1] = self.values
        features[:, :-1] *= self.scale  # in place: raw features may be large
        return features


class PaperMethod(ABC):
    """`encode` and `fit_codes` are public, so that the same codes can serve many crowds."""

    name: ClassVar[str]
    tau: float

    def __post_init__(self) -> None:
        require(
            _is_number(self.tau) and 0 < self.tau < inf,
            f"tau must be a number above 0, not {self.tau!r}",
        )

    @abstractmethod
    def encode(self, content: Content, sources: Sequence[Content], models: Models) -> Codes: ...

    def crowd_model(self) -> ExpertiseModel:
        return ExpertiseModel(float(self.tau))

    def fit_codes(self, answers: Answers, codes: Codes, tasks: Ints) -> Fit:
        """`tasks` has the task code of each row of `codes`."""
        features = codes.features(tasks, answers.n_tasks)
        fit = self.crowd_model().fit(replace(answers, features=features))
        notes = (*codes.encoder.notes, *codes.notes)
        return replace(fit, notes=notes, converged=fit.converged and codes.converged)

    def fit_project(self, project: Project, models: Models) -> tuple[Fit, CodeModel]:
        if project.content is None or project.content_tasks is None:
            raise InputError(f"the method {self.name} needs a tasks table (--tasks)")
        codes = self.encode(project.content, project.sources, models)
        fit = self.fit_codes(project.answers, codes, project.content_tasks)
        weights = fit.parameters["class_weights"]
        return fit, CodeModel(codes.encoder, codes.dictionary, codes.scale, weights)


@dataclass(frozen=True)
class PGM(PaperMethod):
    """CrowdMKT's crowd model on the raw features. `tau` is the precision of its priors."""

    name: ClassVar[str] = "pgm"
    tau: float = 1.0

    def encode(self, content: Content, sources: Sequence[Content], models: Models) -> Codes:
        encoder, rows, _ = FlatEncoder.fit(content, (), models)
        require(bool(rows.any()), f"{content.name}: no column varies between tasks")
        unused = ("pgm uses no sources; crowdmkt does.",) if sources else ()
        return Codes(rows, encoder, notes=unused)


@dataclass(frozen=True)
class _Transfer(PaperMethod):
    k: int = 20
    gamma: float = 0.1
    tau: float = 1.0

    def __post_init__(self) -> None:
        super().__post_init__()
        require(
            _is_number(self.k) and isinstance(self.k, Integral) and self.k >= 1,
            f"k must be a whole number, at least 1, not {self.k!r}",
        )
        require(
            _is_number(self.gamma) and 0 <= self.gamma < inf,
            f"gamma must be 0 or more, not {self.gamma!r}",
        )

    def encode(self, content: Content, sources: Sequence[Content], models: Models) -> Codes:
        return self.transfer(*FlatEncoder.fit(content, sources, models))

    def transfer(self, encoder: FlatEncoder, rows: Floats, sources: Sequence[Floats]) -> Codes:
        """Eq. 3, on what `encoder` made of the target and the sources."""
        run = learn_dictionary(rows, sources, int(self.k), float(self.gamma))
        values = run.state.encode(rows)
        require(bool(values.any()), "every task's code is zero; lower gamma")
        note = (
            f"Dictionary: {counted(values.shape[1], 'atom')} from "
            f"{counted(len(rows), 'task')} and {counted(len(sources), 'source')} "
            f"({counted(sum(map(len, sources)), 'row')}), "
            f"{'converged' if run.converged else 'still changing'} after "
            f"{counted(len(run.objectives), 'round')}."
        )
        return Codes(values, encoder, run.state, (note,), run.converged)


@dataclass(frozen=True)
class CrowdMKT(_Transfer):
    """Codes from a dictionary of `k` atoms shared with the sources (Eq. 3), then the crowd model.

    `gamma` weighs the codes' L1 penalty, and `tau` is the precision of the crowd model's priors.
    """

    name: ClassVar[str] = "crowdmkt"


@dataclass(frozen=True)
class STLALM(_Transfer):
    """CrowdMKT with the first source alone and Gaussian answers; it does no active learning.

    `k`, `gamma` and `tau` are those of CrowdMKT.
    """

    name: ClassVar[str] = "stl-alm"

    def encode(self, content: Content, sources: Sequence[Content], models: Models) -> Codes:
        codes = super().encode(content, sources[:1], models)
        if len(sources) <= 1:
            return codes
        note = f"stl-alm uses only the first source, {sources[0].name}; crowdmkt uses all."
        return replace(codes, notes=(*codes.notes, note))

    def crowd_model(self) -> ExpertiseModel:
        return replace(super().crowd_model(), answer_model=gaussian_answers)


def _is_number(value: object) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)
