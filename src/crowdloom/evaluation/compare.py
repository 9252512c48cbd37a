"""Methods side by side against truth."""

import time
from collections import Counter
from collections.abc import Sequence

import numpy as np
import polars as pl

from crowdloom.data.answers import NO_GOLD
from crowdloom.data.arrays import Ints
from crowdloom.data.project import Project
from crowdloom.data.vocabulary import UNKNOWN
from crowdloom.errors import require
from crowdloom.formats.ids import no_match, refuse_near_misses
from crowdloom.formats.labels import label_codes, new_labels
from crowdloom.formats.table import Table
from crowdloom.metrics.labels import accuracy, calibration_error, macro_f1
from crowdloom.pipeline.fitting import Inputs, fit_project
from crowdloom.pipeline.methods import METHODS, Method
from crowdloom.pipeline.paper import PaperMethod
from crowdloom.wording import quoted, some


def usable_methods(project: Project) -> list[Method]:
    methods = [make() for make in METHODS.values()]
    return [m for m in methods if project.content is not None or not isinstance(m, PaperMethod)]


def compare(inputs: Inputs, truth: Table, methods: Sequence[Method], exact: bool) -> pl.DataFrame:
    """Score the answered tasks that have truth. Gold tasks are left out: the methods saw them."""
    tasks, true_classes = scored_tasks(inputs.project, truth, exact)
    rows, names = [], Counter(method.name for method in methods)
    for method in methods:
        started = time.perf_counter()
        labels, confidence = fit_project(inputs, method).top
        seconds = time.perf_counter() - started
        rows.append(
            {
                "method": method.name if names[method.name] == 1 else repr(method),
                "accuracy": accuracy(true_classes, labels[tasks]),
                "macro_f1": macro_f1(true_classes, labels[tasks]),
                "calibration_error": calibration_error(
                    true_classes, labels[tasks], confidence[tasks]
                ),
                "seconds": seconds,
                "tasks": len(tasks),
            }
        )
    return pl.DataFrame(rows)


def scored_tasks(project: Project, truth: Table, exact: bool) -> tuple[Ints, Ints]:
    """The codes of the tasks to score, and their true classes."""
    refuse_near_misses(truth, project.tasks)
    tasks = project.tasks.codes(truth.frame["task"])
    answered = (tasks != UNKNOWN) & (project.answers.voices[tasks] > 0)
    if not answered.any():
        raise no_match(truth, project.tasks)
    scored = np.flatnonzero(answered & (project.answers.gold[tasks] == NO_GOLD))
    require(
        len(scored) > 0, f"{truth.name}: all its answered tasks are gold, so none can be scored"
    )
    labels = truth.frame["label"].gather(scored)
    classes = project.classes.extended(new_labels(project.classes, labels, exact))
    true_classes = label_codes(classes, labels, exact)
    require(
        bool((true_classes < len(project.classes)).any()),
        f"{truth.name}: its labels, such as {quoted(labels[0])}, are not those of the answers: "
        f"{some(project.classes.values.to_list())}",
    )
    return tasks[scored], true_classes
