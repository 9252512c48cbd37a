"""Two readings of the same answers: workers who err alone, and tasks that trick many at once."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce

import numpy as np

from crowdloom.consensus.auto.memory import Memory
from crowdloom.consensus.auto.profiles import Profiles, typical_answers
from crowdloom.consensus.grid import Crowd, Sheet
from crowdloom.consensus.tables import Counts, Tables, first_counts, run_em
from crowdloom.data.arrays import Floats
from crowdloom.driver.rounds import Stopping

STOPPING = Stopping(rounds=200, tolerance=1e-4)
# Multiples of the measured shrinkage. Unsure labels hide part of the rows' spread, so the plain
# reading takes less. The tricky one takes more, which leaves more for its kinds to explain.
PLAIN_SHRINKAGE, TRICKY_SHRINKAGE = 0.5, 8.0
# Firm beliefs keep the tricky kind of one class from drifting into another class.
FIRMNESS = 1.5
FIRST_ODDS_OF_CLEAR = 5.0
# Imagined tasks in each class. In a small project, free class shares chase the crowd's bias.
CLASS_TASKS = 20.0


@dataclass(frozen=True, eq=False)
class Reading:
    tables: Tables
    profiles: Profiles
    class_tasks: Floats
    shrinkage: float
    firmness: float
    objectives: tuple[float, ...]
    converged: bool

    @property
    def accuracy(self) -> Floats:
        return self.profiles.accuracy(self.profiles.hits, self.profiles.seen)

    @property
    def mean_accuracy(self) -> float:
        """Over the answers that can be checked."""
        return float(np.average(self.accuracy, weights=self.profiles.seen.sum(axis=0) + 1e-9))

    def class_scores(self, sheet: Sheet) -> Floats:
        """Log beliefs (slots × tasks) from the answers alone, with the firmness taken off again."""
        return reduce(np.logaddexp, self.tables.scores(sheet.bare)) / self.firmness


def plain_reading(crowd: Crowd, memory: Memory | None = None) -> Reading:
    """Given the class, answers are independent. The shrinkage is measured afresh each round."""

    def shrinkage(profiles: Profiles, counts: Counts, expected: Floats) -> float:
        return PLAIN_SHRINKAGE * profiles.measured_shrinkage(counts.squares, expected)

    counts = first_counts(crowd, count=tally_tested)
    return _read(crowd, counts, memory, shrinkage, 1.0, "Weighing the workers")


def tricky_reading(crowd: Crowd, plain: Reading) -> Reading:
    """Each class has clear tasks and tricky ones, and each worker a skill on either."""

    def split(sheet: Sheet) -> Floats:
        """A task starts as clear to the degree that two of its votes would agree on the class."""
        agreed = 0.05 + 0.9 * sheet.start**2
        clear = FIRST_ODDS_OF_CLEAR * agreed / (FIRST_ODDS_OF_CLEAR * agreed + 1 - agreed)
        return np.stack([clear, 1 - clear])

    shrinkage = plain.shrinkage * TRICKY_SHRINKAGE / PLAIN_SHRINKAGE
    counts, memory = first_counts(crowd, split, tally_tested), plain.profiles.memory
    return _read(crowd, counts, memory, lambda *_: shrinkage, FIRMNESS, "Finding tricky tasks")


def _read(
    crowd: Crowd,
    counts: Counts,
    memory: Memory | None,
    choose_shrinkage: Callable[[Profiles, Counts, Floats], float],
    firmness: float,
    title: str,
) -> Reading:
    shrinkage = 0.0

    def maximise(counts: Counts) -> Tables:
        nonlocal shrinkage
        profiles = Profiles.of(crowd.grid, counts, memory)
        out = typical_answers(crowd.grid, counts)
        expected = profiles.expected(out)
        shrinkage = choose_shrinkage(profiles, counts, expected)
        chances = profiles.chances(out, expected, shrinkage)
        return Tables(firmness * np.log(chances), class_prior(counts.classes, profiles))

    run = run_em(crowd, maximise, counts, STOPPING, title, tally_tested)
    tables, counts = run.state
    profiles = Profiles.of(crowd.grid, counts, memory)
    tasks = counts.classes.sum(axis=0)
    return Reading(tables, profiles, tasks, shrinkage, firmness, run.objectives, run.converged)


def class_prior(tasks: Floats, profiles: Profiles) -> Floats:
    """Class shares, each split among the kinds half as that class's tasks are, half as all are."""
    usual = profiles.grid.usual
    imagined = profiles.presence if usual is None else usual * len(usual)
    tasks = tasks + CLASS_TASKS * imagined / len(tasks)
    joint = tasks / tasks.sum()
    return (joint + np.outer(joint.sum(axis=1), joint.sum(axis=0))) / 2


def tally_tested(sheet: Sheet, beliefs: Floats) -> Counts:
    """A lone answer always agrees with itself, so it says nothing of its worker's skill."""
    if (sheet.tested < 1).any():
        beliefs = beliefs * sheet.tested
    squares = sheet.scatter(beliefs**2)[0] if len(beliefs) == 1 else np.zeros(0)
    return Counts(sheet.scatter(beliefs), sheet.class_totals(beliefs), squares)
