"""Real answers with five simulated copies of one worker added."""

from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.content import scores
from benchmarks.markdown import show

COPIES, NOISES = 5, (0.0, 0.05, 0.15)
ORIGINALS = {"the busiest worker": 0, "the fifth busiest": 4, "the tenth busiest": 9}
FEWEST_TASKS = 100  # on a quiz, one task is several points


def with_copies(answers: pl.DataFrame, worker: str, noise: float) -> pl.DataFrame:
    """Each copy turns a share `noise` of the worker's labels into another class."""
    random, classes = np.random.default_rng(0), answers["label"].unique().sort()
    own = answers.filter(worker=worker)
    codes = classes.search_sorted(own["label"]).to_numpy()
    tables = [answers]
    for copy in range(COPIES):
        shift = random.integers(1, len(classes), len(own)) * (random.random(len(own)) < noise)
        labels = classes.gather((codes + shift) % len(classes))
        tables.append(own.with_columns(worker=pl.lit(f"copy {copy}"), label=labels))
    return pl.concat(tables)


def cloned_workers(data: Path) -> None:
    changes: dict[str, list[np.ndarray]] = {name: [] for name in ORIGINALS}
    for folder in sorted((data / "answers").iterdir()):
        answers, truth = (pl.read_csv(folder / name) for name in ("answers.csv", "truth.csv"))
        if len(truth) < FEWEST_TASKS:
            continue
        before = scores(answers, truth)
        busiest = answers["worker"].value_counts().sort("count", "worker", descending=True)
        for name, rank in ORIGINALS.items():
            for noise in NOISES:
                more = with_copies(answers, busiest["worker"][rank], noise)
                apart = more.select("worker", group="worker")
                after = (scores(more, truth, workers=table) for table in (apart, None))
                changes[name].append(np.concatenate([figures - before for figures in after]))

    def row(name: str, cases: np.ndarray) -> list[object]:
        apart, apart_error, found, found_error = cases.mean(axis=0)
        figures = f"{apart:+.2f}", f"{apart_error:+.3f}", f"{found:+.2f}", f"{found_error:+.3f}"
        return [name, len(cases), *figures, (cases[:, 2] <= -1).sum(), f"{cases[:, 2].min():+.1f}"]

    header = ["Copies of", "Cases", "Kept apart: points", "calibration error"]
    header += ["`auto`: points", "calibration error", "Cases losing a point", "Worst"]
    rows = (row(name, np.array(cases)) for name, cases in changes.items())
    show("Five copies of a worker: mean change from the answers without them", header, rows)
