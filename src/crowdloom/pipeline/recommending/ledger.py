"""A history with its ids. It starts empty, and grows by tables."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl
from scipy.sparse import csr_array, vstack

from crowdloom.data.arrays import Ints
from crowdloom.data.history import NO_PLACE, History, Records
from crowdloom.data.views import View
from crowdloom.data.vocabulary import UNKNOWN, Vocabulary, join
from crowdloom.encoders.columns import Columns
from crowdloom.encoders.models import Models
from crowdloom.encoders.parts import Part
from crowdloom.encoders.table import Encoder
from crowdloom.errors import require
from crowdloom.formats.ids import lookalike_notes, no_match, refuse_near_misses
from crowdloom.formats.options import TableOptions
from crowdloom.formats.table import Table
from crowdloom.formats.tasks import content_of
from crowdloom.pipeline.recommending.marking import Marking
from crowdloom.wording import counted

LEAST_COUNT = 1e-9  # so that squares and reciprocals stay finite in single precision


def _no_ids() -> Vocabulary:
    return Vocabulary(pl.Series(dtype=pl.String))


def _no_history() -> History:
    codes, numbers = np.zeros(0, np.int32), np.zeros(0)
    return History(Records(codes, codes, numbers, codes, numbers), 0, 0)


@dataclass(frozen=True, eq=False)
class Ledger:
    """`notes` say how the latest tables were read. Ids keep their codes as it grows."""

    history: History = field(default_factory=_no_history)
    workers: Vocabulary = field(default_factory=_no_ids)
    tasks: Vocabulary = field(default_factory=_no_ids)
    places: Vocabulary = field(default_factory=_no_ids)
    encoder: Encoder | None = None
    marking: Marking = field(default_factory=Marking)
    notes: tuple[str, ...] = ()

    def with_rows(
        self, tables: Sequence[Table], gold: Table | None, options: TableOptions
    ) -> Ledger:
        """Add tables that `read_history` gave."""
        marking, tables = self.marking.mark(tables, gold, options)
        notes = [note for table in tables for note in table.notes]
        if not tables:
            return replace(self, marking=marking, notes=())

        def column(name: str, kind: type[pl.DataType] = pl.String) -> pl.Series:
            gaps = (pl.Series(dtype=kind).clear(len(table.frame)) for table in tables)
            pairs = zip(tables, gaps, strict=True)
            return join([table.frame.get_column(name, default=gap) for table, gap in pairs])

        worker, task, place = column("worker"), column("task"), column("place")
        workers, tasks = self.workers.extended(worker), self.tasks.extended(task)
        places = self.places.extended(place.drop_nulls())
        at = places.codes(place)
        added = Records(
            workers.codes(worker),
            tasks.codes(task),
            column("count").to_numpy(),
            np.where(at == UNKNOWN, NO_PLACE, at),
            column("day", pl.Float64).to_numpy(),
        )
        added = added.where(added.count > 0)
        records = self.history.records.then(replace(added, count=added.count.clip(LEAST_COUNT)))
        require(len(records.count) > 0, f"{tables[0].name}: the history is empty: every count is 0")
        content = tuple(_placed(view, len(tasks)) for view in self.history.content)
        history = History(records, len(workers), len(tasks), len(places), content)
        notes += [*lookalike_notes(workers, "worker"), *lookalike_notes(tasks, "task")]
        return Ledger(history, workers, tasks, places, self.encoder, marking, tuple(notes))

    def described(self, table: Table, models: Models) -> Ledger:
        """Learn how to read the first tasks table, and add it."""
        refuse_near_misses(table, self.tasks, "history")
        matched = int(np.count_nonzero(self.tasks.codes(table.frame["task"]) != UNKNOWN))
        if not matched:
            raise no_match(table, self.tasks, among="history")
        content = content_of(table)
        encoder, views = Encoder.fit(content, models, ())
        notes = [*self.notes, *encoder.notes]
        if lacking := len(self.tasks) - matched:
            notes.append(f"{table.name} lacks {counted(lacking, 'task')} of the history.")
        blank = tuple(view.rows(np.zeros(0, int)) for view in views)
        history = replace(self.history, content=blank)
        kept = encoder if content.columns.width else None
        started = replace(self, history=history, encoder=kept, notes=tuple(notes))
        return started._with_views(table, views)

    def with_tasks(self, table: Table) -> Ledger:
        """Add tasks, or give known ones other content. They are read as the first ones were."""
        refuse_near_misses(table, self.tasks, "history")
        content = content_of(table)
        require(
            self.encoder is not None or not content.columns.width,
            f"{table.name}: this recommender was fitted without task features. Fit it anew.",
        )
        grown = self._with_views(table, self.encoder.encode(content) if self.encoder else ())
        codes, views = grown.tasks.codes(table.frame["task"]), grown.history.content
        told = np.any([view.known[codes] for view in views], axis=0)
        placed = np.any([abs(view.values[codes]).sum(axis=1) > 0 for view in views], axis=0)
        if strange := int(np.count_nonzero(told & ~placed)):
            note = f"{table.name} has {counted(strange, 'task')} with no feature that the fit knew"
            return replace(grown, notes=(*grown.notes, f"{note}. A new fit takes in new features."))
        return grown

    def summary(self) -> str:
        history, new = self.history, int(np.count_nonzero(self.history.popularity == 0))
        return (
            f"{counted(history.counts.nnz, 'pair')} of {counted(history.n_workers, 'worker')} and "
            f"{counted(history.n_tasks, 'task')}"
            + (f", at {counted(history.n_places, 'place')}." if history.n_places else ".")
            + (f" Nobody has done {new:,} of the tasks." if new else "")
        )

    def _with_views(self, table: Table, views: Sequence[View]) -> Ledger:
        tasks = self.tasks.extended(table.frame["task"])
        codes = tasks.codes(table.frame["task"])
        parts = self.encoder.parts if self.encoder else ()
        content = tuple(
            _placed(old, len(tasks), (_as_present(new, part), codes))
            for old, new, part in zip(self.history.content, views, parts, strict=True)
        )
        history = replace(self.history, n_tasks=len(tasks), content=content)
        outdated = lookalike_notes(self.tasks, "task")
        notes = [note for note in self.notes if note not in outdated]
        notes += lookalike_notes(tasks, "task")
        return replace(self, history=history, tasks=tasks, notes=tuple(notes))


def _as_present(view: View, part: Part) -> View:
    """A task has its category's level. To lack the other levels is no feature of it."""
    if not isinstance(part, Columns):
        return view
    lowest = np.where(np.arange(len(part.names)) < len(part.numbers), -np.inf, 0)
    return replace(view, values=np.maximum(view.values, lowest.astype(np.float32)))


def _placed(view: View, n_tasks: int, added: tuple[View, Ints] | None = None) -> View:
    """The view grown to `n_tasks` rows, with those of another view put in at their codes."""
    n_old, width = view.values.shape
    new, codes = added or (view.rows(np.zeros(0, int)), np.zeros(0, int))
    source = np.minimum(np.arange(n_tasks), n_old)  # row n_old is blank
    source[codes] = n_old + 1 + np.arange(len(codes))
    blank = np.zeros((1, width), np.float32)
    if isinstance(view.values, csr_array):
        values = vstack([view.values, csr_array(blank), new.values], "csr")
    else:
        values = np.vstack([view.values, blank, new.values])
    return View(view.name, view.kind, values, np.r_[view.known, False, new.known]).rows(source)
