"""Eligible pairs, then their value, then the limits, then the pick."""

import math
from dataclasses import dataclass

import numpy as np

from crowdloom.data.arrays import Floats, Ints
from crowdloom.routing.joint import Joint
from crowdloom.routing.offers import NO_PAIRS, Listed, Offer, Pairs
from crowdloom.routing.picking import Purse
from crowdloom.routing.stopping import OPEN, REVIEW
from crowdloom.routing.taken import Taken
from crowdloom.routing.wave import Bidder

WAVES = 4  # values are worked out afresh for each part of a batch
NO_LABEL = -1


@dataclass(frozen=True, eq=False)
class Market:
    """Who may take what, at which `cost`, and how many tasks each can hold at once.

    `barred` pairs were given out before and brought no answer.
    """

    offer: Offer
    cost: Floats
    capacity: Floats
    barred: Pairs = NO_PAIRS


class Router:
    """Hands out tasks, and follows the answers between two fits.

    `pick` counts its pairs as asked for until `record` or `release` is told of them. None of the
    three looks at every task. `past` has the answers so far. `interest` may be set to list the
    tasks that each worker likes, with values from 0 to 1.
    """

    def __init__(self, joint: Joint, market: Market, past: Pairs, voice: Ints) -> None:
        self.joint, self.market = joint, market
        self.interest: Listed | None = None
        self._taken = Taken(voice, past, market.barred)
        self._awaited: dict[tuple[int, int], list[float]] = {}  # each part's skill and sureness
        self._held = np.zeros(len(voice))
        self._bidder = Bidder(joint, market.offer, self._taken)

    @property
    def room(self) -> Floats:
        """How many more tasks each worker may be given."""
        asked = self.market.offer.workers & ~self.joint.guessing
        return np.where(asked, self.market.capacity - self._held, 0)

    def pick(self, budget: int, workers: Ints | None = None, spend: float = math.inf) -> Pairs:
        """At most `budget` pairs, about the most valuable first.

        With `workers`, each of them gets at most one task for each time that they are named.
        """
        room = self.room
        if workers is not None:
            room = np.minimum(room, np.bincount(workers, minlength=len(room)))
        room = room.clip(0, len(self.joint.tasks))
        purse, waves = Purse(budget, spend, room, self.market.cost), list[Pairs]()
        wave = math.ceil(min(purse.budget, 2 * len(self.joint.tasks)) / WAVES)
        while purse.answers and len(able := purse.able()):
            size = min(wave, purse.answers)
            bids = self._bidder.bids(size, able, purse, self.interest)
            if not bids.pairs.size:
                break
            waves.append(bids.pairs.where(bids.best(size, purse)))
            self.expect(waves[-1])
        return Pairs.joined(waves)

    def has_more(self) -> bool:
        """Whether another answer and more money would buy anything."""
        purse = Purse(1, math.inf, self.room, self.market.cost)
        return purse.answers > 0 and self._bidder.bids(1, purse.able(), purse, None).pairs.size > 0

    def expect(self, pairs: Pairs) -> None:
        """Count distinct pairs that have no answer as asked for."""
        sure = [board.sure[pairs.task] for board in self.joint.boards]
        state = np.stack([*self.joint.skills(pairs), *sure])
        keys = zip(pairs.task.tolist(), pairs.worker.tolist(), strict=True)
        self._awaited.update(zip(keys, state.T.tolist(), strict=True))
        self._teach(np.unique(pairs.task), 1)
        self._taken.add(pairs)
        self._ask(pairs, state, 1)

    def release(self, task: int, worker: int) -> None:
        """Stop waiting for an answer. The pair may then be picked again."""
        if (awaited := self._awaited.pop((task, worker), None)) is not None:
            pair = Pairs(np.array([task]), np.array([worker]))
            self._ask(pair, np.array(awaited)[:, None], -1)
            self._teach(pair.task, -1)
            self._taken.remove(pair)

    def record(self, task: int, worker: int, *labels: int) -> None:
        """Take an answer, whether it was asked for or not. A voice's second one changes nothing.

        It has a label for each part, or NO_LABEL.
        """
        self.release(task, worker)
        pair = Pairs(np.array([task]), np.array([worker]))
        if self._taken.has(pair)[0]:
            return
        self._teach(pair.task, 1)
        for part, skill, label in zip(
            self.joint.parts, self.joint.skills(pair), labels, strict=True
        ):
            board, given = part.board, np.array([label])
            if label == NO_LABEL:
                continue
            if board.informed(pair.task)[0] and not board.blank:
                part.skills.learn(
                    worker, board.beliefs.chance(pair.task, given)[0] / board.beliefs.shares[label]
                )
            board.absorb(pair.task, given, skill)
        self._taken.add(pair)
        self._bidder.touch(pair.task)

    @property
    def crowd(self) -> int:
        """How many voices are known, guessers aside."""
        return len(np.unique(self._taken.voice[~self.joint.guessing]))

    def statuses(self) -> Ints:
        """Parts × tasks. A task that every known worker has had, guessers aside, needs review."""
        joint = self.joint
        status = joint.statuses(joint.tasks)
        if joint.rules.stops and not joint.blank:
            had, answers = (
                self._taken.counts(~joint.guessing, len(joint.tasks)),
                joint.answers(joint.tasks),
            )
            spent = (had == self.crowd) & (answers > 0) & (joint.boards[0].asked == 0)
            status[(status == OPEN) & spent] = REVIEW
        return status

    def _teach(self, tasks: Ints, sign: int) -> None:
        for part in self.joint.parts:
            part.near.teach(tasks[part.board.count(tasks) == 0], sign)

    def _ask(self, pairs: Pairs, state: Floats, sign: int) -> None:
        for part, skill, sure in zip(self.joint.parts, *np.split(state, 2), strict=True):
            part.board.ask(pairs.task, skill, sign)
            np.add.at(part.tests, pairs.worker, sign * sure)
        np.add.at(self._held, pairs.worker, sign)
        self._bidder.touch(pairs.task)
