"""The workers who can be asked, with what each costs and how much each can take."""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from crowdloom.data.arrays import Floats
from crowdloom.data.numerals import without_gaps
from crowdloom.data.vocabulary import Vocabulary
from crowdloom.formats.amounts import with_amounts
from crowdloom.formats.lists import read_list
from crowdloom.formats.options import TableOptions
from crowdloom.formats.table import Table, is_blank, without_blanks
from crowdloom.wording import quoted, some

LARGEST_COST = 1e12
_CURRENCY = r"\p{Sc}"


def read_roster(source: Any, options: TableOptions) -> Table:
    """The column worker; and cost, capacity and group, if the table has them. It may be empty."""
    table = read_list(source, "workers", options, "worker", "cost", "capacity", "group")
    roles = [role for role in ("cost", "capacity", "group") if role in table.frame]
    nameless = is_blank(table.frame["worker"])
    for role in roles:
        table = table.with_column(without_blanks(table.frame[role]))
        cause = f"there is a {role}, but the worker is blank"
        table.refuse(nameless & table.frame[role].is_not_null(), cause)
    table = replace(table, frame=table.frame.select("worker", *roles)).where(~nameless)
    for role in (role for role in roles if role != "group"):
        table = _with_checked(table, role)
    return table


def by_worker(roster: Table | None, role: str, workers: Vocabulary) -> Floats:
    """Each worker's cost or capacity; NaN where none is given."""
    values = np.full(len(workers), np.nan)
    if roster is not None and role in roster.frame:
        given = roster.frame.drop_nulls(role)
        values[workers.codes(given["worker"])] = given[role]
    return values


def _with_checked(table: Table, role: str) -> Table:
    cells = without_gaps(table.frame[role])
    signs = cells.str.extract(f"({_CURRENCY})").drop_nulls().unique(maintain_order=True)
    if len(signs) > 1:
        row = cells.str.contains(signs[1], literal=True).arg_true()[0]
        raise table.error(row, f"the {role}s are in several currencies: {some(signs.to_list())}")
    table = with_amounts(table.with_column(cells.str.replace(_CURRENCY, "")), role)
    numbers = table.frame[role]
    faults = {"is not a number": numbers.fill_nan(None).is_null(), "is negative": numbers < 0}
    if role == "cost":
        faults["is over the limit of 10¹²"] = numbers > LARGEST_COST
    else:
        faults["is not a whole number"] = numbers != numbers.floor()
    for cause, bad in faults.items():
        if len(rows := (bad & cells.is_not_null()).arg_true()):
            raise table.error(rows[0], f"the {role} {quoted(cells[rows[0]])} {cause}")
    first = table.frame.select(pl.struct("worker", role).is_first_distinct())[:, 0]
    stated = table.where(first & numbers.is_not_null())
    if clash := stated.first_repeat("worker"):
        (worker, one), (_, other) = (stated.frame.select("worker", role).row(row) for row in clash)
        raise stated.error(
            clash[1],
            f"worker {quoted(worker)} has the {role} {other:g} here, but {one:g} in row "
            f"{stated.rows[clash[0]]}",
        )
    return table
