"""Real projects with their answers hidden."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from unittest.mock import patch

import numpy as np

from crowdloom.encoders.models import Models
from crowdloom.evaluation.compare import scored_tasks
from crowdloom.evaluation.policies import Stage
from crowdloom.evaluation.replay import Script
from crowdloom.formats.options import TableOptions
from crowdloom.formats.project import read_labelled, read_project
from crowdloom.pipeline.auto import Prepared
from crowdloom.routing.stopping import Rules

TEN = ["sp", "possent", "dog", "web", "face", "cf", "zc-us", "bird", "trec", "ms"]
ROUNDS = 10


@dataclass(frozen=True)
class Group:
    """Sets, the `share` of the full budget that they get, and the accuracy to reach with it."""

    title: str
    folders: list[Path]
    share: float
    goal: float | None = None


def groups(data: Path) -> list[Group]:
    others = sorted(set((data / "answers").iterdir()) - {data / "answers" / name for name in TEN})
    return [
        Group("ten replay sets", [data / "answers" / name for name in TEN], 0.5, 0.786),
        Group("feature sets", sorted((data / "features").iterdir()), 0.3, 0.795),
        Group("other answer sets", others, 0.5),
    ]


def tasks_of(folder: Path) -> Path | None:
    return path if (path := folder / "tasks.parquet").exists() else None


class Hidden:
    """One answer for each pair. `full` is five answers a task, or all where there are fewer."""

    def __init__(self, folder: Path, content: bool = True) -> None:
        options, tasks = TableOptions(repeats="first"), tasks_of(folder) if content else None
        project = read_project([folder / "answers.csv"], tasks, [], None, options)
        truth = read_labelled(folder / "truth.csv", "truth", options)
        self.tasks, self.truth = scored_tasks(project, truth, exact=False)
        self.prepared, self.answers = Prepared.of(project, Models(), ()), project.answers
        self.full = int(project.answers.voices.clip(max=5).sum())

    def stage(self, seed: int) -> Stage:
        return Script(Rules(1), 1, arrivals=False).stage(self.prepared, seed)

    def right(self, labels: np.ndarray) -> np.ndarray:
        return labels[self.tasks] == self.truth

    def buy(self, stage: Stage, budget: int, target: float = 1) -> np.ndarray:
        """What `assign` buys in ten equal rounds."""
        bought = np.zeros(len(self.answers), bool)
        for size in round_sizes(budget):
            bought[stage.find(stage.router(bought, Rules(target)).pick(size))] = True
        return bought


def round_sizes(budget: int) -> list[int]:
    return np.diff(budget * np.arange(ROUNDS + 1) // ROUNDS).tolist()


def each[Result](work: Callable[[Path], Result], folders: Sequence[Path]) -> Iterator[Result]:
    """A process for each core. Nothing is timed here."""
    with patch.dict(os.environ, OPENBLAS_NUM_THREADS="1"), ProcessPoolExecutor() as pool:
        yield from pool.map(work, folders)


def percent(*shares: float) -> list[str]:
    return ["–" if np.isnan(share) else f"{100 * share:.1f}" for share in shares]
