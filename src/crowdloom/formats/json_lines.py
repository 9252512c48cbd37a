"""JSON Lines files: one object a line."""

import json
from contextlib import suppress
from typing import Any

import polars as pl

from crowdloom.errors import InputError, require
from crowdloom.formats.frames import from_objects
from crowdloom.formats.table import Table

MOST_FIELDS = 10_000


def read_json_lines(name: str, data: bytes) -> Table:
    require(
        not data.lstrip().startswith(b"["),
        f"{name}: this is a JSON array, but JSON Lines has one JSON object on each line",
    )
    with suppress(pl.exceptions.PolarsError):
        return Table.of(name, pl.read_ndjson(data, infer_schema_length=None))
    # Polars names no row, and also stops at NaN and at a field whose shape varies.
    lines = enumerate(data.splitlines(), 1)
    rows = {row: _object(line, f"{name}, row {row}") for row, line in lines if line.strip()}
    fields = dict.fromkeys(field for row in rows.values() for field in row)
    require(len(fields) <= MOST_FIELDS, f"{name}: over the limit of {MOST_FIELDS:,} fields")
    columns = {field: from_objects([row.get(field) for row in rows.values()]) for field in fields}
    return Table(name, pl.DataFrame(columns), pl.Series(list(rows), dtype=pl.UInt32))


def _object(line: bytes, place: str) -> dict[str, Any]:
    try:
        value = json.loads(line.decode(), parse_constant=lambda _: None)
        json.dumps(value, ensure_ascii=False).encode()  # half of a surrogate pair is no text
    except UnicodeError:
        raise InputError(f"{place}: this is not UTF-8 text") from None
    except ValueError, RecursionError:
        raise InputError(f"{place}: not a whole JSON object; the file may be cut off") from None
    if not isinstance(value, dict):
        raise InputError(f"{place}: each line must hold one JSON object")
    return value
