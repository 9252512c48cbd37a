"""iNaturalist: the API's identifications are answers, and the CSV of observations is a history."""

from collections.abc import Iterator, Sequence

from msgspec import Struct, field

from crowdloom.formats.exports.export import Collector, Export
from crowdloom.formats.exports.sightings import first_of, sightings
from crowdloom.formats.options import TableOptions
from crowdloom.formats.reading import Source
from crowdloom.formats.table import Table

MARKS = ("taxon_id", "scientific_name", "user_id", "user_login", "observed_on", "quality_grade")
_OWN = {"observed_on_string", "quality_grade", "num_identification_agreements", "place_guess"}
_OWN |= {"iconic_taxon_name", "species_guess", "time_observed_at"}
COLUMNS = (*MARKS, *_OWN)


class Thing(Struct, gc=False):
    id: int | str | None = None
    ancestor_ids: list[int] | None = None


class Identification(Struct, gc=False):
    user: Thing
    taxon: Thing = field(default_factory=Thing)
    taxon_id: int | None = None
    current: bool = True
    hidden: bool | None = False
    disagreement: bool | None = False


class Observation(Struct, gc=False):
    id: int | str | None = None
    identifications: list[Identification] = field(default_factory=list)
    results: list[Observation] | None = None  # a page of the API


def recognises(header: Sequence[str]) -> bool:
    return "identifications" in header or {"total_results", "results"} <= {*header}


def read(source: Source, options: TableOptions) -> Export:
    """A genus does not contradict its species, so it is no vote where somebody names one."""
    work = Collector()
    work.types["taxon"] = "choice"
    for row, seen in _observations(source):
        standing = [one for one in seen.identifications if one.current and not one.hidden]
        coarser = {a for one in standing for a in one.taxon.ancestor_ids or () if a != _taxon(one)}
        for one in seen.identifications:
            void = None if one.current and not one.hidden else "withdrawn or hidden"
            if void is None and _taxon(one) in coarser and not one.disagreement:
                void = "agrees with a finer identification"
            work.visit(row, seen.id, one.user.id, void=void)
            if _taxon(one) is not None:
                work.answer("taxon", str(_taxon(one)))
    return work.export(None)


def _taxon(one: Identification) -> int | str | None:
    return one.taxon.id if one.taxon_id is None else one.taxon_id


def _observations(source: Source) -> Iterator[tuple[int, Observation]]:
    for row, record in source.json().decoded(Observation):
        yield from (
            (row, seen) for seen in ([record] if record.results is None else record.results)
        )


def recognises_history(header: Sequence[str]) -> bool:
    who, what = {"user_id", "user_login"} & {*header}, {"taxon_id", "scientific_name"} & {*header}
    return bool(who and what and _OWN & {*header})


def read_history(source: Source, options: TableOptions) -> Table:
    table = source.filled(MARKS)
    return sightings(
        table,
        "iNaturalist observations",
        options,
        worker=first_of(table, "user_id", "user_login"),
        task=first_of(table, "taxon_id", "scientific_name"),
        place="place_guess",
        date=first_of(table, "observed_on", "time_observed_at"),
    )
