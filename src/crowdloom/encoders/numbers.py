"""Numeric columns, standardised."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from crowdloom.data.arrays import Floats
from crowdloom.data.project import Content
from crowdloom.errors import InputError, require
from crowdloom.wording import quoted, some

MOST_COLUMNS = 5000  # the dictionary holds a columns × columns matrix
GAPS = ["", "na", "n/a", "nan", "null", "none"]


@dataclass(frozen=True, eq=False)
class NumberEncoder:
    """Centres and scales each column so that a typical row has length 1. A gap gets the mean."""

    columns: tuple[str, ...]
    mean: Floats
    scale: Floats

    @classmethod
    def fit(cls, target: Content, sources: Sequence[Content] = ()) -> "NumberEncoder":
        """Take the target's numeric columns. The sources share in the mean and scale.

        Otherwise a column that hardly varies in the target would blow up in a source.
        """
        columns = tuple(column.name for column in target.columns if _is_numeric(column))
        require(
            bool(columns),
            f"{target.name}: no column holds numbers: {some(target.columns.columns)}",
        )
        require(
            len(columns) <= MOST_COLUMNS,
            f"{target.name}: {len(columns):,} numeric columns, over the limit of {MOST_COLUMNS:,}",
        )
        values = np.concatenate([_matrix(content, columns) for content in (target, *sources)])
        mean, spread = np.nanmean(values, axis=0), np.nanstd(values, axis=0)
        varies = spread > 1e-12 * np.abs(mean)
        require(bool(varies.any()), f"{target.name}: no numeric column varies between tasks")
        scale = np.divide(varies.sum() ** -0.5, spread, out=np.zeros(len(columns)), where=varies)
        return cls(columns, mean, scale)

    def encode(self, content: Content) -> Floats:
        return np.nan_to_num((_matrix(content, self.columns) - self.mean) * self.scale, copy=False)


def _parse(column: pl.Series) -> tuple[pl.Series, pl.Series]:
    """A column's numbers, and which cells hold something that is neither a number nor a gap."""
    if column.dtype != pl.String:
        usable = column.dtype.is_numeric() or column.dtype in (pl.Boolean, pl.Null)
        numbers = column.cast(pl.Float64) if usable else column.is_null().cast(pl.Float64) * np.nan
        return numbers.fill_nan(None), numbers.is_infinite() if usable else column.is_not_null()
    numbers = column.cast(pl.Float64, strict=False)
    if numbers.is_finite().sum() == column.count():
        return numbers, numbers.is_infinite()
    text = column.str.strip_chars().str.to_lowercase().replace({"true": "1", "false": "0"})
    numbers = text.cast(pl.Float64, strict=False).fill_nan(None)
    return numbers, ~text.is_in(GAPS) & ~numbers.is_finite().fill_null(False)


def _is_numeric(column: pl.Series) -> bool:
    """Mostly numbers, in any spelling: a stray cell is then reported, not the column dropped."""
    numbers, others = _parse(column)
    if column.dtype != pl.String or not others.any():
        return numbers.count() > 0
    spelled = int(
        column.filter(others).str.contains(r"^\s*[+-]?[\d.,]*\d([eE][+-]?\d+)?\s*$").sum()
    )
    return numbers.count() + spelled > int(others.sum()) - spelled


def _matrix(content: Content, columns: tuple[str, ...]) -> Floats:
    present = {name.strip().casefold(): name for name in content.columns.columns}
    present |= {name: name for name in content.columns.columns}
    names = [present.get(name) or present.get(name.strip().casefold()) for name in columns]
    lacking = [column for column, name in zip(columns, names, strict=True) if name is None]
    require(not lacking, f"{content.name}: lacks the project's numeric columns {some(lacking)}")
    matrix = np.empty((len(content.columns), len(columns)))
    for place, name in enumerate(names):
        column = content.columns.get_column(str(name))
        numbers, others = _parse(column)
        if others.any():
            row = others.arg_true()[0]
            raise InputError(
                f"{content.name}, row {content.rows[row]}: column {quoted(name)} holds "
                f"{quoted(column[row])}, which is not a finite number with a decimal point"
            )
        matrix[:, place] = numbers.to_numpy()
    return matrix
