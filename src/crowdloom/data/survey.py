"""A project's questions, which share its tasks and workers."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl

from crowdloom.data.arrays import Bools, Floats, Ints
from crowdloom.data.project import Project
from crowdloom.data.ticks import ticks_text

Kind = Literal["choice", "ordered", "multi"]


@dataclass(frozen=True, eq=False)
class Question[Part]:
    """A choice or a scale has one part. Tick-all-that-apply has a part for each of its `options`,
    whose class 1 means ticked; it is `forced` if nobody ever ticked nothing.

    `name` is None in a table with no questions. `listed` marks the tasks that get a row.
    """

    name: str | None
    kind: Kind
    parts: tuple[Part, ...]
    listed: Bools
    options: tuple[str, ...] = ()
    forced: bool = False

    def holding[Other](self, parts: Iterable[Other]) -> Question[Other]:
        return Question(self.name, self.kind, tuple(parts), self.listed, self.options, self.forced)

    def map[Other](self, derive: Callable[[Part], Other]) -> Question[Other]:
        return self.holding(map(derive, self.parts))

    def decide(self, tops: Sequence[tuple[Ints, Floats]]) -> tuple[Ints, Floats]:
        """From each part's likeliest classes and their chances: the classes to give (parts ×
        tasks), and the chance that all are right."""
        classes, chances = (np.stack(rows) for rows in zip(*tops, strict=True))
        if self.forced:  # votes that are split among the options still say that there is one
            empty = np.flatnonzero(~classes.any(axis=0))
            likeliest = chances[:, empty].argmin(axis=0), empty
            classes[likeliest], chances[likeliest] = 1, 1 - chances[likeliest]
        return classes, chances.prod(axis=0)

    def ticked(self, classes: Ints) -> pl.Series:
        """The labels of a tick-all-that-apply question, from its parts' classes."""
        packed = pl.Series([column.tobytes() for column in np.packbits(classes > 0, axis=0).T])
        first, options = packed.is_first_distinct(), np.array(self.options, object)
        texts = [ticks_text(options[column > 0]) for column in classes[:, first.to_numpy()].T]
        return packed.replace_strict(packed.filter(first), texts, return_dtype=pl.String)


def parts_of[Part](questions: Iterable[Question[Part]]) -> list[Part]:
    return [part for question in questions for part in question.parts]


def regrouped[Part, Other](
    questions: Iterable[Question[Part]], parts: Iterable[Other]
) -> tuple[Question[Other], ...]:
    """The reverse of `parts_of`."""
    given = iter(parts)
    return tuple(question.holding([next(given) for _ in question.parts]) for question in questions)


@dataclass(frozen=True, eq=False)
class Survey:
    """All parts have the same tasks, workers, content and groups.

    `notes` say what was recognised, skipped or merged while reading. `seconds` has each worker's
    median time on a task, or NaN. `skipped` has the task and worker ids of work that is no vote.
    `rows` has the task and worker codes of the answers, question by question in the files' order.
    """

    questions: tuple[Question[Project], ...]
    notes: tuple[str, ...]
    seconds: Floats | None
    skipped: Sequence[pl.DataFrame]
    rows: tuple[Ints, Ints]

    @property
    def project(self) -> Project:
        """The first part."""
        return self.questions[0].parts[0]
