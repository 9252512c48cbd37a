"""Amazon MTurk's batch results: a row for each assignment, which may hold several tasks."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

import polars as pl

from crowdloom.formats.exports.content import described
from crowdloom.formats.exports.export import (
    AND,
    Export,
    answers_of,
    is_scalar,
    is_true,
    text_of,
    ticked,
    visits_of,
)
from crowdloom.formats.labels import free_text
from crowdloom.formats.options import TableOptions
from crowdloom.formats.reading import Source
from crowdloom.formats.records import json_cells
from crowdloom.formats.table import Table, matching, without_blanks
from crowdloom.wording import some

MARKS = ("HITId", "WorkerId")
COLUMNS = (
    *MARKS,
    "AssignmentStatus",
    "WorkTimeInSeconds",
    "Answer.taskAnswers",
    "Input.*",
    "Answer.*",
)
Columns = Mapping[str, pl.Series]


def recognises(header: Sequence[str]) -> bool:
    return set(MARKS) <= {*header} and any(name.startswith("Answer.") for name in header)


def read(source: Source, options: TableOptions) -> Export:
    table = source.filled(MARKS)
    inputs, given = (
        {
            c.name.removeprefix(prefix): without_blanks(c)
            for c in table.frame
            if c.name.startswith(prefix)
        }
        for prefix in ("Input.", "Answer.")
    )
    labels, refused = (
        _from_json(table, given.pop("taskAnswers")) if "taskAnswers" in given else ({}, {})
    )
    labels |= _from_columns(given)
    status = table.keyword("AssignmentStatus")
    visits = visits_of(
        table,
        task="HITId",
        worker="WorkerId",
        seconds=table.text("WorkTimeInSeconds").cast(pl.Float64, strict=False),
        void=pl.when(status == "rejected").then(pl.lit("rejected")),
    )
    if matching([options.task_column], ["HITId"]):
        inputs["HITId"] = visits["task"]
    elif not matching([*labels], options.questions) and (slots := _slots(inputs, labels)):
        return replace(_by_slot(table, visits, inputs, labels, slots), refused=refused)
    content = described(replace(table, frame=pl.DataFrame(inputs)), visits["task"])
    return Export(visits, answers_of(labels), content, refused=refused)


def _from_json(table: Table, cells: pl.Series) -> tuple[dict[str, pl.Series], dict[str, str]]:
    """A question holds a value, or a true or false for each option."""
    labels, refused = defaultdict[str, dict[str, str]](dict), {}
    for cell, value in json_cells(table, cells, "Answer.taskAnswers").items():
        for form in value if isinstance(value, list) else [value]:
            for question, given in form.items() if isinstance(form, dict) else ():
                options = given if isinstance(given, dict) else {}
                if is_scalar(given):
                    labels[question][cell] = text_of(given)
                elif options and all(isinstance(on, bool) for on in options.values()):
                    on = [option for option in options if options[option]]
                    labels[question][cell] = ticked(on) if len(options) > 1 else text_of(bool(on))
                elif "label" in options or "labels" in options:  # the classifier elements
                    chosen = options.get("labels", [options.get("label")])
                    labels[question][cell] = ticked(
                        chosen if isinstance(chosen, list) else [chosen]
                    )
                elif given is not None:
                    refused[question] = "no choices"
    columns = {q: cells.replace_strict(by_cell, default=None) for q, by_cell in labels.items()}
    return columns, refused


def _from_columns(given: Columns) -> dict[str, pl.Series]:
    """Columns of true and false, named question.option, are one question. A bar joins ticks."""
    boxes, labels = defaultdict[str, dict[str, pl.Series]](dict), {}
    for name, column in given.items():
        question, _, option = name.partition(".")
        if option and column.drop_nulls().str.to_lowercase().is_in(["true", "false"]).all():
            boxes[question][option] = column
        else:
            labels[re.sub(r"\.labels?$", "", name)] = column.str.replace_all("|", AND, literal=True)
    for question, options in boxes.items():
        on = [pl.when(is_true(column)).then(pl.lit(option)) for option, column in options.items()]
        shown = pl.any_horizontal(column.is_not_null() for column in options.values())
        ticks = pl.select(pl.when(shown).then(pl.concat_str(on, separator=AND, ignore_nulls=True)))
        labels[question] = ticks.to_series() if len(on) > 1 else next(iter(options.values()))
    return labels


def _families(columns: Columns) -> dict[str, dict[int, str]]:
    """image1 and image2 are the family image."""
    families = defaultdict[str, dict[int, str]](dict)
    for name in columns:
        if parts := re.fullmatch(r"(.*?)(\d{1,4})(\D*)", name):
            stem = "_".join(filter(None, (part.strip("_-. ") for part in parts.group(1, 3))))
            families[stem or "answer"][int(parts[2])] = name
    return families


def _slots(inputs: Columns, labels: Columns) -> list[int]:
    """The numbers that both some inputs and some like answers run through.

    Two inputs with a question on both, such as which is better, are one task.
    """
    shown = [set(family) for family in _families(inputs).values()]
    alike = [
        family
        for family in _families(labels).values()
        if len(family) > 1
        and set(family) in shown
        and _overlap([labels[n] for n in family.values()])
    ]
    slots = max((sorted(family) for family in alike), key=len, default=list[int]())
    others = [name for name in labels if not any(name in family.values() for family in alike)]
    paired = len(slots) == 2 and any(free_text(labels[n].drop_nulls()) is None for n in others)
    return [] if paired else slots


def _overlap(columns: Sequence[pl.Series]) -> bool:
    """Whether they share a label, or are too short to tell."""
    labels = pl.concat([column.drop_nulls().unique() for column in columns])
    return labels.is_duplicated().any() or len(labels) <= len(columns)


def _by_slot(
    table: Table, visits: pl.DataFrame, inputs: Columns, labels: Columns, slots: Sequence[int]
) -> Export:
    """A task goes by its input, or by its HIT and slot if it has several."""

    def stacked(columns: Columns) -> tuple[dict[str, pl.Series], list[str]]:
        families = {s: f for s, f in _families(columns).items() if sorted(f) == slots}
        used = {name for family in families.values() for name in family.values()}
        long = {s: pl.concat([columns[f[slot]] for slot in slots]) for s, f in families.items()}
        return long, [name for name in columns if name not in used]

    (shown, common), (asked, others) = stacked(inputs), stacked(labels)
    each = [visits.with_columns(pl.col("task") + f"/{slot}") for slot in slots]
    visits = pl.concat(each).with_columns(pl.col("seconds") / len(slots))
    if len(shown) == 1:
        (only,) = shown.values()
        empty = pl.when(only.is_null()).then(pl.lit("an empty slot"))
        visits = visits.with_columns(task=only, void=pl.coalesce("void", empty))
    shown |= {name: pl.concat([inputs[name]] * len(slots)) for name in common if name not in others}
    content = described(
        replace(table, frame=pl.DataFrame(shown), rows=visits["row"]), visits["task"]
    )
    notes = [f"Each HIT holds {len(slots)} tasks; with --task-column HITId it is one."]
    if others:
        notes.append(f"Left out {some(others)}, which belong to no task's slot.")
    return Export(visits, answers_of(asked), content, notes=notes)
