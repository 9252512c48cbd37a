"""Expertise by topic: a worker's vote counts for more on the topics where they do better.

An answer's residual g is its chance of being right, less what is usual for its worker on that
class and for its topic. If workers do not differ by topic, the residuals of one worker on one topic
are unrelated. Their mean product τ² measures how far that is false, and sets the shrinkage:

    accuracy on the topic = usual + (Σ of the other residuals) / (their count + mean g² / τ²)
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from crowdloom.consensus.auto.verdict import Verdict
from crowdloom.consensus.fit import top_classes
from crowdloom.data.answers import Answers
from crowdloom.data.arrays import Floats, Ints, distinct, totals

NO_TOPIC = -1
SUPPORT = 4.0  # standard errors by which τ² must exceed zero
ROUNDS = 4
ON_EACH_CLASS = 10.0  # imagined answers behind a worker's usual accuracy on a class
SUREST = 0.98


@dataclass(frozen=True, eq=False)
class Residuals:
    """One of each for every answer; `cell` numbers the (worker, topic) pairs."""

    cell: Ints
    weight: Floats
    usual: Floats
    values: Floats

    @classmethod
    def of(
        cls,
        answers: Answers,
        probabilities: csr_array,
        topics: Ints,
        checked: Floats,
        by_class: bool,
    ) -> Residuals:
        topic = topics[answers.task]
        weight = answers.weight * checked[answers.task] * (topic != NO_TOPIC)
        right = probabilities[answers.task, answers.label]

        def mean(values: Floats, group: Ints, imagined: float, toward: Floats | float) -> Floats:
            sums, counts = (totals(group, weight * part, 0)[group] for part in (values, 1))
            return (sums + imagined * toward) / (counts + imagined)

        def with_worker(codes: Ints) -> Ints:
            bound = int(codes.max()) + 1
            return distinct(answers.worker * np.int64(bound) + codes, answers.n_workers * bound)[1]

        usual = mean(right, answers.worker, 1e-9, 0.5)
        if by_class:
            best = top_classes(probabilities)[0][answers.task]
            usual = mean(right, with_worker(best), ON_EACH_CLASS, usual)
        usual = usual + mean(right - usual, topic + 1, 1.0, 0.0)
        return cls(with_worker(topic + 1), weight, usual, right - usual)

    @cached_property
    def spread(self) -> tuple[float, float]:
        """τ², and its standard error if it is truly zero. A cell counts by its answers."""
        parts = self.weight * self.values
        count, count_squares, sums, squares, fourths = totals(
            self.cell, np.stack([self.weight, self.weight**2, parts, parts**2, parts**4]), 0
        )
        share = 1 / (count + 10)
        pairs = max(share @ (count**2 - count_squares), 1e-9)
        error = np.sqrt(2 * share**2 @ (squares**2 - fourths).clip(0))
        return share @ (sums**2 - squares) / pairs, error / pairs

    @cached_property
    def noise(self) -> float:
        """The mean g²."""
        return float(self.weight @ self.values**2 / np.maximum(self.weight.sum(), 1e-9))

    @cached_property
    def imagined(self) -> float:
        """Answers with no residual that join each cell's own."""
        return max(self.noise / max(self.spread[0], 1e-9) - 1, 1)

    def differ(self, errors: float) -> bool:
        """Whether τ² exceeds zero by so many standard errors."""
        return self.spread[0] > errors * self.spread[1] + 1e-6

    def by_cell(self) -> tuple[Ints, Floats, Floats]:
        """An answer of each cell, the cell's shrunken gap to the usual, and the count behind it."""
        tested, surplus = totals(self.cell, np.stack([self.weight, self.weight * self.values]), 0)
        one = np.empty(len(tested), int)
        one[self.cell] = np.arange(len(self.cell))
        return one, surplus / (tested + self.imagined), tested + self.imagined

    def bonus(self) -> Floats:
        """What each answer's topic adds to its log odds of being right."""
        parts = self.weight * self.values
        sums, count = (totals(self.cell, own, 0)[self.cell] - own for own in (parts, self.weight))
        usual, here = (
            np.clip(accuracy, 1 - SUREST, SUREST)
            for accuracy in (self.usual, self.usual + sums / (count + self.imagined))
        )
        return np.log(here * (1 - usual) / (usual * (1 - here)))


def topic_bonus(answers: Answers, verdict: Verdict, topics: Ints) -> Floats | None:
    """What its topic adds to each answer's log odds; None unless the answers support it."""
    residuals = Residuals.of(answers, verdict.rows, topics, verdict.tested, by_class=True)
    if not residuals.differ(SUPPORT):
        return None
    share = answers.weight * (topics != NO_TOPIC)[answers.task]
    for _ in range(ROUNDS - 1):
        revised = reweighed(verdict, answers, share * residuals.bonus())
        residuals = Residuals.of(answers, revised, topics, verdict.tested, by_class=True)
    return share * residuals.bonus()


def reweighed(verdict: Verdict, answers: Answers, bonus: Floats) -> csr_array:
    """The verdict's rows, with a `bonus` for each answer."""
    rows, discounted = verdict.rows.copy(), bonus / verdict.discount[answers.task]
    task = np.repeat(np.arange(answers.n_tasks), np.diff(rows.indptr))
    added = csr_array((discounted, (answers.task, answers.label)), rows.shape)[task, rows.indices]
    odds = rows.data * np.exp(added.clip(-50, 50))
    rows.data = odds * (rows.sum(axis=1) / totals(task, odds, answers.n_tasks))[task]
    return rows
