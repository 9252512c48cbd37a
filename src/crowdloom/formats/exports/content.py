"""The task content that comes with the answers."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import polars as pl

from crowdloom.errors import InputError
from crowdloom.formats.records import DEEPEST, frame_of
from crowdloom.formats.table import Table

# A column of such a name may give the outcome away, or be about who does the work.
_LEAKS = re.compile(
    r"(?<![a-z])(labels?|answers?|gold|golden|truth|correct|consensus|majority|retired|agreement|"
    r"votes?|workers?|annotators?|raters?|assignee|reviewer)(?![a-z])"
)
LARGEST_FIELD = 100_000  # characters; a longer one is an image or a sound, spelt out


class Contents:
    """Collects each task's fields. Those of nested objects get names such as meta.source."""

    def __init__(self, name: str) -> None:
        self._name, self._tasks = name, dict[str, tuple[int, dict[str, Any]]]()

    def add(self, row: int, task: object, fields: Mapping[str, Any]) -> None:
        if (key := str(task)) not in self._tasks:
            self._tasks[key] = row, dict(self._flat(row, fields, "", 0))

    def table(self) -> Table:
        rows = pl.Series([row for row, _ in self._tasks.values()], dtype=pl.UInt32)
        frame = frame_of([fields for _, fields in self._tasks.values()], self._name)
        return described(
            Table(self._name, frame, rows), pl.Series(list(self._tasks), dtype=pl.String)
        )

    def _flat(
        self, row: int, fields: Mapping[str, Any], prefix: str, depth: int
    ) -> Iterator[tuple[str, Any]]:
        if depth > DEEPEST:
            raise InputError(
                f"{self._name}, row {row}: nested deeper than the limit of {DEEPEST} levels"
            )
        for name, value in fields.items():
            if isinstance(value, dict):
                yield from self._flat(row, value, f"{prefix}{name}.", depth + 1)
            elif not isinstance(value, list) or not any(isinstance(v, list | dict) for v in value):
                yield prefix + name, value


def described(fields: Table, tasks: pl.Series) -> Table:
    """The first row of each of the `tasks`, with its id in front."""
    columns = [c.rename("task text") if c.name.lower() == "task" else c for c in fields.frame]
    frame = pl.DataFrame([tasks.cast(pl.String).rename("task"), *columns])
    return replace(fields, frame=frame, notes=()).where(
        tasks.is_first_distinct() & tasks.is_not_null()
    )


def without_leaks(content: Table) -> tuple[Table, list[str]]:
    """Also without empty columns and spelt-out media. The names of the leaks come with it."""
    frame = content.frame
    leaks = [
        name
        for name in frame.columns[1:]
        if _LEAKS.search(re.sub("(?<=[a-z])(?=[A-Z])", " ", name).lower())
    ]
    useless = (
        [column.name for column in frame[:, 1:] if _is_useless(column)] if frame.width > 1 else []
    )
    return replace(content, frame=frame.drop({*leaks, *useless})), [
        n for n in leaks if n not in useless
    ]


def _is_useless(column: pl.Series) -> bool:
    if column.null_count() == len(column):
        return True
    if column.dtype != pl.String:
        return False
    spelt_out = column.str.starts_with("data:") | (column.str.len_bytes() > LARGEST_FIELD)
    return 2 * spelt_out.sum() > spelt_out.count()
