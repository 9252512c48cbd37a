"""A request for lists, and the tables that answer it."""

import sys
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from crowdloom.data.arrays import Bools, ragged_range
from crowdloom.data.history import tally
from crowdloom.data.vocabulary import UNKNOWN
from crowdloom.errors import require
from crowdloom.formats.ids import no_match, refuse_near_misses
from crowdloom.formats.table import Table
from crowdloom.pipeline.recommending.ledger import Ledger
from crowdloom.pipeline.recommending.reasons import Explainer
from crowdloom.recommend.model import Model
from crowdloom.recommend.popularity import Welcoming
from crowdloom.recommend.spread import shortlist, spread_out
from crowdloom.recommend.top import Ranked, best
from crowdloom.wording import counted, quoted, some


@dataclass(frozen=True, eq=False)
class Request:
    """`workers` is None for all of the history's. `allow` and `block` are from `read_task_list`."""

    workers: Table | None
    n: int | str
    include_done: bool
    allow: Table | None
    block: Table | None
    spread: bool
    reasons: bool


class Lists:
    """Checks the request at once. Iterating makes the lists, in polars frames of some workers."""

    def __init__(self, ledger: Ledger, model: Model, request: Request) -> None:
        self._ledger, self._model, self._request = ledger, Welcoming(model), request
        self._n = min(list_length(request.n), len(ledger.tasks))
        self._ids = ledger.workers.values
        if request.workers is not None:
            refuse_near_misses(request.workers, ledger.workers, "history", "worker")
            self._ids = request.workers.frame["worker"]
        self._workers = ledger.workers.extended(self._ids)
        self._codes = self._workers.codes(self._ids)
        self.notes: list[str] = []
        if len(new := self._ids.filter(~Welcoming.known(ledger.history, self._codes))):
            self.notes.append(
                f"The most popular tasks go to {counted(len(new), 'worker')} with no history: "
                f"{some(new.to_list(), 3)}."
            )
        self._open, self._also = np.ones(len(ledger.tasks), bool), None
        self._skip = csr_array((len(self._workers), len(ledger.tasks)), dtype=np.float32)
        if not request.include_done:
            done = ledger.history.counts.copy()
            done.resize(self._skip.shape)
            self._skip += done
        if request.allow is not None:
            self._open, pairs = self._coded(request.allow)
            self._also = pairs if pairs.nnz else None
        if request.block is not None:
            blocked, pairs = self._coded(request.block, must_match=False)
            self._open, self._skip = self._open & ~blocked, self._skip + pairs
            if self._also is not None:
                self._also = csr_array(self._also * ~blocked)

    @property
    def n_workers(self) -> int:
        return len(self._ids)

    def __iter__(self) -> Iterator[pl.DataFrame]:
        """The first frame is empty, so that there are columns even where there are no lists."""
        history, request = self._ledger.history, self._request
        explainer = Explainer(self._ledger, self._model) if request.reasons else None
        place = np.zeros(len(self._workers), int)
        place[self._codes] = np.arange(len(self._codes))

        def table(lists: Ranked) -> pl.DataFrame:
            columns = {
                "worker": self._ids.gather(place[lists.row]),
                "task": self._ledger.tasks.decode(lists.task),
                "rank": ragged_range(lists.lengths)[1] + 1,
                "score": lists.score,
            }
            reasons = {"reason": explainer.sentences(lists.row, lists.task)} if explainer else {}
            return pl.DataFrame(columns | reasons)

        yield table(Ranked(np.zeros(0, int), np.zeros(0, int), np.zeros(0, np.float32)))
        n = shortlist(self._n) if request.spread else self._n
        chunks = best(self._model, history, self._codes, n, self._skip, self._open, self._also)
        yield from map(
            table, spread_out(chunks, self._n, history.n_tasks) if request.spread else chunks
        )

    def _coded(self, table: Table, must_match: bool = True) -> tuple[Bools, csr_array]:
        """The tasks that a list names for everybody, and the pairs that it names."""
        tasks, workers = self._ledger.tasks, self._workers
        personal = table.frame["worker"].is_not_null()
        refuse_near_misses(table, tasks, "history")
        refuse_near_misses(table.where(personal), workers, "history", "worker")
        task, worker = tasks.codes(table.frame["task"]), workers.codes(table.frame["worker"])
        if must_match and len(task) and (task == UNKNOWN).all():
            raise no_match(table, tasks, among="history")
        self.notes += table.notes
        if len(unknown := table.frame["task"].filter(task == UNKNOWN).unique(maintain_order=True)):
            named = f"{counted(len(unknown), 'unknown task')}: {some(unknown.to_list(), 3)}"
            self.notes.append(f"{table.name} names {named}.")
        for_all = np.zeros(len(tasks), bool)
        for_all[task[(task != UNKNOWN) & ~personal.to_numpy()]] = True
        pairs = (task != UNKNOWN) & (worker != UNKNOWN)
        return for_all, tally(worker[pairs], task[pairs], np.ones(pairs.sum()), self._skip.shape)


def list_length(n: int | str) -> int:
    text = str(n).strip().lower()
    require(
        text == "all" or (text.isdecimal() and len(text) < 100 and int(text) > 0),
        f"n must be a whole number above 0, or all, not {quoted(n)}",
    )
    return sys.maxsize if text == "all" else int(text)
