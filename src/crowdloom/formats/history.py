"""A history of who did what: counts, raw observations, or answers."""

from dataclasses import replace

import polars as pl

from crowdloom.errors import InputError, require
from crowdloom.formats.amounts import with_amounts
from crowdloom.formats.dates import read_days
from crowdloom.formats.exports.platforms import read_export, read_observations
from crowdloom.formats.haul import EXTRAS, with_extras
from crowdloom.formats.ids import loosely
from crowdloom.formats.labels import with_labels
from crowdloom.formats.options import TableOptions
from crowdloom.formats.questions import several_questions
from crowdloom.formats.reading import Source, TableLike, one_source
from crowdloom.formats.roles import read_roles, usual_names
from crowdloom.formats.table import Table, is_blank, matching, without_blanks
from crowdloom.wording import counted, quoted

LARGEST_COUNT = 1e15  # so that weighted sums of squares stay finite in single precision
_OPTIONAL = ("count", "place", "date", "label")
_COLUMNS = ("worker", "task", "count", "place", "day", "label")


def read_history(
    source: TableLike,
    what: str,
    options: TableOptions,
    need_dates: bool = False,
    may_be_empty: bool = False,
) -> Table:
    """The columns worker, task and count; then place, day and label, if the table has them.

    Dates that cannot be read are left out with a note, unless they are needed or the options
    speak of them.
    """
    table = _read(
        one_source(source, what, options, usual_names(options, "worker", "task")), what, options
    )
    if may_be_empty and table.frame.is_empty():
        return table
    given = options.columns
    for role in _OPTIONAL:
        # A label column is always named, if only by default.
        if role not in table.frame and given.get(role) not in (None, "", "label"):
            cause = f"no column {quoted(given[role])}, which --{role}-column names"
            raise InputError(f"{table.name}: {cause}")
    roles = [role for role in ("worker", "task", *_OPTIONAL) if role in table.frame]
    if table.frame.width > len(roles) and "count" not in (*roles, *given):
        table = table.noting("each row counts once. --count-column names a column of counts.")
    table = _whole_rows(replace(table, frame=table.frame.select(roles)), options)
    table = _with_counts(table)
    if "place" in roles:
        table = _with_places(table)
    if "date" in roles:
        try:
            table = table.with_column(read_days(table, options.date_order).rename("day"))
        except InputError as error:
            if need_dates or "date" in given or options.date_order:
                raise
            table = replace(table, notes=(*table.notes, f"The dates are not used: {error}"))
    return replace(table, frame=table.frame.select(c for c in _COLUMNS if c in table.frame))


def _read(source: Source, what: str, options: TableOptions) -> Table:
    """Answers count by how right they are only if they are to one question with one choice."""
    if (table := read_observations(source, options)) is not None:
        return table
    plain = options.names("worker", "task").values()
    header = source.header(list(plain))
    haul = None if all(matching(header, names) for names in plain) else read_export(source, options)
    table = (
        haul.answers if haul else read_roles(source, what, options, ("worker", "task"), _OPTIONAL)
    )
    if "label" not in table.frame:
        return table
    asked = with_extras(table)
    several = "question" in asked.frame and asked.frame["question"].n_unique() > 1
    if (several and several_questions([asked])) or "multi" in asked.text("question_type"):
        visits = with_labels(asked, options)
        visits = replace(visits, frame=visits.frame.select("worker", "task"))
        return visits.where(visits.frame.to_struct().is_first_distinct())
    return replace(table, frame=table.frame.drop(EXTRAS, strict=False))


def _whole_rows(table: Table, options: TableOptions) -> Table:
    """Without blank answers, and without a footnote: lone cells below the last whole row."""
    if "label" in table.frame:
        n_rows, table = len(table.frame), with_labels(table, options)
        if blanks := n_rows - len(table.frame):
            table = table.noting(f"skipped {counted(blanks, 'row')} with a blank label.")
    require(len(table.frame) > 0, f"{table.name}: the history is empty: no rows below the header")
    if (partial := is_blank(table.frame["worker"]) | is_blank(table.frame["task"])).any():
        filled = sum((~is_blank(column)).cast(pl.Int8) for column in table.frame)
        footnote = ((~partial | (filled > 1)).cum_sum(reverse=True) == 0) & (not partial.all())
        if footnote.any():
            first = table.rows.filter(footnote)[0]
            table = table.where(~footnote).noting(f"skipped a footnote from row {first} on.")
        for role in ("worker", "task"):
            table.refuse(is_blank(table.frame[role]), f"the {role} is blank")
    return table


def _with_counts(table: Table) -> Table:
    if "count" not in table.frame:
        return replace(table, frame=table.frame.with_columns(count=1.0))
    column = table.frame["count"]
    table = with_amounts(table, "count")
    counts = table.frame["count"]
    if len(bad := (~counts.is_between(0, LARGEST_COUNT)).fill_null(True).arg_true()):
        raise table.error(bad[0], _why_no_count(column[bad[0]], counts[bad[0]]))
    return table


def _why_no_count(cell: object, number: float | None) -> str:
    if cell is None or not str(cell).strip():
        return 'the count is blank. Fill it in, or count each row once with --count-column "".'
    if number is not None and number < 0:
        return f"the count {quoted(cell)} is negative"
    if number is not None and number > LARGEST_COUNT:
        return f"the count {quoted(cell)} is over the limit of 10¹⁵"
    return f"the count {quoted(cell)} is not a number. --count-column names another column."


def _with_places(table: Table) -> Table:
    """Places are features, and people type them, so their spelling is evened out."""
    places = without_blanks(table.frame["place"])
    spellings = places.unique()
    return table.with_column(places.replace(spellings, loosely(spellings)))
