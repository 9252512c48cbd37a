"""A summary and the head of a table, as a notebook shows them."""

import polars as pl

from crowdloom.report.rendering import render
from crowdloom.report.text import names

MOST_ROWS = 8


def summary_view(title: str, summary: str, table: pl.DataFrame | None = None) -> str:
    table = pl.DataFrame() if table is None else table
    rows = list(zip(*map(names, table.head(MOST_ROWS)), strict=True))
    return render("summary.html", title=title, summary=summary, table=table, rows=rows)
