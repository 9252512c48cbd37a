"""The full report of Appen, once Figure Eight and CrowdFlower: a row for each judgment."""

import re
from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from crowdloom.errors import require
from crowdloom.formats.exports.columns import roles_of
from crowdloom.formats.exports.content import described
from crowdloom.formats.exports.export import AND, Export, answers_of, gold_of, is_true, visits_of
from crowdloom.formats.options import TableOptions
from crowdloom.formats.reading import Source
from crowdloom.formats.table import without_blanks

MARKS = ("_unit_id", "_worker_id")
COLUMNS = (*MARKS, "_tainted", "_started_at", "_created_at", "orig_*", "*_gold", "*_gold_reason")
_NO_INPUT = re.compile(r"^_|^orig_|_gold(_reason)?$")


def recognises(header: Sequence[str]) -> bool:
    return "_unit_id" in header


def read(source: Source, options: TableOptions) -> Export:
    table = source.filled(MARKS)
    require(
        "_worker_id" in table.frame,
        f"{table.name}: this is Appen's aggregated report, which has no workers. Download the "
        "full report.",
    )
    table = replace(table, frame=pl.DataFrame(without_blanks(column) for column in table.frame))
    tasks, frame = table.frame["_unit_id"], table.frame
    columns = [name for name in frame.columns if not _NO_INPUT.search(name)]
    roles = roles_of(table, tasks, columns, [c for c in columns if f"{c}_gold" in frame], options)
    labels = {name: _ticks(frame[name]) for name in roles.questions}

    started, ended = (
        table.text(when).str.to_datetime("%m/%d/%Y %H:%M:%S", strict=False)
        for when in ("_started_at", "_created_at")
    )
    page = pl.len().over("_worker_id", pl.lit(started))
    visits = visits_of(
        table,
        task=tasks,
        worker="_worker_id",
        seconds=pl.lit((ended - started).dt.total_seconds()) / page,
        void=pl.when(is_true(table.text("_tainted"))).then(pl.lit("failed quality control")),
    )
    known = {q: _spelt_as(_ticks(table.text(f"{q}_gold")), labels[q]) for q in labels}
    gold = gold_of(known, tasks)
    content = described(replace(table, frame=frame.select(roles.content)), tasks)
    return Export(visits, answers_of(labels), content, gold, notes=roles.notes)


def _ticks(column: pl.Series) -> pl.Series:
    """Line breaks join ticked boxes. Spaces do too, where the same names also stand alone."""
    column = column.str.strip_chars().str.replace_all(r"\s*[\r\n]+\s*", AND)
    spellings = column.unique().drop_nulls().to_list()
    alone = {spelling for spelling in spellings if " " not in spelling}
    joined = [spelling.split() for spelling in spellings if " " in spelling]
    names = {name for names in joined for name in names}
    if joined and all(re.fullmatch(r"\[?\w+\]?", name) for name in names):
        known = sum(name in alone or "_" in name for name in names)
        if known >= 0.8 * len(names) and any("_" in name for name in names):
            return column.str.replace_all(r" +", AND)
    return column


def _spelt_as(gold: pl.Series, answers: pl.Series) -> pl.Series:
    """Gold may have an option's wording, "No preference", where answers have no_preference."""

    def slug(text: str) -> str:
        return re.sub(r"[\W_]+", "_", text.casefold()).strip("_")

    names = {slug(n): n for cell in sorted(answers.unique().drop_nulls()) for n in cell.split(AND)}
    cells = gold.unique().drop_nulls()
    return gold.replace({c: AND.join(names.get(slug(n), n) for n in c.split(AND)) for c in cells})
