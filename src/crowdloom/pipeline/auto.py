"""A whole fit of `auto`: encode the content, gather the sources, fit, and say what was chosen."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array

from crowdloom.consensus.auto.memory import Record
from crowdloom.consensus.auto.model import Auto, Knowledge, Study
from crowdloom.consensus.auto.options import lessons
from crowdloom.consensus.content.prior import Prior
from crowdloom.consensus.fit import placed
from crowdloom.data.answers import Answers
from crowdloom.data.arrays import Ints
from crowdloom.data.project import Project
from crowdloom.data.survey import Question
from crowdloom.driver.threads import one_blas_thread
from crowdloom.pipeline.earlier import Earlier, Legacy
from crowdloom.pipeline.encoding import Encoded
from crowdloom.pipeline.evidence import Evidence
from crowdloom.pipeline.fitted import Fitted
from crowdloom.pipeline.predictor import places
from crowdloom.pipeline.reasons import content_notes, group_notes, source_weights
from crowdloom.pipeline.topics import Topics

MANY_TASKS = 20_000  # from here on, the matrix products are long enough to gain from threads


@dataclass(frozen=True, eq=False)
class Prepared:
    """The part of a fit that holds for any of the project's answers, so that refits share it."""

    project: Project
    encoded: Encoded | None
    legacies: Sequence[Legacy]
    other_options: Record | None = None

    @classmethod
    def of(cls, project: Project, encoded: Encoded | None, earlier: Sequence[Earlier]) -> Prepared:
        legacies = [Legacy.of(one, project, earlier[:place]) for place, one in enumerate(earlier)]
        return cls(project, encoded, legacies)

    @property
    def records(self) -> list[Record]:
        return [legacy.record for legacy in self.legacies if not isinstance(legacy.record, str)]

    def with_answers(self, answers: Answers) -> Prepared:
        return replace(self, project=replace(self.project, answers=answers))


def ready(question: Question[Prepared]) -> Question[Prepared]:
    """For `fit_auto`, once the answers are in: the options of a question inform each other."""
    if question.kind != "multi":
        return question
    projects = [part.project for part in question.parts]
    learned = lessons([project.answers for project in projects], projects[0].groups)
    return question.holding(
        replace(part.with_answers(answers), other_options=record)
        for part, (answers, record) in zip(question.parts, learned, strict=True)
    )


def fit_auto(prepared: Prepared) -> tuple[Fitted, Study]:
    project, legacies = prepared.project, prepared.legacies
    answers, tasks = project.answers, project.content_tasks
    records = [*prepared.records, *filter(None, [prepared.other_options])]
    known = Knowledge(project.groups, records, ordered=project.ordered)
    evidence, topics = None, None
    if prepared.encoded is not None and tasks is not None:
        encoder, views = prepared.encoded
        lenders = [legacy.content for legacy in legacies if not isinstance(legacy.content, str)]
        with one_blas_thread() if len(tasks) < MANY_TASKS else nullcontext():
            evidence = Evidence.of(answers, tasks, prepared.encoded, project.sources, lenders)
            spread = places(evidence.axes, views, np.arange(len(tasks)))
            topics = Topics.find(spread, tasks, project.tasks, encoder, views)
        known = replace(known, panel=evidence.panel, topics=topics.of_task if topics else None)

    with one_blas_thread() if evidence else nullcontext():
        study = Auto().study(answers, known)
    fit, model = study.fit, None
    notes = [*group_notes(study.groups, project), *fit.notes]
    if evidence is not None and tasks is not None and study.informed is not None:
        prior = study.informed.opinion.prior
        model = evidence.model(prior)
        rows = _with_unanswered(fit.probabilities, answers, tasks, evidence, prior)
        fit = replace(fit, probabilities=rows)
        notes = [*evidence.encoder.notes, *notes, *content_notes(study, answers, topics)]
    fitted = Fitted(
        Auto.name,
        answers,
        project.tasks,
        project.workers,
        project.classes,
        replace(fit, notes=tuple(notes)),
        model,
        topics,
        source_weights(study, [source.name for source in project.sources], legacies),
        study.groups if study.groups.max() + 1 < answers.n_workers else None,
    )
    return fitted, study


def _with_unanswered(
    probabilities: csr_array, answers: Answers, tasks: Ints, evidence: Evidence, prior: Prior
) -> csr_array:
    """Tasks with content and no answers get just what `predict` would give them."""
    rows = np.flatnonzero(~answers.informative[tasks])
    if not len(rows):
        return probabilities
    rows = rows[np.argsort(tasks[rows])]
    others = np.setdiff1d(np.arange(answers.n_tasks), tasks[rows], assume_unique=True)
    predicted = placed(prior.predict(evidence.views, rows), tasks[rows], answers.n_tasks)
    return predicted + placed(probabilities[others], others, answers.n_tasks)
