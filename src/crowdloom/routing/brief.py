"""One part of a survey as the router needs it: beliefs, skills, and the value of an answer."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from crowdloom.consensus.auto.by_topic import NO_TOPIC, Residuals
from crowdloom.consensus.auto.copies import declared_groups
from crowdloom.consensus.auto.cross_check import NO_PARTNER, Checks, cross_check
from crowdloom.consensus.auto.memory import Record
from crowdloom.consensus.auto.model import Study
from crowdloom.data.answers import NO_GOLD, Answers
from crowdloom.data.arrays import Bools, Floats, Ints, totals
from crowdloom.data.vocabulary import Vocabulary
from crowdloom.pipeline.fitted import Fitted
from crowdloom.routing.beliefs import Beliefs
from crowdloom.routing.board import Board
from crowdloom.routing.expertise import SKILLS, Expertise, evidence_of, recalled_from
from crowdloom.routing.neighbourhoods import Neighbourhoods
from crowdloom.routing.offers import Offer, Pairs
from crowdloom.routing.spot_checks import borne_out, spot_checked
from crowdloom.routing.stopping import Rules
from crowdloom.routing.value import Value

TOPIC_SUPPORT = 2.0  # standard errors by which workers must differ by topic


@dataclass(frozen=True, eq=False)
class Brief:
    """Nothing is `fitted` before the answers show two classes. Only `auto` leaves a `study`."""

    answers: Answers
    classes: Vocabulary
    fitted: Fitted | None
    study: Study | None
    groups: Ints | None = None
    records: Sequence[Record] = ()

    @property
    def voices(self) -> Ints:
        """A number for each worker, which the workers of a group share."""
        return (
            self.study.groups
            if self.study
            else declared_groups(self.answers.n_workers, self.groups)
        )

    def value(self, rules: Rules, offer: Offer, order: Ints, lot: Floats, applies: Bools) -> Value:
        """`order` has the tasks with content, like ones together."""
        answers, beliefs, strength = self.answers, self._beliefs(), 0.0
        topics = self.fitted and self.fitted.topics
        topic = topics.of_task if topics else np.full(answers.n_tasks, NO_TOPIC)
        skills = self._expertise(beliefs.shares, topic)
        skill = skills.skill(answers.worker, topic[answers.task])
        guessed = np.zeros(answers.n_tasks, bool)
        least = np.full(answers.n_tasks, max(rules.least, 1))
        informed = self.study and self.study.informed
        if informed and informed.opinion.heard:
            guessed[order], strength = True, informed.strength
            if borne_out(informed.opinion.rows, answers, skill, beliefs.shares, rules.target):
                least[guessed & ~spot_checked(lot)] = rules.least
        confident = (beliefs.chances[0] >= rules.target) & rules.stops
        board = Board(
            beliefs,
            rules,
            blank=self.fitted is None,
            gold=answers.gold != NO_GOLD,
            applies=applies,
            answers=answers.voices.astype(int),
            mass=totals(answers.task, answers.weight * skill**2, answers.n_tasks),
            least=least,
            guessed=guessed,
            checks=guessed & confident & spot_checked(lot),
            topic=topic,
            lot=lot,
        )
        doubt = beliefs.impurity(board.tasks) * board.wanting
        near = Neighbourhoods(order, doubt, answers.informative, lot, strength)
        return Value(board, skills, near, offer, Pairs(answers.task, answers.worker))

    def _beliefs(self) -> Beliefs:
        ones = np.ones(self.answers.n_tasks)
        if self.fitted is None:
            return Beliefs.of(csr_array(np.full((len(ones), 2), 0.5)), np.full(2, 0.5), ones, 0.0)
        rows = self.fitted.fit.probabilities
        if self.study is None:
            counts = self.answers.informative @ rows + 1
            return Beliefs.of(rows, counts / counts.sum(), ones, 0.0)
        blend = self.study.verdict.blend
        return Beliefs.of(rows, blend.shares, self.study.verdict.discount, blend.doubt)

    def _expertise(self, shares: Floats, topic: Ints) -> Expertise:
        answers, fitted, n_workers = self.answers, self.fitted, self.answers.n_workers
        recalled = recalled_from(self.records, shares, n_workers)
        by_topic = np.zeros((n_workers, topic.max() + 2))
        if fitted is None:
            nothing = np.zeros((len(SKILLS), n_workers))
            return Expertise(nothing, np.zeros(n_workers), recalled, by_topic)
        evidence, checked = evidence_of(self._checks(fitted), shares, n_workers)
        if fitted.topics is not None:
            found = Residuals.of(answers, fitted.fit.probabilities, topic, fitted.tested, False)
            if found.differ(TOPIC_SUPPORT):
                one, gap, _ = found.by_cell()
                cells = answers.worker[one], topic[answers.task[one]]
                by_topic[cells] = gap / (1 - shares @ shares)  # from accuracy to skill
        voice = self.voices
        return Expertise(evidence[:, voice], checked[voice], recalled, by_topic)

    def _checks(self, fitted: Fitted) -> Checks:
        """Without a study, each answer has had its say in what it is checked against."""
        if study := self.study:
            # Content that may not change labels can still show who is guessing.
            return cross_check((study.informed and study.informed.verdict) or study.verdict)
        answers = self.answers
        support, weight = (
            fitted.fit.probabilities[answers.task, answers.label],
            fitted.tested[answers.task],
        )
        nobody = np.full(len(answers), NO_PARTNER)
        return Checks(
            self.voices[answers.worker], answers.label, support, answers.weight * weight, nobody
        )
