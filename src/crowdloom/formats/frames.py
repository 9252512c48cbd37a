"""The caller's data frames in, and the same kind of frame out."""

import sys
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from crowdloom.errors import InputError

_UNCONVERTIBLE = (
    TypeError,
    ValueError,
    OverflowError,
    NotImplementedError,
    pl.exceptions.PolarsError,
)


def to_polars(frame: Any, name: str) -> pl.DataFrame:
    if isinstance(frame, pl.DataFrame):
        return frame
    if isinstance(frame, pl.LazyFrame):
        return frame.collect()
    import narwhals as nw

    try:
        wrapped = nw.from_native(frame, eager_only=True)
    except TypeError:
        kind = type(frame).__name__
        raise InputError(f"{name}: expected a path or a data frame, not a {kind}") from None
    except nw.exceptions.DuplicateError:
        raise InputError(f"{name}: two columns have the same name") from None
    schema = wrapped.schema
    floats: dict[int, pl.Series] = {}
    for dtype in (nw.Float32, nw.Float64):  # a feature table has hundreds: they go in one piece
        if places := [place for place, kind in enumerate(schema.dtypes()) if kind == dtype]:
            matrix = np.ascontiguousarray(wrapped[:, places].to_numpy().T)
            floats |= {
                p: pl.Series(row, nan_to_null=True) for p, row in zip(places, matrix, strict=True)
            }
    return pl.DataFrame(
        {
            str(name): floats[place] if place in floats else _column(wrapped.get_column(name))
            for place, name in enumerate(schema)
        }
    )


def with_index(frame: Any) -> tuple[Any, pl.Series | None]:
    """A pandas frame with its named index as columns; or as it is, and its index with no name."""
    if frame.ndim != 2:
        return frame, None
    names = frame.index.names
    if None not in names and not frame.columns.isin(names).any():
        return frame.reset_index(), None
    return frame, None if len(names) > 1 else to_polars(frame.index.to_frame(), "index")[:, 0]


def _column(column: Any) -> pl.Series:
    with suppress(ImportError, *_UNCONVERTIBLE):
        converted: pl.Series = column.rename("values").to_polars()
        # Arrow makes these of UUIDs, intervals and periods.
        if not isinstance(converted.dtype, pl.Binary | pl.BaseExtension):
            return converted
    # Without pyarrow, or with numbers and text in one column, only Python objects get across.
    cells = zip(column.to_list(), column.is_null().to_list(), strict=True)
    return from_objects([None if missing else value for value, missing in cells])


def from_objects(values: list[Any]) -> pl.Series:
    """A column of the values' one type, or else of their text."""
    kinds = {type(value) for value in values if value is not None}
    if len(kinds) <= 1:
        with suppress(*_UNCONVERTIBLE):
            if (column := pl.Series(values)).dtype != pl.Object:
                return column
    text = pl.Series([None if value is None else str(value) for value in values], dtype=pl.String)
    # Still nested, so that it cannot pass for a column of ids or labels.
    return text.reshape((-1, 1)) if kinds & {list, tuple, dict, np.ndarray} else text


@dataclass(frozen=True)
class FrameKind:
    """The library whose frames the caller uses. Paths give polars frames."""

    library: str = "polars"

    @classmethod
    def of(cls, table: object) -> FrameKind:
        libraries = {kind.__module__.partition(".")[0] for kind in type(table).__mro__}
        return cls(next(iter(libraries & {"pandas", "pyarrow"}), "polars"))

    def convert(self, frame: pl.DataFrame) -> Any:
        if self.library == "polars":
            return frame
        import narwhals as nw

        # By way of NumPy, which unlike Arrow is always installed.
        columns = {
            column.name: np.array(column.to_list(), object)
            if column.dtype == pl.Int128 or getattr(column.dtype, "time_zone", None)
            else column.to_numpy(writable=True)
            for column in frame
        }
        return nw.from_dict(columns, backend=sys.modules[self.library]).to_native()
