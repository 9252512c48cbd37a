"""Methods side by side against truth."""

import time
from collections import Counter
from collections.abc import Sequence

import numpy as np
import polars as pl

from crowdloom.data.project import Project
from crowdloom.evaluation.truth import Truth
from crowdloom.metrics.labels import calibration_error, macro_f1
from crowdloom.pipeline.fitting import Inputs, fit_survey
from crowdloom.pipeline.methods import METHODS, Method
from crowdloom.pipeline.outcome import Outcome
from crowdloom.pipeline.paper import PaperMethod


def usable_methods(project: Project) -> list[Method]:
    described = project.content is not None and not project.content.found
    return [
        m
        for m in (make() for make in METHODS.values())
        if described or not isinstance(m, PaperMethod)
    ]


def compare(inputs: Inputs, truths: Sequence[Truth], methods: Sequence[Method]) -> pl.DataFrame:
    """A row for each method and question. The seconds are for all questions."""
    rows, names = [], Counter(method.name for method in methods)
    for method in methods:
        started = time.perf_counter()
        outcomes = fit_survey(inputs, method).outcomes
        seconds = time.perf_counter() - started
        for truth in truths:
            outcome = outcomes[truth.number]
            name = method.name if names[method.name] == 1 else repr(method)
            named = {"question": outcome.question.name} if len(outcomes) > 1 else {}
            first, more = _scores(outcome, truth)
            rows.append(
                {
                    "method": name,
                    **first,
                    "seconds": seconds,
                    "tasks": len(truth.tasks),
                    **named,
                    **more,
                }
            )
    return pl.DataFrame(rows, infer_schema_length=None)


def _scores(outcome: Outcome, truth: Truth) -> tuple[dict[str, float], dict[str, float]]:
    """Those of every question, and those of its kind. A set of ticks is right only as a whole."""
    classes, confidence = outcome.decided
    right, given = truth.right(classes), classes[:, truth.tasks]
    if outcome.multi:
        hits, mentions = (given & truth.classes).sum(axis=1), (given + truth.classes).sum(axis=1)
        f1 = (
            float(np.mean(2 * hits[mentions > 0] / mentions[mentions > 0]))
            if mentions.any()
            else 1.0
        )
        more = {"option_accuracy": float(np.mean(given == truth.classes))}
    else:
        f1, more = macro_f1(truth.classes[0], given[0]), {}
    if outcome.question.kind == "ordered":
        on_scale = truth.classes[0] < len(outcome.first.classes)
        more = {"mean_absolute_error": float(np.abs(given - truth.classes)[0, on_scale].mean())}
    error = calibration_error(right.astype(int), np.ones(len(right), int), confidence[truth.tasks])
    return {"accuracy": float(right.mean()), "macro_f1": f1, "calibration_error": error}, more
