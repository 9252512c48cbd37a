"""GBIF's downloads and other Darwin Core tables: a row for each occurrence."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from crowdloom.formats.exports.sightings import first_of, sightings
from crowdloom.formats.options import TableOptions
from crowdloom.formats.reading import Source
from crowdloom.formats.table import Table

MARKS = ("recordedBy", "scientificName", "species", "basisOfRecord", "gbifID", "occurrenceID")
COLUMNS = (*MARKS, "eventDate", "occurrenceStatus", "locality", "verbatimLocality")


def recognises_history(header: Sequence[str]) -> bool:
    names = {*header}
    return "recordedBy" in names and bool(names & {*MARKS[1:3]}) and bool(names & {*MARKS[3:]})


def read_history(source: Source, options: TableOptions) -> Table:
    """A download is separated by tabs and has no quoting. A bar separates several recorders."""
    table = source.filled(MARKS, quoting=source.separator(MARKS) != "\t")
    if "eventDate" in table.frame:  # a range counts as its start, and a bare year as no date
        dates = table.text("eventDate").str.replace(r"^(\d{4}-.*?)/.*", "$1")
        table = table.with_column(
            dates.set(dates.str.contains(r"^\d{4}(-\d\d|/\d{4})?$").fill_null(False), None)
        )
    table = sightings(
        table,
        "Darwin Core occurrences",
        options,
        {"absent": table.keyword("occurrenceStatus") == "absent"},
        worker="recordedBy",
        task=first_of(table, "species", "scientificName"),
        place=first_of(table, "locality", "verbatimLocality"),
        date="eventDate",
    )
    people = pl.col("worker").str.split("|").list.eval(pl.element().str.strip_chars())
    rows = (
        table.frame.with_columns(people, row=table.rows)
        .explode("worker")
        .filter(pl.col("worker") != "")
    )
    return replace(table, frame=rows.drop("row"), rows=rows["row"])
