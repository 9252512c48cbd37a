"""Answers to labels."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from crowdloom.formats.frames import FrameKind
from crowdloom.formats.options import TableOptions
from crowdloom.formats.project import read_project
from crowdloom.formats.reading import TableLike, as_list
from crowdloom.pipeline.fitting import fit_project
from crowdloom.pipeline.methods import Method, resolve
from crowdloom.pipeline.result import Result
from crowdloom.pipeline.saved import load_model


def aggregate(
    answers: TableLike | Sequence[TableLike],
    *,
    tasks: TableLike | None = None,
    sources: Sequence[TableLike] = (),
    gold: TableLike | None = None,
    method: str | Method = "auto",
    **reading: Any,
) -> Result:
    """Find each task's label, how sure that is, and how good each worker is.

    A table is a path, a pandas frame or a polars frame.

    answers: task, worker, label; or a list of such tables.
    tasks: task, then numeric columns, for the methods crowdmkt and pgm.
    sources: tables with the same columns from related domains, for crowdmkt.
    gold: task, label. These tasks keep their label and inform the workers' skill.
    method: a name, or an object such as `CrowdMKT(k=20, gamma=0.1)`.
    reading: the keywords of `TableOptions`, such as `label_column` and `classes`.

    Raises InputError, with the place and the cause, for input that cannot be used.
    """
    chosen, options, tables = resolve(method), TableOptions(**reading), as_list(answers)
    project = read_project(tables, tasks, as_list(sources), gold, options)
    return Result(fit_project(project, chosen), FrameKind.of(tables[0]), options)


def load(path: str | os.PathLike[str]) -> Result:
    """Open an output folder, or its model file. The tables are polars frames."""
    return Result(load_model(Path(path)))
