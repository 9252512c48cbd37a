"""Tick-all-that-apply: `auto` beside a vote on each option."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

import crowdloom
from benchmarks.markdown import show

SEEDS = range(10, 15)  # none of them was used to choose the model
Case = tuple[pl.DataFrame, pl.DataFrame]


def simulated(n_tasks: int, overlap: int, n_options: int, n_workers: int, seed: int) -> Case:
    """Workers miss an option more often than they make one up. One in seven ticks at random."""
    random = np.random.default_rng(seed)
    truth = random.random((n_tasks, n_options)) < random.beta(1, 5, n_options).clip(0.02)
    by_option, by_worker = (
        random.normal(0, 0.7, (2, 1, n_options)),
        random.normal(size=(2, n_workers, 1)),
    )
    sees, abstains = 1 / (1 + np.exp(-np.reshape([1, 3], (2, 1, 1)) - by_worker - by_option))
    guesses = random.random(n_workers) < 1 / 7
    sees[guesses], abstains[guesses] = 0.25, 0.75
    task = np.arange(n_tasks).repeat(overlap)
    worker = random.random((n_tasks, n_workers)).argsort(axis=1)[:, :overlap].ravel()
    chance = np.where(truth[task], sees[worker], 1 - abstains[worker])

    def lists(ticks: np.ndarray) -> pl.Series:
        return pl.Series(
            [[f"o{n}" for n in np.flatnonzero(row)] for row in ticks], dtype=pl.List(str)
        )

    label = lists(random.random(chance.shape) < chance)
    answers = pl.DataFrame({"task": task, "worker": worker, "label": label})
    return answers, pl.DataFrame({"task": np.arange(n_tasks), "label": lists(truth)})


def as_ticks(folder: Path) -> Case:
    """A real set of single choices, with each class taken for an option."""
    answers, truth = (
        pl.read_csv(folder / f"{name}.csv", infer_schema=False).with_columns(
            pl.concat_list("label")
        )
        for name in ("answers", "truth")
    )
    return answers, truth


def _cases(data: Path) -> Iterator[tuple[str, list[Case]]]:
    for design in ((30, 3, 4, 5), (100, 3, 12, 10), (400, 5, 6, 40), (2000, 3, 6, 30)):
        name = "simulated: {:,} tasks, {} answers each, {} options".format(*design)
        yield name, [simulated(*design, seed) for seed in SEEDS]
    for name in ("dog", "ms", "web", "adult", "cf-amt", "quiz-pokemon"):
        yield name, [as_ticks(data / "answers" / name)]


def tick_lists(data: Path) -> None:
    def row(name: str, cases: list[Case]) -> list[str]:
        scores = [
            crowdloom.evaluate(*case, methods=["majority", "auto"], multi=["label"])
            .select("option_accuracy", "accuracy")
            .to_numpy()
            for case in cases
        ]
        return [name, *(f"{100 * score:.1f}" for score in np.mean(scores, axis=0).T.ravel())]

    header = ["Set", "Options right by vote, %", "by `auto`", "Whole list by vote, %", "by `auto`"]
    show("Tick lists", header, (row(*named) for named in _cases(data)))
