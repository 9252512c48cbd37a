"""Ids are matched exactly. These checks speak up where that is probably not what was meant."""

import polars as pl

from crowdloom.data.vocabulary import UNKNOWN, Vocabulary, as_text
from crowdloom.errors import InputError
from crowdloom.formats.table import Table
from crowdloom.wording import counted, quoted


def lookalike_notes(ids: Vocabulary, role: str) -> list[str]:
    if ids.values.dtype != pl.String or (loose := loosely(ids.values)).equals(ids.values):
        return []
    alike = pl.DataFrame({"id": ids.values, "loose": loose}).filter(loose.is_duplicated())
    if alike.is_empty():
        return []
    first, second = alike.filter(loose=alike[0, "loose"])["id"][:2]
    return [
        f"{counted(len(alike), f'{role} id')} look alike but are kept apart, such as "
        f"{quoted(first)} and {quoted(second)}."
    ]


def refuse_near_misses(
    table: Table, known: Vocabulary, among: str = "answers", role: str = "task"
) -> None:
    """Refuse an id that matches no known one, but resembles one that the table lacks."""
    ids = table.frame[role]
    strangers = table.where(pl.Series(known.codes(ids) == UNKNOWN))
    if strangers.frame.is_empty():
        return
    lacking = known.values.filter(Vocabulary(ids.unique()).codes(known.values) == UNKNOWN)
    # Spreadsheets also drop leading zeros.
    theirs, ours = (
        loosely(as_text(s)).str.strip_chars_start("0") for s in (strangers.frame[role], lacking)
    )
    near = theirs.is_in(ours.implode()).arg_true()
    if len(near):
        meant = lacking.filter(ours == theirs[near[0]])[0]
        given = strangers.frame[near[0], role]
        cause = f"{role} {quoted(given)} has no {among}, but {quoted(meant)} has"
        raise strangers.error(near[0], f"{cause}. Spell an id the same way in every table.")


def no_match(
    table: Table, known: Vocabulary, role: str = "task", among: str = "answers"
) -> InputError:
    verb = "has an answer" if role == "task" else "gave an answer"
    lack = verb if among == "answers" else f"is in the {among}"
    return InputError(
        f"{table.name}: none of its {role}s {lack}. Its ids look like "
        f"{quoted(table.frame[0, role])}, those of the {among} like {quoted(known.values[0])}."
    )


def loosely(ids: pl.Series) -> pl.Series:
    """Without the differences that typing and spreadsheets make."""
    loose = ids.str.strip_chars().str.to_lowercase().str.strip_suffix(".0")
    return loose.str.normalize("NFKC") if loose.str.contains("[^[:ascii:]]").any() else loose
