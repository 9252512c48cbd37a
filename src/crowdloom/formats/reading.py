"""Any supported file or frame, as a table whose wanted columns have their standard names."""

import os
from collections.abc import Callable, Iterable, Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import polars as pl

from crowdloom.data.vocabulary import as_text, fold
from crowdloom.errors import InputError, require
from crowdloom.formats.delimited import Header, find_header, read_delimited
from crowdloom.formats.files import PARQUET, WORKBOOK, Document, read_document
from crowdloom.formats.formulas import unguard
from crowdloom.formats.frames import FrameKind, to_polars, with_index
from crowdloom.formats.ids import tidied
from crowdloom.formats.options import TableOptions
from crowdloom.formats.records import Records
from crowdloom.formats.table import Table, Wanted, is_blank, locate, matching
from crowdloom.formats.workbooks import sheets_of
from crowdloom.wording import quoted, some

# A path, a pandas frame or a polars frame.
TableLike = Any
_BY_TASK = ("answers", "gold", "truth", "tasks")


class Source:
    """A frame, a file or a sheet, whose header can be looked at before it is read."""

    def __init__(
        self, given: Document | Table, options: TableOptions, row_names: pl.Series | None = None
    ) -> None:
        self._given, self._options, self.name = given, options, given.name
        self.row_names = row_names
        self.title = given.title if isinstance(given, Document) else given.name
        self.notes, self.folder = given.notes, given.folder
        self._spelling: Callable[[str], str] | None = None

    def spelt(self, spelling: Callable[[str], str]) -> Source:
        """The same, with each column's name as `spelling` gives it."""
        other = copy(self)
        other._spelling = spelling
        return other

    @cached_property
    def records(self) -> Records | None:
        """If it is JSON."""
        given = self._given
        is_json = isinstance(given, Document) and given.ending not in PARQUET and given.is_json
        return Records(self.name, given.data) if is_json and isinstance(given, Document) else None

    def header(self, sought: Sequence[Sequence[str]]) -> list[str]:
        """The names in the row that has most of the `sought` ones."""
        if self.records is not None:
            return list(self.records.first)
        found = self._header(sought)
        return self._typed.frame.columns if found is None else found.names

    def table(
        self,
        wanted: Wanted,
        likely: Sequence[str] = (),
        optional: Wanted | None = None,
        **layout: bool,
    ) -> Table:
        """The table under its own header. `layout` is that of `read_delimited`."""
        given, options = self._given, self._options
        header = self._header([*wanted.values(), *([column] for column in likely)])
        if header is None or isinstance(given, Table):
            table = self._typed
        else:
            table = read_delimited(self.name, given.data, header, wanted, optional or {}, **layout)
            table = replace(table, typed_by_hand=table.typed_by_hand and not options.exact_ids)
            if options.multi and "label" in wanted:  # 1,2 are two ticks
                table = replace(table, decimal_comma=False)
            if not options.raw_csv:
                table = replace(table, frame=pl.DataFrame(map(unguard, table.frame)))
        if self._spelling is not None:
            names = dict(zip(map(self._spelling, table.frame.columns), table.frame, strict=True))
            table = replace(table, frame=pl.DataFrame(names))
        return replace(table, folder=given.folder, notes=self.notes)

    def filled(self, likely: Sequence[str], quoting: bool = True) -> Table:
        """The table without its empty rows, or its header where files were pasted together."""
        table = self.table({}, likely, quoting=quoting)
        marks = [table.text(name) for name in likely if name in table.frame]
        if not marks or not (marks[0].is_null() | (marks[0] == marks[0].name)).any():
            return table
        return _without_empty_rows(
            table.where(marks[0].ne_missing(marks[0].name)), (marks[0].name,)
        )

    def separator(self, likely: Sequence[str]) -> str | None:
        header = self._header([[name] for name in likely])
        return header and header.separator

    def json(self) -> Records:
        if self.records is None:
            raise InputError(f"{self.name}: this export is read only as JSON or JSON Lines")
        return self.records

    def dicts(self) -> Iterable[tuple[int, dict[str, Any]]]:
        """Each row of JSON, of Parquet or of a frame, with its number."""
        if self.is_text or self.records is not None:
            return self.json().checked().decoded(dict)
        return enumerate(self._typed.frame.iter_rows(named=True), 1)

    @property
    def is_text(self) -> bool:
        given = self._given
        return isinstance(given, Document) and given.ending not in PARQUET and not self.records

    def _header(self, sought: Sequence[Sequence[str]]) -> Header | None:
        given = self._given
        return (
            find_header(given.data, sought)
            if self.is_text and isinstance(given, Document)
            else None
        )

    @cached_property
    def _typed(self) -> Table:
        if isinstance(self._given, Table):
            return self._given
        if self.records is not None:
            return self.records.table()
        try:
            return Table.of(self.name, pl.read_parquet(self._given.data))
        except pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError:
            raise InputError(f"{self.name}: not a whole Parquet file; it may be cut off") from None


def sources_of(given: TableLike, what: str, options: TableOptions) -> list[Source]:
    """One, or one for each sheet of a workbook. `what` names a frame in messages."""
    if isinstance(given, Source):
        return [given]
    if not isinstance(given, str | os.PathLike):
        has_tasks = FrameKind.of(given).library != "pandas" or options.task_column in given
        frame, index = with_index(given) if what in _BY_TASK and not has_tasks else (given, None)
        return [Source(Table.of(what, to_polars(frame, what)), options, index)]
    document = read_document(Path(given), options.encoding)
    if document.ending not in WORKBOOK:
        return [Source(document, options)]
    sheets = sheets_of(document)
    if options.sheet is not None and what in ("answers", "history") and len(sheets) > 1:
        titles = [sheet.title for sheet in sheets]
        sheets = [sheets[place] for place in matching(titles, [options.sheet])[:1]]
        require(bool(sheets), f"{given}: no sheet {quoted(options.sheet)}; it has {some(titles)}")
    return [Source(sheet, options) for sheet in sheets]


def one_source(given: TableLike, what: str, options: TableOptions, wanted: Wanted) -> Source:
    """Of several sheets, the one that is called `what`, or the only one with the columns."""
    sheets = sources_of(given, what, options)
    if len(sheets) == 1:
        return sheets[0]
    sought = list(wanted.values())
    fitting = [s for s in sheets if fold(s.title) == what] or [
        s for s in sheets if all(matching(s.header(sought), names) for names in sought)
    ]
    advice = "Pick one with --sheet" if what == "history" else f"Name one of them {quoted(what)}"
    require(
        len(fitting) <= 1,
        f"{given}: several sheets could be the {what}: "
        f"{some([sheet.title for sheet in fitting])}. {advice}.",
    )
    return (fitting or sheets)[0]


def read_table(
    source: TableLike, what: str, options: TableOptions, *roles: str, likely: Sequence[str] = ()
) -> Table:
    """Read a table with a column for each role. `what` names a frame in messages.

    `likely` columns help to find the header of a file that has no roles.
    Empty rows, and headers repeated where files were pasted together, are dropped.
    """
    wanted = options.names(*roles)
    return with_roles(open_table(source, what, options, wanted, likely), wanted)


def open_table(
    source: TableLike,
    what: str,
    options: TableOptions,
    wanted: Wanted,
    likely: Sequence[str] = (),
    optional: Wanted | None = None,
) -> Table:
    """The table under its own header. A file's `optional` columns are checked if it has them."""
    return one_source(source, what, options, wanted).table(wanted, likely, optional)


def with_roles(table: Table, wanted: Wanted) -> Table:
    """Give each role's column its standard name, and drop the rows that are no data."""
    header, roles = table.frame.columns, tuple(wanted)
    names = {header[place]: role for role, place in locate(table.name, header, wanted).items()}
    shadowed = [column for column in header if column in roles and column not in names]
    table = replace(table, frame=table.frame.drop(shadowed).rename(names))
    for role in roles:
        table = table.with_column(_plain(table, role))
    if not roles:
        return table
    table = _without_headers(table, header, {role: name for name, role in names.items()})
    return tidied(_without_empty_rows(table, roles), roles)


def _plain(table: Table, role: str) -> pl.Series:
    column = table.frame[role]
    table.require_plain(column, role)
    if column.dtype.is_float() and role in ("task", "worker"):
        cause = f"the {role} id is too long for a column of decimal numbers, and has lost digits"
        table.refuse((column.abs() > 2**53) & column.is_finite(), cause)
    return as_text(column) if column.dtype in (pl.Categorical, pl.Enum, pl.Null) else column


def _without_headers(table: Table, header: list[str], names: dict[str, str]) -> Table:
    """Drop repeats of the header. `names` has the column name of each role."""
    if any(table.frame[role].dtype != pl.String for role in names):
        return table
    first = table.frame[next(iter(names))]
    if not first.is_in([*header, *map(fold, header), *map(str.title, header)]).any():
        return table
    cells = table.frame.select(pl.col(names).str.strip_chars().str.to_lowercase())
    same, any_order = cells.select(
        same=pl.all_horizontal(pl.col(role) == fold(name) for role, name in names.items()),
        any_order=pl.all_horizontal(pl.all().is_in([fold(name) for name in header if name])),
    ).fill_null(False)
    if len(names) > 1:
        table.refuse(any_order & ~same, "a second header has the columns in another order")
    return table.where(~same)


def _without_empty_rows(table: Table, roles: tuple[str, ...]) -> Table:
    if not is_blank(table.frame[roles[0]]).any():
        return table
    # A row of a tasks table is empty only if its content is too.
    columns = roles if len(roles) > 1 else table.frame.columns
    blanks = pl.DataFrame([is_blank(table.frame[column]).rename(column) for column in columns])
    return table.where(~blanks.select(pl.all_horizontal(pl.all())).to_series())


def as_list(given: Any) -> list[Any]:
    """Where several things are allowed, one may be given bare."""
    if given is None:
        return []
    return list(given) if isinstance(given, list | tuple) else [given]
