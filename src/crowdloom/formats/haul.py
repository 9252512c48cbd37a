"""What a file of answers holds, whatever its layout."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import get_args

import polars as pl

from crowdloom.data.survey import Kind
from crowdloom.data.vocabulary import as_text, is_plain
from crowdloom.formats.amounts import with_amounts
from crowdloom.formats.table import Table, matching, without_blanks

# Besides task, worker and label.
EXTRAS = ("question", "question_type", "seconds")


@dataclass(frozen=True, eq=False)
class Haul:
    """`answers` has the columns task, worker and label, and any of `EXTRAS`. The notes are its.

    A `question_type` is a `Kind`, and the labels of "multi" are JSON lists. `gold` has task,
    label and perhaps question; `tasks` has task and the content; `skipped` has the task and worker
    of work that is no vote. `title` is the name of the file or sheet, and of its `one_rater`.
    """

    answers: Table
    gold: Table | None = None
    tasks: Table | None = None
    skipped: Table | None = None
    title: str = ""
    one_rater: bool = False
    wide: bool = False


def joined(tables: Sequence[Table | None], *keys: str) -> Table | None:
    """One table from those that are there. Of the rows that share their `keys`, the first stays."""
    given = [table for table in tables if table is not None and len(table.frame)]
    if len(given) < 2:
        return next(iter(given), None)
    frames = [table.frame.with_columns(as_text(table.frame["task"])) for table in given]
    frame = pl.concat(frames, how="diagonal_relaxed")
    whole = replace(given[0], frame=frame, rows=pl.concat([table.rows for table in given]))
    return whole.where(
        frame.select(key for key in keys if key in frame).to_struct().is_first_distinct()
    )


def with_extras(table: Table) -> Table:
    """A long table as `Haul.answers` has it."""
    columns = [table.frame[role] for role in ("task", "worker", "label")]
    if (question := extra_text(table, "question")) is not None:
        columns.append(question)
    if (kinds := extra_text(table, "question_type")) is not None:
        kinds = kinds.str.to_lowercase()
        if kinds.drop_nulls().is_in(get_args(Kind)).all():
            columns.append(kinds)
    if (seconds := _extra(table, "seconds")) is not None:
        columns.append(with_amounts(table.with_column(seconds), "seconds").frame["seconds"])
    return replace(table, frame=pl.DataFrame(columns))


def extra_text(table: Table, name: str) -> pl.Series | None:
    column = _extra(table, name)
    return None if column is None else without_blanks(column).str.strip_chars()


def _extra(table: Table, name: str) -> pl.Series | None:
    """An optional column under its standard name, if it holds plain values."""
    found = [table.frame[:, place] for place in matching(table.frame.columns, [name])]
    return found[0].rename(name) if found and is_plain(found[0]) else None
