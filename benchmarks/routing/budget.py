"""Accuracy on a fixed budget, and the promise of the target."""

import subprocess
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.markdown import show
from benchmarks.routing.sets import Hidden, each, groups, percent, round_sizes, tasks_of
from benchmarks.speed import COMMAND
from crowdloom.routing.stopping import DONE, REVIEW, Rules

ORDERS, DRAWS, PROMISE_ORDERS = 5, 10, 3
TARGETS = (0.9, 0.95)


def by_command(folder: Path, share: float) -> float:
    """From no answers, through `assign` and `aggregate`. A task with no label counts as wrong."""
    read = partial(pl.read_csv, infer_schema=False)
    real = read(folder / "answers.csv").unique(
        ["task", "worker"], keep="first", maintain_order=True
    )
    budget = int(share * real["task"].value_counts()["count"].clip(0, 5).sum())
    bought, pair = real.clear(), ["worker", "task"]
    with tempfile.TemporaryDirectory() as scratch:
        answers, available = Path(scratch, "answers.csv"), Path(scratch, "available.csv")

        def run(command: str, *words: object) -> pl.DataFrame:
            bought.write_csv(answers)
            tasks = ["--tasks", path] if (path := tasks_of(folder)) else []
            line = [*COMMAND, command, *map(str, [answers, *tasks, *words])]
            return read(subprocess.run(line, capture_output=True, check=True).stdout)

        for size in round_sizes(budget):
            real.join(bought, on=pair, how="anti").select(pair).write_csv(available)
            batch = run(
                "assign", "--budget", size, "--available", available, "--target-accuracy", 1
            )
            bought = pl.concat([bought, real.join(batch, on=pair, how="semi")])
        labels = run("aggregate")
    truth = read(folder / "truth.csv").join(real, on="task", how="semi")
    return len(truth.join(labels, on=["task", "label"], how="semi")) / len(truth)


def _on_a_budget(folder: Path, share: float) -> list[float]:
    hidden = Hidden(folder)
    budget = int(share * hidden.full)

    def score(seed: int, bought: np.ndarray | None = None) -> float:
        stage = hidden.stage(seed)
        bought = hidden.buy(stage, budget) if bought is None else bought
        return hidden.right(stage.top(bought)[0]).mean()

    def drawn(seed: int) -> np.ndarray:
        return np.random.default_rng(seed).permutation(len(hidden.answers)) < budget

    ours = [score(seed) for seed in range(1, ORDERS + 1)]
    random = [score(seed, drawn(seed)) for seed in range(DRAWS)]
    return [by_command(folder, share), np.mean(ours), np.std(ours, ddof=1), np.mean(random)]


def on_a_budget(data: Path) -> None:
    header = ["Set", "By the command", f"{ORDERS} more orders", "Their deviation", "At random"]
    for group in groups(data):
        table = np.array(list(each(partial(_on_a_budget, share=group.share), group.folders)))
        rows = [[f.name, *percent(*row)] for f, row in zip(group.folders, table, strict=True)]
        title = f"Accuracy, %, on the {group.title} with {group.share:.0%} of the full budget"
        show(title, header, [*rows, ["mean", *percent(*table.mean(axis=0))]])


def _kept(folder: Path) -> list[float]:
    hidden, row = Hidden(folder), []
    for target in TARGETS:
        runs = []
        for seed in range(PROMISE_ORDERS):
            stage = hidden.stage(seed)
            bought = hidden.buy(stage, hidden.full, target)
            router = stage.router(bought, Rules(target))
            confidence = router.joint.boards[0].beliefs.confidence(router.joint.tasks)
            right, status = hidden.right(stage.labels(router)), router.statuses()[0, hidden.tasks]
            done, review = status == DONE, status == REVIEW
            surplus = confidence[hidden.tasks].mean() - right.mean()
            runs.append([*np.mean([right & done, done, review], axis=1), bought.sum(), surplus])
        right, done, review, bought, surplus = np.mean(runs, axis=0)
        row += [right / done if done else np.nan, done, review, bought / hidden.full]
    return [*row, surplus]


def promise(data: Path) -> None:
    columns = ("done and right", "done", "review", "budget used")
    header = ["Set", *(f"{t}: {c}" for t in TARGETS for c in columns), "Estimate less accuracy"]
    ten, features, others = groups(data)
    for folders in (ten.folders + features.folders, others.folders):
        table = np.array(list(each(_kept, folders)))
        rows = [[folder.name, *percent(*row)] for folder, row in zip(folders, table, strict=True)]
        show("The promise, %", header, [*rows, ["mean", *percent(*np.nanmean(table, axis=0))]])
