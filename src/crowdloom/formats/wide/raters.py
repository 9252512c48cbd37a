"""Which columns of a wide table hold answers: whose, and to which question."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

import polars as pl

from crowdloom.data.vocabulary import fold
from crowdloom.errors import InputError, require
from crowdloom.formats.table import matching
from crowdloom.formats.wide.names import is_no_rater, stem
from crowdloom.formats.wide.sheet import Sheet
from crowdloom.formats.workbooks import column_letters, column_number
from crowdloom.wording import quoted, some

SHARED = 0.6  # of a rater's answers, which have a label that other raters use too
_TWO_PARTS = (r"(.+): (.+)", r"(.+?)[\s_./:-]+(.+)", r"(.+)[\s_./:-]+(.+?)")
_A_RATER = re.compile(r"(rater|annotator|coder|judge|worker|expert|reviewer|r)\W*(\d+|\b[a-z])")


class Rater(NamedTuple):
    place: int
    name: str
    question: str | None = None


def raters_of(sheet: Sheet, taken: Collection[int], named: Sequence[str]) -> list[Rater]:
    """The columns that the caller `named`, or else those that share their labels."""
    if named:
        return _named(sheet, list(map(str, named)))
    places = _sharing(sheet, taken)
    if pairs := _crossed(sheet, places):
        side = _side_of_raters(sheet, places, pairs)
        return [Rater(p, pair[side], pair[1 - side]) for p, pair in zip(places, pairs, strict=True)]
    places = _alike(sheet, places)
    if len(sets := _label_sets(sheet, places)) > 1:
        choices = "; or ".join(some([sheet.names[p] or column_letters(p) for p in s]) for s in sets)
        raise InputError(
            f"{sheet.table.name}: the raters may be {choices}. Name them with --raters."
        )
    return _by_name(sheet, places)


def _named(sheet: Sheet, raters: Sequence[str]) -> list[Rater]:
    """By name, by letter or as a range such as C:F; or by a part of each column's name."""
    header, whole, parts = sheet.names, set[int](), []
    for rater in raters:
        found = matching(header, [rater])
        own = [] if found else _questions_of(header, rater)
        letters = re.fullmatch(r"([A-Z]{1,3})(?::([A-Z]{1,3}))?", rater)
        if letters and not found and len(own) < 2:
            first, last = (column_number(end or letters[1]) for end in letters.groups())
            found, own = list(range(first, last + 1)) if last < len(header) else [], []
        missing = f"{sheet.table.name}: no column {quoted(rater)}; it has {some(header)}"
        require(bool(found or own), missing)
        whole.update(found)
        parts += own
    return sorted([*_by_name(sheet, sorted(whole)), *parts], key=lambda rater: rater.place)


def _questions_of(header: Sequence[str], rater: str) -> list[Rater]:
    name = re.escape(rater.strip())
    pattern = re.compile(rf"{name}[\s_./:-]+(.+)|(.+?)[\s_./:-]+{name}", re.IGNORECASE)
    found = ((place, pattern.fullmatch(column)) for place, column in enumerate(header))
    return [Rater(place, rater, match[1] or match[2]) for place, match in found if match]


def _by_name(sheet: Sheet, places: Sequence[int]) -> list[Rater]:
    """Those who share a name go by their letters too. Without a header they are numbered."""
    if not any(sheet.names):
        return [Rater(place, str(number)) for number, place in enumerate(places, 1)]
    names = [sheet.names[place] for place in places]
    uses = Counter(filter(None, names))
    return [
        Rater(place, name if uses[name] == 1 else f"{name} {column_letters(place)}".strip())
        for place, name in zip(places, names, strict=True)
    ]


def _sharing(sheet: Sheet, taken: Collection[int]) -> list[int]:
    labels = {
        place: found
        for place, (name, found) in enumerate(zip(sheet.names, sheet.labels, strict=True))
        if found and place not in taken and not is_no_rater(name)
    }
    users = Counter(key for found in labels.values() for key in found)
    places = [
        place
        for place, found in labels.items()
        if sum(count for key, count in found.items() if users[key] > 1) >= SHARED * found.total()
    ]
    if len(places) > 2 and places[0] == 0 and len(labels[0]) == labels[0].total() > 3:
        widest = max(len(labels[place]) for place in places[1:])
        places = places[widest < len(labels[0]) :]  # a few tasks numbered as the labels are
    return [place for place in places if not _is_extreme(sheet, place, places)]


def _is_extreme(sheet: Sheet, place: int, places: Sequence[int]) -> bool:
    """Max and Min are also people."""
    extreme = {"max": pl.max_horizontal, "min": pl.min_horizontal}.get(fold(sheet.names[place]))
    if extreme is None or len(places) < 2:
        return False
    numbers = {p: sheet.cells[p].str.strip_chars().cast(pl.Float64, strict=False) for p in places}
    own = numbers.pop(place)
    return own.count() > 0 and (pl.select(extreme(*numbers.values()))[:, 0] == own).all()


def _alike(sheet: Sheet, places: Sequence[int]) -> list[int]:
    """Where most share a name but for a number, as rater1 and rater2 do, only those."""
    stems = {place: stem(sheet.names[place]) for place in places}
    common, count = Counter(stems.values()).most_common(1)[0] if places else ("", 0)
    if not common or count < 2 or count <= len(places) / 2:
        return list(places)
    alike = [place for place in places if stems[place] == common]
    # One who is named otherwise, but sits among them, is one of them.
    return [place for place in places if alike[0] <= place <= alike[-1]]


def _label_sets(sheet: Sheet, places: Sequence[int]) -> list[list[int]]:
    """The columns in sets that have no label in common."""
    sets: list[tuple[set[str], list[int]]] = []
    for place in places:
        keys, members = set(sheet.labels[place]), [place]
        for other in [other for other in sets if other[0] & keys]:
            sets.remove(other)
            keys, members = keys | other[0], other[1] + members
        sets.append((keys, members))
    return [sorted(members) for _, members in sets]


def _crossed(sheet: Sheet, places: Sequence[int]) -> list[tuple[str, ...]]:
    """Each name in two parts, if there is a column for each rater and each question."""
    for pattern in _TWO_PARTS:
        pairs = [m.groups() for place in places if (m := re.fullmatch(pattern, sheet.names[place]))]
        firsts, seconds = ({pair[side] for pair in pairs} for side in (0, 1))
        whole = len(places) == len(set(pairs)) == len(firsts) * len(seconds)
        if whole and min(len(firsts), len(seconds)) > 1:
            return pairs
    return []


def _side_of_raters(sheet: Sheet, places: Sequence[int], pairs: Sequence[tuple[str, ...]]) -> int:
    """Raters are called so, or else the questions are those that have labels of their own."""
    sides = [list(dict.fromkeys(pair[side] for pair in pairs)) for side in (0, 1)]
    sets, pair_at = _label_sets(sheet, places), dict(zip(places, pairs, strict=True))
    for side, names in enumerate(sides):
        everywhere = all({pair_at[p][side] for p in members} == {*names} for members in sets)
        if all(_A_RATER.fullmatch(fold(name)) for name in names) or (len(sets) > 1 and everywhere):
            return side
    raise InputError(
        f"{sheet.table.name}: the raters may be {some(sides[0])}; or {some(sides[1])}. Name them "
        "with --raters, and the others are the questions."
    )
