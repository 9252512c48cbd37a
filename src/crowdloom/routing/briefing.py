"""From a survey to a router: fit `auto` to each part, and lay out what it found."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from crowdloom.data.answers import Answers
from crowdloom.data.arrays import Bools, Floats, Ints
from crowdloom.data.survey import Question, parts_of, regrouped
from crowdloom.data.vocabulary import Vocabulary, as_text
from crowdloom.pipeline.auto import Prepared, fit_auto, ready
from crowdloom.pipeline.findings import Findings
from crowdloom.pipeline.outcome import Outcome
from crowdloom.routing.brief import Brief
from crowdloom.routing.joint import Joint
from crowdloom.routing.neighbourhoods import neighbour_order
from crowdloom.routing.offers import Anything, Pairs
from crowdloom.routing.router import Market, Router
from crowdloom.routing.stopping import FEWEST_TRIED, Rules
from crowdloom.wording import quoted


@dataclass(frozen=True, eq=False)
class Briefing:
    """`order` has the tasks with content, like ones together. `lot` is a number for each task."""

    questions: tuple[Question[Prepared], ...]
    order: Ints
    lot: Floats

    @classmethod
    def of(cls, questions: tuple[Question[Prepared], ...], seed: int = 0) -> Briefing:
        parts, order = parts_of(questions), np.zeros(0, int)
        encoded, project = next((p.encoded for p in parts if p.encoded), None), parts[0].project
        if encoded is not None and project.content_tasks is not None:
            rows = np.argsort(project.content_tasks)  # so that the file's order leaves no trace
            views = [view.rows(rows) for view in encoded[1]]
            order = project.content_tasks[rows][neighbour_order(views)]
        return cls(questions, order, lots(project.tasks, seed))

    @property
    def parts(self) -> list[Prepared]:
        return parts_of(self.questions)

    def with_answers(self, answers: Sequence[Answers]) -> Briefing:
        """For each part."""
        parts = (part.with_answers(own) for part, own in zip(self.parts, answers, strict=True))
        return replace(self, questions=regrouped(self.questions, parts))

    @cached_property
    def briefs(self) -> tuple[Question[Brief], ...]:
        """A part has no fit before its answers show two classes."""

        def brief(prepared: Prepared) -> Brief:
            project, answers = prepared.project, prepared.project.answers
            fitted, study = (
                fit_auto(prepared) if len(answers) and answers.n_classes > 1 else (None, None)
            )
            return Brief(answers, project.classes, fitted, study, project.groups, prepared.records)

        return tuple(ready(question).map(brief) for question in self.questions)

    @property
    def notes(self) -> list[str]:
        """What was read of each question, and what the fit made of it."""
        lines: list[str] = []
        for asked, question in zip(self.questions, self.briefs, strict=True):
            fits = [brief.fitted for brief in question.parts if brief.fitted]
            notes = [
                *asked.parts[0].project.notes,
                *(Outcome(question.holding(fits)).notes() if fits else ()),
            ]
            lines += (
                [f"Question {quoted(asked.name)}: {n}" for n in notes]
                if len(self.briefs) > 1
                else notes
            )
        return lines

    def router(self, market: Market, rules: Rules) -> Router:
        return router_of(self.briefs, self.order, self.lot, market, rules)


def lots(tasks: Vocabulary, seed: int = 0) -> Floats:
    """Drawn from its id, a task's lot stays the same from batch to batch."""
    return as_text(tasks.values).hash(seed).to_numpy() / 2.0**64


def router_of(
    questions: Sequence[Question[Brief]], order: Ints, lot: Floats, market: Market, rules: Rules
) -> Router:
    briefs = parts_of(questions)
    visits = np.stack([brief.answers.voices for brief in briefs]).max(axis=0)
    parts = [b.value(rules, market.offer, order, lot, _applies(b.answers, visits)) for b in briefs]
    firsts = [question.parts[0] for question in questions]
    past = Pairs.joined(Pairs(brief.answers.task, brief.answers.worker) for brief in firsts)
    return Router(Joint(parts), market, past, max(firsts, key=lambda b: len(b.answers)).voices)


def router_for(findings: Findings, rules: Rules) -> tuple[Router, tuple[Question[Brief], ...]]:
    """One that may ask any worker so far for any task, from a fit that has been made."""
    first, studies = findings.parts[0], findings.studies or [None] * len(findings.parts)
    briefs = regrouped(
        findings.questions,
        (
            Brief(
                fitted.answers,
                fitted.classes,
                fitted if len(fitted.classes) > 1 else None,
                study,
                fitted.groups,
            )
            for fitted, study in zip(findings.parts, studies, strict=True)
        ),
    )
    ones = np.ones(len(first.workers))
    market = Market(Anything(ones > 0, np.ones(len(first.tasks), bool)), ones, ones * np.inf)
    order = np.zeros(0, int) if findings.content_tasks is None else findings.content_tasks
    return router_of(briefs, order, lots(first.tasks), market, rules), briefs


def _applies(answers: Answers, visits: Floats) -> Bools:
    """The tasks on which a question is to be answered.

    One that most answered tasks lack is optional, and applies only where it was answered. Nor does
    any apply where several workers have passed it by.
    """
    answered = answers.voices > 0
    usual = 2 * np.count_nonzero(answered) >= np.count_nonzero(visits)
    return answered | (usual & (visits < FEWEST_TRIED))
