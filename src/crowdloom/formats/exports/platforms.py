"""Which platform a file comes from, by the names in its header."""

from collections.abc import Callable, Iterable, Iterator, Sequence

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
from crowdloom.formats.exports.spelling import Spelling
from crowdloom.formats.haul import Haul
from crowdloom.formats.options import TableOptions
from crowdloom.formats.reading import Source
from crowdloom.formats.table import Table

# Each with the names of the columns that it reads, if it is a table.
ANSWERS = (
    ("Label Studio", label_studio.recognises, label_studio.read, ()),
    ("Label Studio", label_studio_flat.recognises, label_studio_flat.read, label_studio_flat.OWN),
    ("Amazon MTurk", mturk.recognises, mturk.read, mturk.COLUMNS),
    ("Zooniverse", zooniverse.recognises, zooniverse.read, zooniverse.COLUMNS),
    ("Toloka", toloka.recognises, toloka.read, toloka.COLUMNS),
    ("Prodigy", prodigy.recognises, prodigy.read, ()),
    ("Argilla", argilla.recognises, argilla.read, ()),
    ("Appen", appen.recognises, appen.read, appen.COLUMNS),
    ("iNaturalist", inaturalist.recognises, inaturalist.read, ()),
)
HISTORIES = (
    ("eBird", ebird.recognises_history, ebird.read_history, ebird.COLUMNS),
    ("iNaturalist", inaturalist.recognises_history, inaturalist.read_history, inaturalist.COLUMNS),
    ("GBIF or Darwin Core", gbif.recognises_history, gbif.read_history, gbif.COLUMNS),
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
    for platform, read, spelt in _recognised(source, ANSWERS):
        return haul_of(read(spelt, options), platform, source, options)
    for platform, _, _ in _recognised(source, HISTORIES):
        raise IsHistory(
            f"{source.name}: this {platform} export says who observed what, and has no answers "
            "to compare. Use it with `crowdloom recommend`."
        )
    return None


def read_observations(source: Source, options: TableOptions) -> Table | None:
    """The columns worker and task, and place and date if it has them; None for any other file."""
    return next((read(spelt, options) for _, read, spelt in _recognised(source, HISTORIES)), None)


def _recognised[Read](
    source: Source,
    platforms: Iterable[tuple[str, Callable[[Sequence[str]], bool], Read, Iterable[str]]],
) -> Iterator[tuple[str, Read, Source]]:
    header = source.header([[mark] for mark in MARKS])
    for platform, recognises, read, columns in platforms:
        spelling = Spelling.of(columns)
        if recognises(list(map(spelling, header))):
            yield platform, read, source.spelt(spelling)
