"""The share of the full budget that each policy needs for the same accuracy."""

import io
import warnings
from collections.abc import Iterable, Iterator
from contextlib import redirect_stdout
from itertools import takewhile
from pathlib import Path

import numpy as np

from benchmarks.markdown import show
from benchmarks.routing.activelab import activelab
from benchmarks.routing.sets import Hidden, each, groups, percent, tasks_of
from crowdloom.evaluation.policies import THRESHOLDS, Point, Stage, confidence_stopping, routing
from crowdloom.evaluation.replay import AUTO_STOPPING, FIXED, OURS, STOPPING, answers_for
from crowdloom.routing.stopping import Rules

ORDERS, ACTIVELAB_ROUNDS = 3, 12
SHARES = np.linspace(0.05, 1.2, 24)
TASKS = "the router's tasks, any worker"
ALONE, ACTIVELAB = " without content", "ActiveLab"


def evenly(stage: Stage, full: int) -> Iterator[Point]:
    """A fixed overlap, which may be a fraction."""
    order = np.argsort(stage.place + stage.briefing.lot[stage.visits.task], stable=True)
    for count in (SHARES * full).astype(int):
        bought = np.argsort(order) < count
        yield Point(0, bought.sum(), stage.top(bought)[0])


def any_worker(stage: Stage) -> Iterator[Point]:
    """The router picks the tasks, and each gets its next answer, whoever gave that."""
    task, counts = stage.visits.task, np.zeros(len(stage.briefing.lot), int)
    router = stage.router(stage.place < 0, Rules(1))
    for start, stop in stage.rounds():
        np.add.at(counts, router.pick(stop - start).task, 1)
        router = stage.router(stage.place < counts[task], Rules(1))
        yield Point(0, counts.sum(), stage.labels(router))


def _curves(folder: Path) -> dict[str, np.ndarray]:
    """Each policy's points (share, accuracy), in the mean over the orders."""
    warnings.simplefilter("ignore")  # cleanlab's

    def scored(hidden: Hidden, points: Iterable[Point]) -> np.ndarray:
        return np.array([(p.answers / hidden.full, hidden.right(p.labels).mean()) for p in points])

    def on_shares(hidden: Hidden, points: Iterable[Point]) -> np.ndarray:
        curve = scored(hidden, takewhile(lambda p: p.answers < 1.5 * hidden.full, points))
        return np.stack([SHARES, np.interp(SHARES, *curve.T)], axis=1)

    def policies(hidden: Hidden, seed: int) -> dict[str, np.ndarray]:
        stage = hidden.stage(seed)
        return {
            FIXED: on_shares(hidden, evenly(stage, hidden.full)),
            AUTO_STOPPING: scored(hidden, confidence_stopping(stage, by_auto=True)),
            TASKS: on_shares(hidden, any_worker(stage)),
            OURS: on_shares(hidden, routing(stage, Rules(1), arrivals=False)),
        }

    hidden, bare, runs = Hidden(folder), Hidden(folder, content=False), []
    for seed in range(ORDERS):
        stage = hidden.stage(seed)
        run = {STOPPING: scored(hidden, confidence_stopping(stage, by_auto=False))}
        if tasks_of(folder):
            run |= {name + ALONE: curve for name, curve in policies(bare, seed).items()}
            with redirect_stdout(io.StringIO()):  # cleanlab prints whatever `verbose` is
                steps = list(
                    activelab(stage, (SHARES[:ACTIVELAB_ROUNDS] * hidden.full).astype(int))
                )
            run[ACTIVELAB] = on_shares(hidden, (point for point, _ in steps))
            ours = (point._replace(labels=stage.top(bought)[0]) for point, bought in steps)
            run[f"{ACTIVELAB}, labels by auto"] = on_shares(hidden, ours)
        runs.append(run | policies(hidden, seed))
    return {name: np.mean([run[name] for run in runs], axis=0) for name in runs[0]}


def _needed(goal: float, curve: np.ndarray) -> float:
    return answers_for(goal, *curve.T) or np.nan


def savings(data: Path) -> None:
    for group in groups(data)[:2]:
        sets = list(each(_curves, group.folders))
        curves = {name: np.mean([one[name] for one in sets], axis=0) for name in sets[0]}
        goals = [group.goal + step for step in (0, 0.02, 0.04)]
        show(
            f"The {group.title}: % of the full budget that a mean accuracy takes",
            ["Policy", *(f"{goal:.3f}" for goal in goals), f"Accuracy with {group.share:.0%}"],
            (
                [name, *percent(*(_needed(g, curve) for g in goals), _at(group.share, curve))]
                for name, curve in curves.items()
            ),
        )
        rows = []
        for number, threshold in enumerate(THRESHOLDS):
            rows.append([threshold])
            for share, accuracy in (curves[name][number] for name in (STOPPING, AUTO_STOPPING)):
                rows[-1] += percent(accuracy, share, 1 - _needed(accuracy, curves[OURS]) / share)
        columns = ["accuracy", "budget", "the router buys fewer"]
        header = ["Threshold", *columns, *(f"By auto: {column}" for column in columns)]
        show(f"The {group.title}: against confidence stopping, %", header, rows)


def _at(share: float, curve: np.ndarray) -> float:
    return np.interp(share, *curve.T, left=np.nan)
