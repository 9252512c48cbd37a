"""Each worker's strong and weak topics."""

import numpy as np
import polars as pl

from crowdloom.consensus.auto.by_topic import Residuals
from crowdloom.data.arrays import Floats, totals
from crowdloom.pipeline.fitted import Fitted

SUPPORT = 3.0  # standard errors by which the crowd must show any differences at all
SURE = 1.65  # standard deviations, for one worker on one topic
LEAST_DIFFERENCE = 0.05
COLUMNS = {
    "worker": str,
    "topic": str,
    "answers": int,
    "accuracy": float,
    "difference": float,
    "standing": str,
}


def worker_topics(fitted: Fitted, right: Floats) -> pl.DataFrame:
    """One row for each topic on which a worker answered. `right` is each answer's chance to be.

    `difference` is the shrunken gap to what the worker's and the topic's overall accuracy imply.
    """
    answers, topics = fitted.answers, fitted.topics
    schema = pl.Schema(COLUMNS)
    schema["worker"] = fitted.workers.values.dtype
    if topics is None:
        return pl.DataFrame(schema=schema)
    found = Residuals.of(answers, fitted.fit.probabilities, topics.of_task, fitted.tested, False)
    given, hits = totals(found.cell, np.stack([answers.weight, answers.weight * right]), 0)
    one, difference, count = found.by_cell()
    doubt = SURE * np.sqrt(found.noise / count)
    clear = (np.abs(difference) > doubt.clip(LEAST_DIFFERENCE)) & found.differ(SUPPORT)
    columns = {
        "worker": fitted.workers.decode(answers.worker[one]),
        "topic": topics.decode(topics.of_task[answers.task[one]]),
        "answers": given.round().astype(np.int64),
        "accuracy": (hits / given).clip(0, 1),
        "difference": difference.round(4) + 0,  # no negative zeros
        "standing": pl.Series([None, "strong", "weak"]).gather(clear * (1 + (difference < 0))),
    }
    return pl.DataFrame(columns, schema).drop_nulls("topic")
