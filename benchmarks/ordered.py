"""What `auto` gains from knowing that the classes are ordered, and loses if they are not."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.markdown import show
from crowdloom.consensus.auto.model import Auto, Knowledge
from crowdloom.consensus.fit import top_classes
from crowdloom.data.answers import Answers

UNKNOWN = -1
SEEDS = range(10, 15)  # none of them was used to choose the constants
Case = tuple[Answers, np.ndarray]  # with each task's true class


def real(folder: Path) -> Case:
    """A set whose labels are numbers, coded in their order."""
    answers, truth = (pl.read_csv(folder / f"{name}.csv") for name in ("answers", "truth"))
    (tasks, task), (workers, worker), (levels, label) = (
        np.unique(answers[role].to_numpy(), return_inverse=True)
        for role in ("task", "worker", "label")
    )
    known = dict(zip(truth["task"], np.searchsorted(levels, truth["label"]), strict=True))
    coded = Answers.from_rows(task, worker, label, shape=(len(tasks), len(workers), len(levels)))
    return coded, np.array([known.get(name, UNKNOWN) for name in tasks])


def simulated(levels: int, bias: float, seed: int, n_tasks: int = 800, n_workers: int = 40) -> Case:
    """Five workers see a task's position with a bias and a noise of their own. Some only guess."""
    random, unit = np.random.default_rng(seed), (levels / 5) ** 0.6
    truth = random.choice(levels, n_tasks, p=random.dirichlet(np.full(levels, 8)))
    task = np.arange(n_tasks).repeat(5)
    worker = random.integers(n_workers, size=len(task))
    shift, noise = random.normal(0, bias, n_workers), random.lognormal(-0.4, 0.45, n_workers)
    position = truth + random.uniform(-0.5, 0.5, n_tasks)
    seen = position[task] + unit * random.normal(shift[worker], noise[worker])
    guesses = (random.random(n_workers) < 0.12)[worker]
    label = np.where(guesses, random.integers(levels, size=len(task)), seen.round())
    label = label.clip(0, levels - 1).astype(int)
    return Answers.from_rows(task, worker, label, shape=(n_tasks, n_workers, levels)), truth


def thinned(case: Case, per_task: int, seed: int) -> Case:
    answers, truth = case
    order = np.lexsort((np.random.default_rng(seed).random(len(answers)), answers.task))
    place = np.argsort(order) - np.searchsorted(answers.task, answers.task)
    return answers.where(place < per_task), truth


def shuffled(case: Case, seed: int) -> Case:
    """The same crowd, with its classes in a random order."""
    answers, truth = case
    code = np.random.default_rng(seed).permutation(answers.n_classes)
    shape = (answers.n_tasks, answers.n_workers, answers.n_classes)
    recoded = Answers.from_rows(answers.task, answers.worker, code[answers.label], shape=shape)
    return recoded, np.where(truth == UNKNOWN, UNKNOWN, code[truth])


def scores(case: Case, ordered: bool) -> tuple[float, float]:
    """Accuracy, and the mean absolute error in steps."""
    answers, truth = case
    labels, _ = top_classes(Auto().study(answers, Knowledge(ordered=ordered)).fit.probabilities)
    misses = abs(labels - truth)[truth != UNKNOWN]
    return float((misses == 0).mean()), float(misses.mean())


def _cases(data: Path) -> Iterator[tuple[str, list[Case]]]:
    sets = {name: real(data / "answers" / name) for name in ("age", "valence5", "web", "adult")}
    for name, case in sets.items():
        yield name, [case]
    for name, case in sets.items():
        for per_task in (2, 3, 5):
            yield f"{name}, {per_task} a task", [thinned(case, per_task, seed) for seed in SEEDS]
    for levels, bias in ((3, 0.15), (5, 0.15), (5, 0.6), (11, 0.6), (30, 0.6), (101, 0.6)):
        name = f"simulated, {levels} levels{', biased' if bias > 0.5 else ''}"
        yield name, [simulated(levels, bias, seed) for seed in SEEDS]
    for name, case in sets.items():
        yield f"{name}, order shuffled", [shuffled(case, seed) for seed in SEEDS]
    for name in ("dog", "face", "labelme", "ms"):
        yield f"{name}, no true order", [real(data / "answers" / name)]


def ordered_scales(data: Path) -> None:
    def row(name: str, cases: list[Case]) -> list[str]:
        means = [np.mean([scores(case, order) for case in cases], 0) for order in (False, True)]
        accuracy, error = np.transpose(means)
        return [name, *(f"{100 * a:.1f}" for a in accuracy), *(f"{e:.3f}" for e in error)]

    header = ["Set", "Accuracy, %", "with the order", "MAE, steps", "with the order"]
    show("Ordered scales", header, (row(*named) for named in _cases(data)))
