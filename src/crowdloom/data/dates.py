"""Dates as people write them, as days since 1970. The clock counts as written, in any zone."""

import re
from datetime import date
from typing import Literal

import polars as pl

DateOrder = Literal["dmy", "mdy", "ymd"]

SECONDS_A_DAY = 86_400
_EPOCH = date(1970, 1, 1)
_MONTHS = "january february march april may june july august september october november december"
_MONTH = {
    name[:length]: number
    for number, name in enumerate(_MONTHS.split(), 1)
    for length in (3, 4, None)
}
_FILLER = re.compile(r"(mon|tue|wed|thu|fri|sat|sun)\w*|st|nd|rd|th|of|at|t|z")
_CLOCK = r"(?i)^(\d\d?):([0-5]\d)(?::([0-5]\d|60))?[\d.,]*\s*([ap]\.?m\b)?"


def parse_days(text: pl.Series, order: DateOrder) -> pl.Series:
    """Null for a cell that is no date. `order` is for dates that do not show their own."""
    # Apart from its clock, even a column of distinct times has few distinct dates.
    at = text.str.find(r"\d\d?:\d\d").fill_null(text.str.len_bytes())
    dates, clocks = pl.select(text.str.head(at).alias("date"), text.str.slice(at).alias("clock"))
    days = {spelling: _day(spelling, order) for spelling in dates.drop_nulls().unique()}
    spellings = clocks.unique()
    return dates.replace_strict(days, default=None, return_dtype=pl.Float64) + (
        clocks.replace_strict(spellings, _part_of_day(spellings), return_dtype=pl.Float64)
    )


def _day(text: str, order: DateOrder) -> float | None:
    words = [w for w in re.findall(r"\d+|[^\W\d]+", text.lower()) if not _FILLER.fullmatch(w)]
    if len(words) == 1 and len(digits := words[0]) == 8:
        words = [digits[:4], digits[4:6], digits[6:]]
    if len(words) != 3:
        return None
    if words[0] in _MONTH:
        order = "mdy"
    elif len(words[0]) == 4:
        order = "ymd"
    elif words[1] in _MONTH and (order != "ymd" or len(words[2]) == 4):
        order = "dmy"
    year, month, day = (words[order.index(part)] for part in "ymd")
    try:
        # Two digits are a year from 1969 to 2068, as in POSIX.
        full_year = {2: 1969 + (int(year) - 69) % 100, 4: int(year)}[len(year)]
        return float((date(full_year, _MONTH.get(month) or int(month), int(day)) - _EPOCH).days)
    except ValueError, KeyError, OverflowError:
        return None


def _part_of_day(clocks: pl.Series) -> pl.Series:
    *parts, half = clocks.str.extract_groups(_CLOCK).struct.unnest()
    hour, minute, second = (part.cast(pl.Float64, strict=False) for part in parts)
    afternoon = half.str.to_lowercase().str.starts_with("p").cast(pl.Float64)
    hour = (hour % 12 + 12 * afternoon).fill_null(hour)
    seconds = (hour * 60 + minute) * 60 + second.fill_null(0)
    day = pl.when(clocks == "").then(0.0).when(hour <= 24).then(seconds / SECONDS_A_DAY)
    return pl.select(day).to_series()
