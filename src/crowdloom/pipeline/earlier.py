"""An earlier project as a source: its workers' record and its model of the content."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from crowdloom.consensus.auto.memory import Record
from crowdloom.data.arrays import Ints, totals
from crowdloom.data.project import Project
from crowdloom.data.survey import Question
from crowdloom.data.views import View
from crowdloom.data.vocabulary import UNKNOWN, fold
from crowdloom.errors import InputError
from crowdloom.formats.labels import label_codes
from crowdloom.pipeline.fitted import Fitted
from crowdloom.pipeline.predictor import Borrowed

# So many answers in common, with so few strays, are no coincidence of ids or of shared gold.
FEWEST_REPEATED, REPEATED_SHARE, STRAY_SHARE = 10, 0.1, 0.05
REPEATED = "it holds answers of this very project, which must not count twice"
TWICE = "it has the same answers as a source before it"


@dataclass(frozen=True, eq=False)
class Earlier:
    name: str
    fitted: Fitted


@dataclass(frozen=True, eq=False)
class Past:
    """An earlier project, with all its questions."""

    name: str
    questions: Sequence[Question[Fitted]]

    def like(self, question: Question[Project], place: int) -> Earlier | None:
        """For one part of a question: the same option of the same question; or, for a choice, the
        first choice if none has its name."""
        kin = [q for q in self.questions if (q.kind == "multi") == (question.kind == "multi")]
        kin.sort(key=lambda q: fold(q.name or "") != fold(question.name or ""))
        options = [fold(option) for option in kin[0].options] if kin else []
        if question.kind != "multi":
            return Earlier(self.name, kin[0].parts[0]) if kin else None
        if (option := fold(question.options[place])) in options:
            return Earlier(self.name, kin[0].parts[options.index(option)])
        return None


@dataclass(frozen=True, eq=False)
class Legacy:
    """What an earlier project has to offer this one. A text says why it has nothing."""

    name: str
    record: Record | str
    content: tuple[Borrowed, list[View]] | str

    @classmethod
    def of(cls, earlier: Earlier, project: Project, before: Sequence[Earlier]) -> Legacy:
        fitted = earlier.fitted
        if any(_same(fitted, other.fitted) for other in before):
            return cls(earlier.name, TWICE, TWICE)
        worker = project.workers.codes(fitted.workers.values)
        classes = label_codes(project.classes, fitted.classes.values, exact=False)
        if _repeats(fitted, project, worker):
            return cls(earlier.name, REPEATED, REPEATED)
        record = _record(fitted, project, worker, classes)
        return cls(earlier.name, record, _content(fitted, project))


def _repeats(fitted: Fitted, project: Project, worker: Ints) -> bool:
    """Whether a worker's label then fixes their label now, as after renaming or merging classes."""
    then, now = fitted.answers, project.answers
    task = project.tasks.codes(fitted.tasks.values)
    old = {"task": task[then.task], "worker": worker[then.worker], "then": then.label}
    new = {"task": now.task, "worker": now.worker, "now": now.label}
    frames = (pl.DataFrame(rows).unique(["task", "worker"], keep="none") for rows in (old, new))
    both = next(frames).join(next(frames), on=["task", "worker"])
    if len(both) < max(FEWEST_REPEATED, REPEATED_SHARE * len(now)):
        return False

    def fixes(one: str, other: str) -> bool:
        pairs = both.group_by(one, other).len().group_by(one).agg(pl.col("len").max())
        misses = len(both) - int(pairs["len"].sum())
        blind_misses = len(both) - int(both[other].unique_counts().to_numpy().max())
        return len(pairs) <= len(both) / 2 and misses < STRAY_SHARE * blind_misses

    return fixes("then", "now") or fixes("now", "then")


def _same(one: Fitted, other: Fitted) -> bool:
    first, second = ((fitted.answers.task, fitted.answers.label) for fitted in (one, other))
    return one.tasks.values.equals(other.tasks.values) and np.array_equal(first, second)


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
