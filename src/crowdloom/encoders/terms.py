"""TF-IDF weights of a column's words, or of its yes/no features."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from crowdloom.data.arrays import Floats, totals
from crowdloom.data.project import Content
from crowdloom.data.views import View
from crowdloom.data.vocabulary import UNKNOWN, Vocabulary, is_plain
from crowdloom.encoders.cells import column_of, folded, require_kind, text_cells
from crowdloom.encoders.vectors import as_lists, is_list
from crowdloom.encoders.words import STOP_WORDS, terms_of

Unit = Literal["words", "pieces", "features"]

MOST_TERMS = 50_000
PAPER_TERMS = 1000
BLOCK_ROWS = 1024


@dataclass(frozen=True, eq=False)
class Terms:
    """A term weighs (1 + log count) × idf, where idf = 1 + log((1 + n) / (1 + rows that have it)).

    A term outside `names` has the idf `unseen` while rows are scaled to length 1, and is dropped
    after. Otherwise a strange text with one familiar word would look like that word alone.
    """

    column: str
    unit: Unit
    names: tuple[str, ...]
    idf: Floats
    unseen: float

    @classmethod
    def fit(
        cls, tables: Sequence[Content], column: str, unit: Unit, paper: bool
    ) -> tuple[Terms, View]:
        """The terms in most rows of all the tables, and the first table's view.

        With `paper`, they are few and hold no stop words, and no other term counts at all.
        """
        counts = [_counts(table, column, unit) for table in tables]
        tally = pl.concat(counts)["term"].value_counts()
        if paper and unit != "features":
            tally = tally.filter(~pl.col("term").is_in(STOP_WORDS))
        tally = tally.sort("count", "term", descending=[True, False])
        tally = tally.head(PAPER_TERMS if paper else MOST_TERMS)
        n_rows = sum(table["row"].n_unique() for table in counts)
        idf = 1 + np.log((1 + n_rows) / (1 + tally["count"].to_numpy()))
        # As rare as a term seen once, so that new rows are scaled as the fitted ones were.
        unseen = 0.0 if paper else 1 + float(np.log((1 + n_rows) / 2))
        fitted = cls(column, unit, tuple(tally["term"]), idf, unseen)
        return fitted, fitted._view(counts[0], len(tables[0].rows))

    @property
    def columns(self) -> tuple[str, ...]:
        return (self.column,)

    def check(self, content: Content) -> None:
        if self.unit == "features":
            _features(content, self.column)
        else:
            text_cells(content, self.column, "text")

    def encode(self, content: Content) -> View:
        return self._view(_counts(content, self.column, self.unit), len(content.rows))

    def _view(self, counts: pl.DataFrame, n_rows: int) -> View:
        codes = Vocabulary(pl.Series(self.names, dtype=pl.String)).codes(counts["term"])
        rows, kept = counts["row"].cast(pl.Int32).to_numpy(), codes != UNKNOWN
        idf = np.append(self.idf, self.unseen)  # UNKNOWN is the last place
        weights = (1 + np.log(counts["count"].to_numpy())) * idf[codes]
        lengths = np.sqrt(totals(rows, weights**2, n_rows))
        weights = (weights[kept] / lengths[rows[kept]]).astype(np.float32)
        values = csr_array((weights, (rows[kept], codes[kept])), (n_rows, len(self.names)))
        return View(self.column, "terms", values, lengths > 0)


def _counts(content: Content, name: str, unit: Unit) -> pl.DataFrame:
    """Each `row` and `term` that occur together, and their `count`."""
    if unit == "features":
        return _features(content, name).unique(maintain_order=True).with_columns(count=1)
    texts = text_cells(content, name, "text")
    return pl.concat(
        terms_of(texts.slice(start, BLOCK_ROWS), unit == "pieces")
        .group_by(pl.col("row") + start, "term", maintain_order=True)
        .len("count")
        for start in range(0, len(texts), BLOCK_ROWS)
    )


def _features(content: Content, name: str) -> pl.DataFrame:
    column = column_of(content, name)
    pairs = as_lists(column).to_frame("term").with_row_index("row")
    pairs = pairs.explode("term") if is_list(column) else pairs
    require_kind(content, column, is_plain(pairs["term"]), "features")
    return pairs.with_columns(folded(pairs["term"])).drop_nulls()
