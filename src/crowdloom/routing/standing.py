"""Where a project stands: which tasks are done, how right it is, and what the rest will take."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from crowdloom.consensus.auto.by_topic import NO_TOPIC
from crowdloom.data.arrays import Bools, Floats, Ints
from crowdloom.data.survey import Question, regrouped
from crowdloom.data.vocabulary import Vocabulary, as_text
from crowdloom.routing.board import Board
from crowdloom.routing.brief import Brief
from crowdloom.routing.forecast import Forecast, forecast
from crowdloom.routing.joint import overall
from crowdloom.routing.offers import NO_PAIRS, Pairs
from crowdloom.routing.router import Router
from crowdloom.routing.stopping import DONE, OPEN, REVIEW, STATUSES
from crowdloom.wording import counted

FEW_WORKERS = 5  # a forecast with no batch to go by counts on so many of the best
REASONS = (
    *("gold", "content alone", "confident", "most answers reached", "contested"),
    *("nobody left to ask", "spot check", "too few answers", "not sure yet"),
)


@dataclass(frozen=True, eq=False)
class Standing:
    """The forecast counts on workers like those of the `batch`, or else on the `likely` ones."""

    router: Router
    questions: Sequence[Question[Brief]]
    batch: Pairs = NO_PAIRS
    likely: Ints | None = None

    @cached_property
    def statuses(self) -> Ints:
        """Parts × tasks."""
        return self.router.statuses()

    @cached_property
    def status(self) -> Ints:
        return overall(self.statuses)

    @cached_property
    def boards(self) -> tuple[Question[Board], ...]:
        return regrouped(self.questions, self.router.joint.boards)

    @cached_property
    def decided(self) -> list[tuple[Ints, Floats]]:
        """As `Question.decide` gives it, for each question."""

        def top(brief: Brief, board: Board) -> tuple[Ints, Floats]:
            label, confidence = board.beliefs.best(board.tasks)
            return np.where(board.gold, brief.answers.gold, label), np.where(
                board.gold, 1, confidence
            )

        return [
            question.decide(list(map(top, question.parts, boards.parts, strict=True)))
            for question, boards in zip(self.questions, self.boards, strict=True)
        ]

    def reasons(self, part: int) -> Ints:
        """For each task's status in one part, the place in `REASONS`."""
        return _reasons(self.router.joint.boards[part], self.statuses[part])

    def table(self, tasks: Vocabulary) -> pl.DataFrame:
        """A row for each task. With several questions it shows the one that holds the task up."""
        joint, rows = self.router.joint, self.router.joint.tasks
        sure = np.stack(
            [board.beliefs.confidence(rows) + 2 * ~board.applies for board in joint.boards]
        )
        part = np.where(self.statuses == self.status, sure, np.inf).argmin(axis=0)
        asked = np.repeat(np.arange(len(self.questions)), [len(q.parts) for q in self.questions])[
            part
        ]
        shown = [self._labels(number) for number in range(len(self.questions))]
        if len({frame["label"].dtype for frame in shown}) > 1:
            shown = [frame.with_columns(as_text(frame["label"])) for frame in shown]
        reasons = np.stack([self.reasons(number) for number in range(len(joint.boards))])
        table = pl.DataFrame(
            {"task": tasks.values, "status": pl.Series(STATUSES).gather(self.status)}
        )
        table = table.hstack(pl.concat(shown)[asked * len(rows) + rows]).with_columns(
            answers=joint.answers(rows),
            asked=joint.boards[0].asked,
            reason=pl.Series(REASONS).gather(reasons[part, rows]),
        )
        names = pl.Series("question", [question.name for question in self.questions], pl.String)
        return table if len(names) == 1 else table.with_columns(names.gather(asked))

    @cached_property
    def accuracy(self) -> float | None:
        """The mean confidence. A task without answers counts as labelled by its best guess."""
        return self.mean_confidence(np.ones(len(self.status), bool))

    def mean_confidence(self, among: Bools) -> float | None:
        """Over the labels of these tasks, where the question applies and has two classes."""
        labels = [
            confidence[among & boards.parts[0].applies]
            for (_, confidence), boards in zip(self.decided, self.boards, strict=True)
            if not boards.parts[0].blank
        ]
        return float(np.concatenate(labels).mean()) if sum(map(len, labels)) else None

    @cached_property
    def forecast(self) -> Forecast | None:
        joint = self.router.joint
        if joint.blank or not joint.rules.stops:
            return None
        if not len(tasks := np.flatnonzero(self.status == OPEN)):
            return Forecast(0, 0)
        working = self.batch.worker[overall(joint.statuses(self.batch.task)) == OPEN]
        if not len(working) and self.likely is not None:
            working = self.likely
        if not len(working):
            offered = self.router.market.offer.workers
            workers = np.flatnonzero(offered | (not offered.any()))
            working = workers[np.argsort(-joint.merit(workers, NO_TOPIC))[:FEW_WORKERS]]
        parts = [
            (p.board, np.sort(p.skills.skill(working, NO_TOPIC)))
            for p in joint.parts
            if not p.board.blank
        ]
        return forecast(parts, tasks, self.router.crowd)

    def outlook(self) -> list[str]:
        if self.accuracy is None:
            answered = any(len(brief.answers) for q in self.questions for brief in q.parts)
            return [
                "No estimate of the accuracy: the answers do not show two classes yet."
                + (" Declare them with --classes." if answered else "")
            ]
        done = self.mean_confidence(self.status == DONE)
        of_done = "" if done is None else f"; of the done tasks, {done:.1%}"
        lines = [f"Estimated accuracy now: {self.accuracy:.1%}{of_done}."]
        if self.forecast is None:
            return [*lines, "Stopping is off, so the target needs no set number of answers."]
        answers, review = self.forecast[:2]
        target = f"The target of {self.router.joint.rules.target:.4g} needs"
        if not answers:
            short = int(np.count_nonzero(self.status != DONE))
            stuck = f"This crowd cannot bring {counted(short, 'task')} to the target."
            return [*lines, stuck if short else f"{target} no more answers."]
        line = f"{target} about {counted(answers, 'more answer')}, those asked for included."
        if review:
            line += f" About {counted(review, 'open task')} will need review even then."
        return [*lines, line]

    def _labels(self, number: int) -> pl.DataFrame:
        question, (classes, confidence) = self.questions[number], self.decided[number]
        board = self.boards[number].parts[0]
        known = pl.Series(board.informed(board.tasks))
        seen = known | pl.Series(board.answers > 0)  # the only class so far has no confidence
        if question.kind == "multi":
            labels = question.ticked(classes).set(~seen, None)
        else:
            labels = question.parts[0].classes.values.gather(pl.Series(classes[0]).set(~seen, None))
        return pl.DataFrame(
            {"label": labels, "confidence": pl.Series(confidence).set(~known, None)}
        )


def _reasons(board: Board, status: Ints) -> Ints:
    """The place in `REASONS`."""
    holds = [
        board.gold,
        (status == DONE) & (board.answers == 0),
        (status == DONE) & board.rules.stops,
        (status != OPEN) & (board.answers >= board.rules.limit),
        (status == REVIEW) & (board.status(board.tasks) == REVIEW),
        status == REVIEW,
        board.checks & (board.answers == 0),
        board.answers < board.least,
        status == OPEN,
    ]
    return np.select(holds, range(len(holds)), REASONS.index("most answers reached"))
