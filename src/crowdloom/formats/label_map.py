"""Classes that were renamed along the way."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain

import polars as pl

from crowdloom.data.vocabulary import as_text
from crowdloom.errors import require
from crowdloom.formats.ids import with_decimal_points
from crowdloom.formats.labels import label_key
from crowdloom.formats.options import TableOptions
from crowdloom.formats.reading import as_list, sources_of
from crowdloom.formats.table import Table, matching
from crowdloom.formats.ticks import split_cells
from crowdloom.wording import quoted, some

_OLD, _NEW = ("from", "old", "label", "old_label", "original"), ("to", "new", "class", "new_label")


def read_label_map(options: TableOptions) -> dict[str, str]:
    """The key of each old label, with its new name. An empty name makes it no answer."""
    renamed: dict[str, str] = {}
    for given in as_list(options.label_map):
        for old, new in given.items() if isinstance(given, Mapping) else _pairs(given, options):
            name = "" if new is None else str(new).strip()
            other = renamed.setdefault(label_key(str(old), options.exact_labels), name)
            require(
                other == name,
                f"the label map turns {quoted(old)} into both {quoted(other)} and {quoted(name)}",
            )
    return renamed


def with_label_map_read(options: TableOptions) -> TableOptions:
    """So that its files are opened once, and not again for each sheet."""
    return replace(options, label_map=read_label_map(options))


def relabelled(table: Table, renamed: Mapping[str, str], exact: bool) -> Table:
    if not renamed:
        return table
    labels = as_text(table.frame["label"])
    keys = {spelling: label_key(spelling, exact) for spelling in labels.unique().drop_nulls()}
    changes = {spelling: renamed[key] for spelling, key in keys.items() if key in renamed}
    return table.with_column(labels.replace(changes)) if changes else table


def unused_note(tables: Sequence[Table], renamed: Mapping[str, str], exact: bool) -> list[str]:
    if not renamed:
        return []
    cells = [cell for table in tables for cell in table.text("label").drop_nulls().unique()]
    names = {label_key(name, exact) for name in chain(cells, *split_cells(cells))}
    unused = [key for key in renamed if key not in names]
    return [f"No answer has these labels of the label map: {some(unused)}."] if unused else []


def _pairs(given: object, options: TableOptions) -> list[tuple[str, str | None]]:
    """Two columns. A file's first row is a pair too, unless it says from and to, or the like."""
    source = sources_of(given, "label map", options)[0]
    header = source.header([_OLD, _NEW])
    headed = bool(matching(header, _OLD) and matching(header, _NEW))
    table = source.table({}, [*_OLD, *_NEW], headless=not headed)
    frame = table.frame
    require(frame.width >= 2, f"{source.name}: a label map has two columns, from and to")
    places = [matching(frame.columns, names)[0] for names in (_OLD, _NEW)] if headed else [0, 1]
    columns = [as_text(frame[:, place]) for place in places]
    pairs = pl.DataFrame(map(with_decimal_points, columns) if table.decimal_comma else columns)
    return pairs.filter(pl.nth(0).is_not_null()).rows()
