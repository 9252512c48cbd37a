"""Tick-all-that-apply: from a cell to the options that it ticks."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from crowdloom.data.arrays import Bools, Ints
from crowdloom.data.ticks import ticks_of, ticks_text
from crowdloom.data.vocabulary import Vocabulary, as_text, is_plain
from crowdloom.errors import require
from crowdloom.formats.labels import label_key, natural
from crowdloom.formats.table import Table, Wanted, has_ids, is_blank, matching
from crowdloom.wording import quoted, some

MOST_OPTIONS = 1000
SEPARATORS = "\n|;,"  # the first that any cell has is the one


def with_lists_as_text(table: Table, column: str) -> Table:
    """A column of lists of plain values becomes one of JSON lists."""
    lists = table.frame[column]
    if not isinstance(lists.dtype, pl.List) or not is_plain(pl.Series(dtype=lists.dtype.inner)):
        return table
    texts = lists.list.eval(pl.element().drop_nulls().cast(pl.String)).to_list()
    return table.with_column(
        pl.Series(column, [None if t is None else ticks_text(t) for t in texts], pl.String)
    )


def with_listed_labels(table: Table, wanted: Wanted) -> Table:
    """The same, for the label's column if it is `wanted` and there."""
    found = matching(table.frame.columns, wanted.get("label", ()))
    return with_lists_as_text(table, table.frame.columns[found[0]]) if found else table


def are_lists(labels: pl.Series) -> bool:
    """Whether every label is a JSON list, and they differ in length or hold text.

    Numbers of one length, such as [0, 5] and [5, 10], are more likely the names of classes.
    """
    if labels.dtype != pl.String or labels.is_empty() or not labels[0].lstrip().startswith("["):
        return False
    spellings = labels.unique()
    lists = [ticks_of(spelling) for spelling in spellings]
    lengths = {None if ticked is None else len(ticked) for ticked in lists}
    return None not in lengths and (len(lengths) > 1 or spellings.str.contains("[\"']").any())


def as_typed_ticks(table: Table) -> Table:
    """Where options are typed and not listed, a blank ticks none, and each may have its own row."""
    frame, who = table.frame, ["task", "worker"]
    named = has_ids(table)
    blank = is_blank(frame["label"])
    labels = as_text(frame["label"]).set(blank & named, "[]")
    several = labels.str.contains(rf"[{SEPARATORS}]").any()
    if several or labels.str.starts_with("[").all() or not frame.select(who).is_duplicated().any():
        return table.with_column(labels)
    ticks = pl.col("label").filter(pl.col("label") != "[]").str.join("\n").over(who)
    ticks = pl.when(named).then(ticks.replace("", "[]")).otherwise("label")
    table = replace(table, frame=frame.with_columns(labels).with_columns(label=ticks))
    return table.where(frame.select(who).to_struct().is_first_distinct() | ~named)


def split_cells(spellings: Sequence[str]) -> list[list[str]]:
    """Each cell is a JSON list, or has its options between separators."""
    lists = [ticks_of(spelling) for spelling in spellings]
    typed = "".join(s for s, ticked in zip(spellings, lists, strict=True) if ticked is None)
    separator = next((mark for mark in SEPARATORS if mark in typed), SEPARATORS[0])
    return [
        [part.strip() for part in re.split(re.escape(separator), spelling) if part.strip()]
        if ticked is None
        else ticked
        for spelling, ticked in zip(spellings, lists, strict=True)
    ]


def renamed_ticks(
    spellings: Sequence[str], renamed: Mapping[str, str], exact: bool
) -> list[list[str]]:
    """Each cell's options under their new names, without those that were renamed to nothing."""
    return [
        list(filter(None, (renamed.get(label_key(name, exact), name) for name in names)))
        for names in split_cells(spellings)
    ]


@dataclass(frozen=True, eq=False)
class Ticks:
    """Each row's `spelling` of its cell, and for each spelling the keys of its options."""

    spelling: Ints
    keys: list[set[str]]
    names: Counter[str]

    @classmethod
    def of(cls, labels: pl.Series, renamed: Mapping[str, str], exact: bool) -> Ticks:
        spellings = Vocabulary(as_text(labels).unique().sort())
        spelling, names, keys = spellings.codes(as_text(labels)), Counter[str](), []
        uses = np.bincount(spelling, minlength=len(spellings)).tolist()
        cells = renamed_ticks(spellings.values.to_list(), renamed, exact)
        for cell, count in zip(cells, uses, strict=True):
            ticked = [name for name in cell if name.strip()]
            keys.append({label_key(name, exact) for name in ticked})
            names.update(dict.fromkeys(ticked, count))
        return cls(spelling, keys, names)

    def ticked(self, key: str) -> Bools:
        return np.array([key in keys for keys in self.keys], bool)[self.spelling]

    def outside(self, options: Sequence[str]) -> Bools:
        """The rows that tick something else than the options with these keys."""
        return np.array([bool(keys.difference(options)) for keys in self.keys], bool)[self.spelling]


def options_of(
    names: Counter[str], declared: Sequence[object] | None, exact: bool, place: str
) -> dict[str, str]:
    """Each option's key, with its declared or commonest spelling."""
    options: dict[str, str] = {}
    for name in map(str, declared) if declared else sorted(names, key=lambda n: (-names[n], n)):
        options.setdefault(label_key(name, exact), name)
    for name in names:
        require(
            label_key(name, exact) in options,
            f"{place}: the option {quoted(name)} is not among the declared classes: "
            f"{some([*options.values()])}",
        )
    require(len(options) <= MOST_OPTIONS, f"{place}: over the limit of {MOST_OPTIONS:,} options")
    return options if declared else dict(sorted(options.items(), key=lambda pair: natural(pair[1])))
