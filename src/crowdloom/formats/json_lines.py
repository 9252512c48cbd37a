"""JSON Lines files: one object a line."""

import json

import polars as pl

from crowdloom.errors import InputError, require
from crowdloom.formats.table import Table


def read_json_lines(name: str, data: bytes) -> Table:
    data = data.removeprefix(b"\xef\xbb\xbf")
    require(
        not data.lstrip().startswith(b"["),
        f"{name}: this is a JSON array, but JSON Lines has one JSON object on each line",
    )
    try:
        return Table.of(name, pl.read_ndjson(data, infer_schema_length=None))
    except pl.exceptions.PolarsError as error:
        fallback = str(error).splitlines()[0]
    for row, line in enumerate(data.splitlines(), 1):
        if line.strip() and (cause := _fault(line)):
            raise InputError(f"{name}, row {row}: {cause}")
    raise InputError(f"{name}: cannot be read as JSON Lines: {fallback!r}")


def _fault(line: bytes) -> str | None:
    try:
        value = json.loads(line.decode())
    except UnicodeDecodeError:
        return "this is not UTF-8 text"
    except (ValueError, RecursionError):
        return "not a whole JSON object; the file may be cut off"
    return None if isinstance(value, dict) else "each line must hold one JSON object"
