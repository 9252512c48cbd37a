"""What a file of answers holds, whatever its layout."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import polars as pl

from crowdloom.data.vocabulary import as_text, is_plain
from crowdloom.formats.amounts import with_amounts
from crowdloom.formats.table import Table, matching, without_blanks

# Besides task, worker and label.
EXTRAS = ("question", "question_type", "seconds")
KINDS = ("choice", "ordered", "multi")


@dataclass(frozen=True, eq=False)
class Haul:
    """`answers` has the columns task, worker and label, and any of `EXTRAS`. The notes are its.

    A `question_type` is one of `KINDS`, and the labels of "multi" are JSON lists. `gold` has task,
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
    for name in EXTRAS:
        found = matching(table.frame.columns, [name])
        if not found or not is_plain(column := table.frame[:, found[0]].rename(name)):
            continue
        if name == "seconds":
            columns.append(with_amounts(table.with_column(column), name).frame[name])
            continue
        text = without_blanks(column).str.strip_chars()
        if name == "question":
            columns.append(text)
        elif text.str.to_lowercase().drop_nulls().is_in(KINDS).all():
            columns.append(text.str.to_lowercase())
    return replace(table, frame=pl.DataFrame(columns))
