"""Real projects with their answers hidden."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from unittest.mock import patch

import numpy as np

from crowdloom.encoders.models import Models
from crowdloom.evaluation.policies import Stage, Visits
from crowdloom.evaluation.replay import Script
from crowdloom.evaluation.truth import read_truth
from crowdloom.formats.options import TableOptions
from crowdloom.formats.survey import read_survey
from crowdloom.pipeline.fitting import Inputs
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
        survey = read_survey([folder / "answers.csv"], tasks, [], None, options)
        (self.truth,) = read_truth(folder / "truth.csv", survey.questions, options)
        self.questions, self.visits = Inputs(survey, Models()).prepared(), Visits.of(survey)
        self.answers, self.tasks = survey.project.answers, self.truth.tasks
        self.full = int(self.answers.voices.clip(max=5).sum())

    def stage(self, seed: int) -> Stage:
        return Script(Rules(1)).stage(self.questions, self.visits, seed)

    def right(self, labels: list[np.ndarray]) -> np.ndarray:
        return self.truth.right(labels[0])

    def buy(self, stage: Stage, budget: int, target: float = 1) -> np.ndarray:
        """What `assign` buys in ten equal rounds."""
        bought = np.zeros(len(self.answers), bool)
        for size in round_sizes(budget):
            bought[self.visits.find(stage.router(bought, Rules(target)).pick(size))] = True
        return bought


def round_sizes(budget: int) -> list[int]:
    return np.diff(budget * np.arange(ROUNDS + 1) // ROUNDS).tolist()


def each[Result](work: Callable[[Path], Result], folders: Sequence[Path]) -> Iterator[Result]:
    """A process for each core. Nothing is timed here."""
    with patch.dict(os.environ, OPENBLAS_NUM_THREADS="1"), ProcessPoolExecutor() as pool:
        yield from pool.map(work, folders)


def percent(*shares: float) -> list[str]:
    return ["–" if np.isnan(share) else f"{100 * share:.1f}" for share in shares]
