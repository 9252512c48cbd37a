"""What `fit_recommender` returns."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from crowdloom.data.vocabulary import UNKNOWN, Vocabulary
from crowdloom.errors import InputError, require
from crowdloom.formats.frames import FrameKind, from_objects
from crowdloom.formats.history import read_history
from crowdloom.formats.labelled import read_labelled
from crowdloom.formats.lists import read_task_list, read_workers
from crowdloom.formats.options import TableOptions
from crowdloom.formats.reading import TableLike, as_list
from crowdloom.formats.table import Table
from crowdloom.formats.tasks import read_tasks
from crowdloom.formats.writing import write_files
from crowdloom.pipeline.recommending.ledger import Ledger
from crowdloom.pipeline.recommending.lists import Lists, Request
from crowdloom.pipeline.recommending.reasons import Explainer, preferences_table
from crowdloom.pipeline.recommending.saved import FittedRecommender, save_recommender
from crowdloom.recommend.nnls import NNLSModel
from crowdloom.recommend.popularity import Welcoming
from crowdloom.wording import quoted


@dataclass(frozen=True, eq=False, repr=False)
class Recommender:
    """A fitted recommender. It never changes: `update` gives a new one."""

    _fitted: FittedRecommender
    _kind: FrameKind = field(default_factory=FrameKind)
    _options: TableOptions = field(default_factory=TableOptions)

    @property
    def method(self) -> str:
        return self._fitted.method

    @property
    def summary(self) -> str:
        """What was read and chosen."""
        ledger, notes = self._fitted.ledger, self._fitted.model.notes
        return "\n".join([ledger.summary(), *ledger.notes, f"Method: {self.method}.", *notes])

    @property
    def preferences(self) -> Any:
        """worker, feature, preference: what `nnls` learned, each worker's strongest first."""
        model = self._fitted.model
        if not isinstance(model, NNLSModel):
            raise InputError(f"feature preferences come from the method nnls, not {self.method}")
        return self._kind.convert(preferences_table(self._fitted.ledger, model.preferences))

    def recommend(self, workers: Any = None, n: int | str = 10, **request: Any) -> Any:
        """worker, task, rank, score. It takes the arguments of `lists`."""
        return self._kind.convert(pl.concat(self.lists(workers, n, **request)))

    def lists(
        self,
        workers: Any = None,
        n: int | str = 10,
        *,
        include_done: bool = False,
        allow: Any = None,
        block: Any = None,
        spread: bool = False,
        reasons: bool = False,
    ) -> Lists:
        """Each worker's best tasks, as polars frames to loop over, a few workers in each.

        workers: ids, or a table with a worker column. By default, all of the history's.
        n: the most tasks for a worker, or "all".
        include_done: let tasks that a worker has done come back.
        allow, block: task ids, or a table of task and, optionally, worker. Blocking wins.
        spread: give way on tasks that many other lists hold.
        reasons: add a column that says why.
        """
        options = self._options
        ids = None if workers is None else read_workers(workers, options)
        allowed = None if allow is None else read_task_list(allow, "allow list", options)
        blocked = None if block is None else read_task_list(block, "block list", options)
        request = Request(ids, n, include_done, allowed, blocked, spread, reasons)
        return Lists(self._fitted.ledger, self._fitted.model, request)

    def explain(self, worker: object, task: object) -> Any:
        """kind, name, weight: the features and past tasks behind one score, the strongest first."""
        ledger = self._fitted.ledger

        def code(ids: Vocabulary, value: object, role: str) -> Any:
            found = ids.codes(from_objects([value]))
            require(found[0] != UNKNOWN, f"the recommender knows no {role} {quoted(value)}")
            return found

        pair = code(ledger.workers, worker, "worker"), code(ledger.tasks, task, "task")
        explainer = Explainer(ledger, Welcoming(self._fitted.model))
        return self._kind.convert(explainer.parts(*pair).drop("pair"))

    def update(
        self,
        history: TableLike | Sequence[TableLike] = (),
        *,
        tasks: TableLike | None = None,
        gold: TableLike | None = None,
        **reading: Any,
    ) -> Recommender:
        """Take new rows and new tasks, with no refit. Rows add to the counts so far.

        A task in `tasks` that is already known gets the new content.
        """
        options, before = replace(self._options, **reading), self._fitted.ledger
        tables = [
            read_history(table, "history", options, may_be_empty=True) for table in as_list(history)
        ]
        known = None if gold is None else read_labelled(gold, "gold", options)
        ledger = before.with_rows([table for table in tables if len(table.frame)], known, options)
        if tasks is not None:
            ledger = ledger.with_tasks(read_tasks(tasks, "tasks", options))
        return replace(self, _fitted=self._grown(ledger))

    def fitted_with(self, tasks: Table | None) -> FittedRecommender:
        """For the router: the model, which knows these tasks too if it can read their content."""
        fitted = self._fitted
        if tasks is None or fitted.ledger.encoder is None:
            return fitted
        return self._grown(fitted.ledger.with_tasks(tasks))

    def save(self, path: str | os.PathLike[str]) -> None:
        """One file, with the history in it. `load_recommender` opens it."""
        file = Path(path)
        write_files(file.parent, {file.name: partial(save_recommender, self._fitted)})

    def __repr__(self) -> str:
        return self.summary

    def _grown(self, ledger: Ledger) -> FittedRecommender:
        before = self._fitted.ledger
        changed = np.union1d(
            ledger.history.records.worker[len(before.history.records.worker) :],
            np.arange(len(before.workers), len(ledger.workers)),
        )
        model = self._fitted.model.extended(ledger.history, changed)
        return FittedRecommender(self.method, ledger, model)
