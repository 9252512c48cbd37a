"""Label Studio's JSON: a list of tasks with their annotations; and a webhook's body."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from msgspec import Struct, field

from crowdloom.formats.exports.content import Contents
from crowdloom.formats.exports.export import (
    AND,
    MODEL,
    PREDICTION,
    Collector,
    Export,
    is_scalar,
    text_of,
)
from crowdloom.formats.options import TableOptions
from crowdloom.formats.reading import Source

TYPES = {
    "choices": "boxes",
    "taxonomy": "choice",
    "rating": "ordered",
    "number": "ordered",
    "selected": "choice",
}
HOLDS = {"text": "text", "start": "spans", "x": "boxes or points", "points": "shapes"}


class Result(Struct, gc=False):
    from_name: str | None = None  # a relation has none
    type: str | None = None
    value: dict[str, Any] | None = None


class Annotation(Struct, gc=False):
    completed_by: int | str | dict[str, Any] | None = None
    result: list[Result] | None = None
    was_cancelled: bool | None = False
    ground_truth: bool | None = False
    lead_time: float | None = None
    last_action: str | None = None
    model_version: str | None = None


class Task(Struct, gc=False):
    id: int | str | None = None
    data: dict[str, Any] = field(default_factory=dict)
    annotations: list[Annotation] = field(default_factory=list)
    completions: list[Annotation] = field(default_factory=list)  # their name before version 1.0
    predictions: list[int | Annotation] = field(default_factory=list)
    drafts: list[int | Annotation] = field(default_factory=list)


class Webhook(Struct):
    task: Task
    annotation: Annotation


def recognises(header: Sequence[str]) -> bool:
    listed = "data" in header and bool({"annotations", "completions"} & {*header})
    return listed or {"action", "annotation", "task"} <= {*header}


def read(source: Source, options: TableOptions) -> Export:
    work, contents, models = Collector(), Contents(source.name), set[str]()
    for row, task in _tasks(source):
        name = row if task.id is None else task.id
        contents.add(row, name, task.data)
        for done in task.annotations or task.completions:
            by, void = done.completed_by, "skipped" if done.was_cancelled else None
            void = "rejected" if done.last_action == "rejected" else void
            worker = by.get("email") or by.get("id") if isinstance(by, dict) else by
            work.visit(row, name, worker, done.lead_time, bool(done.ground_truth), void)
            _add_results(work, done.result or ())
        for guess in task.predictions:
            if isinstance(guess, int):
                work.dropped["a prediction of which the export has only the id"] += 1
            elif options.predictions:
                models.add(model := guess.model_version or MODEL)
                work.visit(row, name, model)
                _add_results(work, guess.result or ())
            else:
                work.dropped[PREDICTION] += 1
        if task.drafts:
            work.dropped["a draft"] += len(task.drafts)
    return replace(work.export(contents.table()), models=models)


def label_of(value: dict[str, Any]) -> tuple[str, str] | None:
    """The type and the label of a result's value; None if it is about a part of the task."""
    if len(value) != 1:
        return None
    ((key, given),) = value.items()
    if key not in TYPES:
        return None
    if is_scalar(given):
        return TYPES[key], text_of(given)
    if not isinstance(given, list):
        return None
    # A taxonomy's values are paths, and so are nested choices.
    paths = (one if type(one) is str else _path(one) for one in given)
    return TYPES[key], AND.join(paths)


def holding(value: dict[str, Any]) -> str:
    return next((what for key, what in reversed(HOLDS.items()) if key in value), "no choices")


def _path(steps: Any) -> str:
    return (
        " > ".join(text_of(s) for s in steps if is_scalar(s))
        if isinstance(steps, list)
        else text_of(steps)
    )


def _tasks(source: Source) -> Iterator[tuple[int, Task]]:
    records = source.json()
    if "data" in records.first:
        yield from records.decoded(Task)
        return
    for row, hook in records.decoded(Webhook):
        hook.task.annotations = [hook.annotation]
        yield row, hook.task


def _add_results(work: Collector, results: Sequence[Result]) -> None:
    for result in results:
        question, value = result.from_name, result.value or {}
        if question is None:
            work.refused["relations"] = "links between regions"
        elif (found := label_of(value)) is None:
            if question not in work.refused:
                work.refused[question] = holding(value)
        else:
            work.types[question] = found[0]
            work.answer(question, found[1])
