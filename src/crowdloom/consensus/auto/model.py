"""`auto`: two readings of the answers, weighed by how well they predict held-out answers."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy.sparse import csr_array

from crowdloom.consensus.auto.ceiling import Ceiling
from crowdloom.consensus.auto.held_out import HeldOut
from crowdloom.consensus.auto.readings import Reading, plain_reading, tricky_reading
from crowdloom.consensus.fit import Fit, stack
from crowdloom.consensus.grid import Crowd, Sheet
from crowdloom.consensus.start import led_by_gold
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


@dataclass(frozen=True)
class Auto:
    """Chooses everything from the answers.

    1. Fit the plain reading: a shrunken confusion matrix a worker, and independent errors.
    2. Ask the held-out answers whether errors on a task go together. If not, stop there.
    3. Fit the tricky reading, and give it the weight w that best predicts held-out answers.
    4. Divide each reading's log beliefs by 1 + ρ · Σ skill², summed over the task's workers, and
       mix them by w. ρ discounts agreement, and grows with the best workers' error rate.
    5. Cap the confidence that a split vote or a lone answer can reach.
    """

    name: ClassVar[str] = "auto"

    def fit(self, answers: Answers) -> Fit:
        crowd = led_by_gold(Crowd.of(answers, kinds=2))
        plain = plain_reading(crowd)
        held_out = crowd.sheets.map(lambda sheet: (sheet, HeldOut.of(crowd, sheet, plain)))
        shared = _chance_of_shared_errors(held_out)
        if shared < RULED_OUT:
            notes = (_habits(plain), "Errors look independent, so every answer counts in full.")
            return _mixed(crowd, [(1.0, plain)], np.zeros(answers.n_workers), notes)

        tricky = tricky_reading(crowd, plain)
        weight = shared * _weight_of(tricky, crowd, held_out) * _classes_kept(plain, tricky)
        readings = [(1 - weight, plain), (weight, tricky)]
        accuracy = (1 - weight) * plain.accuracy + weight * tricky.accuracy
        skill = (accuracy - plain.profiles.chance) / (1 - plain.profiles.chance)
        # Where even the best workers err, the tasks themselves are unclear.
        given = plain.profiles.seen[0] + 1e-9
        best = np.quantile(accuracy, BEST_WORKERS, weights=given, method="inverted_cdf")
        doubt = shared * DOUBT * (1 - best) ** DOUBT_POWER
        note = (
            f"Errors {'go' if shared > 1 - RULED_OUT else 'may go'} together on some tasks: the "
            f"model of tricky tasks gets weight {weight:.2f}, and agreement a discount of "
            f"{doubt:.2f}."
        )
        return _mixed(crowd, readings, doubt * skill**2, (_habits(plain), note))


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


def _mixed(
    crowd: Crowd, readings: list[tuple[float, Reading]], doubt: Floats, notes: tuple[str, ...]
) -> Fit:
    """Mix the readings by their weights. An answer adds its worker's `doubt` to the discount."""
    shares = np.sum([weight * reading.tables.class_shares for weight, reading in readings], axis=0)
    _, plain = readings[0]
    ceiling = Ceiling.of(plain)

    def rows(sheet: Sheet) -> csr_array:
        answers, beliefs = sheet.answers, np.zeros(sheet.start.shape)
        discount = 1 + totals(answers.task, answers.weight * doubt[answers.worker], answers.n_tasks)
        for weight, reading in readings:
            beliefs += weight * softmax(reading.class_scores(sheet) / discount)[0]
        return sheet.rows(ceiling.apply(sheet, beliefs), shares)

    objectives = sum((reading.objectives for _, reading in readings), ())
    converged = all(reading.converged for _, reading in readings)
    return Fit(stack(crowd.sheets.collect(rows)), objectives, converged, notes=notes)


def _habits(plain: Reading) -> str:
    if not plain.profiles.seen.any():
        return "No task has two answers or gold, so the workers' skill is assumed, not measured."
    if plain.shrinkage > 200:
        return "One accuracy describes each worker well."
    answers = counted(max(1, round(plain.shrinkage)), "answer")
    return f"Workers differ by class: a worker's own record leads after {answers} on a class."
