"""Which spellings are one label, and the classes that result."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal

import numpy as np
import polars as pl

from crowdloom.data.arrays import Ints
from crowdloom.data.vocabulary import UNKNOWN, Vocabulary, as_text, join
from crowdloom.errors import InputError, require
from crowdloom.formats.options import TableOptions
from crowdloom.formats.table import Table, is_blank
from crowdloom.wording import counted, quoted, some

MOST_CLASSES = 20_000
_WHOLE = re.compile(r"([+-]?\d+)\.0+")
_NUMBER = re.compile(r"[+-]?\d+(\.\d+)?")


def label_key(spelling: str, exact: bool) -> str:
    """What spellings of one label have in common."""
    if exact:
        return spelling
    key = unicodedata.normalize("NFC", spelling.strip().casefold())
    return whole[1] if (whole := _WHOLE.fullmatch(key)) else key


def label_codes(classes: Vocabulary, labels: pl.Series, exact: bool) -> Ints:
    """The class of each label, however it is spelled; UNKNOWN if there is none."""
    known = {label_key(name, exact): code for code, name in enumerate(as_text(classes.values))}
    spellings = Vocabulary(labels.unique())
    codes = [known.get(label_key(name, exact), UNKNOWN) for name in as_text(spellings.values)]
    return np.array(codes, np.int32)[spellings.codes(labels)]


def with_labels(table: Table, options: TableOptions) -> Table:
    """The rows that have a label."""
    labels, blank = table.frame["label"], _blank(table, options)
    if options.blank_label is None or not blank.any():
        return table.where(~blank)
    filled = pl.when(blank).then(pl.lit(options.blank_label)).otherwise(as_text(labels))
    return table.with_column(pl.select(label=filled).to_series())


def without_labels(table: Table, options: TableOptions) -> Table:
    """The other rows."""
    return table.where(_blank(table, options) & (options.blank_label is None))


def _blank(table: Table, options: TableOptions) -> pl.Series:
    labels = table.frame["label"]
    blank = is_blank(labels)
    if options.missing:
        keys = {label_key(str(marker), options.exact_labels) for marker in options.missing}
        text = as_text(labels)
        spellings = text.unique().drop_nulls()
        blank |= text.is_in([s for s in spellings if label_key(s, options.exact_labels) in keys])
    return blank


@dataclass(frozen=True, eq=False)
class Classes:
    vocabulary: Vocabulary
    notes: tuple[str, ...]


def find_classes(
    answers: list[Table], gold: Table | None, options: TableOptions, typed: bool = False
) -> Classes:
    """The declared classes, or else every label under its commonest spelling among the answers.

    Labels that a file has `typed` as choices are not taken for free text.
    """
    exact = options.exact_labels
    tally = join([table.frame["label"] for table in answers]).rename("label").value_counts()
    tally = tally.sort("count", "label", descending=[True, False])
    spellings: dict[str, list[str]] = {}
    first_places, uses = [], Counter[str]()
    # Twice the limit leaves room for variant spellings, and spares a loop over a million texts.
    _refuse_too_many(len(tally) // 2, answers)
    for place, (name, count) in enumerate(
        zip(as_text(tally["label"]), tally["count"], strict=True)
    ):
        key = label_key(name, exact)
        if key not in spellings:
            first_places.append(place)
        spellings.setdefault(key, []).append(name)
        uses[key] += count
    if options.classes is not None:
        classes = _declared(options.classes, tally["label"].dtype, exact)
    else:
        if not typed and (sign := _free_text(uses)):
            raise InputError(
                f"{answers[0].name}: the label column looks like free text: {sign}. Pick another "
                "column with --label-column or, if these are classes, declare them with --classes."
            )
        classes = Vocabulary(tally["label"].gather(first_places))
        if gold is not None:
            classes = classes.extended(new_labels(classes, gold.frame["label"], exact))
        names = as_text(classes.values).to_list()
        order = sorted(range(len(names)), key=lambda code: natural(names[code]))
        classes = Vocabulary(classes.values.gather(order))
    _refuse_too_many(len(classes), answers)
    merged = [" = ".join(map(quoted, names[:4])) for names in spellings.values() if len(names) > 1]
    more = f" and {len(merged) - 5:,} more" if len(merged) > 5 else ""
    note = f"Merged spellings (--exact-labels keeps them apart): {'; '.join(merged[:5])}{more}."
    return Classes(classes, (note,) if merged else ())


def refuse_foreign_labels(tables: list[Table], codes: list[Ints]) -> None:
    """Refuse a table that labels another's tasks in other terms: 1 and 0 for yes and no."""
    if len(tables) < 2:
        return
    used = {table: np.unique(labels) for table, labels in zip(tables, codes, strict=True)}
    users = np.bincount(np.concatenate(list(used.values())))
    # One label, or labels that hardly repeat, may be rare classes and say nothing of the terms.
    telling = [table for table in tables if 2 <= len(used[table]) <= len(table.frame) / 2]
    for table in reversed(telling):
        if users[used[table]].max() > 1:
            continue
        tasks = as_text(table.frame["task"]).implode()
        for other in telling:
            if other is not table and as_text(other.frame["task"]).is_in(tasks).any():
                own, theirs = (
                    some(t.frame["label"].unique().sort().to_list()) for t in (table, other)
                )
                raise InputError(
                    f"{table.name}: its labels are {own}, but {other.name} has {theirs} for the "
                    "same tasks. Spell them alike or, if all are classes, list them with --classes."
                )


def coded_labels(table: Table, classes: Vocabulary, exact: bool) -> Ints:
    codes = label_codes(classes, table.frame["label"], exact)
    if len(unknown := np.flatnonzero(codes == UNKNOWN)):
        row = int(unknown[0])
        label, declared = quoted(table.frame[row, "label"]), some(classes.values.to_list())
        raise table.error(row, f"the label {label} is not among the declared classes: {declared}")
    return codes


def new_labels(classes: Vocabulary, labels: pl.Series, exact: bool) -> pl.Series:
    new = labels.filter(label_codes(classes, labels, exact) == UNKNOWN).unique().sort()
    keys = pl.Series([label_key(name, exact) for name in as_text(new)], dtype=pl.String)
    return new.filter(keys.is_first_distinct())


def _declared(classes: Iterable[object], like: pl.DataType, exact: bool) -> Vocabulary:
    values = pl.Series(list(classes), strict=False)
    require(len(values) > 0 and not is_blank(values).any(), "a declared class cannot be blank")
    keys = Counter(label_key(name, exact) for name in as_text(values))
    twice, count = keys.most_common(1)[0]
    require(count == 1, f"the class {quoted(twice)} is declared more than once")
    return Vocabulary(as_text(values) if like == pl.String else values)


def is_number(label: str) -> bool:
    return _NUMBER.fullmatch(label.strip()) is not None


def natural(name: str) -> tuple[bool, Decimal, str, str]:
    """Numbers by value, then words by the alphabet."""
    number = _NUMBER.fullmatch(name.strip())
    return not number, Decimal(number[0] if number else 0), name.strip().casefold(), name


def free_text(labels: pl.Series) -> str | None:
    """The sign that these labels are free text, if they are."""
    tally, uses = as_text(labels).rename("label").value_counts(), Counter[str]()
    if len(tally) > 2 * MOST_CLASSES:
        return "they are too many"
    for name, count in tally.sort("label").iter_rows():
        uses[label_key(name, exact=False)] += count
    return _free_text(uses)


def _free_text(uses: Counter[str]) -> str | None:
    """With real classes most answers repeat a label. In a small table, sentences give it away."""
    once = [key for key, count in uses.items() if count == 1]
    wordy = len(once) >= 5 and sum(len(key.split()) for key in once) >= 4 * len(once)
    many, share = len(once) > 20, len(once) / max(uses.total(), 1)
    if ((many or wordy) and share > 0.5) or (many and wordy and share > 0.25):
        return (
            f"{len(once):,} of {counted(uses.total(), 'answer')} have a label that no other has, "
            f"such as {quoted(once[0])}"
        )
    return None


def _refuse_too_many(n_classes: int, answers: list[Table]) -> None:
    require(
        n_classes <= MOST_CLASSES,
        f"{answers[0].name}: more different labels than the limit of {MOST_CLASSES:,}; the label "
        "column looks like free text. Pick another with --label-column.",
    )
