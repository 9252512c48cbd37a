"""The workers table, which may declare groups of workers who do not answer independently."""

from dataclasses import replace

import numpy as np
import polars as pl

from crowdloom.data.arrays import Ints
from crowdloom.data.vocabulary import UNKNOWN, Vocabulary, as_text
from crowdloom.errors import require
from crowdloom.formats.ids import no_match
from crowdloom.formats.labels import label_key
from crowdloom.formats.options import TableOptions
from crowdloom.formats.reading import TableLike, read_table
from crowdloom.formats.table import Table, is_blank, locate, matching
from crowdloom.wording import counted, quoted, some

NO_GROUP = -1


def read_groups(
    source: TableLike, workers: Vocabulary, options: TableOptions
) -> tuple[Ints, list[str]]:
    """The group number of each worker code, or NO_GROUP, and notes for the summary."""
    table = _read_workers(source, options)
    if (workers.codes(table.frame["worker"]) == UNKNOWN).all():
        raise no_match(table, workers, "worker")
    return groups_in(table, workers)


def groups_in(table: Table, workers: Vocabulary) -> tuple[Ints, list[str]]:
    """As `read_groups`, from the columns worker and group."""
    groups = np.full(len(workers), NO_GROUP)
    members = _members(table)
    if members.frame.is_empty():
        return groups, [f"{table.name} puts no worker in a group."]

    ids, keys = members.frame["worker"], members.frame["key"]
    codes = workers.codes(ids)
    answered = codes != UNKNOWN
    present = Vocabulary.of(keys.filter(answered))
    groups[codes[answered]] = present.codes(keys.filter(answered))
    notes = [
        f"{table.name} puts {counted(int(answered.sum()), 'worker')} "
        f"in {counted(len(present), 'group')}."
    ]
    # A misspelt id would otherwise leave its group without a word.
    if len(silent := ids.filter(~answered)):
        notes.append(f"In a group, but with no answers: {some(silent.to_list(), 3)}.")
    return groups, notes


def _read_workers(source: TableLike, options: TableOptions) -> Table:
    """The worker and group columns of the rows that name a worker."""
    wanted = options.names("worker")
    table = read_table(source, "workers", options, likely=[*wanted["worker"], "group"])
    if matching(table.frame.columns, ["group"]):
        wanted["group"] = ("group",)
    columns = {"group": pl.repeat(None, len(table.frame), dtype=pl.String, eager=True)}
    for role, place in locate(table.name, table.frame.columns, wanted).items():
        column = table.frame[:, place]
        table.require_plain(column, role)
        columns[role] = as_text(column.fill_nan(None) if column.dtype.is_float() else column)
    table = replace(table, frame=pl.DataFrame(columns))
    nameless = is_blank(table.frame["worker"])
    table.refuse(
        nameless & ~is_blank(table.frame["group"]), "there is a group, but the worker is blank"
    )
    require(not nameless.all(), f"{table.name}: no rows below the header")
    return table.where(~nameless)


def _members(table: Table) -> Table:
    """One row for each worker who has a group. `key` is what spellings of its name share."""
    table = table.where(~is_blank(table.frame["group"]))
    names = table.frame["group"]
    keys = {name: label_key(name, exact=False) for name in names.unique()}
    table = table.with_column(names.replace(keys).rename("key"))
    table = table.where(table.frame.select(pl.struct("worker", "key").is_first_distinct())[:, 0])
    if clash := table.first_repeat("worker"):
        first, second = clash
        worker = quoted(table.frame[second, "worker"])
        raise table.error(
            second,
            f"worker {worker} is in group {quoted(table.frame[second, 'group'])} "
            f"here, but in {quoted(table.frame[first, 'group'])} in row {table.rows[first]}",
        )
    return table
