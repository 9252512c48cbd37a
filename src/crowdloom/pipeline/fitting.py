"""From a project and a method to a result."""

from dataclasses import replace

import numpy as np

from crowdloom.consensus.fit import Fit, as_rows
from crowdloom.data.project import Project
from crowdloom.pipeline.fitted import Fitted
from crowdloom.pipeline.methods import ContentMethod, Method


def fit_project(project: Project, method: Method) -> Fitted:
    content_model = None
    if project.answers.n_classes == 1:
        note = "Every answer has the same label. Declare the other classes with --classes."
        fit = Fit(as_rows(np.ones((1, project.answers.n_tasks))), notes=(note,))
    elif isinstance(method, ContentMethod):
        fit, content_model = method.fit_project(project)
    else:
        fit = method.fit(project.answers)
        if project.content is not None:
            note = f"{method.name} uses the answers alone; crowdmkt and pgm use the tasks' content."
            fit = replace(fit, notes=(*fit.notes, note))
    return Fitted(
        method.name,
        project.answers,
        project.tasks,
        project.workers,
        project.classes,
        replace(fit, notes=project.notes + fit.notes),
        content_model,
    )
