"""Toloka's assignments: a row for each task of each page."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from crowdloom.errors import require
from crowdloom.formats.exports.content import described
from crowdloom.formats.exports.export import Export, answers_of, gold_of, visits_of
from crowdloom.formats.options import TableOptions
from crowdloom.formats.reading import Source
from crowdloom.formats.table import Table

MARKS = ("ASSIGNMENT:worker_id",)
_OWN = ("task_id", "assignment_id", "status", "started", "submitted")
COLUMNS = (*MARKS, *(f"ASSIGNMENT:{name}" for name in _OWN), "INPUT:*", "OUTPUT:*", "GOLDEN:*")


def recognises(header: Sequence[str]) -> bool:
    return any(name.startswith("OUTPUT:") for name in header) and any(
        name.startswith(("INPUT:", "ASSIGNMENT:")) for name in header
    )


def read(source: Source, options: TableOptions) -> Export:
    table = source.filled(MARKS)
    require(
        MARKS[0] in table.frame,
        f"{table.name}: a Toloka export with no workers. Download it with the column {MARKS[0]}.",
    )
    inputs, outputs, golden = (_columns(table, p) for p in ("INPUT:", "OUTPUT:", "GOLDEN:"))
    tasks = table.text("ASSIGNMENT:task_id")
    if "ASSIGNMENT:task_id" not in table.frame:
        require(bool(inputs), f"{table.name}: a Toloka export with no task ids and no inputs")
        tasks = pl.select(pl.concat_str(*inputs.values(), separator=" | ", ignore_nulls=True))[:, 0]
    status = table.keyword("ASSIGNMENT:status")
    started, submitted = (
        table.text(f"ASSIGNMENT:{when}").str.to_datetime("%Y-%m-%dT%H:%M:%S%.f", strict=False)
        for when in ("started", "submitted")
    )
    page = pl.len().over(pl.lit(table.text("ASSIGNMENT:assignment_id")), pl.lit(started), MARKS[0])
    visits = visits_of(
        table,
        task=tasks,
        worker=MARKS[0],
        seconds=pl.lit((submitted - started).dt.total_milliseconds() / 1000) / page,
        void=pl.when(~status.is_in(["approved", "accepted", "submitted"])).then(status),
    )
    gold = gold_of(golden, tasks)
    content = described(replace(table, frame=pl.DataFrame(inputs)), tasks)
    return Export(visits, answers_of(outputs), content, gold)


def _columns(table: Table, prefix: str) -> dict[str, pl.Series]:
    names = [name for name in table.frame.columns if name.startswith(prefix)]
    return {name.removeprefix(prefix): table.text(name) for name in names}
