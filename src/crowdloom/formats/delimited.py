"""CSV and TSV files. Every cell is read as text, so that 007 stays 007."""

import csv
import io
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import polars as pl

from crowdloom.errors import InputError
from crowdloom.formats.table import Table, Wanted, locate, matching
from crowdloom.wording import quoted

SEPARATORS = ",\t;|"
HEADER_WITHIN = 50  # rows
HEAD_BYTES = 1 << 20


class _Header(NamedTuple):
    found: int  # of the wanted columns
    names: list[str]
    separator: str
    row: int
    line: int


def read_delimited(name: str, data: bytes, wanted: Wanted) -> Table:
    """The header is the first row that names the wanted columns, with whichever separator."""
    if data.startswith((b"\xff\xfe", b"\xfe\xff")) or b"\0" in data[:1000]:
        raise InputError(f"{name}: this is not UTF-8 text. Save it as CSV UTF-8.")
    head = data[:HEAD_BYTES].decode("utf-8-sig", "replace")
    header = max(_headers(head, wanted), key=lambda row: (row.found, len(row.names) > 1, -row.row))
    places = locate(name, header.names, wanted)
    try:
        frame = pl.read_csv(
            data,
            separator=header.separator,
            skip_lines=header.line - 1,
            infer_schema=False,
            eol_char="\n" if "\n" in head else "\r",
        )
    except pl.exceptions.PolarsError as error:
        raise _diagnose(name, data, header, str(error)) from None
    if len(header.names) > 1 and all(name.startswith(" ") for name in header.names[1:]):
        frame = frame.with_columns(pl.nth(range(1, frame.width)).str.strip_prefix(" "))
    table = Table.of(name, frame, first_row=header.row + 1)
    if len(frame) and not data.endswith((b"\n", b"\r")):
        _refuse_short_ending(table, data, header)
        if places.get("label") == frame.width - 1:
            _refuse_cut_label(table)
    return table


def _records(text: str, separator: str, strict: bool = False) -> Iterator[tuple[int, list[str]]]:
    """Each record with the line on which it starts."""
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, strict=strict)
    line = 1
    for record in reader:
        yield line, record
        line = reader.line_num + 1


def _headers(head: str, wanted: Wanted) -> Iterator[_Header]:
    yield _Header(0, [], ",", HEADER_WITHIN + 1, 1)
    for separator in SEPARATORS:
        try:
            for row, (line, names) in enumerate(islice(_records(head, separator), HEADER_WITHIN)):
                found = sum(bool(matching(names, choices)) for choices in wanted.values())
                yield _Header(found, names, separator, row + 1, line)
                if found == len(wanted):
                    break
        except csv.Error:
            continue  # A wrong separator can turn the rest of the file into one long cell.


def _refuse_cut_label(table: Table) -> None:
    """A last label that occurs nowhere else, yet begins one that does, has lost its end."""
    labels = table.frame[:, -1]
    last, earlier = labels[-1], labels[:-1].unique()
    if last and last not in earlier and earlier.str.starts_with(last).any():
        cause = f"the file may be cut off at {quoted(last)}. If not, end it with a line break."
        raise table.error(-1, cause)


def _refuse_short_ending(table: Table, data: bytes, header: _Header) -> None:
    """Polars fills a short row with nulls, which would pass for a blank label."""
    if table.frame[-1, -1] is not None:
        return
    cells = [cell for cell in table.frame.row(-1) if cell]
    separator = header.separator.encode()
    lines = data.rsplit(b"\n", 1 + sum(cell.count("\n") for cell in cells))[1:]
    within_cells = sum(cell.count(header.separator) for cell in cells)
    present = 1 + sum(line.count(separator) for line in lines) - within_cells
    if lines and any(cell.strip() for cell in cells) and present < len(header.names):
        cause = f"the file is cut off: its last row has {present} of {len(header.names)} cells"
        raise table.error(-1, cause)


def _diagnose(name: str, data: bytes, header: _Header, fallback: str) -> InputError:
    """Polars does not say which row it could not read, so look for that row."""
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        return InputError(f"{name}, line {line}: this is not UTF-8 text. Save it as CSV UTF-8.")
    row = 0
    try:
        for row, (_, cells) in enumerate(_records(text, header.separator, strict=True), 1):
            if row > header.row and len(cells) > len(header.names):
                return InputError(
                    f"{name}, row {row}: {len(cells)} cells, but the header has "
                    f"{len(header.names)}. Put a cell that holds {header.separator!r} in quotes."
                )
    except csv.Error as error:
        cause = f"a quoted cell does not close properly ({error}); the file may be cut off"
        return InputError(f"{name}, row {row + 1}: {cause}")
    return InputError(
        f"{name}: cannot be read as CSV; is a quotation mark unpaired? {fallback.splitlines()[0]!r}"
    )
