"""CSV and TSV files. Every cell is read as text, so that 007 stays 007."""

import csv
import io
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import polars as pl

from crowdloom.errors import InputError
from crowdloom.formats.table import Table, Wanted, locate, matching
from crowdloom.wording import quoted

SEPARATORS = ",\t;|"
HEADER_WITHIN = 50  # rows
HEAD_BYTES = 1 << 20
_DECIMAL_COMMA = re.compile(rb';[" ]*[+-]?[\d. ]*,\d[\deE+\-% "]*(?:[;\r\n]|$)')


class _Header(NamedTuple):
    found: int  # of the wanted columns
    names: list[str]
    separator: str
    row: int
    line: int


def read_delimited(
    name: str, data: bytes, wanted: Wanted, likely: Sequence[str], optional: Wanted
) -> Table:
    """The header is the first row that names the wanted or likely columns, with any separator."""
    if data.startswith((b"\xff\xfe", b"\xfe\xff")) or b"\0" in data[:1000]:
        raise InputError(f"{name}: this is not UTF-8 text. Save it as CSV UTF-8.")
    if data[-16:].rstrip().endswith(b"\n```"):  # a table pasted from a chat keeps its fence
        data = data[: data.rindex(b"```")]
    head = data[:HEAD_BYTES].decode(errors="replace")
    sought = [*wanted.values(), *([column] for column in likely)]
    header = max(_headers(head, sought), key=lambda row: (row.found, len(row.names) > 1, -row.row))
    present = {role: names for role, names in optional.items() if matching(header.names, names)}
    places = locate(name, header.names, {**wanted, **present})
    try:
        frame = pl.read_csv(
            data,
            separator=header.separator,
            skip_lines=header.line - 1,
            infer_schema=False,
            eol_char="\n" if "\n" in head else "\r",
        )
    except pl.exceptions.PolarsError:
        frame = _read_row_by_row(name, data, header)
    if len(header.names) > 1 and all(name.startswith(" ") for name in header.names[1:]):
        frame = frame.with_columns(pl.nth(range(1, frame.width)).str.strip_prefix(" "))
    table = Table.of(name, frame, first_row=header.row + 1)
    if len(places) > 1 and b'"' in data:
        _refuse_swallowed_rows(table, header.separator, places)
    if len(frame) and not data.endswith((b"\n", b"\r")):
        _refuse_short_ending(table, data, header)
        if places.get("label") == frame.width - 1:
            _refuse_cut_label(table)
    # Spreadsheets write semicolons where the comma is taken as the decimal mark.
    comma = header.separator == ";" and _DECIMAL_COMMA.search(data) is not None
    return replace(table, decimal_comma=comma)


def _records(text: str, separator: str, strict: bool = False) -> Iterator[tuple[int, list[str]]]:
    """Each record with the line on which it starts."""
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, strict=strict)
    line = 1
    for record in reader:
        yield line, record
        line = reader.line_num + 1


def _headers(head: str, sought: Sequence[Sequence[str]]) -> Iterator[_Header]:
    yield _Header(0, [], ",", HEADER_WITHIN + 1, 1)
    for separator in SEPARATORS:
        try:
            for row, (line, names) in enumerate(islice(_records(head, separator), HEADER_WITHIN)):
                found = sum(bool(matching(names, choices)) for choices in sought)
                yield _Header(found, names, separator, row + 1, line)
                if found == len(sought):
                    break
        except csv.Error:
            continue  # A wrong separator can turn the rest of the file into one long cell.


def _refuse_swallowed_rows(table: Table, separator: str, places: Mapping[str, int]) -> None:
    """Two stray quotes make one valid cell of the rows between them. Its lines give it away."""
    recurring = [places[role] for role in ("worker", "label") if role in places]
    for column in table.frame:
        cells = pl.DataFrame({"lines": column}).with_row_index()
        cells = cells.filter(pl.col("lines").str.contains("\n", literal=True))
        if cells.is_empty():
            continue
        lines = cells.with_columns(pl.col("lines").str.split("\n").list.slice(1)).explode("lines")
        pieces = pl.col("lines").str.strip_chars_end("\r").str.split(separator).list
        rows = lines.filter(
            pieces.len() <= table.frame.width,
            *(
                pieces.get(place, null_on_oob=True).is_in(table.frame[:, place].unique().implode())
                for place in recurring
            ),
        )
        if len(rows):
            cause = "a quotation mark opens a cell that takes in the rows below it"
            raise table.error(rows[0, "index"], f"{cause}. Close the mark or take it out.")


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


def _read_row_by_row(name: str, data: bytes, header: _Header) -> pl.DataFrame:
    """Polars does not say which row it could not read, and stops at an inch mark, as in 5"."""
    try:
        text = data.decode()
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        cause = "this is not UTF-8 text. Save it as CSV UTF-8."
        raise InputError(f"{name}, line {line}: {cause}") from None
    row, width, tidy = 0, len(header.names), io.StringIO()
    writer = csv.writer(tidy)
    try:
        for row, (_, cells) in enumerate(_records(text, header.separator, strict=True), 1):
            if row < header.row:
                continue
            if len(cells) > width:
                raise InputError(
                    f"{name}, row {row}: {len(cells)} cells, but the header has {width}. "
                    f"Put a cell that holds {header.separator!r} in quotes."
                )
            writer.writerow(cells)
    except csv.Error as error:
        cause = f"a quoted cell does not close properly ({error}); the file may be cut off"
        raise InputError(f"{name}, row {row + 1}: {cause}") from None
    return pl.read_csv(tidy.getvalue().encode(), infer_schema=False)
