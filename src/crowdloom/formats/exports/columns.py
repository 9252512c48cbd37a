"""In a flat export, inputs and answers are columns alike. This tells them apart."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import polars as pl

from crowdloom.errors import InputError, require
from crowdloom.formats.options import TableOptions
from crowdloom.formats.table import Table, matching
from crowdloom.wording import quoted, some

ENOUGH_OVERLAP = 5  # tasks with several answers, on which a question would show some disagreement
FEW_LABELS, SHORT = 12, 60


@dataclass(frozen=True)
class Roles:
    """`unsure` columns may be either, so they are used as neither."""

    questions: list[str]
    content: list[str]
    unsure: list[str]

    @property
    def notes(self) -> list[str]:
        if not self.unsure:
            return []
        return [
            f"{some(self.unsure)} may be questions or content, and are left out; see --question."
        ]


def roles_of(
    table: Table,
    tasks: pl.Series,
    columns: Sequence[str],
    known: Collection[str],
    options: TableOptions,
) -> Roles:
    """A column of text is a question if that is `known`, or if it differs within a task."""
    require(bool(columns), f"{table.name}: this export has no column of answers")
    rows = table.frame.select(columns).with_columns(tasks.rename("\0task"))
    each = rows.group_by("\0task")
    differs = each.agg(pl.all().n_unique() > 1).drop("\0task").max()
    questions = [name for name in columns if name in known or differs[name][0]]
    for named in options.questions:
        found = matching(columns, [named])
        require(
            bool(found), f"{table.name}: no question {quoted(named)}; it has {some(columns, 20)}"
        )
        questions += [columns[found[0]]] * (columns[found[0]] not in questions)
    others = [name for name in columns if name not in questions]
    if (each.len()["len"] > 1).sum() >= ENOUGH_OVERLAP and questions:
        return Roles(questions, others, [])

    once = rows.filter(tasks.is_first_distinct())
    unsure = [
        n for n in others if _like_labels(once[n]) and n.lower() != options.task_column.lower()
    ]
    if not questions:
        if len(unsure) != 1:
            raise InputError(
                f"{table.name}: nothing in this export says which columns are the answers. Name "
                f"them with --question; the choices are {some(unsure or others, 20)}."
            )
        questions, unsure = unsure, []
    return Roles(questions, [n for n in others if n not in (*questions, *unsure)], unsure)


def _like_labels(column: pl.Series) -> bool:
    values = column.drop_nulls()
    if values.is_empty() or (values.str.len_chars() > SHORT).any():
        return False
    return values.n_unique() < len(values) and values.n_unique() <= max(FEW_LABELS, len(values) / 2)
