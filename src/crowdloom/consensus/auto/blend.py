"""Two readings of the answers, weighed by how well they predict held-out answers."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from crowdloom.consensus.auto.adaptive import adaptivity, chance_of_hard_tasks
from crowdloom.consensus.auto.ceiling import Ceiling
from crowdloom.consensus.auto.held_out import HeldOut
from crowdloom.consensus.auto.readings import Reading, tricky_reading
from crowdloom.consensus.grid import Crowd, Sheet
from crowdloom.data.answers import Answers
from crowdloom.data.arrays import Floats, softmax, totals
from crowdloom.driver.blocks import Blocks
from crowdloom.wording import counted

# Correlations between the errors on a task, equally likely beforehand. The first means none.
CORRELATIONS = (0.005, 0.03, 0.06, 0.12, 0.25, 0.5)
RULED_OUT = 0.05
WEIGHTS = np.linspace(0, 1, 41)
# ρ = DOUBT · (the best workers' error rate) ^ DOUBT_POWER
DOUBT, DOUBT_POWER = 2.0, 0.4
FEW_TASKS = 5.0
BEST_WORKERS = 0.9  # the quantile of accuracy, by answers given


@dataclass(frozen=True, eq=False)
class Blend:
    """Readings with their weights, the plain one first. `doubt` is ρ."""

    readings: tuple[tuple[float, Reading], ...]
    doubt: float
    notes: tuple[str, ...] = ()

    @classmethod
    def of(cls, crowd: Crowd, plain: Reading) -> Blend:
        held_out = crowd.sheets.map(lambda sheet: (sheet, HeldOut.of(crowd, sheet, plain)))
        shared = _chance_of_shared_errors(held_out)
        if adaptive := adaptivity(crowd):
            shared += adaptive * (chance_of_hard_tasks(crowd, plain) - shared)
        if shared < RULED_OUT:
            note = "Errors look independent, so every answer counts in full."
            return cls(((1.0, plain),), 0.0, (_habits(plain), note))

        tricky = tricky_reading(crowd, plain)
        weight = shared * _weight_of(tricky, crowd, held_out) * _classes_kept(plain, tricky)
        readings = ((1 - weight, plain), (weight, tricky))
        # Where even the best workers err, the tasks themselves are unclear.
        accuracy, given = cls(readings, 0.0).accuracy, plain.profiles.seen[0] + 1e-9
        best = np.quantile(accuracy, BEST_WORKERS, weights=given, method="inverted_cdf")
        doubt = shared * DOUBT * (1 - best) ** DOUBT_POWER
        note = (
            f"Errors {'go' if shared > 1 - RULED_OUT else 'may go'} together on some tasks: the "
            f"model of tricky tasks gets weight {weight:.2f}, and agreement a discount of "
            f"{doubt:.2f}."
        )
        return cls(readings, float(doubt), (_habits(plain), note))

    @property
    def plain(self) -> Reading:
        return self.readings[0][1]

    @cached_property
    def accuracy(self) -> Floats:
        return np.sum([weight * reading.accuracy for weight, reading in self.readings], axis=0)

    @cached_property
    def shares(self) -> Floats:
        return np.sum([w * reading.tables.class_shares for w, reading in self.readings], axis=0)

    @cached_property
    def ceiling(self) -> Ceiling:
        return Ceiling.of(self.plain)

    def discount(self, answers: Answers) -> Floats:
        """1 + ρ · Σ skill², summed over each task's workers."""
        chance = self.plain.profiles.chance
        doubt = self.doubt * ((self.accuracy - chance) / (1 - chance)) ** 2
        return 1 + totals(answers.task, answers.weight * doubt[answers.worker], answers.n_tasks)

    def beliefs(self, sheet: Sheet, discount: Floats) -> Floats:
        """Slots × tasks, from the answers alone."""
        beliefs = np.zeros(sheet.start.shape)
        for weight, reading in self.readings:
            beliefs += weight * softmax(reading.class_scores(sheet) / discount)[0]
        return self.ceiling.apply(sheet, beliefs)


def _chance_of_shared_errors(held_out: Blocks[tuple[Sheet, HeldOut]]) -> float:
    def scores(block: tuple[Sheet, HeldOut]) -> tuple[Floats]:
        _, answers = block
        return (np.array([answers.score(answers.predicted(level)) for level in CORRELATIONS]),)

    chances, _ = softmax(held_out.sum(scores)[0][:, None])
    return float(1 - chances[0, 0])


def _weight_of(tricky: Reading, crowd: Crowd, held_out: Blocks[tuple[Sheet, HeldOut]]) -> float:
    """The posterior mean of the tricky reading's share in a mixture of the two predictions."""

    def scores(block: tuple[Sheet, HeldOut]) -> tuple[Floats]:
        sheet, answers = block
        plain, other = answers.predicted(), HeldOut.of(crowd, sheet, tricky).predicted()
        return (np.array([answers.score(plain + weight * (other - plain)) for weight in WEIGHTS]),)

    chances, _ = softmax(held_out.sum(scores)[0][:, None])
    return float(WEIGHTS @ chances[:, 0])


def _classes_kept(plain: Reading, tricky: Reading) -> float:
    """From 1 down to 0 as the tricky reading keeps from half down to a quarter of some class.

    It can take one class for the tricky tasks of another, which predicts answers just as well.
    """
    kept = (tricky.class_tasks + FEW_TASKS) / (plain.class_tasks + FEW_TASKS)
    return float(np.clip(4 * kept.min() - 1, 0, 1))


def _habits(plain: Reading) -> str:
    if not plain.profiles.seen.any():
        return "No task has two answers or gold, so the workers' skill is assumed, not measured."
    if plain.shrinkage > 200:
        return "One accuracy describes each worker well."
    answers = counted(max(1, round(plain.shrinkage)), "answer")
    return f"Workers differ by class: a worker's own record leads after {answers} on a class."
