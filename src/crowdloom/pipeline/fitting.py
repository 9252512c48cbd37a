"""From a project and a method to a result."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from crowdloom.consensus.auto.model import Auto
from crowdloom.consensus.fit import Fit, as_rows
from crowdloom.data.project import Project
from crowdloom.encoders.models import Models
from crowdloom.pipeline.auto import Prepared, fit_auto
from crowdloom.pipeline.earlier import Earlier
from crowdloom.pipeline.fitted import Fitted
from crowdloom.pipeline.methods import Method
from crowdloom.pipeline.paper import PaperMethod


@dataclass(frozen=True, eq=False)
class Inputs:
    project: Project
    models: Models
    earlier: tuple[Earlier, ...]


def fit_project(inputs: Inputs, method: Method) -> Fitted:
    project = inputs.project
    ids = (project.tasks, project.workers, project.classes)
    fitted = partial(Fitted, method.name, project.answers, *ids)
    if project.answers.n_classes == 1:
        note = "Every answer has the same label. Declare the other classes with --classes."
        result = fitted(Fit(as_rows(np.ones((1, project.answers.n_tasks))), notes=(note,)))
    elif isinstance(method, Auto):
        result, _ = fit_auto(Prepared.of(project, inputs.models, inputs.earlier))
    elif isinstance(method, PaperMethod):
        result = fitted(*method.fit_project(project, inputs.models))
    else:
        result = fitted(method.fit(project.answers))
    notes = (*project.notes, *result.fit.notes, *_unused(inputs, method))
    return replace(result, fit=replace(result.fit, notes=notes))


def _unused(inputs: Inputs, method: Method) -> list[str]:
    given = {
        "the tasks' content": inputs.project.content and not isinstance(method, PaperMethod),
        "earlier projects": inputs.earlier,
        "groups of workers": inputs.project.groups is not None,
    }
    unused = " or ".join(what for what, ignored in given.items() if ignored)
    if isinstance(method, Auto) or not unused:
        return []
    return [f"{method.name} does not use {unused}; auto does."]
