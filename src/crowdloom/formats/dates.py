"""A table's column of dates, with the order of day and month decided from all of it."""

import polars as pl

from crowdloom.data.dates import SECONDS_A_DAY, DateOrder, parse_days
from crowdloom.data.numerals import without_gaps
from crowdloom.data.vocabulary import as_text
from crowdloom.formats.table import Table
from crowdloom.wording import quoted

_SPREADSHEET_1970 = 25_569  # spreadsheets count days from the end of 1899
_ORDERS = "--date-order dmy or mdy"


def read_days(table: Table, order: DateOrder | None) -> pl.Series:
    """The `date` column as days since 1970; null where it is blank or a mark such as NA."""
    column = table.frame["date"]
    if column.dtype in (pl.Date, pl.Datetime):
        clock = column.dt.replace_time_zone(None) if column.dtype == pl.Datetime else column
        return clock.dt.epoch("s") / SECONDS_A_DAY
    text = as_text(column)
    spellings = text.unique(maintain_order=True)
    cells = without_gaps(spellings)

    def refuse(bad: pl.Series, cause: str) -> None:
        if bad.any():
            first = spellings.filter(bad)[0]
            table.refuse(text == first, f"{quoted(first)} {cause}")

    days = _reading(cells, order or "dmy")
    # Dates that start with the year read the same in any order, and need no second reading.
    if order is None and not cells.str.contains(r"^\d{4}").all():
        other = _reading(cells, "mdy")
        only_dmy = days.is_not_null() & other.is_null()
        only_mdy = other.is_not_null() & days.is_null()
        if only_dmy.any():
            shown = quoted(spellings.filter(only_dmy)[0])
            refuse(only_mdy, f"has the month first, but {shown} the day. Write all dates one way.")
        elif only_mdy.any():
            days = other
        else:
            refuse(days != other, f"may have the day or the month first. Say which: {_ORDERS}.")
    refuse(
        days.is_null() & cells.is_not_null(),
        f"is not a date{f' in the order {order}' if order else ''}. Write it as 2026-01-31, or "
        'name another column with --date-column ("" for none).',
    )
    return text.replace_strict(spellings, days, return_dtype=pl.Float64)


def _reading(cells: pl.Series, order: DateOrder) -> pl.Series:
    """A bare number is told by its size: a spreadsheet's days, or Unix seconds or milliseconds."""
    number = cells.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    counted = pl.select(
        pl.when(number.is_between(2e4, 7e4))
        .then(number - _SPREADSHEET_1970)
        .when(number.is_between(1e8, 4e9))
        .then(number / SECONDS_A_DAY)
        .when(number.is_between(1e11, 4e12))
        .then(number / (1000 * SECONDS_A_DAY))
    ).to_series()
    return counted.fill_null(parse_days(cells.set(counted.is_not_null(), None), order))
