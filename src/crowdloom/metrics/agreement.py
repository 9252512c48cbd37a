"""How far the workers agree, beyond what chance gives."""

import numpy as np
from scipy.sparse import csr_array

from crowdloom.data.arrays import Floats


def krippendorff_alpha(votes: csr_array, ordered: bool = False) -> float | None:
    """From the votes for each class, tasks × classes. None if no two votes could have differed.

        alpha = 1 − Σ_tasks D(task's votes) / D(all votes),   D(n) = Σ_ck n_c n_k δ_ck / (Σn − 1)

    Only tasks with two votes count. δ is [c ≠ k], or on an ordered scale the squared distance
    between the classes' mean ranks. Either sum expands into moments, so no pair is visited.
    """
    sizes = votes.sum(axis=1)
    paired = sizes > 1.5  # a worker's repeats share one vote, which may round to just over 1
    overall = paired @ votes
    if np.count_nonzero(overall) < 2:
        return None
    ranks = (np.cumsum(overall) - overall / 2) / overall.sum()

    def disagreement(counts: csr_array, size: Floats) -> Floats:
        if ordered:
            return size * (counts @ ranks**2) - (counts @ ranks) ** 2
        return size**2 - counts.power(2).sum(axis=1)

    observed = disagreement(votes, sizes)[paired] @ (1 / (sizes[paired] - 1))
    expected = disagreement(csr_array(overall[None]), overall.sum())[0] / (overall.sum() - 1)
    return float(1 - observed / expected)
