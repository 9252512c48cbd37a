"""A worker's neighbours: the others who are most like them."""

import numpy as np
from scipy.sparse import csr_array

from crowdloom.data.arrays import Floats, Ints
from crowdloom.recommend.auto.algebra import shares

NEIGHBOURS = 200
MOST_PEERS = 20_000


class Peers:
    """Those who may be neighbours: the most active workers."""

    def __init__(self, activity: Floats) -> None:
        self.workers = np.sort(np.argsort(-activity, kind="stable")[:MOST_PEERS])
        self._n_workers = len(activity)

    def nearest(self, likeness: Floats, workers: Ints) -> csr_array:
        """From peers × these workers to these workers × all: shares by the cube of likeness."""
        rows = likeness.T.copy()
        rows[workers[:, None] == self.workers] = 0
        least = np.sort(rows, axis=1)[:, [-min(NEIGHBOURS, rows.shape[1])]]
        # Workers with one task tie by the thousand. Rounding must not part them.
        row, peer = np.divmod(np.flatnonzero(rows > least * np.float32(0.9999)), rows.shape[1])
        starts = np.searchsorted(row, np.arange(len(rows) + 1))
        parts = (rows[row, peer] ** 3, self.workers[peer].astype(np.int32), starts.astype(np.int32))
        return shares(csr_array(parts, (len(rows), self._n_workers)))


def votes(near: csr_array, matrix: csr_array) -> Floats:
    """The neighbours' mean row of `matrix`, as columns."""
    return (near @ matrix).T.toarray(order="C")
