"""What sources and earlier projects add to a small project."""

from itertools import product
from pathlib import Path

import numpy as np
import polars as pl

import crowdloom
from benchmarks.content import SEEDS, scores
from benchmarks.markdown import show
from crowdloom.evaluation.simulate import paper_crowd

SIZES, ANSWERS = (50, 200), (1, 2)
RELATED = ("source1", "source2", "source3")
SOURCES = {name: (name,) for name in (*RELATED, "unrelated")} | {"1 + 2 + 3": RELATED}
EARLIER_SETS = ("labelme", "music", "sentiment_polarity", "weather_amt", "mideast", "rte")


def removed(before: float, after: float) -> str:
    """The share of the errors that is gone."""
    return f"{(after - before) / (100 - before):.0%}"


def related_domains(data: Path) -> None:
    folder = data / "paper/text"
    truth, texts = pl.read_csv(folder / "truth.csv"), pl.read_parquet(folder / "target.parquet")

    def run(encoder: str | None, size: int, count: int, seed: int) -> list[float]:
        few = truth.sample(size, seed=seed)
        inputs = {"tasks": texts.join(few, on="task", how="semi"), "encoder": encoder}
        given = (
            [folder / f"{name}.parquet" for name in names] for names in ((), *SOURCES.values())
        )
        crowd = paper_crowd(few, count, seed)
        return [scores(crowd, few, sources=paths, **inputs)[0] for paths in given]

    def row(encoder: str | None, size: int, count: int) -> list[object]:
        means = np.mean([run(encoder, size, count, seed) for seed in range(SEEDS)], axis=0)
        figures = [f"{mean:.1f}" for mean in means]
        return [encoder or "embeddings", size, count, *figures, removed(means[0], means[-1])]

    header = ["Encoder", "Tasks", "Answers a task", "No source", *SOURCES, "Errors removed"]
    rows = (row(*case) for case in product(("tfidf", None), SIZES, ANSWERS))
    show(f"Sources for the text set, simulated crowd, {SEEDS} seeds: accuracy, %", header, rows)


def earlier_projects(data: Path) -> None:
    """A real set, split in two: a few tasks with few answers, and the rest as it is."""

    def run(folder: Path, size: int, count: int, seed: int) -> list[float]:
        answers, truth = (pl.read_csv(folder / name) for name in ("answers.csv", "truth.csv"))
        tasks, few = pl.read_parquet(folder / "tasks.parquet"), truth.sample(size, seed=seed)
        old, new = (
            [table.join(few, on="task", how=how) for table in (answers, tasks)]
            for how in ("anti", "semi")
        )
        earlier = [crowdloom.aggregate(old[0], tasks=old[1])]
        bought = new[0].sample(fraction=1, shuffle=True, seed=seed)
        bought = bought.group_by("task", maintain_order=True).head(count)
        return [
            scores(bought, few, tasks=table, sources=sources)[0]
            for table, sources in product((None, new[1]), ([], earlier))
        ]

    def row(name: str, size: int, count: int) -> list[float]:
        runs = [run(data / "features" / name, size, count, seed) for seed in range(SEEDS // 2)]
        return np.mean(runs, axis=0)

    rows = []
    for size, count in product(SIZES, ANSWERS):
        means = np.mean([row(name, size, count) for name in EARLIER_SETS], axis=0)
        halves = ([f"{a:.1f}", f"{b:.1f}", removed(a, b)] for a, b in means.reshape(2, 2))
        rows.append([size, count, *(figure for half in halves for figure in half)])
    header = ["Tasks", "Answers a task", "Answers alone", "+ earlier workers", "Errors removed"]
    header += ["With `--tasks`", "+ earlier project", "Errors removed"]
    show(f"An earlier project, mean of {len(EARLIER_SETS)} real sets: accuracy, %", header, rows)
