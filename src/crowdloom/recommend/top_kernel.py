"""Short lists in one pass over the scores."""

import numpy as np

from crowdloom.data.arrays import Bools, Floats, Ints
from crowdloom.recommend.compiled import kernel


@kernel
def scan(
    scores: Floats,
    starts: Ints,
    skipped: Ints,
    barred: Bools,
    precedence: Ints,
    tasks: Ints,
    lengths: Ints,
) -> None:
    """Fill `tasks` (rows × n) and `lengths`. Most scores fail one comparison with the n-th best."""
    n_rows, n_tasks = scores.shape
    n = tasks.shape[1]
    kept = np.empty(n, np.float32)
    skipped_by = np.empty(n_tasks, np.int32)
    for task in range(n_tasks):
        skipped_by[task] = -1
    for row in range(n_rows):
        for entry in range(starts[row], starts[row + 1]):
            skipped_by[skipped[entry]] = row
        line, listed = scores[row], tasks[row]
        length, floor = 0, np.float32(-np.inf)
        for task in range(n_tasks):
            score = line[task]
            if score < floor or skipped_by[task] == row or barred[task]:
                continue
            if score != score:  # NaN counts as the worst score
                score = np.float32(-np.inf)
            place = length
            while place and (
                score > kept[place - 1]
                or (score == kept[place - 1] and precedence[task] < precedence[listed[place - 1]])
            ):
                if place < n:
                    kept[place], listed[place] = kept[place - 1], listed[place - 1]
                place -= 1
            if place < n:
                kept[place], listed[place] = score, task
                if length < n:
                    length += 1
                if length == n:
                    floor = kept[n - 1]
        lengths[row] = length
