"""A wide table's columns under their header, without the titles above and the sums below."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import polars as pl

from crowdloom.data.vocabulary import is_plain
from crowdloom.formats.delimited import HEADER_WITHIN
from crowdloom.formats.ids import with_decimal_points
from crowdloom.formats.label_map import read_label_map
from crowdloom.formats.labels import label_key
from crowdloom.formats.options import TableOptions
from crowdloom.formats.reading import Source
from crowdloom.formats.table import Table, matching, without_blanks
from crowdloom.formats.ticks import with_lists_as_text
from crowdloom.formats.wide.names import IDS, is_derived
from crowdloom.wording import some

GAPS = ("na", "nan", "n/a", "#n/a")
MOST_LABELS = 200  # more, and more than half as many as there are cells, are no labels


@dataclass(frozen=True, eq=False)
class Sheet:
    """`cells` has the table's columns as text, with null for each gap. Without a header, every
    name is empty."""

    table: Table
    names: list[str]
    cells: list[pl.Series]
    renamed: Mapping[str, str]

    @classmethod
    def of(cls, source: Source, options: TableOptions) -> Sheet:
        ids = [options.task_column, *IDS]
        likely = [options.task_column, *options.raters]
        # Names settle the separator, but would cut off the first row of a header that has two.
        likely = [] if source.separator(likely) == source.separator([]) else likely
        table = source.table({}, likely, headless=True)
        for name in table.frame.columns:
            table = with_lists_as_text(table, name)
        table = replace(table, frame=pl.DataFrame(filter(is_plain, table.frame)))
        commas = table.decimal_comma and not options.multi
        cells = [_cells(column, commas) for column in table.frame]
        sheet = cls(table, table.frame.columns, cells, read_label_map(options))
        if not cells:
            return sheet
        sheet = sheet.where(any_filled(cells))
        return (sheet._headed(ids) if source.is_text else sheet)._without_sums()

    def where(self, keep: pl.Series) -> Sheet:
        cells = [column.filter(keep) for column in self.cells]
        return replace(self, table=self.table.where(keep), cells=cells)

    @cached_property
    def labels(self) -> list[Counter[str]]:
        """How often each label occurs in each column; nothing if its cells hardly repeat."""
        return list(map(self._labels, self.cells))

    @cached_property
    def first(self) -> int:
        """The first column that is not empty."""
        return next((place for place, column in enumerate(self.cells) if column.count()), 0)

    def _labels(self, column: pl.Series) -> Counter[str]:
        tally, keys = column.drop_nulls().rename("cell").value_counts(), Counter[str]()
        if len(tally) <= max(MOST_LABELS, tally["count"].sum() / 2):
            for cell, count in tally.iter_rows():
                keys[self._key(cell)] += count
        return keys

    def _key(self, cell: str) -> str:
        key = label_key(cell, exact=False)
        return label_key(self.renamed.get(key, key), exact=False)

    def _headed(self, ids: Sequence[str]) -> Sheet:
        top = self.table.frame.head(HEADER_WITHIN).fill_null("").rows()
        rows = [[cell.strip() for cell in row] for row in top]
        place = self._header_row(rows, ids)
        if place is None:
            return replace(self, names=[""] * len(self.cells))
        repeats = pl.select(pl.all_horizontal(c.eq_missing(c[place]) for c in self.cells))[:, 0]
        below = pl.int_range(len(repeats), eager=True) > place
        names = _joined(rows[place - 1], rows[place]) if place else rows[place]
        return replace(self.where(below & ~repeats), names=names)

    def _header_row(self, rows: Sequence[Sequence[str]], ids: Sequence[str]) -> int | None:
        """One that names the ids, or else the fullest above the first row of answers."""
        uses = sum(self.labels, Counter[str]())
        filled = [[self._key(cell) for cell in row if cell] for row in rows]
        for place, keys in enumerate(filled):
            if len(keys) > 1 and matching(rows[place][self.first :][:2], ids):
                return place
            known = sum(uses[key] > keys.count(key) + 1 for key in keys)
            if known > len(keys) / 2 or (known > 1 and place):
                if self._heads_numbered_ids(place):
                    return place
                return max(reversed(range(place)), key=lambda p: len(filled[p]), default=None)
        return 0 if rows else None

    def _heads_numbered_ids(self, place: int) -> bool:
        """Raters called 1, 2 and 3 pass for a row of answers, but for the cell above the ids."""
        numbered = self.cells[self.first].str.contains(r"\d").fill_null(False)
        ids = self.cells[self.first][place + 1 :]
        return not numbered[place] and numbered[place + 1 :].all() and ids.n_unique() == len(ids)

    def _without_sums(self) -> Sheet:
        """Rows at the foot that are called Mean or Total."""
        ids, sums = self.cells[self.first], list[str]()
        while len(sums) < len(ids) and _is_sum(name := ids[-1 - len(sums)]):
            sums.insert(0, name)
        if not sums or len(sums) > len(ids) / 2 or ids.n_unique() < len(ids) / 2:
            return self
        sheet = self.where(pl.int_range(len(ids), eager=True) < len(ids) - len(sums))
        return replace(sheet, table=sheet.table.noting(f"left out the last rows, {some(sums)}."))


def any_filled(cells: Sequence[pl.Series]) -> pl.Series:
    return pl.select(pl.any_horizontal(column.is_not_null() for column in cells)).to_series()


def _is_sum(name: str | None) -> bool:
    return name is not None and len(name.split()) <= 2 and is_derived(name)


def _cells(column: pl.Series, decimal_comma: bool) -> pl.Series:
    text = without_blanks(column)
    spellings = text.unique().drop_nulls()
    gaps = spellings.filter(spellings.str.strip_chars().str.to_lowercase().is_in(GAPS))
    text = text.set(text.is_in(gaps.implode()).fill_null(False), None) if len(gaps) else text
    return with_decimal_points(text) if decimal_comma else text


def _joined(above: Sequence[str], header: Sequence[str]) -> list[str]:
    """Names that repeat may be told apart by merged cells in the row above."""
    over = pl.Series([name or None for name in above], dtype=pl.String).forward_fill().to_list()
    repeated = {name for name, count in Counter(header).items() if name and count > 1}
    joined = [
        (f"{group}: {name}" if len(repeated) > 1 else group) if name in repeated and group else name
        for group, name in zip(over, header, strict=True)
    ]
    named = list(filter(None, joined))
    return joined if len(set(named)) == len(named) else list(header)
