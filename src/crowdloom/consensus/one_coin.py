"""The worker model with one accuracy a worker, and errors spread evenly."""

import numpy as np

from crowdloom.consensus.grid import Grid
from crowdloom.consensus.tables import Counts, Tables
from crowdloom.data.arrays import Floats, totals

# Every worker starts with this many imagined answers.
RIGHT, WRONG = 2.0, 1.0


def accuracies(grid: Grid, counts: Counts) -> tuple[Floats, Floats]:
    """Each worker's most probable accuracy, and number of answers."""
    seen = totals(grid.worker, counts.entries[0], grid.n_workers)
    return (grid.hits(counts.entries[0]) + RIGHT) / (seen + RIGHT + WRONG), seen


def one_coin_tables(grid: Grid, counts: Counts) -> Tables:
    accuracy, _ = accuracies(grid, counts)
    log_right, log_wrong = np.log(accuracy), np.log1p(-accuracy)
    log_each_wrong = log_wrong - np.log(grid.n_classes - 1)
    log_answer = np.where(grid.right, log_right[grid.worker], log_each_wrong[grid.worker])
    even = np.ones_like(counts.classes) / grid.n_classes
    return Tables(log_answer[None], even, float(RIGHT * log_right.sum() + WRONG * log_wrong.sum()))
