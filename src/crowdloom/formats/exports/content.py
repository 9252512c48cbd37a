"""The task content that comes with the answers."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import msgspec
import polars as pl

from crowdloom.data.vocabulary import as_text, is_plain
from crowdloom.errors import InputError
from crowdloom.formats.labels import label_key
from crowdloom.formats.records import DEEPEST, TOO_DEEP, frame_of, too_deep
from crowdloom.formats.table import Table

# A column of such a name may give the outcome away, or be about who does the work.
# Zooniverse hides a field from its volunteers if the name starts with # or !.
_LEAKS = re.compile(
    r"^[#!]|(?<![a-z])(labels?|answers?|gold|golden|(ground)?truth|gt|true|correct|expected|"
    r"solution|target|class|pred|predict[a-z]*|expert|consensus|majority|retired|agreement|"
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
            raise self._too_deep(row)
        for name, value in fields.items():
            if isinstance(value, dict):
                yield from self._flat(row, value, f"{prefix}{name}.", depth + 1)
            elif not isinstance(value, list) or not any(isinstance(v, list | dict) for v in value):
                yield prefix + name, value
            elif too_deep(msgspec.json.encode(value)):
                raise self._too_deep(row)

    def _too_deep(self, row: int) -> InputError:
        return InputError(f"{self._name}, row {row}: {TOO_DEEP}")


def described(fields: Table, tasks: pl.Series) -> Table:
    """The first row of each of the `tasks`, with its id in front."""
    columns = [c.rename("task text") if c.name.lower() == "task" else c for c in fields.frame]
    frame = pl.DataFrame([tasks.cast(pl.String).rename("task"), *columns])
    return replace(fields, frame=frame, notes=()).where(
        tasks.is_first_distinct() & tasks.is_not_null()
    )


def without_leaks(content: Table, labels: pl.Series) -> tuple[Table, list[str]]:
    """Also without empty columns and spelt-out media. The names of the leaks come with it."""
    classes = {label_key(name, exact=False) for name in labels.drop_nulls().unique()}
    useless, leaks = [], []
    for column in content.frame.drop("task"):
        words = re.sub("(?<=[a-z])(?=[A-Z])", " ", column.name).lower()
        if _is_useless(column):
            useless.append(column.name)
        elif _LEAKS.search(words) or _holds_labels(column, classes):
            leaks.append(column.name)
    return replace(content, frame=content.frame.drop(*leaks, *useless)), leaks


def _holds_labels(column: pl.Series, classes: set[str]) -> bool:
    if not is_plain(column) or not 2 <= column.n_unique() <= 2 * len(classes):
        return False
    keys = [label_key(name, exact=False) for name in as_text(column.drop_nulls().unique())]
    return sum(key in classes for key in keys) >= 0.8 * len(keys)


def _is_useless(column: pl.Series) -> bool:
    if column.null_count() == len(column):
        return True
    if column.dtype != pl.String:
        return False
    spelt_out = column.str.starts_with("data:") | (column.str.len_bytes() > LARGEST_FIELD)
    return 2 * spelt_out.sum() > spelt_out.count()
