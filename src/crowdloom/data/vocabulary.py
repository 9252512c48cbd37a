"""Ids and labels, and their integer codes."""

from dataclasses import dataclass

import polars as pl

from crowdloom.data.arrays import Ints

UNKNOWN = -1


def as_text(values: pl.Series) -> pl.Series:
    """The text by which ids are matched, so 7 in a Parquet file is "7" in a CSV file."""
    text = values.cast(pl.String)
    # pandas turns a column of integers with a gap into floats.
    return text.str.strip_suffix(".0") if values.dtype.is_float() else text


def is_plain(column: pl.Series) -> bool:
    """Whether each cell is one value that can be read as text."""
    opaque = (pl.Object, pl.Binary, pl.Duration, pl.BaseExtension)
    return not (column.dtype.is_nested() or isinstance(column.dtype, opaque))


def fold(name: str) -> str:
    """What the spellings of a column's name share."""
    return name.strip().casefold()


def join(columns: list[pl.Series]) -> pl.Series:
    """One column from several. They keep their type if they share it, and are text otherwise."""
    filled = [column for column in columns if len(column)] or columns[:1]
    if len({column.dtype for column in filled}) == 1:
        return pl.concat(filled)
    if all(column.dtype.is_integer() for column in filled):
        return pl.concat([column.to_frame("id") for column in filled], how="vertical_relaxed")["id"]
    return pl.concat([as_text(column) for column in filled])


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """Distinct values exactly as they were given. A value's code is its position."""

    values: pl.Series

    @classmethod
    def of(cls, column: pl.Series) -> Vocabulary:
        """Shorter ids come first, which puts t2 before t10 whatever the order of the rows."""
        values = column.unique()
        if values.dtype == pl.String:
            frame = values.sort().to_frame("id")
            return cls(frame.sort(pl.col("id").str.len_bytes(), maintain_order=True)["id"])
        return cls(values.sort())

    def __len__(self) -> int:
        return len(self.values)

    def codes(self, column: pl.Series) -> Ints:
        """The code of each value; UNKNOWN for one that is not in the vocabulary."""
        values = self.values
        if column.dtype != values.dtype:
            values, column = as_text(values), as_text(column)
        numbered = values.to_frame("id").with_row_index("code")
        coded = column.to_frame("id").join(numbered, on="id", how="left", maintain_order="left")
        return coded["code"].cast(pl.Int32).fill_null(UNKNOWN).to_numpy()

    def decode(self, codes: Ints) -> pl.Series:
        return self.values.gather(codes)

    def extended(self, column: pl.Series) -> Vocabulary:
        """Add the new values. The present ones keep their codes and, if possible, their type."""
        new = column.filter(self.codes(column) == UNKNOWN)
        if self.values.dtype.is_numeric():
            converted = as_text(new).cast(self.values.dtype, strict=False)
            if as_text(converted).equals(as_text(new)):
                new = converted
        return Vocabulary(join([self.values, Vocabulary.of(new).values]))
