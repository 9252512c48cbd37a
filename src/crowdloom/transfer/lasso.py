"""Sparse codes for many rows at once."""

import numpy as np

from crowdloom.data.arrays import Floats


def lasso(gram: Floats, overlaps: Floats, gamma: float, start: Floats, sweeps: int) -> Floats:
    """Minimise ‖x − Bz‖² + γ‖z‖₁ for every x by coordinate descent, from the codes `start`.

    `gram` is BᵀB (k × k); `overlaps` is BᵀX and the codes are k × rows.
    """
    codes = start.copy()
    for _ in range(sweeps):
        largest_step = 0.0
        for atom in np.flatnonzero(np.diag(gram) > 1e-12):
            # bᵀ(x − the other atoms' part), soft-thresholded at γ/2.
            pull = overlaps[atom] - gram[atom] @ codes + gram[atom, atom] * codes[atom]
            updated = (pull - pull.clip(-gamma / 2, gamma / 2)) / gram[atom, atom]
            largest_step = max(largest_step, float(np.abs(updated - codes[atom]).max()))
            codes[atom] = updated
        if largest_step < 1e-9:
            break
    return codes
