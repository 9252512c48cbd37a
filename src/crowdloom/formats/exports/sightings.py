"""Records of who saw which species, as a history."""

from collections.abc import Mapping
from dataclasses import replace

import polars as pl

from crowdloom.formats.options import TableOptions
from crowdloom.formats.table import Table
from crowdloom.wording import counted, quoted


def first_of(table: Table, *names: str) -> str:
    return next((name for name in names if name in table.frame), names[0])


def sightings(
    table: Table,
    title: str,
    options: TableOptions,
    unwanted: Mapping[str, pl.Series] | None = None,
    **columns: str,
) -> Table:
    """The `columns` of the roles worker, task, place and date, unless the options name others.

    `unwanted` marks rows to leave out, by reason.
    """
    header = table.frame.columns
    for role, name in options.columns.items():
        if name not in (role, "") and role != "label":
            columns[role] = table.called(name)
    columns = {r: n for r, n in columns.items() if n in header and options.columns.get(r) != ""}
    frame = pl.DataFrame(
        {role: table.text(name).str.strip_chars() for role, name in columns.items()}
    )
    lacking = {f"no {columns[role]}": frame[role].is_null() for role in ("worker", "task")}
    keep, left = pl.repeat(True, len(frame), eager=True), []
    for reason, marked in {**(unwanted or {}), **lacking}.items():
        if count := int((keep & marked).sum()):
            left.append(f"{counted(count, 'row')} ({reason})")
        keep &= ~marked.fill_null(False)
    read = ", ".join(f"{quoted(name)} as the {role}" for role, name in columns.items())
    note = f"{title}; read {read}." + (f" Left out {', '.join(left)}." if left else "")
    return replace(table, frame=frame).where(keep).noting(note)
