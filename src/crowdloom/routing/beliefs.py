"""What is believed of each task, and what one more answer would do to that.

A worker of skill s knows the class with chance s, and otherwise guesses by the class shares b:

    P(label l | class k) = s · [l = k] + (1 − s) · b_l

A task's doubt is 1 − Σp². An answer is expected to lower it by

    Σ_l (s · p_l)² · |e_l − p|² / (s · p_l + (1 − s) · b_l)
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from crowdloom.consensus.fit import top_classes
from crowdloom.data.arrays import TINY, Floats, Ints, log, softmax

SLOTS = 4
NO_CLASS = -1


def boost_of(share: Floats, skill: Floats) -> Floats:
    """What an answer adds to the log odds of a label of this class `share`, before the discount."""
    return np.log1p(skill / ((1 - skill) * share))


@dataclass(frozen=True, eq=False)
class Beliefs:
    """`classes` and `chances` are slots × tasks: the likeliest classes, and last all the rest.

    `discount` is what each task's log odds have been divided by, as errors go together. An answer
    adds `doubt` · s² to it, as it does in `auto`.
    """

    classes: Ints
    chances: Floats
    shares: Floats
    discount: Floats
    doubt: float

    @classmethod
    def of(cls, rows: csr_array, shares: Floats, discount: Floats, doubt: float) -> Beliefs:
        rows, shape = rows.copy(), (min(rows.shape[1], SLOTS) + 1, rows.shape[0])
        classes, chances = np.full(shape, NO_CLASS, np.int32), np.zeros(shape)
        for slot in range(shape[0] - 1):
            best, chance = top_classes(rows)
            classes[slot], chances[slot] = np.where(chance < 0, NO_CLASS, best), chance.clip(0)
            rows.data[rows.indices == np.repeat(best, np.diff(rows.indptr))] = -1
        chances[-1] = (1 - chances.sum(axis=0)).clip(0)
        return cls(classes, chances, shares, discount.copy(), doubt)

    def only(self, tasks: Ints) -> Beliefs:
        """A copy that has these tasks, numbered from zero."""
        columns = self.classes[:, tasks], self.chances[:, tasks]
        return Beliefs(*columns, self.shares, self.discount[tasks], self.doubt)

    def best(self, tasks: Ints) -> tuple[Ints, Floats]:
        """The likeliest class and its chance."""
        slot = self.chances[:-1].take(tasks, axis=1).argmax(axis=0)
        return self.classes[slot, tasks], self.chances[slot, tasks]

    def confidence(self, tasks: Ints) -> Floats:
        return self.chances[:-1].take(tasks, axis=1).max(axis=0)

    def chance(self, tasks: Ints, labels: Ints) -> Floats:
        chances, listed = self.chances.take(tasks, axis=1), self.classes[:, tasks] == labels
        unlisted = chances[-1] * self.shares[labels] / self.slot_shares(tasks)[-1]
        return np.where(listed.any(axis=0), (chances * listed).sum(axis=0), unlisted)

    def impurity(self, tasks: Ints) -> Floats:
        """1 − Σp². The rest is spread too thin to add to the sum."""
        return 1 - (self.chances[:-1].take(tasks, axis=1) ** 2).sum(axis=0)

    def sureness(self, tasks: Ints) -> Floats:
        """From 0 where the class shares tell as much, to 1 where the class is certain."""
        return (1 - self.impurity(tasks) / (1 - self.shares @ self.shares)).clip(0)

    def slot_shares(self, tasks: Ints) -> Floats:
        shares = self._padded_shares.take(self.classes.take(tasks, axis=1))
        shares[-1] = 1 - shares.sum(axis=0)
        return np.maximum(shares, 1e-12, out=shares)

    def gain(self, tasks: Ints, skill: Floats) -> Floats:
        known, answered = self.chances.take(tasks, axis=1), self.slot_shares(tasks)
        squares = 1 + np.einsum("st,st->t", known[:-1], known[:-1])
        distance = squares - 2 * known
        distance[-1] = squares
        known *= skill
        answered *= 1 - skill
        answered += known
        distance /= answered
        return np.einsum("st,st,st->t", known, known, distance)

    def hope(self, tasks: Ints, boost: Floats, mass: Floats) -> Floats:
        """The confidence once answers for the likeliest class add `boost`, with Σs² = `mass`."""
        chances, discount = self.chances.take(tasks, axis=1), self.discount[tasks]
        best = chances[:-1].argmax(axis=0), np.arange(len(tasks))
        scores = log(chances) * discount
        scores[best] += boost
        return softmax(scores / (discount + self.doubt * mass))[0][best]

    def absorb(self, tasks: Ints, labels: Ints, skill: Floats) -> None:
        """Take one answer for each of these distinct tasks."""
        self._list(tasks, labels)
        scores = log(self.chances[:, tasks]) * self.discount[tasks]
        scores += (self.classes[:, tasks] == labels) * boost_of(self.shares[labels], skill)
        self.discount[tasks] += self.doubt * skill**2
        self.chances[:, tasks] = softmax(scores / self.discount[tasks])[0]

    @cached_property
    def _padded_shares(self) -> Floats:
        """NO_CLASS finds a zero."""
        return np.append(self.shares, 0)

    def _list(self, tasks: Ints, labels: Ints) -> None:
        """A label that has no slot takes that of the least likely class, which joins the rest."""
        unlisted = ~(self.classes[:, tasks] == labels).any(axis=0)
        tasks, labels = tasks[unlisted], labels[unlisted]
        chance, slot = self.chance(tasks, labels), self.chances[:-1, tasks].argmin(axis=0)
        rest = self.chances[-1, tasks] + self.chances[slot, tasks] - chance
        self.chances[-1, tasks] = rest.clip(TINY)
        self.classes[slot, tasks], self.chances[slot, tasks] = labels, chance
