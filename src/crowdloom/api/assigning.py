"""Answers so far to the next batch."""

import logging
import math
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Real
from typing import Any

import polars as pl

from crowdloom.api.inputs import Source, read_inputs, read_interests
from crowdloom.errors import require
from crowdloom.formats.fields import chosen_fields, with_fields
from crowdloom.formats.frames import FrameKind
from crowdloom.formats.lists import read_pairs
from crowdloom.formats.options import TableOptions
from crowdloom.formats.reading import TableLike, as_list
from crowdloom.formats.roster import read_roster
from crowdloom.routing.batch import Batch
from crowdloom.routing.briefing import Briefing
from crowdloom.routing.campaign import Campaign
from crowdloom.routing.interest import interest_of
from crowdloom.routing.standing import Standing
from crowdloom.routing.stopping import Rules, require_count
from crowdloom.wording import quoted

NO_ANSWERS = pl.DataFrame(schema=dict.fromkeys(("task", "worker", "label"), pl.String))


@dataclass(frozen=True, eq=False, repr=False)
class Plan:
    """The next batch, and where the project stands. Tables are the caller's kind of frame."""

    _batch: Batch
    _fields: Sequence[str]
    _kind: FrameKind
    _notes: Sequence[str]

    @cached_property
    def batch(self) -> Any:
        """worker, task, and the fields that were asked for. About the most valuable come first."""
        batch = self._batch
        table = with_fields(batch.table(), batch.project, batch.pairs.task, self._fields)
        return self._kind.convert(table)

    @cached_property
    def status(self) -> Any:
        """task, status (open, done or needs review), label, confidence, answers, asked, reason."""
        return self._kind.convert(self._batch.standing.table(self._batch.project.tasks))

    @property
    def accuracy(self) -> float | None:
        """The estimate for all tasks now. There is none before the answers show two classes."""
        return self._batch.standing.accuracy

    @property
    def answers_needed(self) -> int | None:
        """About how many more the target needs, those asked for included. None with no target."""
        forecast = self._batch.standing.forecast
        return None if forecast is None else forecast.answers

    @property
    def shortfall(self) -> str | None:
        """Why the batch is empty or smaller than the budget, if it is."""
        return self._batch.shortfall

    @property
    def summary(self) -> str:
        return "\n".join([*self._notes, *self._batch.summary()])

    def __repr__(self) -> str:
        return self.summary

    def _repr_html_(self) -> str:
        from crowdloom.report.notebook import summary_view

        return summary_view("The next batch", self.summary, self._batch.table())


def assign(answers: TableLike | Sequence[TableLike], **request: Any) -> Any:
    """The next answers to buy, as a table of worker and task. It takes the arguments of `plan`.

    If there are none, the reason is logged as a warning.
    """
    planned = plan(answers, **request)
    if not len(planned.batch):
        logging.getLogger("crowdloom").warning(planned.shortfall)
    return planned.batch


def plan(
    answers: TableLike | Sequence[TableLike],
    *,
    budget: int,
    workers: Any = None,
    available: Any = None,
    pending: Any = (),
    spend: float | None = None,
    target_accuracy: float = Rules.target,
    min_answers: int = 0,
    max_answers: int | None = None,
    fields: bool | Sequence[str] = False,
    history: Any = None,
    tasks: TableLike | None = None,
    sources: Sequence[Source] = (),
    gold: TableLike | None = None,
    encoder: str | os.PathLike[str] | None = None,
    image_encoder: str | os.PathLike[str] | None = None,
    **reading: Any,
) -> Plan:
    """Choose the answers that are worth buying next, and say which tasks are done.

    answers: those so far, of which there may be none.
    budget, spend: the most answers, and the most that they may cost.
    workers: who can be asked: ids, or a table of worker and optionally cost, capacity and group.
    available: the allowed pairs, as a table of worker and task. `workers` then only adds costs,
        capacities and groups.
    pending: earlier batches. Their pairs that have no answer yet count as asked for.
    target_accuracy: a task is done once its label is this likely; 1 turns stopping off.
    min_answers, max_answers: for each task.
    fields: add the columns of `tasks` to the batch: all if True, or those named.
    history: who did what before, or a recommender, for the tasks that workers like.

    The other arguments are those of `aggregate`. Raises InputError for input that cannot be used.
    """
    require_count(budget, "the budget")
    money = math.inf if spend is None else spend
    require(
        isinstance(money, Real) and money >= 0,
        f"spend must be a number, and cannot be negative, but is {quoted(spend)}",
    )
    require(
        workers is not None or available is not None,
        "say who can be asked, with --workers or --available",
    )
    rules, options = Rules(target_accuracy, min_answers, max_answers), TableOptions(**reading)
    tables = as_list(answers) or [NO_ANSWERS]
    inputs = read_inputs(
        tables, tasks, sources, gold, None, encoder, image_encoder, options, may_be_empty=True
    )
    names, batches = chosen_fields(inputs.survey.project, fields), as_list(pending)
    if batches and all(isinstance(pair, tuple) for pair in batches):  # pairs, not tables
        batches = [batches]
    campaign = Campaign.of(
        inputs.survey,
        roster=None if workers is None else read_roster(workers, options),
        available=None if available is None else read_pairs(available, "available", options),
        pending=[read_pairs(table, "pending", options) for table in batches],
        described_only=bool(names),
    )
    project, notes = campaign.survey.project, list(campaign.survey.notes)
    recommender = read_interests(history, project, inputs.models, options)
    briefing = Briefing.of(replace(inputs, survey=campaign.survey).prepared())
    router = briefing.router(campaign.market, rules)
    router.expect(campaign.pending)
    if recommender is not None:
        offer = campaign.market.offer
        wanted = offer.tasks & router.joint.wanting(router.joint.tasks)
        liked = interest_of(recommender, project, offer.workers, wanted, budget)
        router.interest = liked
        notes.append(f"The history shows the interests of {liked.workers.sum():,} of the workers.")
    pairs = router.pick(int(budget), spend=float(money))
    batch = Batch(project, Standing(router, briefing.briefs, pairs), int(budget), float(money))
    return Plan(batch, names, FrameKind.of(tables[0]), [*notes, *briefing.notes])
