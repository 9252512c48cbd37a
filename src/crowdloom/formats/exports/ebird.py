"""The eBird Basic Dataset: a row for each species on each checklist."""

from collections.abc import Sequence

from crowdloom.formats.exports.sightings import sightings
from crowdloom.formats.options import TableOptions
from crowdloom.formats.reading import Source
from crowdloom.formats.table import Table

MARKS = ("OBSERVER ID", "SCIENTIFIC NAME")
COLUMNS = (*MARKS, "CATEGORY", "APPROVED", "LOCALITY ID", "OBSERVATION DATE")
SPECIES = ("species", "issf", "intergrade")  # the last two stand under their species' name


def recognises_history(header: Sequence[str]) -> bool:
    return set(MARKS) <= {*header}


def read_history(source: Source, options: TableOptions) -> Table:
    """Its comments hold quotation marks that never close."""
    table = source.filled(MARKS, quoting=source.separator(MARKS) != "\t")
    unwanted = {
        "not a species": ~table.keyword("CATEGORY").is_in(SPECIES),
        "not approved": table.keyword("APPROVED") == "0",
    }
    return sightings(
        table,
        "eBird observations",
        options,
        unwanted,
        worker="OBSERVER ID",
        task="SCIENTIFIC NAME",
        place="LOCALITY ID",
        date="OBSERVATION DATE",
    )
