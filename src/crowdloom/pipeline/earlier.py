"""An earlier project as a source: its workers' record and its model of the content."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from crowdloom.consensus.auto.memory import Record
from crowdloom.data.arrays import Ints, totals
from crowdloom.data.project import Project
from crowdloom.data.views import View
from crowdloom.data.vocabulary import UNKNOWN
from crowdloom.errors import InputError
from crowdloom.formats.labels import label_codes
from crowdloom.pipeline.fitted import Fitted
from crowdloom.pipeline.predictor import Borrowed

# This many answers in common, nearly all alike, are no coincidence of ids.
FEWEST_REPEATED, NEARLY_ALL = 20, 0.98
REPEATED = "it holds answers of this very project, which must not count twice"


@dataclass(frozen=True, eq=False)
class Earlier:
    name: str
    fitted: Fitted


@dataclass(frozen=True, eq=False)
class Legacy:
    """What an earlier project has to offer this one. A text says why it has nothing."""

    name: str
    record: Record | str
    content: tuple[Borrowed, list[View]] | str

    @classmethod
    def of(cls, earlier: Earlier, project: Project) -> "Legacy":
        fitted = earlier.fitted
        worker = project.workers.codes(fitted.workers.values)
        classes = label_codes(project.classes, fitted.classes.values, exact=False)
        if _repeats(fitted, project, worker, classes):
            return cls(earlier.name, REPEATED, REPEATED)
        record = _record(fitted, project, worker, classes)
        return cls(earlier.name, record, _content(fitted, project))


def _repeats(fitted: Fitted, project: Project, worker: Ints, classes: Ints) -> bool:
    then, now = fitted.answers, project.answers
    task = project.tasks.codes(fitted.tasks.values)
    old = {"task": task[then.task], "worker": worker[then.worker], "then": classes[then.label]}
    new = {"task": now.task, "worker": now.worker, "now": now.label}
    both = pl.DataFrame(old).join(pl.DataFrame(new), on=["task", "worker"])
    alike = both.group_by("task", "worker").agg(same=(pl.col("then") == pl.col("now")).any())
    enough = len(alike) >= min(FEWEST_REPEATED, len(now))
    return enough and alike["same"].sum() >= NEARLY_ALL * len(alike)


def _record(fitted: Fitted, project: Project, worker: Ints, classes: Ints) -> Record | str:
    then, probabilities = fitted.answers, fitted.fit.probabilities
    if (worker == UNKNOWN).all():
        return "none of its workers has answered here"
    weight = then.weight * fitted.tested[then.task]
    kept = np.flatnonzero((worker[then.worker] != UNKNOWN) & (weight > 0))
    if not len(kept) or then.n_classes == 1:
        return "nothing in it checks the answers of the workers who returned"
    hits = weight * probabilities[then.task, then.label]
    accuracy = float((hits.sum() + 1) / (weight.sum() + 2))
    n_workers, n_classes = len(project.workers), len(project.classes)
    who, confusions = worker[then.worker[kept]].astype(np.int64), None
    if np.array_equal(np.sort(classes), np.arange(n_classes)):
        places = (who * n_classes + classes[then.label[kept]], then.task[kept])
        gave = csr_array((weight[kept], places), (n_workers * n_classes, then.n_tasks))
        confusions = (gave @ probabilities)[:, np.argsort(classes)]
    hits, seen = totals(who, np.stack([hits[kept], weight[kept]]), n_workers)
    return Record(hits, seen, accuracy, confusions)


def _content(fitted: Fitted, project: Project) -> tuple[Borrowed, list[View]] | str:
    if project.content is None:
        return "this project has no tasks table"
    if fitted.content_model is None:
        return "it was fitted without task content"
    classes = label_codes(fitted.classes, project.classes.values, exact=False)
    borrowed = Borrowed(fitted.content_model, classes)
    try:
        return borrowed, borrowed.views(project.content)
    except InputError as error:  # its workers are still of use
        return f"its model cannot read these tasks: {error}"
