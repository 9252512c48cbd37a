"""From a survey and a method to its findings."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from crowdloom.consensus.auto.model import Auto, Study
from crowdloom.consensus.fit import Fit, as_rows
from crowdloom.data.project import Project
from crowdloom.data.survey import Question, Survey, parts_of, regrouped
from crowdloom.encoders.models import Models
from crowdloom.pipeline.auto import Prepared, fit_auto, ready
from crowdloom.pipeline.earlier import Past
from crowdloom.pipeline.encoding import Encodings
from crowdloom.pipeline.findings import Findings
from crowdloom.pipeline.fitted import Fitted
from crowdloom.pipeline.methods import Method
from crowdloom.pipeline.paper import PaperMethod


@dataclass(frozen=True, eq=False)
class Inputs:
    survey: Survey
    models: Models
    earlier: Sequence[Past] = ()

    def prepared(self) -> tuple[Question[Prepared], ...]:
        """For `auto`. The questions share the encoded content."""
        encodings = Encodings(self.models)

        def prepare(question: Question[Project], place: int) -> Prepared:
            project = question.parts[place]
            earlier = [past.like(question, place) for past in self.earlier]
            return Prepared.of(*encodings.of(project), list(filter(None, earlier)))

        return tuple(
            question.holding(prepare(question, place) for place in range(len(question.parts)))
            for question in self.survey.questions
        )


def fit_survey(inputs: Inputs, method: Method) -> Findings:
    survey = inputs.survey
    fits: list[tuple[Fitted, Study | None]]
    if isinstance(method, Auto):
        parts = parts_of(map(ready, inputs.prepared()))
        fits = [_noted(p.project, *_fit_prepared(p)) for p in parts]
    else:
        fits = [_noted(p, _fit(p, method, inputs.models), None) for p in parts_of(survey.questions)]
    return Findings(
        regrouped(survey.questions, (fitted for fitted, _ in fits)),
        (*survey.notes, *_unused(inputs, method)),
        survey.seconds,
        tuple(study for _, study in fits),
        survey.project.content,
        survey.project.content_tasks,
    )


def _fit_prepared(prepared: Prepared) -> tuple[Fitted, Study | None]:
    if prepared.project.answers.n_classes == 1:
        return _fit(prepared.project, Auto(), Models()), None
    return fit_auto(prepared)


def _fit(project: Project, method: Method, models: Models) -> Fitted:
    ids = (project.tasks, project.workers, project.classes)
    fitted = partial(Fitted, method.name, project.answers, *ids)
    if project.answers.n_classes == 1:
        note = "Every answer has the same label. Declare the other classes with --classes."
        return fitted(Fit(as_rows(np.ones((1, project.answers.n_tasks))), notes=(note,)))
    if isinstance(method, PaperMethod):
        return fitted(*method.fit_project(project, models))
    return fitted(method.fit(project.answers))


def _noted(project: Project, fitted: Fitted, study: Study | None) -> tuple[Fitted, Study | None]:
    return replace(
        fitted, fit=replace(fitted.fit, notes=(*project.notes, *fitted.fit.notes))
    ), study


def _unused(inputs: Inputs, method: Method) -> list[str]:
    content = inputs.survey.project.content
    given = {
        "the tasks' content": content and not content.found and not isinstance(method, PaperMethod),
        "earlier projects": inputs.earlier,
        "groups of workers": inputs.survey.project.groups is not None,
        "the order of a scale": any(q.kind == "ordered" for q in inputs.survey.questions),
    }
    unused = " or ".join(what for what, ignored in given.items() if ignored)
    if isinstance(method, Auto) or not unused:
        return []
    return [f"{method.name} does not use {unused}; auto does."]
