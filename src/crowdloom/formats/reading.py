"""Any supported file or frame, as a table whose wanted columns have their standard names."""

import os
from codecs import BOM_UTF8
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from crowdloom.data.vocabulary import as_text, fold
from crowdloom.errors import InputError, require
from crowdloom.formats.delimited import read_delimited
from crowdloom.formats.formulas import unguard
from crowdloom.formats.frames import to_polars
from crowdloom.formats.json_lines import read_json_lines
from crowdloom.formats.options import TableOptions
from crowdloom.formats.table import Table, Wanted, is_blank, locate

# A path, a pandas frame or a polars frame.
TableLike = Any

LARGEST_FILE = 8 << 30
UNSUPPORTED = {".xlsx", ".xls", ".ods", ".gz", ".zip"}
PARQUET = {".parquet", ".pq"}
JSON_LINES = {".jsonl", ".ndjson", ".json"}
ENDINGS = {".csv", ".tsv", ".txt"} | PARQUET | JSON_LINES | UNSUPPORTED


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
    if not isinstance(source, str | os.PathLike):
        return Table.of(what, to_polars(source, what))
    table = _read_file(Path(source), wanted, likely, optional or {}, options.raw_csv)
    return replace(table, folder=Path(source).parent)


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
    return _without_empty_rows(table, roles)


def _read_file(
    path: Path, wanted: Wanted, likely: Sequence[str], optional: Wanted, raw_csv: bool
) -> Table:
    name, ending = str(path), path.suffix.lower()
    require(
        ending not in UNSUPPORTED,
        f"{name}: {ending} files are not read. Save it as CSV, TSV, Parquet or JSON Lines.",
    )
    require(not path.is_dir(), f"{name}: this is a folder. Name a table in it.")
    try:
        require(path.stat().st_size <= LARGEST_FILE, f"{name}: larger than the limit of 8 GiB")
        # As bytes, so that polars takes no name for a pattern or an address, and pipes work.
        data = path.read_bytes().removeprefix(BOM_UTF8)
    except OSError as error:
        raise InputError(f"{name}: {error.strerror}") from None
    require(bool(data.lstrip()), f"{name}: the file is empty")
    if ending in PARQUET:
        try:
            return Table.of(name, pl.read_parquet(data))
        except pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError:
            raise InputError(f"{name}: not a whole Parquet file; it may be cut off") from None
    data = data.replace(b"\n" + BOM_UTF8, b"\n")  # left where files were joined
    if ending in JSON_LINES:
        return read_json_lines(name, data)
    table = read_delimited(name, data, wanted, likely, optional)
    return table if raw_csv else replace(table, frame=pl.DataFrame(map(unguard, table.frame)))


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
