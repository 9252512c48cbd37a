"""A declared order of classes: whether the answers bear it out, and the reading that uses it."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array

from crowdloom.consensus.auto.blend import Blend
from crowdloom.consensus.auto.curves import Curves
from crowdloom.consensus.auto.profiles import MOST_SHRINKAGE, Profiles
from crowdloom.consensus.auto.readings import STOPPING, Reading, class_prior, tally_tested
from crowdloom.consensus.auto.widening import middles, widened
from crowdloom.consensus.fit import FEW_CLASSES
from crowdloom.consensus.grid import Crowd
from crowdloom.consensus.tables import Counts, Tables, run_em
from crowdloom.data.answers import NO_GOLD, Answers
from crowdloom.data.arrays import Floats

WEIGHT = 0.9
BORNE_OUT, REFUTED = 0.95, 1.0  # in `nearness`
TRUSTED, IMAGINED_PAIRS = 0.8, 20.0  # the nearness to assume, and how firmly
MOST_LEVELS = 256  # a worker's curve costs levels² numbers
TO_EACH_NEIGHBOUR = 0.2  # of a class's tasks, in the class shares
LEAST_CHANCE = 1e-6  # a curve's tail must not let one slip rule a class out


@dataclass(frozen=True, eq=False)
class Scale:
    """`weight` is that of the ordered reading. If it is zero, `note` says why.

    `likely` (tasks × classes) marks classes that need a slot even if nobody chose them.
    """

    weight: float = 0.0
    note: str | None = None
    likely: csr_array | None = None

    @classmethod
    def of(cls, answers: Answers) -> Scale:
        if answers.n_classes <= 2:
            return cls()
        if answers.n_classes > MOST_LEVELS:
            return cls(note=f"The order is not used: the scale has over {MOST_LEVELS} levels.")
        weight = float(np.interp(nearness(answers), (BORNE_OUT, REFUTED), (WEIGHT, 0)))
        if not weight:
            return cls(note="The order is not used: answers that differ are no nearer than chance.")
        return cls(weight, likely=middles(answers) if answers.n_classes > FEW_CLASSES else None)

    def laid_out(self, answers: Answers, crowd: Crowd, blend: Blend) -> tuple[Crowd, Blend]:
        """Both with slots for the `likely` classes."""
        if self.likely is None:
            return crowd, blend
        crowd = Crowd.of(answers, kinds=2, likely=self.likely)
        readings = tuple((share, widened(reading, crowd.grid)) for share, reading in blend.readings)
        return crowd, replace(blend, readings=readings)

    def added_to(self, blend: Blend, crowd: Crowd) -> Blend:
        """The blend with the ordered reading last. Its discount stays as it is."""
        seen = blend.plain.profiles.seen[0]
        if not self.weight or not seen.any():
            note = "The order is not used: no answer can be checked." if self.weight else self.note
            return blend if note is None else replace(blend, notes=(*blend.notes, note))
        curves = Curves.of(blend.plain.profiles)
        # Workers who share a curve are told apart only by the other readings.
        own = np.bincount(curves.curve)[curves.curve] == 1
        weight = self.weight * float(seen @ own / seen.sum())
        readings = [((1 - weight) * share, reading) for share, reading in blend.readings]
        readings.append((weight, _ordered_reading(crowd, blend.plain, curves)))
        note = f"The classes are ordered: the model of near misses gets weight {weight:.2f}."
        return Blend(tuple(readings), blend.doubt, (*blend.notes, note))


def nearness(answers: Answers) -> float:
    """The distance between two answers that differ on a task, over what it is by chance.

    By chance, two labels meet in proportion to how often each is used. Gold counts as an answer.
    """
    known = np.flatnonzero(answers.gold != NO_GOLD)
    votes = answers.votes()
    votes += csr_array((np.ones(len(known)), (known, answers.gold[known])), votes.shape)
    pairs = (votes.T @ votes.multiply(1 / answers.voices.clip(1)[:, None])).toarray()
    used, steps = pairs.sum(axis=1) + 1e-9, np.arange(answers.n_classes)
    distance = abs(steps[:, None] - steps)
    by_chance = np.average(distance, weights=np.outer(used, used) * (distance > 0))
    travelled, differing = (pairs * distance).sum() / by_chance, pairs[distance > 0].sum()
    return float((travelled + TRUSTED * IMAGINED_PAIRS) / (differing + IMAGINED_PAIRS))


def _ordered_reading(crowd: Crowd, plain: Reading, curves: Curves) -> Reading:
    """EM from where the plain reading ended, with a curve in place of each confusion matrix."""

    def maximise(counts: Counts) -> Tables:
        nonlocal curves
        curves = curves.improved(counts.entries[0])
        prior = class_prior(_smoothed(counts.classes), plain.profiles)
        return Tables(np.log(curves.table()[None] + LEAST_CHANCE), prior)

    counts = Counts(plain.profiles.entries, plain.class_tasks[None], np.zeros(0))
    run = run_em(crowd, maximise, counts, STOPPING, "Following the scale", tally_tested)
    tables, counts = run.state
    profiles = Profiles.of(crowd.grid, counts, plain.profiles.memory)
    tasks = counts.classes[0]
    return Reading(tables, profiles, tasks, MOST_SHRINKAGE, 1.0, run.objectives, run.converged)


def _smoothed(tasks: Floats) -> Floats:
    """Without this a popular level, often the middle one, swallows its neighbours."""
    if tasks.shape[1] == 3:  # both ends would feed the middle, and blur all that the shares say
        return tasks
    return tasks + TO_EACH_NEIGHBOUR * np.diff(np.pad(tasks, ((0, 0), (1, 1)), "edge"), 2)
