"""Numbers, booleans and dates, however they are spelled, as arrays."""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from crowdloom.data.arrays import Floats
from crowdloom.data.dates import parse_days
from crowdloom.data.numerals import parse_numbers, without_gaps
from crowdloom.data.project import Content
from crowdloom.encoders.cells import cell_error, columns_of, require_kind
from crowdloom.wording import quoted

BLOCK_CELLS = 1 << 16  # a block and its temporaries stay in the processor's cache
FEWEST_COLUMNS = 8  # or writing a block into rows would touch memory one number at a time
DATE = r"^\d{4}[-/]\d\d[-/]\d\d([ tT]\d\d:\d\d[\d:.+\-zZ ]*(?i:utc)?)?$"
_DIGITS = r"((\d+|\d{1,3}([.,\s]\d{3})+)([.,]\d+|\.)?|[.,]\d+)"
NUMBER = rf"(?i)^([$€£]?[+-]?[$€£]?{_DIGITS}(e[+-]?\d+)?\s?[%$€£]?|true|false)$"


def number_blocks(content: Content, names: Sequence[str]) -> Iterator[tuple[slice, Floats]]:
    """A few columns at a time, each as a new float64 array of columns × tasks. Gaps are NaN."""
    columns = columns_of(content, names)
    step = max(FEWEST_COLUMNS, BLOCK_CELLS // len(content.rows))
    for start in range(0, len(columns), step):
        chosen = columns[start : start + step]
        block = np.empty((len(chosen), len(content.rows)))
        for place, column in enumerate(chosen):
            block[place] = _numbers(content, column).to_numpy()
        if (infinite := np.isinf(block)).any():
            place, index = map(int, np.argwhere(infinite)[0])
            raise _stray(content, chosen[place], index)
        yield slice(start, start + len(chosen)), block


def number_matrix(content: Content, names: Sequence[str]) -> Floats:
    return np.concatenate([block for _, block in number_blocks(content, names)])


def _numbers(content: Content, column: pl.Series) -> pl.Series:
    kind = column.dtype
    if kind.is_float():
        return column
    if isinstance(kind, pl.String | pl.Categorical | pl.Enum | pl.Date | pl.Datetime):
        return _parsed(content, column.cast(pl.String))
    if kind.is_temporal():
        return column.cast(pl.Duration("us")).to_physical().cast(pl.Float64)
    require_kind(content, column, kind.is_numeric() or kind == pl.Boolean, "numbers")
    return column.cast(pl.Float64)


def _parsed(content: Content, column: pl.Series) -> pl.Series:
    numbers = column.cast(pl.Float64, strict=False)
    if numbers.null_count() == column.null_count() and not content.decimal_comma:
        return numbers
    cells = without_gaps(column).str.to_lowercase()
    if (dated := cells.str.contains(DATE)).sum() > cells.count() / 2:
        numbers = parse_days(cells, "ymd").set(~dated.fill_null(True), None)
    else:
        text = cells.str.replace_all(r"\s?[%$€£]", "").replace({"true": "1", "false": "0"})
        numbers = parse_numbers(text, content.decimal_comma)
    if (strays := numbers.is_null() & cells.is_not_null()).any():
        raise _stray(content, column, strays.arg_true()[0], bool(dated.any()))
    return numbers


def _stray(content: Content, column: pl.Series, index: int, dates: bool = False) -> Exception:
    kind = "a date such as 2026-01-31" if dates else "a finite number with a decimal point"
    cause = f"holds {quoted(column[index])}, which is not {kind}"
    return cell_error(content, column.name, index, cause)
