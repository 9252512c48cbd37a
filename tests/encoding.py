"""What the encoders' tests share."""

import numpy as np
import polars as pl

from crowdloom.encoders.models import Models
from crowdloom.encoders.table import Encoder
from crowdloom.formats.options import TableOptions
from crowdloom.formats.tasks import content_of, read_tasks

OFFLINE = Models(text="tfidf")
SENTENCES = [
    "The cat is asleep on the sofa",
    "A kitten naps on the couch",
    "The bank raised its interest rates",
    "Loans are dearer this year",
]


def content(table):
    if isinstance(table, dict):
        ids = [f"t{number}" for number in range(len(next(iter(table.values()))))]
        table = pl.DataFrame({"task": ids} | table)
    return content_of(read_tasks(table, "tasks", TableOptions()))


def fit(table, models=OFFLINE, classes=("cat", "dog")):
    return Encoder.fit(content(table), models, classes)


def dense(view):
    return view.values.toarray() if view.kind == "terms" else view.values


def assert_same(first, second):
    assert [view.kind for view in first] == [view.kind for view in second]
    for one, other in zip(first, second, strict=True):
        np.testing.assert_allclose(dense(one), dense(other), atol=1e-5)
        np.testing.assert_array_equal(one.known, other.known)
