"""A table as read, which still knows where each row came from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from crowdloom.data.vocabulary import as_text, fold, is_plain
from crowdloom.errors import InputError, require
from crowdloom.wording import quoted, some

# For each role, such as "task", the names that its column may have, the preferred one first.
Wanted = Mapping[str, Sequence[str]]


@dataclass(frozen=True, eq=False)
class Table:
    """`rows` numbers the rows as the user's own editor or spreadsheet does.

    Paths in the cells start from `folder`. With `decimal_comma`, 1,234 is a little over 1.
    `notes` are sentences for the summary, on how it was read. In a table that may have been
    `typed_by_hand`, stray spaces and 1.0 for 1 make no other id.
    """

    name: str
    frame: pl.DataFrame
    rows: pl.Series
    folder: Path = Path()
    decimal_comma: bool = False
    notes: tuple[str, ...] = ()
    typed_by_hand: bool = False

    @classmethod
    def of(cls, name: str, frame: pl.DataFrame, first_row: int = 1) -> Table:
        stop = first_row + len(frame)
        return cls(name, frame, pl.int_range(first_row, stop, dtype=pl.UInt32, eager=True))

    def where(self, keep: pl.Series) -> Table:
        if keep.all():
            return self
        return replace(self, frame=self.frame.filter(keep), rows=self.rows.filter(keep))

    def with_column(self, values: pl.Series) -> Table:
        return replace(self, frame=self.frame.with_columns(values))

    def text(self, name: str) -> pl.Series:
        """A column as text, with null for a blank; all null if there is no such column."""
        if name in self.frame and is_plain(self.frame[name]):
            return without_blanks(self.frame[name])
        return pl.Series(name, dtype=pl.String).clear(len(self.frame))

    def called(self, name: str) -> str:
        """The column that the caller means by `name`."""
        header = self.frame.columns
        found = matching(header, [name])
        require(bool(found), f"{self.name}: no column {quoted(name)}; it has {some(header)}")
        return header[found[0]]

    def keyword(self, name: str) -> pl.Series:
        """As `text`, in lower case and without outer spaces."""
        return self.text(name).str.strip_chars().str.to_lowercase()

    def noting(self, note: str) -> Table:
        return replace(self, notes=(*self.notes, f"{self.name}: {note}"))

    def error(self, index: int, cause: str) -> InputError:
        return InputError(f"{self.name}, row {self.rows[index]}: {cause}")

    def refuse(self, bad: pl.Series, cause: str) -> None:
        """Raise for the first bad row, if there is one."""
        if bad.any():
            raise self.error(bad.arg_true()[0], cause)

    def require_plain(self, column: pl.Series, role: str) -> None:
        require(
            is_plain(column),
            f"{self.name}: each {role} must be one value, but the column holds {column.dtype}",
        )

    def first_repeat(self, role: str) -> tuple[int, int] | None:
        """For the first id that appears a second time, its first row and its second."""
        ids = self.frame[role]
        again = (~ids.is_first_distinct()).arg_true()
        return ((ids == ids[again[0]]).arg_true()[0], again[0]) if len(again) else None


def matching(header: Sequence[str], names: Sequence[str]) -> list[int]:
    """The columns with the first name that is present, whatever their case or outer spaces."""
    for name in names:
        exact = [place for place, column in enumerate(header) if column == name]
        loose = [place for place, column in enumerate(header) if fold(column) == fold(name)]
        if loose:
            return exact or loose
    return []


def locate(source: str, header: Sequence[str], wanted: Wanted) -> dict[str, int]:
    """The position of each role's column."""
    places: dict[str, int] = {}
    for role, names in wanted.items():
        found = matching(header, names)
        if not found:
            bare = f" If the file has no header, add the line: {','.join(wanted)}"
            raise InputError(
                f"{source}: no column {quoted(names[0])}; its columns are {some(header)}. "
                f"Name the {role} column with --{role}-column."
                + (bare if not places and len(header) == len(wanted) else "")
            )
        if len(found) > 1:
            raise InputError(f"{source}: {len(found)} columns are called {quoted(names[0])}")
        places[role] = found[0]
    return places


def is_blank(values: pl.Series) -> pl.Series:
    """Null, NaN, or text with nothing but spaces."""
    if values.dtype == pl.String:
        # Spaces sort before "!" or after "~", so two quick scans clear most columns.
        if (
            len(values) > values.null_count()
            and "!" <= str(values.min()) <= str(values.max()) < "~"
        ):
            return values.is_null()
        return (values.str.strip_chars_start().str.len_bytes() == 0).fill_null(True)
    return values.is_nan().fill_null(True) if values.dtype.is_float() else values.is_null()


def has_ids(table: Table) -> pl.Series:
    """The rows that name both a task and a worker."""
    return ~is_blank(table.frame["task"]) & ~is_blank(table.frame["worker"])


def without_blanks(values: pl.Series) -> pl.Series:
    """As text, with null for each blank."""
    blank = is_blank(values)
    return as_text(values).set(blank, None) if blank.any() else as_text(values)
