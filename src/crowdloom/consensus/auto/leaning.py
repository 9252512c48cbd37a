"""The content's opinion, laid out for the readings as if it were one more worker."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array

from crowdloom.consensus.grid import Crowd, Sheet
from crowdloom.data.arrays import Bools, Floats, log

LEAST = 1e-4  # of the class shares, which no content rules out


@dataclass(frozen=True, eq=False)
class Leaning:
    """`strength` is 0 if the content tells no more than the shares, and 1 if it is always sure.

    It is the mean of (Σp² − Σπ²) / (1 − Σπ²): the part of the classes' variance that it explains.
    """

    rows: csr_array
    shares: Floats
    described: Bools  # of each task
    strength: float

    @classmethod
    def of(cls, rows: csr_array) -> Leaning:
        described = np.diff(rows.indptr) > 0
        shares = (rows.sum(axis=0) + 1 / rows.shape[1]) / (rows.sum() + 1)
        chance = shares @ shares
        strength = (rows.multiply(rows).sum(axis=1) - chance) / (1 - chance)
        return cls(rows, shares, described, float(strength[described].mean().clip(0, 1)))

    def diluted(self, kept: float) -> Leaning:
        """The rest of each row goes to the class shares."""
        return replace(self, rows=self.rows * kept, strength=self.strength * kept**2)

    def slots(self, sheet: Sheet) -> Floats:
        """log P(class | content) − log P(class), as slots × tasks."""
        n_tasks = sheet.answers.n_tasks
        rows = self.rows[sheet.span]
        unlisted = (1 - rows.sum(axis=1)).clip(LEAST)
        if sheet.complete:
            return log(rows.toarray().T / self.shares[:, None] + unlisted)
        classes = sheet.classes[:-1]
        named = classes >= 0
        task = np.broadcast_to(np.arange(n_tasks), classes.shape)
        chances = rows[task.ravel(), classes.clip(0).ravel()].reshape(classes.shape) * named
        shares = self.shares[classes] * named
        chances = np.vstack([chances, (rows.sum(axis=1) - chances.sum(axis=0)).clip(0)])
        shares = np.vstack([shares, 1 - shares.sum(axis=0)]).clip(1e-12)
        return log(chances / shares + unlisted)

    def on(self, crowd: Crowd) -> Crowd:
        def lean(sheet: Sheet) -> Sheet:
            checked = np.maximum(
                sheet.answers.checkable, self.strength * self.described[sheet.span]
            )
            return replace(sheet, leaning=self.slots(sheet), checked=checked)

        return replace(crowd, sheets=crowd.sheets.map(lean))
