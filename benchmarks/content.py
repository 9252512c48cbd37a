"""What task content adds to `auto`, and that it does no harm."""

from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl

import crowdloom
from benchmarks.markdown import show
from benchmarks.peers import crowdlab
from crowdloom.evaluation.simulate import paper_crowd

KEPT = {"all": "answers.csv", "two": "answers-2.csv"}
NOISE_COLUMNS, SEEDS = 100, 10


def scores(answers: object, truth: object, **inputs: object) -> np.ndarray:
    """The accuracy in percent and the calibration error of `auto`."""
    table = crowdloom.evaluate(answers, truth, methods=["auto"], **inputs)
    return np.array([100 * table["accuracy"][0], table["calibration_error"][0]])


def noise(tasks: pl.DataFrame, seed: int) -> pl.DataFrame:
    values = np.random.default_rng(seed).standard_normal((len(tasks), NOISE_COLUMNS))
    return tasks.select("task").hstack(pl.DataFrame(values))


def feature_sets(data: Path) -> None:
    header = ["Set", "Answers alone", "With `--tasks`", "Calibration error", "TF-IDF only"]
    header += ["Noise, worst", "CROWDLAB"]
    for kept, file in KEPT.items():
        table = {}
        for folder in sorted((data / "features").iterdir()):
            pair, tasks = (folder / file, folder / "truth.csv"), folder / "tasks.parquet"
            noises = (noise(pl.read_parquet(tasks), seed) for seed in range(SEEDS))
            table[folder.name] = [
                scores(*pair)[0],
                *scores(*pair, tasks=tasks),
                scores(*pair, tasks=tasks, encoder="tfidf")[0],
                min(scores(*pair, tasks=table)[0] for table in noises),
                _crowdlab_accuracy(*pair, tasks),
            ]
        table["mean"] = np.mean(list(table.values()), axis=0)
        rows = (
            [name, *(f"{value:.{3 if value < 1 else 1}f}" for value in row)]
            for name, row in table.items()
        )
        show(f"The feature sets, {kept} answers a task: accuracy, %", header, rows)


def _crowdlab_accuracy(answers: Path, truth: Path, tasks: Path) -> float:
    labels = crowdlab(pd.read_csv(answers), pd.read_parquet(tasks))
    known = pd.read_csv(truth).set_index("task")["label"]
    return 100 * (labels.reindex(known.index) == known).mean()


def unanswered(data: Path) -> None:
    """A fifth of the tasks lose their answers, each fifth in turn."""
    rows = []
    for folder in sorted((data / "features").iterdir()):
        answers, truth = (pl.read_csv(folder / name) for name in ("answers.csv", "truth.csv"))
        parts = []
        for fifth in range(5):
            hidden = truth.sample(fraction=1, shuffle=True, seed=0).gather_every(5, fifth)
            kept = answers.join(hidden, on="task", how="anti")
            labels = crowdloom.aggregate(kept, tasks=folder / "tasks.parquet").labels
            parts.append(labels.join(hidden, on="task"))
        both = pl.concat(parts)
        right = (both["label"] == both["label_right"]).mean()
        rows.append([folder.name, f"{100 * right:.1f}", f"{100 * both['confidence'].mean():.1f}"])
    show("Tasks with no answers", ["Set", "Accuracy, %", "Mean confidence, %"], rows)


def paper_sets(data: Path) -> None:
    rows = []
    for name, file in (("text", "target.parquet"), ("image", "target.csv")):
        folder = data / "paper" / name
        truth = pl.read_csv(folder / "truth.csv")
        for count in (1, 2):
            crowds = [paper_crowd(truth, count, seed) for seed in range(SEEDS)]
            alone = np.mean([scores(crowd, truth)[0] for crowd in crowds])
            right, error = np.transpose([scores(c, truth, tasks=folder / file) for c in crowds])
            figures = (f"{value:.1f}" for value in (alone, right.mean(), right.min()))
            rows.append([name, count, *figures, f"{error.mean():.3f}"])
    header = ["Set", "Answers a task", "Answers alone", "With `--tasks`", "Worst seed"]
    title = f"auto on the paper's sets, simulated crowd, {SEEDS} seeds: accuracy, %"
    show(title, [*header, "Calibration error"], rows)
