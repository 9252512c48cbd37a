"""From a project to a router: fit `auto`, and lay out what it found."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from crowdloom.consensus.auto.by_topic import NO_TOPIC, Residuals
from crowdloom.consensus.auto.copies import declared_groups
from crowdloom.consensus.auto.cross_check import cross_check
from crowdloom.consensus.auto.model import Study
from crowdloom.data.answers import NO_GOLD, Answers
from crowdloom.data.arrays import Floats, Ints, totals
from crowdloom.data.vocabulary import as_text
from crowdloom.pipeline.auto import Prepared, fit_auto
from crowdloom.pipeline.fitted import Fitted
from crowdloom.routing.beliefs import Beliefs
from crowdloom.routing.board import Board
from crowdloom.routing.expertise import SKILLS, Expertise, evidence_of, recalled_from
from crowdloom.routing.neighbourhoods import Neighbourhoods, neighbour_order
from crowdloom.routing.offers import Pairs
from crowdloom.routing.router import Market, Router
from crowdloom.routing.spot_checks import borne_out, spot_checked
from crowdloom.routing.stopping import Rules

TOPIC_SUPPORT = 2.0  # standard errors by which workers must differ by topic


@dataclass(frozen=True, eq=False)
class Briefing:
    """`order` has the tasks with content, like ones together. `lot` is a number for each task."""

    prepared: Prepared
    order: Ints
    lot: Floats

    @classmethod
    def of(cls, prepared: Prepared, seed: int = 0) -> Briefing:
        project, order = prepared.project, np.zeros(0, int)
        if prepared.encoded is not None and project.content_tasks is not None:
            rows = np.argsort(project.content_tasks)  # so that the file's order leaves no trace
            views = [view.rows(rows) for view in prepared.encoded[1]]
            order = project.content_tasks[rows][neighbour_order(views)]
        # Drawn from its id, a task's lot stays the same from batch to batch.
        lot = as_text(project.tasks.values).hash(seed).to_numpy() / 2.0**64
        return cls(prepared, order, lot)

    def with_answers(self, answers: Answers) -> Briefing:
        return replace(self, prepared=self.prepared.with_answers(answers))

    @cached_property
    def found(self) -> tuple[Fitted, Study] | None:
        """There is no fit before the answers show two classes."""
        answers = self.prepared.project.answers
        return fit_auto(self.prepared) if len(answers) and answers.n_classes > 1 else None

    @property
    def notes(self) -> list[str]:
        """What the fit made of the content, the sources and the workers."""
        return [] if self.found is None else self.found[0].notes()

    def router(self, market: Market, rules: Rules) -> Router:
        answers, lot = self.prepared.project.answers, self.lot
        beliefs, voice, topic, strength = self._beliefs(), self._voices(), self._topics(), 0.0
        skills = self._expertise(beliefs.shares, voice, topic)
        skill = skills.skill(answers.worker, topic[answers.task])
        guessed = np.zeros(answers.n_tasks, bool)
        least = np.full(answers.n_tasks, max(rules.least, 1))
        informed = self.found and self.found[1].informed
        if informed and informed.opinion.heard:
            guessed[self.order], strength = True, informed.strength
            if borne_out(informed.opinion.rows, answers, skill, beliefs.shares, rules.target):
                least[guessed & ~spot_checked(lot)] = rules.least
        confident = (beliefs.chances[0] >= rules.target) & rules.stops
        board = Board(
            beliefs,
            rules,
            blank=self.found is None,
            gold=answers.gold != NO_GOLD,
            answers=answers.voices.astype(int),
            mass=totals(answers.task, answers.weight * skill**2, answers.n_tasks),
            least=least,
            guessed=guessed,
            checks=guessed & confident & spot_checked(lot),
            topic=topic,
            lot=lot,
        )
        doubt = beliefs.impurity(board.tasks) * board.wanting
        near = Neighbourhoods(self.order, doubt, answers.informative, lot, strength)
        return Router(board, skills, near, market, Pairs(answers.task, answers.worker), voice)

    def _beliefs(self) -> Beliefs:
        if self.found is None:
            n_tasks = self.prepared.project.answers.n_tasks
            even = csr_array(np.full((n_tasks, 2), 0.5))
            return Beliefs.of(even, np.full(2, 0.5), np.ones(n_tasks), 0.0)
        fitted, study = self.found
        blend = study.verdict.blend
        return Beliefs.of(
            fitted.fit.probabilities, blend.shares, study.verdict.discount, blend.doubt
        )

    def _voices(self) -> Ints:
        if self.found is not None:
            return self.found[1].groups
        project = self.prepared.project
        return declared_groups(project.answers.n_workers, project.groups)

    def _topics(self) -> Ints:
        topics = self.found and self.found[0].topics
        return topics.of_task if topics else np.full(len(self.lot), NO_TOPIC)

    def _expertise(self, shares: Floats, voice: Ints, topic: Ints) -> Expertise:
        answers, n_workers = self.prepared.project.answers, len(voice)
        recalled = recalled_from(self.prepared.records, shares, n_workers)
        by_topic = np.zeros((n_workers, topic.max() + 2))
        if self.found is None:
            return Expertise(
                np.zeros((len(SKILLS), n_workers)), np.zeros(n_workers), recalled, by_topic
            )
        fitted, study = self.found
        # Content that may not change labels can still show who is guessing.
        verdict = (study.informed and study.informed.verdict) or study.verdict
        evidence, checked = evidence_of(cross_check(verdict), shares, n_workers)
        if fitted.topics is not None:
            found = Residuals.of(answers, fitted.fit.probabilities, topic, fitted.tested, False)
            if found.differ(TOPIC_SUPPORT):
                one, gap, _ = found.by_cell()
                cells = answers.worker[one], topic[answers.task[one]]
                by_topic[cells] = gap / (1 - shares @ shares)  # from accuracy to skill
        return Expertise(evidence[:, voice], checked[voice], recalled, by_topic)
