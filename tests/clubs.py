"""A small history of fans and their topics, and what the recommenders' tests share."""

from functools import cache

import numpy as np
import polars as pl
from polars.testing import assert_frame_equal

from crowdloom import fit_recommender
from crowdloom.pipeline.recommending.methods import RECOMMENDERS

METHODS = list(RECOMMENDERS)
PERSONAL = [name for name in METHODS if name != "popularity"]
WITH_FEATURES = ["nnls", "ifts", "feature-reg"]
TOPICS = ("bird", "fern", "moth")
COLUMNS = ["worker", "task", "rank", "score"]


def rows(columns, *values):
    return pl.DataFrame(values, schema=columns.split(), orient="row")


def clubs():
    """Each topic has eight tasks and six fans, such as birdfan0, who did five of them."""
    random = np.random.default_rng(0)
    done = [
        (f"{topic}fan{fan}", f"{topic}{task}", int(random.integers(2, 6)))
        for topic in TOPICS
        for fan in range(6)
        for task in random.permutation(8)[:5]
    ]
    return rows("worker task count", *done)


HISTORY = clubs()
IDS = [f"{topic}{number}" for topic in TOPICS for number in range(8)]
TASKS = rows("task feature", *((task, f) for task in IDS for f in (task[:4], f"size{task[4]}")))
NEWCOMER = rows("worker task count", *(("newcomer", f"moth{task}", 3) for task in range(4)))
NEW_TASKS = rows("task feature", *((f"{topic}new", topic) for topic in TOPICS))


@cache
def fitted(method):
    return fit_recommender(HISTORY, tasks=TASKS, method=method)


def by_worker(lists):
    return dict(lists.group_by("worker", maintain_order=True).agg("task").iter_rows())


def pairs(table):
    return set(zip(table["worker"], table["task"], strict=True))


def on_topic(lists):
    return (lists["worker"].str.head(4) == lists["task"].str.head(4)).mean()


def assert_same_scores(left, right):
    left, right = (table.drop("rank").sort("worker", "task") for table in (left, right))
    assert_frame_equal(left, right, rel_tol=1e-3, abs_tol=1e-5)


def answers(worker, right, wrong=(), tasks=range(6)):
    """The right label is yes for even tasks."""
    said = [
        (f"{topic}{task}", worker, "yes" if (task % 2 == 0) == (topic in right) else "no")
        for topic in (*right, *wrong)
        for task in tasks
    ]
    return rows("task worker label", *said)


ANSWERS = pl.concat(
    [
        *(answers(f"sage{number}", TOPICS) for number in range(4)),
        answers("birder", ["bird"], ["moth"]),
        answers("mother", ["moth"], ["bird"]),
    ]
)


def favourite(recommender, worker):
    return recommender.preferences.filter(worker=worker)[0, "feature"]
