"""One batch, as a table and in words."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from crowdloom.data.project import Project
from crowdloom.routing.offers import Pairs
from crowdloom.routing.standing import Standing
from crowdloom.routing.stopping import DONE, OPEN, STATUSES
from crowdloom.wording import counted, some


@dataclass(frozen=True, eq=False)
class Batch:
    """The pairs that the router picked within the `budget` and `spend`."""

    project: Project
    standing: Standing
    budget: int
    spend: float

    @property
    def pairs(self) -> Pairs:
        return self.standing.batch

    def table(self) -> pl.DataFrame:
        worker, task = self.project.workers, self.project.tasks
        return pl.DataFrame(
            {"worker": worker.decode(self.pairs.worker), "task": task.decode(self.pairs.task)}
        )

    def summary(self) -> list[str]:
        router, status = self.standing.router, self.standing.status
        answers, guessing = router.joint.answers(router.joint.tasks), router.joint.guessing
        n_open, n_done, n_review = np.bincount(status, minlength=len(STATUSES)).tolist()
        lines = [
            f"{counted(int(answers.sum()), 'answer')} so far, on {counted(len(status), 'task')}: "
            f"{n_open:,} open, {n_done:,} done, {n_review:,} in need of review.",
            *self.standing.outlook(),
        ]
        if len(barred := np.flatnonzero(guessing & router.market.offer.workers)):
            names = some(self.project.workers.decode(barred).to_list(), 5)
            lines.append(f"Not asked, as their answers are no better than guesses: {names}.")
        if self.pairs.size:
            cost = router.market.cost[self.pairs.worker]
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
        router, status = self.standing.router, self.standing.status
        joint, offered, open_tasks = (
            router.joint,
            router.market.offer.workers,
            np.flatnonzero(status == OPEN),
        )
        wanting, full = joint.wanting(open_tasks), joint.count(open_tasks) >= joint.rules.limit
        causes = {
            "the budget is zero": self.budget == 0,
            "every task is done": (status == DONE).all(),
            "every task is done or needs review": (status != OPEN).all(),
            "nobody is available": not offered.any(),
            "every open task has been asked as often as --max-answers allows": full.all(),
            "the answers asked for should settle the open tasks": not wanting.any(),
            "every available worker is guessing": joint.guessing[offered].all(),
            "no available worker has capacity left": (router.room < 1).all(),
            "the spending limit is reached": math.isfinite(self.spend) and router.has_more(),
            "no open task is left that an available worker can take": True,
        }
        cause = next(cause for cause, holds in causes.items() if holds)
        return f"{'Less than the budget' if self.pairs.size else 'Nothing to assign'}: {cause}."
