"""One batch and the state of the project, as tables and in words."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from crowdloom.consensus.auto.by_topic import NO_TOPIC
from crowdloom.data.arrays import Bools, Ints
from crowdloom.data.project import Project
from crowdloom.routing.forecast import Forecast, forecast
from crowdloom.routing.offers import Pairs
from crowdloom.routing.router import Router
from crowdloom.routing.stopping import DONE, OPEN, REVIEW, STATUSES
from crowdloom.wording import counted, some

FEW_WORKERS = 5  # a forecast with no batch to go by counts on so many of the best


@dataclass(frozen=True, eq=False)
class Batch:
    """The `pairs` that the `router` picked within the `budget` and `spend`."""

    project: Project
    router: Router
    pairs: Pairs
    budget: int
    spend: float

    def table(self) -> pl.DataFrame:
        worker, task = self.project.workers, self.project.tasks
        return pl.DataFrame(
            {"worker": worker.decode(self.pairs.worker), "task": task.decode(self.pairs.task)}
        )

    @cached_property
    def status(self) -> Ints:
        return self.router.statuses()

    def status_table(self) -> pl.DataFrame:
        board, status = self.router.board, self.status
        label, confidence = board.beliefs.best(board.tasks)
        label = np.where(board.gold, self.project.answers.gold, label)
        known = pl.Series(board.informed(board.tasks))
        seen = known | pl.Series(board.answers > 0)  # the only class so far has no confidence
        reasons = {
            "gold": board.gold,
            "content alone": (status == DONE) & (board.answers == 0),
            "confident": (status == DONE) & board.rules.stops,
            "most answers reached": (status != OPEN) & (board.answers >= board.rules.limit),
            "contested": (status == REVIEW) & (board.status(board.tasks) == REVIEW),
            "nobody left to ask": status == REVIEW,
            "spot check": board.checks & (board.answers == 0),
            "too few answers": board.answers < board.least,
            "not sure yet": status == OPEN,
        }
        first = np.select(list(reasons.values()), list(range(len(reasons))))
        columns = {
            "task": self.project.tasks.values,
            "status": pl.Series(STATUSES).gather(status),
            "label": self.project.classes.values.gather(pl.Series(label).set(~seen, None)),
            "confidence": pl.Series(np.where(board.gold, 1, confidence)).set(~known, None),
            "answers": board.answers,
            "asked": board.asked,
            "reason": pl.Series(list(reasons)).gather(first),
        }
        return pl.DataFrame(columns)

    @cached_property
    def accuracy(self) -> float | None:
        """The mean confidence. A task without answers counts as labelled by its best guess."""
        return self._mean_confidence(np.ones(len(self.status), bool))

    @cached_property
    def forecast(self) -> Forecast | None:
        board, skills = self.router.board, self.router.skills
        if board.blank or not board.rules.stops:
            return None
        if not len(tasks := np.flatnonzero(self.status == OPEN)):
            return Forecast(0, 0)
        working = self.pairs.worker[board.status(self.pairs.task) == OPEN]
        if not len(working):
            offered = self.router.market.offer.workers
            workers = np.flatnonzero(offered | (not offered.any()))
            working = workers[np.argsort(-skills.mean[workers])[:FEW_WORKERS]]
        return forecast(board, tasks, np.sort(skills.skill(working, NO_TOPIC)), self.router.crowd)

    def summary(self) -> list[str]:
        answers, guessing = self.project.answers, self.router.skills.guessing
        n_open, n_done, n_review = np.bincount(self.status, minlength=len(STATUSES)).tolist()
        lines = [
            f"{counted(int(answers.voices.sum()), 'answer')} so far, on "
            f"{counted(answers.n_tasks, 'task')}: {n_open:,} open, {n_done:,} done, "
            f"{n_review:,} in need of review.",
            *self._outlook(),
        ]
        if len(barred := np.flatnonzero(guessing & self.router.market.offer.workers)):
            names = some(self.project.workers.decode(barred).to_list(), 5)
            lines.append(f"Not asked, as their answers are no better than guesses: {names}.")
        if self.pairs.size:
            cost = self.router.market.cost[self.pairs.worker]
            tasks, workers = (len(np.unique(codes)) for codes in self.pairs)
            price = f", at a cost of {cost.sum():,.10g}" if (cost != 1).any() else ""
            lines.append(
                f"Assigned {counted(self.pairs.size, 'answer')} on {counted(tasks, 'task')} to "
                f"{counted(workers, 'worker')}{price}."
            )
        return [*lines, *filter(None, [self.shortfall])]

    @cached_property
    def shortfall(self) -> str | None:
        """Why the batch is empty, or smaller than the budget."""
        if self.pairs.size == self.budget > 0:
            return None
        router, market = self.router, self.router.market
        offered, wanting = market.offer.workers, router.board.wanting & (self.status == OPEN)
        full = router.board.count(np.flatnonzero(self.status == OPEN)) >= router.board.rules.limit
        causes = {
            "the budget is zero": self.budget == 0,
            "every task is done": (self.status == DONE).all(),
            "every task is done or needs review": (self.status != OPEN).all(),
            "nobody is available": not offered.any(),
            "every open task has been asked as often as --max-answers allows": full.all(),
            "the answers asked for should settle the open tasks": not wanting.any(),
            "every available worker is guessing": router.skills.guessing[offered].all(),
            "no available worker has capacity left": (router.room < 1).all(),
            "the spending limit is reached": math.isfinite(self.spend) and router.has_more(),
            "no open task is left that an available worker can take": True,
        }
        cause = next(cause for cause, holds in causes.items() if holds)
        return f"{'Less than the budget' if self.pairs.size else 'Nothing to assign'}: {cause}."

    def _outlook(self) -> list[str]:
        if self.accuracy is None:
            return [
                "No estimate of the accuracy: the answers do not show two classes yet."
                + (" Declare them with --classes." if len(self.project.answers) else "")
            ]
        done = self._mean_confidence(self.status == DONE)
        of_done = "" if done is None else f"; of the done tasks, {done:.1%}"
        lines = [f"Estimated accuracy now: {self.accuracy:.1%}{of_done}."]
        if self.forecast is None:
            return [*lines, "Stopping is off, so the target needs no set number of answers."]
        answers, review = self.forecast
        target = f"The target of {self.router.board.rules.target:.4g} needs"
        if not answers:
            short = int(np.count_nonzero(self.status != DONE))
            stuck = f"This crowd cannot bring {counted(short, 'task')} to the target."
            return [*lines, stuck if short else f"{target} no more answers."]
        line = f"{target} about {counted(answers, 'more answer')}, those asked for included."
        if review:
            line += f" About {counted(review, 'open task')} will need review even then."
        return [*lines, line]

    def _mean_confidence(self, among: Bools) -> float | None:
        board = self.router.board
        if board.blank or not among.any():
            return None
        return float(board.beliefs.confidence(np.flatnonzero(among)).mean())
