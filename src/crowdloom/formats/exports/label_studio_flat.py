"""Label Studio's JSON-MIN and CSV: a row for each annotation, with the task's data beside it."""

import json
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from crowdloom.formats.exports import label_studio
from crowdloom.formats.exports.columns import roles_of
from crowdloom.formats.exports.content import described
from crowdloom.formats.exports.export import Export, answers_of, visits_of
from crowdloom.formats.options import TableOptions
from crowdloom.formats.reading import Source
from crowdloom.formats.records import json_cell
from crowdloom.formats.table import Table, without_blanks

MARKS = ("annotation_id", "annotator", "id")
OWN = {*MARKS, "created_at", "updated_at", "lead_time", "agreement", "draft_created_at"}


def recognises(header: Sequence[str]) -> bool:
    return set(MARKS) <= {*header}


def read(source: Source, options: TableOptions) -> Export:
    table = _table(source)
    frame = pl.DataFrame(without_blanks(column) for column in table.frame)
    done = frame["annotation_id"].is_not_null()  # the others are tasks that nobody has had
    everything, table = replace(table, frame=frame), replace(table, frame=frame).where(done)
    columns = [name for name in frame.columns if name not in OWN]
    cells = {name: _results(table.frame[name]) for name in columns}
    roles = roles_of(table, table.frame["id"], columns, [n for n in columns if cells[n]], options)

    seconds = table.text("lead_time").str.replace(",", ".").cast(pl.Float64, strict=False)
    visits = visits_of(table, task="id", worker="annotator", seconds=seconds)
    labels, types, refused = {}, dict[str, str](), {}
    for name in roles.questions:
        values = cells[name]
        found = {cell: label_studio.label_of(value) for cell, value in values.items()}
        if odd := [cell for cell, label in found.items() if label is None]:
            refused[name] = label_studio.holding(values[odd[0]])
            continue
        labels[name] = table.frame[name].replace({c: f[1] for c, f in found.items() if f})
        if kinds := [label[0] for label in found.values() if label]:
            types[name] = kinds[0]
        elif options.is_multi(name):
            types[name] = "boxes"
    content = described(replace(everything, frame=frame.select(roles.content)), frame["id"])
    return Export(visits, answers_of(labels), content, None, types, refused, notes=roles.notes)


def _table(source: Source) -> Table:
    """As text. What JSON-MIN nests, CSV has as JSON in a cell."""
    if source.is_text:
        return source.filled(MARKS)
    records = dict(source.dicts())
    names = dict.fromkeys(name for record in records.values() for name in record)
    columns = {name: [_text(record.get(name)) for record in records.values()] for name in names}
    frame = pl.DataFrame(columns, dict.fromkeys(names, pl.String))
    return Table(source.name, frame, pl.Series(list(records), dtype=pl.UInt32), source.folder)


def _text(value: Any) -> str | None:
    if value is None or isinstance(value, str):
        return value
    whole = isinstance(value, float) and value.is_integer()  # a frame's ids, beside gaps
    return json.dumps(int(value) if whole else value, ensure_ascii=False, default=str)


def _results(column: pl.Series) -> dict[str, dict[str, Any]]:
    """The cells that hold a result's value, such as {"choices": […]} or [{"rating": 4}]."""
    keys = "|".join([*label_studio.TYPES, *label_studio.HOLDS, "labels"])
    marked = column.filter(column.str.contains(rf'^\[?\s*\{{.*"({keys})"\s*:')).unique()
    values = {}
    for cell in marked:
        try:
            value = json_cell(cell)
        except ValueError:
            continue
        value = value[0] if isinstance(value, list) else value
        # A task's own data may be JSON too, with a text among other fields.
        if (
            label_studio.label_of(value)
            or {"start", "x", "points"} & {*value}
            or [*value] == ["text"]
        ):
            values[cell] = value
    return values
