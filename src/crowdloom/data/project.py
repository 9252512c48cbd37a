"""Everything known about a labelling project before a model is fitted."""

from dataclasses import dataclass
from pathlib import Path

import polars as pl

from crowdloom.data.answers import Answers
from crowdloom.data.arrays import Ints
from crowdloom.data.vocabulary import Vocabulary


@dataclass(frozen=True, eq=False)
class Content:
    """The columns that describe some tasks, one row a task.

    `name` and `rows` are for messages. A source may have no `ids`. Image paths start from
    `folder`. The long form arrives as one column, `feature`, of lists. Content that was
    `found` beside the answers was not asked for, so trouble with it must not stop a fit.
    """

    name: str
    columns: pl.DataFrame
    rows: pl.Series
    ids: pl.Series | None = None
    folder: Path = Path()
    decimal_comma: bool = False
    found: bool = False


@dataclass(frozen=True, eq=False)
class Project:
    """`content_tasks` has the task code of each row of `content`.

    `notes` say what was skipped or merged while reading. `groups` has each worker's declared
    group, if the workers table has any. `ordered` classes are a scale.
    """

    answers: Answers
    tasks: Vocabulary
    workers: Vocabulary
    classes: Vocabulary
    content: Content | None = None
    content_tasks: Ints | None = None
    sources: tuple[Content, ...] = ()
    notes: tuple[str, ...] = ()
    groups: Ints | None = None
    ordered: bool = False
