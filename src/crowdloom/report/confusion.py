"""A confusion matrix, a worker's or the crowd's, as the page draws it."""

from dataclasses import dataclass

import numpy as np

from crowdloom.data.arrays import Floats, Ints, totals

LEAST_COUNT = 0.5  # of expected answers, under which a row or a mix-up has probably not occurred


@dataclass(frozen=True)
class MixUp:
    """`share` is of the answers on tasks of the true class."""

    truth: str
    label: str
    count: float
    share: float


@dataclass(frozen=True)
class Confusion:
    """Each of the `rows` has a true class, its answers, each label's percentage, and its code.

    There are none if the classes are too many to draw.
    """

    classes: list[str]
    rows: list[tuple[str, float, list[int], int]]
    mix_ups: list[MixUp]

    @classmethod
    def of(
        cls, classes: list[str], cells: tuple[Ints, Ints, Floats], widest: int, most: int
    ) -> Confusion:
        """From the true class, label and count of cells, which repeat only with few classes."""
        (truth, label, count), k = cells, len(classes)
        seen, rows = totals(truth, count, k), []
        if k <= widest:
            count = totals(truth * k + label, count, k * k)
            truth, label = np.divmod(np.arange(k * k), k)
            shares = (100 * count.reshape(k, k) / seen.clip(LEAST_COUNT)[:, None]).round()
            drawn = zip(classes, seen.tolist(), shares.astype(int).tolist(), range(k), strict=True)
            rows = [row for row in drawn if row[1] >= LEAST_COUNT]
        wrong = np.flatnonzero((truth != label) & (count >= LEAST_COUNT))
        mix_ups = [
            MixUp(classes[truth[c]], classes[label[c]], count[c], count[c] / seen[truth[c]])
            for c in wrong[np.argsort(-count[wrong].round(6), kind="stable")[:most]]
        ]
        return cls(classes, rows, mix_ups)
