"""Which platform a file comes from, by the names in its header."""

from collections.abc import Sequence

from crowdloom.errors import InputError
from crowdloom.formats.exports import (
    appen,
    argilla,
    ebird,
    gbif,
    inaturalist,
    label_studio,
    label_studio_flat,
    mturk,
    prodigy,
    toloka,
    zooniverse,
)
from crowdloom.formats.exports.finishing import haul_of
from crowdloom.formats.haul import Haul
from crowdloom.formats.options import TableOptions
from crowdloom.formats.reading import Source
from crowdloom.formats.table import Table

ANSWERS = (
    ("Label Studio", label_studio.recognises, label_studio.read),
    ("Label Studio", label_studio_flat.recognises, label_studio_flat.read),
    ("Amazon MTurk", mturk.recognises, mturk.read),
    ("Zooniverse", zooniverse.recognises, zooniverse.read),
    ("Toloka", toloka.recognises, toloka.read),
    ("Prodigy", prodigy.recognises, prodigy.read),
    ("Argilla", argilla.recognises, argilla.read),
    ("Appen", appen.recognises, appen.read),
    ("iNaturalist", inaturalist.recognises, inaturalist.read),
)
HISTORIES = (
    ("eBird", ebird.recognises_history, ebird.read_history),
    ("iNaturalist", inaturalist.recognises_history, inaturalist.read_history),
    ("GBIF or Darwin Core", gbif.recognises_history, gbif.read_history),
)
# They find the header below a title.
MARKS = (
    *(*label_studio_flat.MARKS, *mturk.MARKS, *zooniverse.MARKS, *toloka.MARKS, *appen.MARKS),
    *(*ebird.MARKS, *inaturalist.MARKS, *gbif.MARKS),
)


class IsHistory(InputError):
    """A file was given as answers, but says only who did what."""


def read_export(source: Source, options: TableOptions) -> Haul | None:
    """None if the file is no platform's."""
    header = _header(source)
    for platform, recognises, read in ANSWERS:
        if recognises(header):
            return haul_of(read(source, options), platform, source, options)
    for platform, recognises, _ in HISTORIES:
        if recognises(header):
            raise IsHistory(
                f"{source.name}: this {platform} export says who observed what, and has no answers "
                "to compare. Use it with `crowdloom recommend`."
            )
    return None


def read_observations(source: Source, options: TableOptions) -> Table | None:
    """The columns worker and task, and place and date if it has them; None for any other file."""
    header = _header(source)
    return next((read(source, options) for _, known, read in HISTORIES if known(header)), None)


def _header(source: Source) -> Sequence[str]:
    return source.header([[mark] for mark in MARKS])
