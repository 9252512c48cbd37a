"""The tables of a request for a batch, coded as one project and its market."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import polars as pl

from crowdloom.data.answers import NO_GOLD
from crowdloom.data.arrays import Bools
from crowdloom.data.history import tally
from crowdloom.data.project import Project
from crowdloom.data.survey import Survey
from crowdloom.data.vocabulary import UNKNOWN
from crowdloom.errors import require
from crowdloom.formats.ids import refuse_near_misses
from crowdloom.formats.roster import by_worker
from crowdloom.formats.table import Table
from crowdloom.formats.workers import groups_in
from crowdloom.routing.offers import Anything, Listed, Offer, Pairs
from crowdloom.routing.router import Market
from crowdloom.wording import counted, some


@dataclass(frozen=True, eq=False)
class Campaign:
    """The `survey` also has the tasks and workers that only the other tables name."""

    survey: Survey
    market: Market
    pending: Pairs

    @classmethod
    def of(
        cls,
        survey: Survey,
        roster: Table | None,
        available: Table | None,
        pending: Sequence[Table],
        described_only: bool,
    ) -> Campaign:
        """`described_only` offers no other tasks than those of the tasks table."""
        named = [*filter(None, (roster, available)), *pending]
        project = _widened(survey.project, named)
        require(
            len(project.tasks) > 0,
            "no known tasks: the answers are empty. Name the tasks with --tasks or --available.",
        )
        notes = [note for table in named for note in table.notes]
        if roster is not None and "group" in roster.frame:
            groups, said = groups_in(roster, project.workers)
            project, notes = replace(project, groups=groups), [*notes, *said]
        tasks = np.full(len(project.tasks), not described_only)
        tasks[[] if project.content_tasks is None else project.content_tasks] = True
        if lacking := int(np.count_nonzero(~tasks)):
            notes.append(f"Left out {counted(lacking, 'task')} with no row in the tasks table.")
        offer = _offer(project, roster, available, tasks)
        cost, capacity = (by_worker(roster, role, project.workers) for role in ("cost", "capacity"))
        if not np.isnan(cost).all() and (unpriced := np.isnan(cost) & offer.workers).any():
            ids = project.workers.values.filter(unpriced).to_list()
            notes.append(f"No cost is given, so an answer counts as 1, for {some(ids, 5)}.")
        cost, capacity = (
            np.where(np.isnan(cost), 1, cost),
            np.where(capacity >= 0, capacity, np.inf),
        )
        market = Market(offer, cost, capacity, barred=_coded(project, survey.skipped))
        back = Pairs.joined([Pairs(*survey.rows), market.barred])
        awaited = _unanswered(_coded(project, [table.frame for table in pending]), back, len(cost))
        questions = tuple(question.map(partial(_like, project)) for question in survey.questions)
        return cls(
            replace(survey, questions=questions, notes=(*survey.notes, *notes)), market, awaited
        )


def _like(widened: Project, part: Project) -> Project:
    answers, more = part.answers, len(widened.tasks) - len(part.tasks)
    gold = np.pad(answers.gold, (0, more), constant_values=NO_GOLD)
    answers = replace(answers, gold=gold, n_workers=len(widened.workers))
    return replace(
        part, answers=answers, tasks=widened.tasks, workers=widened.workers, groups=widened.groups
    )


def _widened(project: Project, tables: Sequence[Table]) -> Project:
    """Only its ids grow."""
    ids = {"task": project.tasks, "worker": project.workers}
    for table in tables:
        for role in (role for role in ids if role in table.frame):
            # A misspelt id would pass for a new one, and be given the same tasks again.
            first = table.where(table.frame[role].is_first_distinct())
            refuse_near_misses(first, getattr(project, f"{role}s"), role=role)
            ids[role] = ids[role].extended(first.frame[role])
    return replace(project, tasks=ids["task"], workers=ids["worker"])


def _offer(project: Project, roster: Table | None, available: Table | None, tasks: Bools) -> Offer:
    workers = np.zeros(len(project.workers), bool)
    if available is not None:
        pairs = _coded(project, [available.frame])
        task, worker = pairs.where(tasks[pairs.task])
        return Listed(tally(worker, task, np.ones(len(task)), (len(workers), len(tasks))))
    workers[project.workers.codes(roster.frame["worker"] if roster else pl.Series())] = True
    return Anything(workers, tasks)


def _unanswered(pairs: Pairs, back: Pairs, width: int) -> Pairs:
    """Each of them once."""
    if not pairs.size:
        return pairs
    return Pairs(*np.divmod(np.setdiff1d(pairs.keys(width), back.keys(width)), width))


def _coded(project: Project, frames: Sequence[pl.DataFrame]) -> Pairs:
    tasks, workers = project.tasks, project.workers
    pairs = Pairs.joined(Pairs(tasks.codes(f["task"]), workers.codes(f["worker"])) for f in frames)
    return pairs.where((pairs.task != UNKNOWN) & (pairs.worker != UNKNOWN))
