"""JSON files: a list of objects, one object, or one object a line."""

import io
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import Any

import msgspec
import polars as pl

from crowdloom.errors import InputError, require
from crowdloom.formats.frames import from_objects
from crowdloom.formats.table import Table

MOST_FIELDS, DEEPEST = 10_000, 64
_STRING, _BRACKET = re.compile(rb'"(?:[^"\\]++|\\.)*+"'), re.compile(rb"[][{}]")
TOO_DEEP = f"nested deeper than the limit of {DEEPEST} levels"


@dataclass(frozen=True, eq=False)
class Records:
    """A file's objects, each decoded only when it is asked for. Rows are lines, or else places."""

    name: str
    data: bytes

    @cached_property
    def by_line(self) -> bool:
        line = re.match(rb"\s*(\{[^\n]*\})[ \t\r]*(\n\s*\S)?", self.data)
        return line is not None and line[2] is not None

    @cached_property
    def pieces(self) -> Sequence[tuple[int, Any]]:
        """Each record's row and its text."""
        if self.by_line:
            return [(n, line) for n, line in enumerate(io.BytesIO(self.data), 1) if line.strip()]
        if not re.match(rb"\s*\[", self.data):
            return [(1, self.data)]
        try:
            return list(enumerate(msgspec.json.decode(self.data, type=list[msgspec.Raw]), 1))
        except msgspec.DecodeError, RecursionError:
            try:
                values = _leniently(self.data)
            except _Broken as broken:
                raise self._error(1, self.data, *broken.args) from None
            return [(row, msgspec.json.encode(value)) for row, value in enumerate(values, 1)]

    @cached_property
    def first(self) -> dict[str, Any]:
        if self.by_line:  # spares splitting the whole file
            lines = enumerate(io.BytesIO(self.data), 1)
            return self._decoded(*next((n, line) for n, line in lines if line.strip()), dict)
        return self._decoded(*self.pieces[0], dict) if self.pieces else {}

    def decoded[Shape](self, shape: type[Shape]) -> Iterator[tuple[int, Shape]]:
        """Each record with its row. Fields that the `shape` lacks are passed over."""
        decode = msgspec.json.Decoder(shape).decode
        for row, text in self.pieces:
            try:
                yield row, decode(text)
            except msgspec.DecodeError, UnicodeError, RecursionError:
                yield row, self._decoded(row, text, shape)

    def checked(self) -> Records:
        """The same, once it is known that no record is nested too deeply to be taken whole."""
        brackets = self.data.count(b"[") + self.data.count(b"{")
        if brackets > DEEPEST + self.by_line * self.data.count(b"\n{"):
            for row, text in self.pieces:
                if too_deep(bytes(text)):
                    raise self._error(row, text, TOO_DEEP)
        return self

    def table(self) -> Table:
        """A column for each field."""
        self.checked()
        if self.by_line:
            with suppress(pl.exceptions.PolarsError):
                return Table.of(self.name, pl.read_ndjson(self.data, infer_schema_length=None))
        # Polars names no row, and also stops at NaN and at a field whose shape varies.
        rows = dict(self.decoded(dict))
        frame = frame_of(list(rows.values()), self.name)
        return Table(self.name, frame, pl.Series(list(rows), dtype=pl.UInt32))

    def _decoded(self, row: int, text: Any, shape: Any) -> Any:
        try:
            value = _leniently(bytes(text))
        except _Broken as broken:
            raise self._error(row, text, *broken.args) from None
        if not isinstance(value, dict):
            raise self._error(row, text, "each row must be one JSON object")
        try:
            return msgspec.convert(value, shape, strict=False)
        except msgspec.ValidationError as error:
            raise self._error(row, text, f"not as the format has it: {error}") from None

    def _error(self, row: int, text: Any, cause: str, line: int = 1) -> InputError:
        if self.by_line:
            return InputError(f"{self.name}, row {row}: {cause}")
        line += self.data.count(b"\n", 0, max(self.data.find(bytes(text)), 0))
        record = f", record {row}" if len(text) < len(self.data) else ""
        return InputError(f"{self.name}, line {line}{record}: {cause}")


class _Broken(Exception):
    """The cause and, if it is known, the line."""


def frame_of(rows: Sequence[Mapping[str, Any]], name: str) -> pl.DataFrame:
    fields = dict.fromkeys(field for row in rows for field in row)
    require(len(fields) <= MOST_FIELDS, f"{name}: over the limit of {MOST_FIELDS:,} fields")
    return pl.DataFrame({field: from_objects([row.get(field) for row in rows]) for field in fields})


def too_deep(text: bytes) -> bool:
    if text.count(b"[") + text.count(b"{") <= DEEPEST:
        return False
    steps = (1 if mark in b"[{" else -1 for mark in _BRACKET.findall(_STRING.sub(b"", text)))
    return any(depth > DEEPEST for depth in accumulate(steps))


def json_cell(text: str) -> Any:
    """The value of a cell that holds JSON. Raises ValueError, with the cause, if it does not."""
    data = text.encode()
    if too_deep(data):
        raise ValueError(TOO_DEEP)
    try:
        return msgspec.json.decode(data)
    except msgspec.DecodeError:
        raise ValueError("not whole JSON; it may be cut off") from None


def json_cells(table: Table, cells: pl.Series, column: str) -> dict[str, Any]:
    """The value of each distinct cell of one of the table's columns."""
    values = {}
    for cell in cells.drop_nulls().unique(maintain_order=True).to_list():
        try:
            values[cell] = json_cell(cell)
        except ValueError as error:
            raise table.error((cells == cell).arg_true()[0], f"{column} is {error}") from None
    return values


def _leniently(text: bytes) -> Any:
    """Python's own reader also takes NaN, and says where it stops."""
    try:
        value = json.loads(text, parse_constant=lambda _: None)
        msgspec.json.encode(value)  # half of a surrogate pair is no text
    except RecursionError:
        raise _Broken(TOO_DEEP) from None
    except UnicodeError:
        raise _Broken("this is not UTF-8 text") from None
    except ValueError as error:
        cause = "not a whole JSON object; the file may be cut off"
        raise _Broken(cause, getattr(error, "lineno", 1)) from None
    return value
