"""The tasks table, and related tables of the same form."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from crowdloom.data.project import Content
from crowdloom.data.vocabulary import as_text, is_plain
from crowdloom.errors import require
from crowdloom.formats.exports.platforms import read_export
from crowdloom.formats.options import TableOptions
from crowdloom.formats.reading import TableLike, one_source, read_table, with_roles
from crowdloom.formats.table import Table, is_blank, matching
from crowdloom.wording import quoted


def read_tasks(source: TableLike, what: str, options: TableOptions) -> Table:
    """A tasks table, with one row a task."""
    return _one_row_each(_exported(source, what, options, "task"))


def _exported(
    given: TableLike, what: str, options: TableOptions, *roles: str, likely: Sequence[str] = ()
) -> Table:
    """The content of a platform's export, or else the table itself."""
    wanted = options.names(*roles)
    source = one_source(given, what, options, wanted)
    ids = options.names("task")["task"]
    if source.records is not None or not matching(source.header([ids]), ids):
        haul = read_export(source, replace(options, questions=()))
        if haul is not None and haul.tasks is not None:
            return haul.tasks
    return read_table(source, what, options, *roles, likely=likely)


def content_of(table: Table) -> Content:
    ids = table.frame.get_column("task", default=None)
    columns = _unnested(table.frame.drop("task", strict=False))
    return Content(table.name, columns, table.rows, ids, table.folder, table.decimal_comma)


def table_of(content: Content) -> Table:
    """The reverse of `content_of`."""
    frame = pl.DataFrame([*([] if content.ids is None else [content.ids]), *content.columns])
    return Table(content.name, frame, content.rows, content.folder, content.decimal_comma)


def _unnested(frame: pl.DataFrame) -> pl.DataFrame:
    """JSON such as {"p": {"cat": 0.9}} gives the column p.cat."""
    if not any(isinstance(kind, pl.Struct) and kind.fields for kind in frame.dtypes):
        return frame
    columns: dict[str, pl.Series] = {}
    for column in frame:
        if isinstance(column.dtype, pl.Struct):
            columns |= {f"{column.name}.{field.name}": field for field in column.struct.unnest()}
        else:
            columns[column.name] = column
    return _unnested(pl.DataFrame(columns))


def read_source(source: TableLike, what: str, columns: list[str], options: TableOptions) -> Content:
    table = _exported(source, what, options, likely=columns[:3])
    require(len(table.frame) > 0, f"{table.name}: no rows below the header")
    if matching(table.frame.columns, options.names("task")["task"]):
        table = _one_row_each(with_roles(table, options.names("task")))
    return content_of(table)


def _one_row_each(table: Table) -> Table:
    require(len(table.frame) > 0, f"{table.name}: no rows below the header")
    table.refuse(is_blank(table.frame["task"]), "the task is blank")
    if not table.frame["task"].is_duplicated().any():
        return table
    if found := matching(table.frame.columns, ["feature"]):
        table = _features_as_lists(table, table.frame[:, found[0]])
    table = table.where(table.frame.hash_rows().is_first_distinct())
    if clash := table.first_repeat("task"):
        first, second = clash
        task = quoted(table.frame[second, "task"])
        cause = f"task {task} has other content in row {table.rows[first]}"
        if found and table.frame.width > 2:
            cause += ". A table with a row for each feature has no columns but task and feature."
        raise table.error(second, cause)
    return table


def _features_as_lists(table: Table, features: pl.Series) -> Table:
    """The long form has a row for each feature of a task, and nothing else."""
    others = table.frame.drop("task", features.name)
    if not all(is_blank(column).all() for column in others):
        return table
    if not is_plain(features):
        return table
    long = table.frame.select("task", feature=as_text(features), row=table.rows)
    lists = long.group_by("task", maintain_order=True).agg("feature", pl.col("row").first())
    return replace(table, frame=lists.drop("row"), rows=lists["row"])
