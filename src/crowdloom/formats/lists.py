"""Lists of workers and of tasks, from a table or from Python values."""

import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from crowdloom.errors import require
from crowdloom.formats.files import ENDINGS
from crowdloom.formats.frames import from_objects
from crowdloom.formats.options import TableOptions
from crowdloom.formats.reading import open_table
from crowdloom.formats.roles import read_roles
from crowdloom.formats.table import Table, is_blank, without_blanks


def read_workers(source: Any, options: TableOptions) -> Table:
    """The distinct workers in their order, from a file, a frame, a sequence or one id."""
    table = read_list(source, "workers", options, "worker")
    ids = table.frame["worker"]
    table = replace(table, frame=ids.to_frame()).where(~is_blank(ids) & ids.is_first_distinct())
    empty = table.frame.is_empty() and _is_table(source)
    require(not empty, f"{table.name}: no rows below the header")
    return table


def read_task_list(source: Any, what: str, options: TableOptions) -> Table:
    """The columns task and worker, as text. A row whose worker is null holds for everybody."""
    table = read_list(source, what, options, "task", "worker")
    nobody = pl.repeat(None, len(table.frame), dtype=pl.String, eager=True)
    tasks, workers = table.frame["task"], table.frame.get_column("worker", default=nobody)
    table.refuse(is_blank(tasks) & ~is_blank(workers), "there is a worker, but the task is blank")
    frame = pl.DataFrame({"task": without_blanks(tasks), "worker": without_blanks(workers)})
    return replace(table, frame=frame).where(~is_blank(tasks))


def read_pairs(source: Any, what: str, options: TableOptions) -> Table:
    """The columns worker and task, from a table or from (worker, task) pairs. It may be empty."""
    if isinstance(source, Iterable) and not isinstance(source, str) and not _is_table(source):
        pairs = list(source)
        require(
            all(isinstance(pair, tuple | list) and len(pair) == 2 for pair in pairs),
            f"{what}: expected a table, or pairs of a worker and a task",
        )
        workers, tasks = (from_objects([pair[place] for pair in pairs]) for place in (0, 1))
        source, options = pl.DataFrame({"worker": workers, "task": tasks}), TableOptions()
    table = read_roles(source, what, options, ["worker", "task"])
    for role in ("worker", "task"):
        table.refuse(is_blank(table.frame[role]), f"the {role} is blank")
    return replace(table, frame=table.frame.select("worker", "task"))


def read_list(source: Any, what: str, options: TableOptions, role: str, *optional: str) -> Table:
    """A table with a column for the `role`, from a file, a frame, a sequence or one id."""
    if _is_table(source):
        return read_roles(source, what, options, [role], optional)
    if hasattr(source, "to_frame"):  # a series, whose own library knows its gaps
        ids = open_table(source.to_frame(), what, options, {}).frame[:, 0]
    else:
        several = isinstance(source, Iterable) and not isinstance(source, str | bytes)
        ids = from_objects(list(source) if several else [source])
    table = Table.of(what, ids.to_frame(role))
    table.require_plain(ids, role)
    table.refuse(is_blank(ids), f"the {role} is blank")
    return table


def _is_table(source: Any) -> bool:
    """Text is a path if it ends like a table's name or names a file, and is otherwise an id."""
    if isinstance(source, str):
        # Unlike Path's, this test does not fail on an id that is too long for a file name.
        there = os.path.exists(source) and not Path(source).is_dir()  # noqa: PTH110
        return there or Path(source).suffix.lower() in ENDINGS
    return isinstance(source, os.PathLike) or hasattr(type(source), "columns")
