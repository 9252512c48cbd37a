"""What a platform's reader gives: pieces of work, and the answers in each."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from crowdloom.formats.table import Table

# Joins the ticked options in a label. With none ticked the label is empty; with no answer, null.
AND = "\x1f"
VISITS = {
    "row": pl.UInt32,
    "task": pl.String,
    "worker": pl.String,
    "seconds": pl.Float64,
    "gold": pl.Boolean,
    "void": pl.String,
}
ANSWERS = {"visit": pl.UInt32, "question": pl.String, "label": pl.String}
PREDICTION = "a model's prediction; --predictions takes those"
MODEL = "model"


@dataclass(eq=False)
class Export:
    """`visits` has a row for each time that a worker had a task, in the columns `VISITS`. It is
    `gold` if its answers are known to be right, and `void` says why it is no vote, if it is none.

    `answers` has the columns `ANSWERS`, and `gold` the columns task, question and label. `types`
    says of each question whose type the format gives: "choice", "ordered", "multi", or "boxes"
    (checkboxes, of which a visit that says nothing ticks none). `refused` has what the questions
    hold that cannot be aggregated. `dropped` counts what else was left out. `models` are the
    workers who are no people, and who were not shown every question.
    """

    visits: pl.DataFrame
    answers: pl.DataFrame
    content: Table | None = None
    gold: pl.DataFrame | None = None
    types: dict[str, str] = field(default_factory=dict)
    refused: dict[str, str] = field(default_factory=dict)
    dropped: Counter[str] = field(default_factory=Counter)
    notes: list[str] = field(default_factory=list)
    models: set[str] = field(default_factory=set)


class Collector:
    """Builds an export one record at a time."""

    def __init__(self) -> None:
        self._visits: list[tuple[Any, ...]] = []
        self._answers: tuple[list[int], list[str], list[str]] = ([], [], [])
        self.types: dict[str, str] = {}
        self.refused: dict[str, str] = {}
        self.dropped = Counter[str]()

    def visit(
        self,
        row: int,
        task: object,
        worker: object,
        seconds: float | None = None,
        gold: bool = False,
        void: str | None = None,
    ) -> None:
        self._visits.append((row, _id(task), _id(worker), seconds, gold, void))

    def answer(self, question: str, label: str) -> None:
        """One more answer in the latest visit."""
        visits, questions, labels = self._answers
        visits.append(len(self._visits) - 1)
        questions.append(question)
        labels.append(label)

    def export(self, content: Table | None) -> Export:
        columns = zip(*self._visits, strict=True) if self._visits else [()] * len(VISITS)
        visits = pl.DataFrame(dict(zip(VISITS, map(list, columns), strict=True)), VISITS)
        answers = pl.DataFrame(dict(zip(ANSWERS, self._answers, strict=True)), ANSWERS)
        return Export(visits, answers, content, None, self.types, self.refused, self.dropped)


def visits_of(table: Table, **columns: Any) -> pl.DataFrame:
    """A visit for each row of a table, from series or from expressions over it."""
    given = {"row": table.rows, "seconds": None, "gold": False, "void": None} | columns
    return table.frame.with_columns(**given).select(pl.col(n).cast(t) for n, t in VISITS.items())


def answers_of(labels: Mapping[str, pl.Series]) -> pl.DataFrame:
    """From a column for each question, with a row for each visit."""
    frames = (
        column.cast(pl.String)
        .to_frame("label")
        .with_row_index("visit")
        .with_columns(question=pl.lit(name))
        for name, column in labels.items()
    )
    return pl.concat(
        [pl.DataFrame(schema=ANSWERS), *(f.select(*ANSWERS) for f in frames)]
    ).drop_nulls()


def gold_of(labels: Mapping[str, pl.Series], tasks: pl.Series) -> pl.DataFrame:
    """As `answers_of`, for the right answers that stand beside each visit."""
    known = answers_of(labels)
    return known.select("question", "label", task=tasks.gather(known["visit"]))


def is_true(column: pl.Series) -> pl.Series:
    return (
        column.cast(pl.String)
        .str.strip_chars()
        .str.to_lowercase()
        .is_in(["true", "1"])
        .fill_null(False)
    )


def text_of(value: object) -> str:
    """As JSON spells it."""
    return str(value).lower() if isinstance(value, bool) else str(value)


def ticked(values: Iterable[object]) -> str:
    return AND.join(map(text_of, values))


def is_scalar(value: object) -> bool:
    return isinstance(value, str | int | float)


def _id(value: object) -> str | None:
    return None if value is None else str(value)
