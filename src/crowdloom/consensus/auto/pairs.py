"""How much each two workers agree on the tasks they share, and how much their skills explain.

For workers a and b, whose labels have the shares p_a and p_b:

    likeness  c_ab = (agreement − p_a · p_b) / √((1 − p_a · p_a)(1 − p_b · p_b))

If they err independently, c_ab = s_a · s_b, where a skill s runs from 0 (guessing) to 1. That is
exact for two classes. Only pairs that meet are listed, and only on a sample of large projects.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from crowdloom.consensus.fit import FEW_CLASSES
from crowdloom.data.answers import Answers
from crowdloom.data.arrays import Floats, Ints, distinct, evenly, ragged_range, totals

SAMPLE_MEETINGS = 100_000
# A few copies sway no task with more answers than this, and its pairs would swamp the sample.
CROWDED = 100
FEWEST_ANSWERS = 8
FULL_ACQUAINTANCE = 20.0
SKILL_ROUNDS = 4


@dataclass(frozen=True, eq=False)
class Pairs:
    """Pairs a ≤ b of places in `workers`. One place more pools all who gave few answers."""

    workers: Ints
    a: Ints
    b: Ints
    met: Floats  # the tasks that both answered
    agreed: Floats
    overlap: Floats  # met / √(a's answers · b's answers); 0 with the pool
    shares: Floats  # p, for each place

    @classmethod
    def of(cls, answers: Answers) -> Pairs:
        rows = _sample(answers)
        task, label = answers.task[rows], answers.label[rows]
        regular = np.bincount(answers.worker[rows], minlength=answers.n_workers) >= FEWEST_ANSWERS
        pool = int(regular.sum())
        size = pool + 1
        place = np.where(regular, np.cumsum(regular) - 1, pool)[answers.worker[rows]]

        later = np.cumsum(np.bincount(task))[task] - np.arange(len(task)) - 1
        first, step = ragged_range(later)
        second = first + step + 1
        keys, pair = distinct(pair_keys(place[first], place[second], size), size**2)
        a, b = np.divmod(keys, size)
        met = np.bincount(pair).astype(float)
        agreed = totals(pair, (label[first] == label[second]).astype(float), 0)

        given = np.bincount(place, minlength=size)
        overlap = met / np.sqrt(given[a] * given[b]) * (b < pool)
        shares = _label_shares(place, label, size, answers.n_classes)
        return cls(np.flatnonzero(regular), a, b, met, agreed, overlap, shares)

    @property
    def size(self) -> int:
        return len(self.workers) + 1

    @cached_property
    def chance(self) -> Floats:
        return np.einsum("ij,ij->i", self.shares.take(self.a, 0), self.shares.take(self.b, 0))

    @cached_property
    def room(self) -> Floats:
        """The denominator of the likeness."""
        variety = np.sqrt(1 - (self.shares**2).sum(axis=1)).clip(1e-6)
        return variety[self.a] * variety[self.b]

    @cached_property
    def likeness(self) -> Floats:
        return (self.agreed / self.met - self.chance) / self.room

    @cached_property
    def acquaintance(self) -> Floats:
        """Meetings, levelling off so that many slight partners outweigh a few copies.

        The pool stands for many partners, so it counts in full.
        """
        return self.met / (1 + (self.overlap > 0) * self.met / FULL_ACQUAINTANCE)

    @property
    def noise(self) -> float:
        """The variance of the likeness from one meeting. It has a floor for unanimous crowds."""
        meetings = self.met.sum()
        rate = self.agreed.sum() / meetings
        return max(float(rate * (1 - rate) * meetings / (self.met @ self.room**2)), 0.25)

    def skills(self, weight: Floats, imagined: float, start: Floats | None = None) -> Floats:
        """Lower Σ weight · (c_ab − s_a · s_b)², with some `imagined` evidence of typical skill."""
        a, b, size = self.a, self.b, self.size
        pull = weight * self.likeness
        typical = np.sqrt(max(pull.sum() / (weight.sum() + 1e-9), 0.01))
        skill = np.full(size, typical) if start is None else start
        for _ in range(SKILL_ROUNDS):
            of_a, of_b = skill[a], skill[b]
            top = totals(a, pull * of_b, size) + totals(b, pull * of_a, size)
            bottom = totals(a, weight * of_b**2, size) + totals(b, weight * of_a**2, size)
            best = (top + imagined * typical) / (bottom + imagined)
            # All move at once, so a whole step would swing back and forth.
            skill = ((skill + best) / 2).clip(-1, 1)
        return skill

    def excess(self, skill: Floats, among: Ints) -> Floats:
        """Agreement beyond what skill explains, as arcsin √: its variance is then 1 / (4 · met)."""
        seen = (self.agreed[among] + 3 / 8) / (self.met[among] + 3 / 4)
        explained = skill[self.a[among]] * skill[self.b[among]]
        expected = (self.chance[among] + self.room[among] * explained).clip(0, 1)
        return np.arcsin(np.sqrt(seen)) - np.arcsin(np.sqrt(expected))


def pair_keys(a: Ints, b: Ints, size: int) -> Ints:
    """One number for each pair, whichever comes first."""
    return np.minimum(a, b) * size + np.maximum(a, b)


def _sample(answers: Answers) -> Ints:
    """The rows of whole tasks, without those where a worker gave several labels."""
    given = np.bincount(answers.task)
    tasks = np.flatnonzero((given > 1) & (given <= CROWDED))
    meetings = given[tasks] @ (given[tasks] - 1) / 2
    if meetings > SAMPLE_MEETINGS:
        tasks = tasks[evenly(len(given), float(SAMPLE_MEETINGS / meetings))[tasks]]
    owner, step = ragged_range(given[tasks])
    rows = (np.cumsum(given) - given)[tasks][owner] + step
    voices = owner * answers.n_workers + answers.worker[rows]
    new = np.diff(voices, prepend=-1, append=-1) != 0
    return rows[new[:-1] & new[1:]]


def _label_shares(place: Ints, label: Ints, size: int, n_classes: int) -> Floats:
    """p, as places × the commonest classes. A last column holds the length of the others' part."""
    crowd = np.bincount(label, minlength=n_classes) + 1
    order = np.argsort(-crowd, kind="stable")
    shares, width = crowd[order] / crowd.sum(), min(n_classes, FEW_CLASSES) + 1
    column = np.argsort(order).clip(max=width - 1)
    common, rare = shares[: width - 1], shares[width - 1 :]
    votes = np.bincount(place * width + column[label], minlength=size * width)
    counts = votes.reshape(size, width) + 2 * np.append(common, rare.sum())
    counts /= counts.sum(axis=1, keepdims=True)
    counts[:, -1] *= np.linalg.norm(rare) / max(rare.sum(), 1e-12)
    return counts
