"""Columns that only repeat the task's id. In a sorted table they would pass for content."""

import numpy as np
import polars as pl

from crowdloom.data.arrays import Bools, Floats
from crowdloom.data.vocabulary import as_text

FEWEST_ROWS = 5  # in fewer, a count from 1 may be chance


def text_repeats_id(cells: pl.Series, ids: pl.Series | None) -> bool:
    """The id itself, or the id between a constant prefix and suffix. Gaps are null."""
    if ids is None:
        return False
    pairs = pl.DataFrame({"cell": cells, "id": as_text(ids)}).drop_nulls()
    pairs = pairs.select(pl.all().str.strip_chars().str.to_lowercase())
    cell, own = pairs.row(0)
    if len(pairs) < 2 or len(cell) > 2000:
        return cell == own
    places = (place for place in range(len(cell)) if cell.startswith(own, place))
    return any(
        (cell[:place] + pairs["id"] + cell[place + len(own) :] == pairs["cell"]).all()
        for place in places
    )


def id_numbers(ids: pl.Series | None, n_rows: int) -> list[Floats]:
    """What a column of numbers might repeat: the row's number, or the number in its id."""
    counts = [np.arange(n_rows, dtype=float), -np.arange(n_rows, dtype=float)]
    if ids is not None:
        digits = as_text(ids).str.extract(r"([0-9]+)[^0-9]*$").cast(pl.Float64)
        counts += [digits.to_numpy()] if digits.n_unique() == digits.count() == n_rows else []
    return counts if n_rows >= FEWEST_ROWS else []


def numbers_repeat_id(block: Floats, counts: list[Floats]) -> Bools:
    """Which rows of columns × tasks are one of `counts` plus a constant."""
    repeats = np.zeros(len(block), bool)
    for count in counts:
        likely = np.flatnonzero(block[:, 0] - count[0] == block[:, 1] - count[1])
        offsets = block[likely] - count
        repeats[likely] |= (offsets == offsets[:, :1]).all(axis=1)
    return repeats
