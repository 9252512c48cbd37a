"""Conjugate gradients for one side of alternating least squares."""

import numpy as np

from crowdloom.data.arrays import Floats, Ints
from crowdloom.recommend.compiled import kernel


@kernel
def descend(
    starts: Ints,
    columns: Ints,
    extra: Floats,
    target: Floats,
    others: Floats,
    diagonal: Floats,
    pull: Floats,
    vectors: Floats,
    steps: int,
    tolerance: float,
) -> float:
    """Lower f(x) = xᵀAx − 2bᵀx for each row x of `vectors`, in place. Returns Σ f.

    A = diag(diagonal) + Σ_j extra_j y_j y_jᵀ and b = pull + Σ_j target_j y_j, over the row's
    entries j, whose y_j are rows of `others`. The diagonal is also the preconditioner, and a row
    is done when its squared residual has fallen to `tolerance` of the first.
    """
    k = vectors.shape[1]
    real = vectors.dtype.type
    residual, direction, image = np.empty(k, real), np.empty(k, real), np.empty(k, real)
    total = 0.0
    for row in range(len(vectors)):
        first, last = starts[row], starts[row + 1]
        for f in range(k):
            direction[f] = vectors[row, f]
        size = enough = 0.0
        # Step 0 finds the residual at x. The others find A times their direction.
        for step in range(steps + 1):
            aim = real(step == 0)
            form = 0.0
            for f in range(k):
                image[f] = diagonal[row, f] * direction[f] - aim * pull[row, f]
                form += (image[f] - aim * pull[row, f]) * direction[f]
            # Four entries at a time share their loads and stores. Past the end, weights are 0.
            for a in range(first, last, 4):
                in_b, in_c, in_d = a + 1 < last, a + 2 < last, a + 3 < last
                b, c, d = a + in_b, a + 2 * in_c, a + 3 * in_d
                ja, jb = np.uint32(columns[a]), np.uint32(columns[b])
                jc, jd = np.uint32(columns[c]), np.uint32(columns[d])
                sa = sb = sc = sd = real(0)
                for f in range(k):
                    sa += others[ja, f] * direction[f]
                    sb += others[jb, f] * direction[f]
                    sc += others[jc, f] * direction[f]
                    sd += others[jd, f] * direction[f]
                ta, tb = aim * target[a], aim * target[b] * real(in_b)
                tc, td = aim * target[c] * real(in_c), aim * target[d] * real(in_d)
                wa, wb = extra[a] * sa - ta, extra[b] * real(in_b) * sb - tb
                wc, wd = extra[c] * real(in_c) * sc - tc, extra[d] * real(in_d) * sd - td
                form += (wa - ta) * sa + (wb - tb) * sb + (wc - tc) * sc + (wd - td) * sd
                if step < steps:  # the last step needs only its length
                    for f in range(k):
                        image[f] += (
                            wa * others[ja, f]
                            + wb * others[jb, f]
                            + wc * others[jc, f]
                            + wd * others[jd, f]
                        )
            if step == 0:
                total += form
                for f in range(k):
                    residual[f] = -image[f]
            elif form > 0:
                length = real(size / form)
                total -= size * size / form
                for f in range(k):
                    vectors[row, f] += length * direction[f]
                    residual[f] -= length * image[f]
            else:
                break
            before, size = size, 0.0
            for f in range(k):
                image[f] = residual[f] / diagonal[row, f]
                size += image[f] * residual[f]
            if step == 0:
                enough = tolerance * size + 1e-30
            if size <= enough:
                break
            carry = real(size / before if step else 0.0)
            for f in range(k):
                direction[f] = image[f] + carry * direction[f]
    return total
