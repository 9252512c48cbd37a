"""Tasks sorted into a few groups of like content."""

import numpy as np

from crowdloom.data.arrays import Floats, Ints, evenly, totals

SAMPLE = 400
MOST, USUAL = 12, 8
TASKS_EACH = 25
CLEAR_GAP = 1.6  # by which a merge must cost more than the one before
ROUNDS = 5


def find_centres(places: Floats) -> Floats:
    """Cut Ward's tree of a sample at its widest gap, and refine the centres by k-means.

    Without a clear gap there are `USUAL` groups, or fewer where tasks are few.
    """
    from scipy.cluster.hierarchy import fcluster, ward

    most = int(np.clip(len(places) // TASKS_EACH, 2, MOST))
    sample = places[evenly(len(places), SAMPLE / len(places))]
    tree = ward(sample)
    costs = tree[::-1, 2][:most] + 1e-6
    gaps = costs[:-1] / costs[1:]
    clear = np.flatnonzero(gaps >= CLEAR_GAP)
    count = clear[-1] + 2 if len(clear) else min(most, USUAL)
    centres = _means(sample, fcluster(tree, count, "maxclust"))
    for _ in range(ROUNDS):
        centres = _means(places, nearest(places, centres)[0])
    sizes = np.bincount(nearest(places, centres)[0], minlength=len(centres))
    return centres[np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]]


def nearest(places: Floats, centres: Floats) -> tuple[Ints, Floats]:
    """Each place's nearest centre, and its squared distance from that."""
    squares = (centres**2).sum(axis=1) - 2 * places @ centres.T
    return squares.argmin(axis=1), squares.min(axis=1) + (places**2).sum(axis=1)


def _means(places: Floats, group: Ints) -> Floats:
    sizes = np.bincount(group)
    return (totals(group, places.T, 0)[:, sizes > 0] / sizes[sizes > 0]).T
