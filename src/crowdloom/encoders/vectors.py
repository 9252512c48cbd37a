"""The user's own vectors: a column of lists, or of text such as "[0.1, 0.2]"."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from crowdloom.data.arrays import Floats, Ints, unit_rows
from crowdloom.data.numerals import without_gaps
from crowdloom.data.project import Content
from crowdloom.data.views import View
from crowdloom.encoders.cells import cell_error, column_of, require_kind
from crowdloom.wording import counted

VECTOR = r"(?i)^[\[(]\s*([+-]?(\.?\d|nan)[\d.e+\-]*[,;\s]*)+[\])]$"
BLOCK_ROWS = 2048


@dataclass(frozen=True, eq=False)
class Vectors:
    column: str
    width: int
    names = None

    @classmethod
    def fit(cls, content: Content, column: str) -> Vectors:
        """The width is the commonest length, so that an error names the odd row."""
        lengths = pl.concat([lists.list.len() for _, lists in _blocks(content, column)])
        return cls(column, lengths.filter(lengths > 0).mode().sort()[-1])

    @property
    def columns(self) -> tuple[str, ...]:
        return (self.column,)

    def check(self, content: Content) -> None:
        for _ in self._rows(content):
            pass

    def encode(self, content: Content) -> View:
        values = np.zeros((len(content.rows), self.width), np.float32)
        for places, rows in self._rows(content):
            values[places] = unit_rows(rows)
        return embedding_view(self.column, values)

    def _rows(self, content: Content) -> Iterator[tuple[Ints, Floats]]:
        for start, lists in _blocks(content, self.column):
            lengths = lists.list.len().fill_null(0).to_numpy()
            if len(odd := np.flatnonzero((lengths != self.width) & (lengths > 0))):
                size = counted(int(lengths[odd[0]]), "number")
                cause = f"holds {size}, but the project's vectors have {self.width:,}"
                raise cell_error(content, self.column, start + int(odd[0]), cause)
            places = np.flatnonzero(lengths)
            cells = lists.gather(places).explode(empty_as_null=False)
            numbers = cells.cast(pl.Float64, strict=False)
            unusable = numbers.is_infinite().fill_null(cells.is_not_null())
            if unusable.any():
                index = start + int(places[unusable.arg_true()[0] // self.width])
                raise cell_error(content, self.column, index, "holds no vector of finite numbers")
            rows = numbers.fill_nan(0).fill_null(0).to_numpy().reshape(-1, self.width)
            yield start + places, rows


def embedding_view(name: str, values: Floats) -> View:
    return View(name, "embedding", values, np.asarray(values.any(axis=1)))


def is_list(column: pl.Series) -> bool:
    return isinstance(column.dtype, pl.List | pl.Array)


def as_lists(column: pl.Series) -> pl.Series:
    return column.arr.to_list() if isinstance(column.dtype, pl.Array) else column


def _blocks(content: Content, name: str) -> Iterator[tuple[int, pl.Series]]:
    column = column_of(content, name)
    inner = getattr(column.dtype, "inner", None)
    flat = inner is not None and (inner.is_numeric() or inner in (pl.String, pl.Boolean, pl.Null))
    require_kind(content, column, flat or column.dtype == pl.String, "vectors")
    for start in range(0, len(column), BLOCK_ROWS):
        block = column.slice(start, BLOCK_ROWS)
        if flat:
            yield start, as_lists(block)
        else:
            yield start, without_gaps(block.cast(pl.String)).str.extract_all(r"[^\[\](),;\s]+")
