"""The columns of the tasks table, joined onto other tables so that a platform can show them."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from crowdloom.data.arrays import Ints
from crowdloom.data.project import Project
from crowdloom.errors import InputError, require
from crowdloom.formats.reading import as_list
from crowdloom.formats.table import matching
from crowdloom.wording import quoted, some


def chosen_fields(project: Project, fields: bool | Sequence[str]) -> list[str]:
    """All columns if `fields` is True, or else those that it names, in any letter case."""
    if not fields:
        return []
    if project.content is None:
        raise InputError("the tasks' fields need a tasks table (--tasks)")
    name, columns = project.content.name, project.content.columns.columns
    require(bool(columns), f"{name}: it has no fields, only task ids")
    chosen = columns if fields is True else []
    for field in [] if fields is True else as_list(fields):
        found = matching(columns, [str(field)])
        require(bool(found), f"{name}: no field {quoted(field)}; its fields are {some(columns)}")
        chosen.append(columns[found[0]])
    require(
        "worker" not in chosen,
        f"{name}: its column 'worker' would clash with the batch's. Name the others with --field.",
    )
    return list(dict.fromkeys(chosen))


def with_fields(
    table: pl.DataFrame, project: Project, tasks: Ints, fields: Sequence[str]
) -> pl.DataFrame:
    """`tasks` has the code of each row of the `table`, and the tasks table has them all."""
    if not fields or project.content is None or project.content_tasks is None:
        return table
    row = np.zeros(len(project.tasks), int)
    row[project.content_tasks] = np.arange(len(project.content_tasks))
    return table.hstack([project.content.columns[field].gather(row[tasks]) for field in fields])
