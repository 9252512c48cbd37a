"""Zooniverse's classifications: a row for each, with the answers as JSON in a cell."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import polars as pl

from crowdloom.formats.exports.content import Contents
from crowdloom.formats.exports.export import (
    ANSWERS,
    Export,
    is_scalar,
    is_true,
    text_of,
    ticked,
    visits_of,
)
from crowdloom.formats.options import TableOptions
from crowdloom.formats.reading import Source
from crowdloom.formats.records import json_cells
from crowdloom.formats.table import Table
from crowdloom.wording import counted, some

MARKS = ("classification_id", "user_name", "annotations", "subject_ids")
COLUMNS = (*MARKS, "gold_standard", "workflow_id", "workflow_version", "metadata", "subject_data")


def recognises(header: Sequence[str]) -> bool:
    return set(MARKS) <= {*header}


def read(source: Source, options: TableOptions) -> Export:
    """Questions go by their keys, such as T0; with several workflows, by workflow/key."""
    table = source.filled(MARKS)
    seconds = (_time(table, "finished_at") - _time(table, "started_at")).dt.total_milliseconds()
    gold = is_true(table.text("gold_standard"))
    visits = visits_of(
        table, task="subject_ids", worker="user_name", seconds=seconds / 1000, gold=gold
    )
    export = Export(visits, pl.DataFrame(schema=ANSWERS), _subjects(table))

    workflow = table.text("workflow_id").fill_null("")
    prefix = (
        workflow + "/" if workflow.n_unique() > 1 else workflow.clear(len(workflow)).fill_null("")
    )
    cells = pl.DataFrame({"prefix": prefix, "cell": table.text("annotations")})
    distinct = cells.unique(maintain_order=True).drop_nulls().with_row_index("kind")
    values = json_cells(table, cells["cell"], "annotations")
    said, surveys, wording = [], set(), dict[str, Counter[str]]()
    for kind, start, cell in distinct.iter_rows():
        for key, value, text in _annotations(values[cell]):
            question, label = start + key, _label(value)
            first = next(iter(value), None) if isinstance(value, list) else value
            if isinstance(first, dict) and "choice" in first:
                surveys.add(question)
                export.types[question] = "choice"
            elif isinstance(value, list) and is_scalar(first):
                export.types[question] = "multi"
            if label is None:
                export.refused[question] = "drawn marks"
            else:
                said.append((kind, question, label))
            if text:
                wording.setdefault(question, Counter())[text] += 1
    labels = pl.DataFrame(said, {"kind": pl.UInt32, "question": str, "label": str}, orient="row")
    # A survey with no choice was not answered, since "nothing here" is one of its choices.
    labels = labels.filter(~(pl.col("question").is_in(surveys) & (pl.col("label") == "")))
    kinds = (
        cells.with_row_index("visit").join(distinct, on=["prefix", "cell"]).select("visit", "kind")
    )
    export.answers = (
        kinds.join(labels, on="kind").select(*ANSWERS).sort("visit", maintain_order=True)
    )

    if surveys:
        export.notes.append(f"The follow-up questions of {some(sorted(surveys))} are left out.")
    asked = [
        f"{q} is {some([*texts], 2)}" for q, texts in wording.items() if q not in export.refused
    ]
    export.notes += [f"{'; '.join(asked[:10])}."] * bool(asked)
    if (versions := table.text("workflow_version").n_unique()) > 1:
        export.notes.append(
            f"It mixes {counted(versions, 'workflow version')}. If labels were renamed between "
            "them, give a --label-map."
        )
    return export


def _annotations(value: Any) -> Iterator[tuple[str, Any, str | None]]:
    """Each question's key, value and wording. A combo holds further questions."""
    for annotation in value if isinstance(value, list) else ():
        if not isinstance(annotation, dict) or (given := annotation.get("value")) is None:
            continue
        if isinstance(given, list) and given and isinstance(given[0], dict) and "task" in given[0]:
            yield from _annotations(given)
        else:
            text = annotation.get("task_label")
            yield str(annotation.get("task")), given, text if isinstance(text, str) else None


def _label(value: Any) -> str | None:
    """Of a choice, ticked boxes, a survey or dropdowns, each of which narrows the last."""
    if is_scalar(value):
        return text_of(value)
    items = value if isinstance(value, list) else [value]
    chosen = [
        item.get("choice", item.get("label") if "select_label" in item else None)
        if isinstance(item, dict)
        else item
        for item in items
    ]
    if any(isinstance(item, dict) and "select_label" in item for item in items):
        return " > ".join(text_of(step) for step in chosen if is_scalar(step))
    return ticked(dict.fromkeys(chosen)) if all(map(is_scalar, chosen)) else None


def _time(table: Table, key: str) -> pl.Series:
    text = table.text("metadata").str.extract(rf'"{key}":\s*"([\dT:.-]+)')
    return text.str.to_datetime("%Y-%m-%dT%H:%M:%S%.f", strict=False)


def _subjects(table: Table) -> Table:
    """Whether a subject has retired gives its outcome away."""
    first, contents = (
        table.where(table.frame["subject_ids"].is_first_distinct()),
        Contents(table.name),
    )
    cells = first.text("subject_data")
    values = json_cells(first, cells, "subject_data")
    for row, task, cell in zip(first.rows, first.text("subject_ids"), cells, strict=True):
        fields = values[cell].get(task) if isinstance(values.get(cell), dict) else None
        fields = fields if isinstance(fields, dict) else {}
        fields.pop("retired", None)
        contents.add(row, task, fields)
    return contents.table()
