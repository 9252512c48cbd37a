"""Columns of counts and prices, as people type them."""

import polars as pl

from crowdloom.data.numerals import in_thousands, parse_numbers
from crowdloom.data.vocabulary import as_text
from crowdloom.formats.table import Table


def with_amounts(table: Table, role: str) -> Table:
    """The `role`'s column as floats, with null for a cell that is no number."""
    column = table.frame[role]
    if column.dtype.is_numeric():
        return table.with_column(column.cast(pl.Float64))
    text = as_text(column)
    spellings = text.unique()
    cells = spellings.str.strip_chars()
    # A comma that cannot mark thousands is a decimal comma, whatever the file's separator.
    comma = table.decimal_comma or not in_thousands(cells, ",").all()
    amounts = text.replace_strict(spellings, parse_numbers(cells, comma, whole=True))
    point = "," if comma else "."
    if len(doubtful := in_thousands(cells, point)) and doubtful.all():
        table = table.noting(f"in a {role} like 1{point}234, {point!r} is the decimal mark.")
    return table.with_column(amounts.cast(pl.Float64).rename(role))
