"""Parts of a history to hold out, as masks over its records."""

import numpy as np

from crowdloom.data.arrays import Bools, Ints, distinct
from crowdloom.data.history import Records

SHARE = 0.1


def random_split(records: Records, seed: int = 0, share: float = SHARE) -> Bools:
    """A share of the worker–task pairs, with all their records. A lone pair is not held out."""
    return next(iter(folds(records, 1, seed, share)), np.zeros(len(records.task), bool))


def folds(records: Records, n: int, seed: int = 0, share: float = SHARE) -> list[Bools]:
    """`n` random splits that have no pair in common, or as many as there are pairs for.

    Each holds out at least one pair and leaves at least one. The order of rows plays no part.
    """
    n_pairs, pair = _pairs(records)
    if n_pairs < 2:
        return []
    size = min(max(round(share * n_pairs), 1), n_pairs - 1)
    fold = (np.random.default_rng(seed).permutation(n_pairs) // size)[pair]
    return [fold == number for number in range(min(n, -(-n_pairs // size)))]


def date_split(records: Records, share: float = SHARE) -> tuple[Bools, Bools]:
    """The records to fit on and those held out, either side of a midnight.

    The cut falls where the share of dated pairs that are first done after it is nearest to `share`.
    An undated record counts as before the cut. A later record of a pair that was done before is on
    neither side: it lies in the future, and its task is no candidate. Nothing is held out unless
    pairs start on two different days.
    """
    n_pairs, pair = _pairs(records)
    day = np.where(np.isnan(records.day), -np.inf, np.floor(records.day, dtype=float))
    first = np.full(n_pairs, np.inf)
    np.minimum.at(first, pair, day)
    days, starts = np.unique(first[np.isfinite(first)], return_counts=True)
    if len(days) < 2:
        return np.ones(len(day), bool), np.zeros(len(day), bool)
    later = 1 - np.cumsum(starts)[:-1] / starts.sum()
    cut = days[1 + np.abs(later - share).argmin()]
    return day < cut, first[pair] >= cut


def _pairs(records: Records) -> tuple[int, Ints]:
    """How many distinct pairs there are, and the number of each record's."""
    width = int(records.task.max(initial=0)) + 1
    keys = records.worker.astype(np.int64) * width + records.task
    pairs, pair = distinct(keys, int(keys.max(initial=0)) + 1)
    return len(pairs), pair
