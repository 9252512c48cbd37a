"""Tables whose columns go by many names, and of which some may be absent."""

from collections.abc import Sequence
from dataclasses import replace

from crowdloom.data.vocabulary import fold, is_plain
from crowdloom.formats.options import TableOptions
from crowdloom.formats.reading import TableLike, open_table, with_roles
from crowdloom.formats.table import Table, Wanted, is_blank, locate, matching
from crowdloom.wording import quoted, some

# The likeliest first. Each may also end in "id" or "name", where it names a thing.
_THINGS = {
    "worker": "worker user observer annotator rater volunteer contributor recorder",
    "task": "task item species scientific taxon subject",
    "place": "place location locality site",
}
_OTHERS = {
    "worker": "user_login recorded_by",
    "count": "count counts n times frequency freq observations visits plays play_count weight",
    "date": "date day observed_on observation_date event_date date_time timestamp time created_at",
    "label": "label",
    "cost": "cost costs price cost_per_answer cost_per_task",
    "capacity": "capacity",
    "group": "group",
}


def usual_names(options: TableOptions, *roles: str) -> dict[str, tuple[str, ...]]:
    """The names that each column may have. A name that the caller gave rules out guesses."""
    given = options.columns
    taken = {fold(name) for role, name in given.items() if name != role}
    wanted: dict[str, tuple[str, ...]] = {}
    for role in roles:
        if given.get(role, role) != role:
            wanted[role] = (given[role], role) if fold(role) not in taken else (given[role],)
            continue
        things = _THINGS.get(role, "").split()
        names = [thing + end for thing in things for end in ("", "_id", "_name")]
        names += _OTHERS.get(role, "").split()
        spelled = dict.fromkeys(name.replace("_", gap) for name in names for gap in ("_", " ", ""))
        wanted[role] = tuple(name for name in spelled if name not in taken)
    return wanted


def read_roles(
    source: TableLike,
    what: str,
    options: TableOptions,
    needed: Sequence[str],
    optional: Sequence[str] = (),
) -> Table:
    """The roles' columns under their standard names, and the others as they were.

    The notes say which were read as what, unless there is nothing to tell.
    """
    wanted = usual_names(options, *needed)
    extras = usual_names(options, *(role for role in optional if options.columns.get(role) != ""))
    table = open_table(source, what, options, wanted, optional=extras)
    header = table.frame.columns
    # In a bare list, an id such as "user" would pass for the header, and those above for a title.
    if len(header) == 1 and (table.rows.head(1) > 2).any():
        locate(table.name, header, options.names(*needed))
    for role, names in extras.items():
        found = matching(header, names)
        # A guess that turns out to be, say, a pair of coordinates is just another column.
        if found and (is_plain(table.frame[:, found[0]]) or header[found[0]] == names[0] != role):
            wanted[role] = names
    named = with_roles(table, wanted)
    unused = [role for role in optional if role not in wanted]
    frame = named.frame.drop(unused, strict=False)
    return replace(named, frame=frame, notes=(*named.notes, *_account(table, wanted)))


def _account(table: Table, wanted: Wanted) -> tuple[str, ...]:
    header = table.frame.columns
    read = {header[place]: role for role, place in locate(table.name, header, wanted).items()}
    parts = []
    if other := [f"{quoted(name)} as the {r}" for name, r in read.items() if fold(name) != r]:
        parts.append(f"read {', '.join(other)}")
    if ignored := [c.name for c in table.frame if c.name not in read and not is_blank(c).all()]:
        parts.append(f"ignored {some(ignored)}")
    return (f"{table.name}: {'; '.join(parts)}.",) if parts else ()
