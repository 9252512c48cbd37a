"""CSV and TSV files. Every cell is read as text, so that 007 stays 007."""

import csv
import io
import re
from collections import Counter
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
LARGEST_CELL = 32 << 20
_TOO_LONG = "a cell is over the limit of 32 MiB"
_DECIMAL_COMMA = re.compile(rb';[" ]*[+-]?[\d. ]*,\d[\deE+\-% "]*(?:[;\r\n]|$)')


class Header(NamedTuple):
    found: int  # of the sought columns
    names: list[str]
    separator: str
    row: int
    line: int


def find_header(data: bytes, sought: Sequence[Sequence[str]]) -> Header:
    """The first row that names most of the sought columns, with any separator.

    Where none is named, it is the first row that is about as full as those below it.
    """
    head = data[:HEAD_BYTES].decode(errors="replace").replace("\r\r\n", "\n")
    rows = list(_headers(head, sought))
    best = max(rows, key=lambda row: (row.found, len(row.names) > 1, -row.row))
    if best.found:
        return best
    shapes = Counter((row.separator, len(row.names)) for row in rows if len(row.names) > 1)
    shape = max(shapes, key=lambda shape: (shapes[shape], shape[1]), default=None)
    alike = [row for row in rows if (row.separator, len(row.names)) == shape]
    filled = [sum(bool(name.strip()) for name in row.names) for row in alike]
    full = (row for row, n in zip(alike, filled, strict=True) if n > 1 or n == max(filled))
    return next(full, best)


def read_delimited(
    name: str,
    data: bytes,
    header: Header,
    wanted: Wanted,
    optional: Wanted,
    quoting: bool = True,
    headless: bool = False,
) -> Table:
    """The rows below the `header`. Without `quoting`, a quotation mark is just a character.

    A `headless` table has the header's row as its first, and columns named by their places.
    """
    if data[-16:].rstrip().endswith(b"\n```"):  # a table pasted from a chat keeps its fence
        data = data[: data.rindex(b"```")]
    if b"\r\r\n" in data[:HEAD_BYTES]:  # Windows, twice over
        data = data.replace(b"\r\r\n", b"\n")
    present = {role: names for role, names in optional.items() if matching(header.names, names)}
    places = locate(name, header.names, {**wanted, **present})
    try:
        frame = pl.read_csv(
            data,
            has_header=not headless,
            separator=header.separator,
            quote_char='"' if quoting else None,
            skip_lines=header.line - 1,
            infer_schema=False,
            eol_char="\n" if b"\n" in data[:HEAD_BYTES] else "\r",
        )
    except pl.exceptions.PolarsError:
        frame = _read_row_by_row(name, data, header, quoting, headless)
    if not headless:  # polars leaves a header's doubled quotes as they are
        frame = frame.rename(
            {c: c.replace('""', '"') for c in frame.columns if quoting}, strict=False
        )
    if len(header.names) > 1 and all(name.startswith(" ") for name in header.names[1:]):
        frame = frame.with_columns(pl.nth(range(1, frame.width)).str.strip_prefix(" "))
    table = Table.of(name, frame, first_row=header.row + (not headless))
    if len(data) > LARGEST_CELL:
        longest = frame.select(pl.max_horizontal(pl.all().str.len_bytes())).to_series()
        table.refuse(longest > LARGEST_CELL, _TOO_LONG)
    if len(places) > 1 and b'"' in data:
        _refuse_swallowed_rows(table, header.separator, places)
    if len(frame) and not data.endswith((b"\n", b"\r")):
        _refuse_short_ending(table, data, header)
        if places.get("label") == frame.width - 1:
            _refuse_cut_label(table)
    # Spreadsheets write semicolons where the comma is taken as the decimal mark.
    comma = header.separator == ";" and _DECIMAL_COMMA.search(data) is not None
    # A few quick scans spare the cleanest files a look at each id.
    marks = b' ."' if header.separator == "," else b" .,"
    slips = not data.isascii() or any(mark in data for mark in marks)
    return replace(table, decimal_comma=comma, typed_by_hand=slips)


def _records(
    text: str, separator: str, strict: bool = False, quoting: bool = True
) -> Iterator[tuple[int, list[str]]]:
    """Each record with the line on which it starts."""
    csv.field_size_limit(max(csv.field_size_limit(), LARGEST_CELL))
    reader = csv.reader(
        io.StringIO(text, newline=""),
        delimiter=separator,
        strict=strict,
        quoting=csv.QUOTE_MINIMAL if quoting else csv.QUOTE_NONE,
    )
    line = 1
    for record in reader:
        yield line, record
        line = reader.line_num + 1


def _headers(head: str, sought: Sequence[Sequence[str]]) -> Iterator[Header]:
    yield Header(0, [], ",", HEADER_WITHIN + 1, 1)
    for separator in SEPARATORS:
        try:
            for row, (line, names) in enumerate(islice(_records(head, separator), HEADER_WITHIN)):
                found = sum(bool(matching(names, choices)) for choices in sought)
                yield Header(found, names, separator, row + 1, line)
                if found == len(sought) > 0:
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


def _refuse_short_ending(table: Table, data: bytes, header: Header) -> None:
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


def _read_row_by_row(
    name: str, data: bytes, header: Header, quoting: bool, headless: bool
) -> pl.DataFrame:
    """Polars does not say which row it could not read, and stops at an inch mark, as in 5"."""
    row, width, tidy = 0, len(header.names), io.StringIO()
    writer = csv.writer(tidy)
    try:
        for row, (_, cells) in enumerate(
            _records(data.decode(), header.separator, True, quoting), 1
        ):
            if row < header.row:
                continue
            if any(cells[width:]):
                raise InputError(
                    f"{name}, row {row}: {len(cells)} cells, but the header has {width}. "
                    f"Put a cell that holds {header.separator!r} in quotes."
                )
            writer.writerow(cells[:width])
    except csv.Error as error:
        cause = f"a quoted cell does not close properly ({error}); the file may be cut off"
        cause = _TOO_LONG if "field limit" in str(error) else cause
        raise InputError(f"{name}, row {row + 1}: {cause}") from None
    return pl.read_csv(tidy.getvalue().encode(), has_header=not headless, infer_schema=False)
