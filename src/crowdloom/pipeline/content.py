"""The methods that read task content: encode it, transfer from the sources, fit the crowd model."""

from dataclasses import dataclass, replace
from numbers import Integral
from typing import ClassVar

import numpy as np

from crowdloom.consensus.expertise import ExpertiseModel, class_prior, with_intercept
from crowdloom.consensus.fit import Fit
from crowdloom.data.arrays import Floats
from crowdloom.data.project import Content, Project
from crowdloom.encoders.numbers import NumberEncoder
from crowdloom.errors import InputError, require
from crowdloom.transfer.dictionary import Dictionary, learn_dictionary
from crowdloom.wording import counted, some

# The paper leaves the codes' scale open, though it sets the strength of both priors.
RMS_NORM = 2.0


@dataclass(frozen=True, eq=False)
class ContentModel:
    """From a task's columns to its class probabilities."""

    encoder: NumberEncoder
    dictionary: Dictionary | None
    scale: float
    class_weights: Floats

    def predict(self, content: Content) -> Floats:
        """Classes × tasks."""
        rows = self.encoder.encode(content)
        codes = rows if self.dictionary is None else self.dictionary.encode(rows)
        return class_prior(self.class_weights, with_intercept(codes * self.scale))


@dataclass(frozen=True)
class PGM:
    """CrowdMKT's crowd model on the raw features. `tau` is the precision of its priors."""

    name: ClassVar[str] = "pgm"
    tau: float = 1.0

    def fit_project(self, project: Project) -> tuple[Fit, ContentModel]:
        content = _content(project, self.name)
        encoder = NumberEncoder.fit(content)
        fit, model = _fit_crowd(project, content, encoder, None, encoder.encode(content), self.tau)
        unused = ("pgm uses no sources; crowdmkt does.",) if project.sources else ()
        return replace(fit, notes=fit.notes + unused), model


@dataclass(frozen=True)
class CrowdMKT:
    """Codes from a dictionary of `k` atoms shared with the sources, then the crowd model.

    `gamma` weighs the codes' L1 penalty, and `tau` is the precision of the crowd model's priors.
    """

    name: ClassVar[str] = "crowdmkt"
    k: int = 20
    gamma: float = 0.1
    tau: float = 1.0

    def __post_init__(self) -> None:
        require(
            isinstance(self.k, Integral) and self.k >= 1,
            f"k must be a whole number, at least 1, not {self.k}",
        )
        require(self.gamma >= 0, f"gamma must be 0 or more, not {self.gamma}")

    def fit_project(self, project: Project) -> tuple[Fit, ContentModel]:
        content = _content(project, self.name)
        encoder = NumberEncoder.fit(content, project.sources)
        rows, sources = encoder.encode(content), [encoder.encode(s) for s in project.sources]
        run = learn_dictionary(rows, sources, self.k, self.gamma)
        fit, model = _fit_crowd(
            project, content, encoder, run.state, run.state.encode(rows), self.tau
        )
        note = (
            f"Dictionary: {counted(run.state.atoms.shape[1], 'atom')} from "
            f"{counted(len(rows), 'task')} and {counted(len(sources), 'source')} "
            f"({counted(sum(map(len, sources)), 'row')}), "
            f"{'converged' if run.converged else 'still changing'} after "
            f"{counted(len(run.objectives), 'round')}."
        )
        return replace(
            fit, notes=(*fit.notes, note), converged=fit.converged and run.converged
        ), model


def _content(project: Project, method: str) -> Content:
    if project.content is None:
        raise InputError(f"the method {method} needs a tasks table (--tasks)")
    return project.content


def _fit_crowd(
    project: Project,
    content: Content,
    encoder: NumberEncoder,
    dictionary: Dictionary | None,
    codes: Floats,
    tau: float,
) -> tuple[Fit, ContentModel]:
    norm = float(np.sqrt(np.vdot(codes, codes) / len(codes)))
    require(norm > 0, "every task's code is zero; lower gamma")
    # An answered task that the tasks table lacks stands at the mean.
    features = np.zeros((project.answers.n_tasks, codes.shape[1]))
    features[project.content_tasks] = codes * (RMS_NORM / norm)
    fit = ExpertiseModel(tau).fit(replace(project.answers, features=with_intercept(features)))
    note = f"Content: {counted(len(encoder.columns), 'numeric column')}."
    used = set(encoder.columns)
    if others := [name for name in content.columns.columns if name not in used]:
        note += f" Left out, as they are not numbers: {some(others)}."
    model = ContentModel(encoder, dictionary, RMS_NORM / norm, fit.parameters["class_weights"])
    return replace(fit, notes=(note,)), model
