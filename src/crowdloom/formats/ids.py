"""Ids are matched exactly, but for slips of typing. Checks speak up about other near misses."""

from collections.abc import Sequence

import polars as pl

from crowdloom.data.vocabulary import UNKNOWN, Vocabulary, as_text
from crowdloom.errors import InputError
from crowdloom.formats.table import Table
from crowdloom.wording import counted, quoted


def tidied(table: Table, roles: Sequence[str]) -> Table:
    """Without what typing and spreadsheets add to the ids and labels of these `roles`."""
    for role in roles:
        column = table.frame[role]
        if column.dtype != pl.String:
            continue
        if role == "label" and table.decimal_comma:
            table = table.with_column(with_decimal_points(column))
        elif role in ("task", "worker") and table.typed_by_hand and _may_have_slips(column):
            tidy = column.str.strip_chars(" \xa0\u3000")
            # Only in a column of plain whole numbers is 7.0 surely 7.
            if tidy.str.contains(r"^(-?(0|[1-9]\d*)([.,]0+)?)?$").all():
                tidy = tidy.str.replace(r"[.,]0+$", "")
            if changed := int((tidy != column).sum()):
                slips = counted(changed, f"{role} id")
                note = f"took stray spaces or .0 off {slips}; --exact-ids keeps them."
                table = table.with_column(tidy).noting(note)
    return table


def with_decimal_points(labels: pl.Series) -> pl.Series:
    return labels.str.replace(r"^(\s*[+-]?\d+),(\d+\s*)$", "$1.$2")


def _may_have_slips(ids: pl.Series) -> bool:
    """One look at all their bytes clears most columns."""
    text = ids.str.join("\n").item()
    return not text.isascii() or any(mark in text for mark in " .,")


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
