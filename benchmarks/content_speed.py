"""Time and memory of fits with task content."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
from threadpoolctl import threadpool_limits

import crowdloom
from benchmarks.markdown import show
from benchmarks.peers import crowdlab
from benchmarks.speed import COMMAND, medians, process, timed

NUMERIC_SETS = ("labelme", "music", "income")
WIDTH = 384


def simulated(n_tasks: int, n_classes: int = 4) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Three simulated answers a task, and numbers that scatter around a centre for each class."""
    crowd = crowdloom.simulate(n_tasks=n_tasks, n_classes=n_classes, answers_per_task=3)
    random = np.random.default_rng(0)
    centres = random.normal(0, 0.1, (n_classes, WIDTH))[crowd.truth["label"].rank("dense") - 1]
    values = (centres + random.standard_normal(centres.shape)).astype(np.float32)
    return crowd.answers, crowd.truth.select("task").hstack(pl.DataFrame(values))


def against_crowdlab(data: Path) -> None:
    def row(name: str, answers: pd.DataFrame, tasks: pd.DataFrame) -> list[str]:
        peer, ours = medians(
            # On small tables scikit-learn is up to fifteen times quicker with a single thread.
            partial(timed, threadpool_limits.wrap(1)(lambda: crowdlab(answers, tasks))),
            partial(timed, lambda: crowdloom.aggregate(answers, tasks=tasks).labels),
            runs=7,
        )
        return [name, f"{peer:.2f}", f"{ours:.2f}", f"{peer / ours:.1f}×"]

    folders = (data / "features" / name for name in NUMERIC_SETS)
    rows = [
        row(f.name, pd.read_csv(f / "answers.csv"), pd.read_parquet(f / "tasks.parquet"))
        for f in folders
    ]
    tables = (table.to_pandas() for table in simulated(10_000))
    rows.append(row(f"10,000 simulated tasks of {WIDTH} numbers", *tables))
    header = ["Set", "CROWDLAB, s", "auto, s", "Speed"]
    show("Numeric features, pandas frames to labels, in process", header, rows)


def large(data: Path) -> None:
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        answers, tasks, out = (Path(scratch, n) for n in ("a.csv", "t.parquet", "out"))
        for n_tasks in (1000, 10_000, 100_000):
            crowd, content = simulated(n_tasks)
            crowd.write_csv(answers)
            content.write_parquet(tasks)
            commands = (
                [*COMMAND, "aggregate", answers, "--tasks", tasks, "-o", out],
                [*COMMAND, "predict", out, tasks],
            )
            figures = medians(
                *(partial(process, c, Path(scratch, "log")) for c in commands), runs=3
            )
            rows.append([f"{n_tasks:,}", *(f"{s:.1f} s, {size:,.0f} MiB" for s, size in figures)])
    header = ["Tasks", "`aggregate --tasks -o`", "`predict`"]
    show(f"{WIDTH} numbers and three simulated answers a task, whole process", header, rows)
