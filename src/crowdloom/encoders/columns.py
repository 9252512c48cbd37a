"""Numbers and categories, side by side on one scale."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from crowdloom.data.arrays import Bools, Floats
from crowdloom.data.project import Content
from crowdloom.data.views import View
from crowdloom.data.vocabulary import UNKNOWN, Vocabulary, is_plain
from crowdloom.encoders.cells import column_of, folded, require_kind
from crowdloom.encoders.numerals import number_blocks

TAIL = 0.02  # of the values at each end, which have no say in a column's mean and spread
FURTHEST = 5.0  # spreads from the mean
MOST_LEVELS = 200
LARGEST = 1e300  # so that a difference is finite too


@dataclass(frozen=True, eq=False)
class Category:
    """One-hot and centred, with a total variance of 1, as a number has. Rare levels are gaps."""

    column: str
    levels: tuple[str, ...]
    shares: Floats

    @classmethod
    def fit(cls, content: Content, column: str) -> Category:
        cells = _levels(content, column).drop_nulls()
        tally = cells.rename("level").value_counts().filter(pl.col("count") > 1)
        tally = tally.sort("count", "level", descending=[True, False]).head(MOST_LEVELS)
        return cls(column, tuple(tally["level"]), tally["count"].to_numpy() / len(cells))

    def fill(self, content: Content, out: Floats) -> Bools:
        cells = _levels(content, self.column)
        codes = Vocabulary(pl.Series(self.levels, dtype=pl.String)).codes(cells)
        known, listed = cells.is_not_null().to_numpy(), np.flatnonzero(codes != UNKNOWN)
        out[known] = -self.shares
        out[listed, codes[listed]] += 1
        out /= np.sqrt(max(float(self.shares @ (1 - self.shares)), FURTHEST**-2))
        return known


@dataclass(frozen=True, eq=False)
class Columns:
    """A gap stands at the mean. Rows have a typical length of 1."""

    numbers: tuple[str, ...]
    mean: Floats
    spread: Floats
    categories: tuple[Category, ...]

    @property
    def columns(self) -> tuple[str, ...]:
        return (*self.numbers, *(category.column for category in self.categories))

    @property
    def names(self) -> Sequence[str]:
        levels = (f"{c.column} = {level}" for c in self.categories for level in c.levels)
        return (*self.numbers, *levels)

    def check(self, content: Content) -> None:
        for _ in number_blocks(content, self.numbers):
            pass
        for category in self.categories:
            _levels(content, category.column)

    def encode(self, content: Content) -> View:
        values = np.zeros((len(content.rows), len(self.names)), np.float32)
        known = np.zeros(len(values), bool)
        for span, block in number_blocks(content, self.numbers):
            gaps = np.isnan(block)
            known |= ~gaps.all(axis=0)
            with np.errstate(over="ignore"):
                block -= self.mean[span, None]
                block /= self.spread[span, None]
            block[gaps] = 0
            values[:, span] = block.clip(-FURTHEST, FURTHEST, out=block).T
        start = len(self.numbers)
        for category in self.categories:
            known |= category.fill(content, values[:, start : start + len(category.levels)])
            start += len(category.levels)
        values *= len(self.columns) ** -0.5
        return View("columns", "columns", values, known)


def mean_and_spread(block: Floats) -> tuple[Floats, Floats]:
    """Of each row of columns × tasks, with its tails pulled in. A constant has a spread of 0.

    The block is overwritten.
    """
    block.sort(axis=1)  # gaps go last
    gaps, rows = np.isnan(block), np.arange(len(block))
    counts = block.shape[1] - gaps.sum(axis=1)
    tail = np.where(counts < 10, 0, np.ceil(TAIL * counts).astype(int))
    # A rare flag lies wholly in its tail.
    tail[block[rows, tail] == block[rows, counts - 1 - tail]] = 0
    low, high = block[rows, [tail, counts - 1 - tail]].clip(-LARGEST, LARGEST)
    varies = high - low > 1e-12 * np.abs(low)
    low, span = np.where(varies, low, 0), np.where(varies, high - low, 1)
    # From 0 to 1, so that squares neither overflow nor cancel.
    block.clip(low[:, None], (low + span)[:, None], out=block)
    block -= low[:, None]
    block /= span[:, None]
    block[gaps] = 0
    counts = np.maximum(counts, 1)
    mean = block.sum(axis=1) / counts
    variance = np.einsum("ij,ij->i", block, block) / counts - mean**2
    return low + span * mean, span * np.sqrt(np.where(varies, variance, 0))


def _levels(content: Content, name: str) -> pl.Series:
    column = column_of(content, name)
    require_kind(content, column, is_plain(column), "categories")
    return folded(column)
