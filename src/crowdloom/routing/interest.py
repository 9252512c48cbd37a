"""The tasks that each worker knows and likes, by a recommender's lists."""

import numpy as np
import polars as pl

from crowdloom.data.arrays import Bools
from crowdloom.data.history import tally
from crowdloom.data.project import Project
from crowdloom.data.vocabulary import UNKNOWN
from crowdloom.formats.ids import no_match
from crowdloom.formats.table import Table
from crowdloom.pipeline.recommending.saved import FittedRecommender
from crowdloom.recommend.popularity import Welcoming
from crowdloom.recommend.top import best
from crowdloom.routing.offers import Listed

# A list is this many times a worker's even share of the batch, within these limits.
SHARES, SHORTEST, MOST_PAIRS = 20, 500, 2_000_000


def interest_of(
    recommender: FittedRecommender, project: Project, workers: Bools, tasks: Bools, budget: int
) -> Listed:
    """For these `workers` among these `tasks`: from 1 for a favourite down to 0 at the list's end.

    A task that a worker has done in the history is one that they know, so it stays on the list.
    """
    ledger, shape = recommender.ledger, (len(project.workers), len(project.tasks))
    task = project.tasks.codes(ledger.tasks.values)
    theirs = Table.of("the history", pl.DataFrame({"task": ledger.tasks.values}))
    if (task == UNKNOWN).all():
        raise no_match(theirs, project.tasks, among="project")
    worker = project.workers.codes(ledger.workers.values)
    known = np.flatnonzero((worker != UNKNOWN) & workers[worker])
    known = known[Welcoming.known(ledger.history, known)]
    allowed = (task != UNKNOWN) & tasks[task]
    length = max(SHORTEST, SHARES * budget // max(len(known), 1))
    length = max(min(length, MOST_PAIRS // max(len(known), 1), int(allowed.sum())), 1)
    table = tally(known[:0], known[:0], np.zeros(0), shape)
    for lists in best(recommender.model, ledger.history, known, length, allowed=allowed):
        frame = pl.DataFrame({"row": lists.row, "score": lists.score})
        # Equal scores are liked equally, whichever of them the list names first.
        below = frame.select(pl.col("score").rank("min").over("row"))[:, 0].to_numpy() - 1
        table += tally(worker[lists.row], task[lists.task], below / length, shape)
    table.eliminate_zeros()
    return Listed(table)
