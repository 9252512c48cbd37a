"""What each policy would have bought on a finished project, and how right it would have been."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl

from crowdloom.data.arrays import Floats
from crowdloom.data.survey import Question
from crowdloom.driver.progress import track
from crowdloom.evaluation.policies import (
    Point,
    Stage,
    Visits,
    confidence_stopping,
    fixed_overlap,
    routing,
)
from crowdloom.evaluation.truth import Truth
from crowdloom.pipeline.auto import Prepared
from crowdloom.routing.briefing import Briefing
from crowdloom.routing.stopping import Rules

VOTING, FIXED = "fixed overlap, majority vote", "fixed overlap, auto"
STOPPING, AUTO_STOPPING, OURS = "confidence stopping", "confidence stopping, auto", "crowdloom"
NEARLY = 0.01  # the last point of accuracy is mostly luck


@dataclass(frozen=True, eq=False)
class Script:
    """`arrivals` is "chosen" if the router may choose its workers, or else "random" or "file"."""

    rules: Rules
    orders: int = 1
    arrivals: str = "chosen"

    def stage(self, questions: tuple[Question[Prepared], ...], visits: Visits, seed: int) -> Stage:
        drawn = np.random.default_rng(seed).permutation(len(visits.task))
        order = visits.file_order if self.arrivals == "file" else drawn
        return Stage(Briefing.of(questions, seed), visits, order)

    def policies(self) -> dict[str, Callable[[Stage], Iterator[Point]]]:
        return {
            VOTING: partial(fixed_overlap, voting=True),
            FIXED: partial(fixed_overlap, voting=False),
            STOPPING: partial(confidence_stopping, by_auto=False),
            AUTO_STOPPING: partial(confidence_stopping, by_auto=True),
            OURS: partial(routing, rules=self.rules, arrivals=self.arrivals != "chosen"),
        }


def play(
    questions: tuple[Question[Prepared], ...],
    visits: Visits,
    script: Script,
    truths: Sequence[Truth],
) -> pl.DataFrame:
    """policy, setting, order, answers, accuracy. That is over all labels that have a truth."""
    rows, policies = [], script.policies()
    with track("Replaying", script.orders * len(policies)) as advance:
        for order in range(script.orders):
            stage = script.stage(questions, visits, order)
            for name, policy in policies.items():
                for setting, answers, labels in policy(stage):
                    right = np.concatenate([truth.right(labels[truth.number]) for truth in truths])
                    rows.append((name, setting, order + 1, answers, float(right.mean())))
                advance()
    schema = {"policy": str, "setting": float, "order": int, "answers": int, "accuracy": float}
    return pl.DataFrame(rows, schema, orient="row")


def mean_curves(runs: pl.DataFrame) -> pl.DataFrame:
    """policy, setting, answers, accuracy, lowest, highest. Repeated points are dropped."""
    score = pl.col("accuracy")
    curves = runs.group_by("policy", "setting", maintain_order=True).agg(
        pl.col("answers").mean().round().cast(int),
        score.mean(),
        lowest=score.min(),
        highest=score.max(),
    )
    return curves.unique(["policy", "answers", "accuracy"], keep="first", maintain_order=True)


def answers_for(goal: float, answers: Floats, accuracies: Floats) -> float | None:
    """Where a curve, drawn in straight lines, first reaches an accuracy."""
    order = np.argsort(answers, stable=True)
    answers, accuracies = answers[order], accuracies[order]
    if not len(reached := np.flatnonzero(accuracies >= goal - 1e-9)):
        return None
    step = slice(max(reached[0] - 1, 0), reached[0] + 1)
    return float(np.interp(goal, accuracies[step], answers[step]))


def savings(curves: pl.DataFrame) -> pl.DataFrame:
    """goal, accuracy, policy, answers, saved: what each policy needs, and the share of all answers
    that this saves. Both are null if it never gets there."""
    voted, fitted = (curves.filter(policy=name).row(-1, named=True) for name in (VOTING, FIXED))
    goals = {
        "majority vote on all answers": voted["accuracy"],
        "auto on all answers, less a point": fitted["accuracy"] - NEARLY,
    }
    rows = [
        (name, goal, policy, answers_for(goal, *curve.select("answers", "accuracy").to_numpy().T))
        for name, goal in goals.items()
        for (policy,), curve in curves.group_by("policy", maintain_order=True)
    ]
    schema = {"goal": str, "accuracy": float, "policy": str, "answers": float}
    needed = pl.col("answers").round().cast(int)
    return pl.DataFrame(rows, schema, orient="row").with_columns(
        needed, saved=1 - needed / voted["answers"]
    )
