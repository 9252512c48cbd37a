"""Simulated crowds, for trials and planning."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from crowdloom.data.arrays import Floats, Ints
from crowdloom.errors import require
from crowdloom.wording import quoted

# Table 3 of the CrowdMKT paper: each type's range of accuracy and its share of the crowd.
WORKER_TYPES = {
    "spammer": (0.1, 0.25, 0.1),
    "random": (0.25, 0.5, 0.1),
    "normal": (0.5, 0.8, 0.7),
    "expert": (0.8, 1.0, 0.1),
}
PAPER_SPAMMERS = WORKER_TYPES["spammer"][2]
PAPER_WORKERS = 50
CROWDS = ("paper", "confusion", "topics")
MOST_NUMBERS = 200_000_000  # in any one array
CLASS_SPREAD = 1.0  # of a worker's log odds, between classes
TOPIC_SPREAD = 1.5
FAVOURITE_ERROR = 0.7  # how often a confused worker errs toward one class
FEATURE_NOISE = 0.5


@dataclass(frozen=True)
class Design:
    n_tasks: int
    n_workers: int
    n_classes: int
    answers_per_task: int
    crowd: str
    n_topics: int
    seed: int
    spammers: float = PAPER_SPAMMERS

    def __post_init__(self) -> None:
        require(
            self.crowd in CROWDS,
            f"unknown crowd {quoted(self.crowd)}; choose from {', '.join(CROWDS)}",
        )
        require(self.n_classes >= 2, "a simulation needs at least 2 classes")
        require(0 <= self.spammers <= 1, f"spammers must be from 0 to 1, not {self.spammers}")
        require(self.seed >= 0, "the seed cannot be negative")
        require(
            min(self.n_tasks, self.n_workers, self.answers_per_task, self.n_topics) >= 1,
            "tasks, workers, topics and answers a task must each be at least 1",
        )
        require(
            self.answers_per_task <= self.n_workers,
            f"{self.answers_per_task} answers a task need as many workers, not {self.n_workers}",
        )
        width = {"paper": 1, "confusion": self.n_classes, "topics": self.n_topics + self.n_classes}
        features = width["topics"] if self.crowd == "topics" else 0
        largest = max(
            self.n_tasks * max(self.answers_per_task, features), self.n_workers * width[self.crowd]
        )
        require(
            largest <= MOST_NUMBERS, f"the simulation is over the limit of {MOST_NUMBERS:,} numbers"
        )


def simulate_crowd(design: Design, truth: pl.DataFrame | None = None) -> dict[str, pl.DataFrame]:
    """The tables answers, truth and workers; and tasks, for a crowd with topics.

    Given a `truth` table, the crowd answers its tasks.
    """
    random = np.random.default_rng(design.seed)
    if truth is None:
        classes = _ids("c", design.n_classes)
        true_class = random.integers(design.n_classes, size=design.n_tasks)
        truth = pl.DataFrame(
            {"task": _ids("t", design.n_tasks), "label": classes.gather(true_class)}
        )
    else:
        classes = truth["label"].unique().sort()
        true_class = truth["label"].rank("dense").to_numpy().astype(np.int64) - 1
    workers = _workers(design.n_workers, design.spammers, random)
    task = np.repeat(np.arange(design.n_tasks), design.answers_per_task)
    worker, wanted = _assign(design, random), true_class[task]

    accuracy = workers["accuracy"].to_numpy()
    chance, shift = accuracy[worker], random.integers(1, design.n_classes, len(task))
    tables = {}
    if design.crowd == "confusion":
        chance = _varied(accuracy, design.n_classes, CLASS_SPREAD, random)[worker, wanted]
        favourite = random.integers(1, design.n_classes, (design.n_workers, design.n_classes))
        shift = np.where(
            random.random(len(task)) < FAVOURITE_ERROR, favourite[worker, wanted], shift
        )
    elif design.crowd == "topics":
        topic = random.integers(design.n_topics, size=design.n_tasks)
        chance = _varied(accuracy, design.n_topics, TOPIC_SPREAD, random)[worker, topic[task]]
        features = _features(design, topic, true_class, random)
        tables["tasks"] = pl.concat([truth.select("task"), features], how="horizontal")
    label = np.where(random.random(len(task)) < chance, wanted, (wanted + shift) % design.n_classes)

    answers = {
        "task": truth["task"].gather(task),
        "worker": workers["worker"].gather(worker),
        "label": classes.gather(label),
    }
    return {"answers": pl.DataFrame(answers), "truth": truth, "workers": workers, **tables}


def paper_crowd(
    truth: pl.DataFrame, answers_per_task: int, seed: int, spammers: float = PAPER_SPAMMERS
) -> pl.DataFrame:
    """The answers of the CrowdMKT paper's 50 simulated workers to the tasks of `truth`.

    With another share of `spammers`, the other types keep their proportions.
    """
    n_classes = truth["label"].n_unique()
    design = Design(
        len(truth), PAPER_WORKERS, n_classes, answers_per_task, "paper", 1, seed, spammers
    )
    return simulate_crowd(design, truth)["answers"]


def _ids(prefix: str, count: int) -> pl.Series:
    return prefix + pl.int_range(count, eager=True).cast(pl.String)


def _workers(count: int, spammers: float, random: np.random.Generator) -> pl.DataFrame:
    """The types in their exact shares, as far as the count allows."""
    low, high, share = np.array(list(WORKER_TYPES.values())).T
    share = np.append(spammers, share[1:] * ((1 - spammers) / (1 - PAPER_SPAMMERS)))
    kind = random.permutation(np.searchsorted(np.cumsum(share), (np.arange(count) + 0.5) / count))
    return pl.DataFrame(
        {
            "worker": _ids("w", count),
            "type": pl.Series(list(WORKER_TYPES)).gather(kind),
            "accuracy": random.uniform(low[kind], high[kind]),
        }
    )


def _assign(design: Design, random: np.random.Generator) -> Ints:
    """Different workers for each task, with even loads: deal from shuffled decks of workers."""
    tasks_a_deck = design.n_workers // design.answers_per_task
    decks = np.tile(np.arange(design.n_workers), (-(-design.n_tasks // tasks_a_deck), 1))
    dealt = random.permuted(decks, axis=1)[:, : tasks_a_deck * design.answers_per_task]
    return dealt.ravel()[: design.n_tasks * design.answers_per_task]


def _varied(accuracy: Floats, count: int, spread: float, random: np.random.Generator) -> Floats:
    """`count` accuracies a worker, scattered in log odds around their own."""
    odds = (accuracy / (1 - accuracy))[:, None] * random.lognormal(
        0, spread, (len(accuracy), count)
    )
    return odds / (1 + odds)


def _features(
    design: Design, topic: Ints, true_class: Ints, random: np.random.Generator
) -> pl.DataFrame:
    """Noisy signs of each task's topic and, half as strong, of its class."""
    values = random.normal(0, FEATURE_NOISE, (design.n_tasks, design.n_topics + design.n_classes))
    values[np.arange(design.n_tasks), topic] += 2
    values[np.arange(design.n_tasks), design.n_topics + true_class] += 1
    return pl.DataFrame(
        values, schema=[f"f{column}" for column in range(values.shape[1])], orient="row"
    )
