"""The options that say how files are read. Each is a keyword of `TableOptions`."""

import csv
import inspect
import io
from collections.abc import Callable, Mapping
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from crowdloom.errors import require

Options = Mapping[str, tuple[Any, Any]]  # each with its annotation and its default


def _text(default: str | None, metavar: str, help: str) -> tuple[Any, Any]:
    return Annotated[str | None, Option(metavar=metavar, help=help)], default


def _texts(name: str, metavar: str, help: str) -> tuple[Any, Any]:
    return Annotated[
        list[str] | None, Option(name, metavar=metavar, help=f"{help} Repeatable.")
    ], None


def _flag(name: str, help: str, default: bool = False) -> tuple[Any, Any]:
    return Annotated[bool, Option(name, help=help)], default


TEXT: Options = {
    "task_column": _text("task", "NAME", "The column, or an export's field, of task ids."),
    "encoding": _text(None, "NAME", "Of the files that are not UTF-8. By default it is detected."),
    "exact_ids": _flag("--exact-ids", "Keep the outer spaces of ids, and 1.0 apart from 1."),
    "raw_csv": _flag(
        "--raw-csv", "Neither add nor strip the apostrophe that guards against formulas."
    ),
}
COLUMNS: Options = {
    **TEXT,
    "worker_column": _text("worker", "NAME", "The column of worker ids."),
    "label_column": _text("label", "NAME", "The column of labels."),
    "sheet": _text(None, "NAME", "The sheet of a workbook to read."),
    "missing": _texts("--missing", "TEXT", "A label that means no answer, such as NA."),
}
LAYOUT: Options = {
    **COLUMNS,
    "questions": _texts("--question", "NAME", "Take only this question, or its column."),
    "raters": _text(None, "A,B,...", "A wide table's columns of answers: names, letters or C:F."),
    "worker_per_file": _flag("--worker-per-file", "Each file is the work of one person."),
    "predictions": _flag("--predictions", "An export's model predictions join as workers."),
    "export_content": _flag(
        "--export-content/--no-export-content", "Use the task content beside the answers.", True
    ),
}
LABELS: Options = {
    "classes": _text(
        None, "A,B,...", "Every allowed label, as a CSV row; it may hold ones with no votes."
    ),
    "multi": _texts("--multi", "QUESTION", 'It is tick-all-that-apply; "label" if it has no name.'),
    "ordered": _flag("--ordered", "The classes are a scale: of numbers, or as in --classes."),
    "order": _texts("--order", "[QUESTION=]A,B,...", "A scale's classes, from low to high."),
    "label_map": _texts(
        "--label-map", "OLD=NEW|FILE", "Rename a label, or those in a table of from, to."
    ),
    "blank_label": _text(None, "LABEL", "Read a blank label as this one, and do not skip it."),
    "exact_labels": _flag(
        "--exact-labels", "Keep apart labels that differ in case, outer spaces or 1.0 for 1."
    ),
}
REPEATS: Options = {
    "repeats": _text(
        "share", "RULE", "A worker's answers on one task share a voice; or first, last, all."
    ),
}
HISTORY: Options = {
    "count_column": _text(None, "NAME", 'A history\'s column of counts; "" for none.'),
    "place_column": _text(None, "NAME", 'A history\'s column of places; "" for none.'),
    "date_column": _text(None, "NAME", 'A history\'s column of dates; "" for none.'),
    "date_order": _text(None, "ORDER", "How to read a date like 01/02/03: dmy, mdy or ymd."),
}


def takes(*groups: Options) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Add these options to a command, which finds their values in its context."""
    options = {name: option for group in groups for name, option in group.items()}

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @wraps(command)
        def run(**given: Any) -> None:
            command(**{name: value for name, value in given.items() if name not in options})

        own = inspect.signature(command)
        added = [
            inspect.Parameter(
                name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=kind
            )
            for name, (kind, default) in options.items()
        ]
        signature = own.replace(parameters=[*own.parameters.values(), *added])
        vars(run)["__signature__"] = signature
        run.__annotations__ = {name: p.annotation for name, p in signature.parameters.items()}
        return run

    return decorate


def parsed(given: dict[str, Any]) -> dict[str, Any]:
    """With the lists and dictionaries that the command line spells as text."""
    keywords = {name: value for name, value in given.items() if value != ()}
    for name in {"classes", "raters"}.intersection(keywords):
        keywords[name] = _row(keywords[name])
    if orders := keywords.pop("order", None):
        named = [order.split("=", 1) for order in orders if "=" in order.partition(",")[0]]
        require(
            len(named) == len(orders) or len(orders) == 1,
            "with several --order, each names its QUESTION=",
        )
        keywords["order"] = {question: _row(row) for question, row in named} or _row(orders[0])
    if maps := keywords.pop("label_map", None):
        keywords["label_map"] = [
            dict([one.split("=", 1)]) if "=" in one and not Path(one).exists() else Path(one)
            for one in maps
        ]
    return keywords


def _row(text: str) -> list[str]:
    rows = csv.reader(io.StringIO(text, newline=""), skipinitialspace=True)
    return [cell for row in rows for cell in row]
