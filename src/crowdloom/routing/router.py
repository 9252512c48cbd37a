"""Eligible pairs, then their value, then the limits, then the pick."""

import math
from dataclasses import dataclass

import numpy as np

from crowdloom.data.arrays import Floats, Ints
from crowdloom.routing.board import Board
from crowdloom.routing.expertise import Expertise
from crowdloom.routing.neighbourhoods import Neighbourhoods
from crowdloom.routing.offers import NO_PAIRS, Listed, Offer, Pairs
from crowdloom.routing.picking import Purse
from crowdloom.routing.stopping import OPEN, REVIEW
from crowdloom.routing.taken import Taken
from crowdloom.routing.value import Value
from crowdloom.routing.wave import Bidder

WAVES = 4  # values are worked out afresh for each part of a batch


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

    def __init__(
        self,
        board: Board,
        skills: Expertise,
        near: Neighbourhoods,
        market: Market,
        past: Pairs,
        voice: Ints,
    ) -> None:
        self.board, self.skills, self.market = board, skills, market
        self.interest: Listed | None = None
        self._value = Value(board, skills, near, market.offer, past)
        self._taken = Taken(voice, past, market.barred)
        self._awaited: dict[tuple[int, int], tuple[float, float]] = {}  # the skill and the sureness
        self._held = np.zeros(len(voice))
        self._bidder = Bidder(self._value, market.offer, self._taken)

    @property
    def room(self) -> Floats:
        """How many more tasks each worker may be given."""
        asked = self.market.offer.workers & ~self.skills.guessing
        return np.where(asked, self.market.capacity - self._held, 0)

    def pick(self, budget: int, workers: Ints | None = None, spend: float = math.inf) -> Pairs:
        """At most `budget` pairs, about the most valuable first.

        With `workers`, each of them gets at most one task for each time that they are named.
        """
        room = self.room
        if workers is not None:
            room = np.minimum(room, np.bincount(workers, minlength=len(room)))
        room = room.clip(0, len(self.board.gold))
        purse, waves = Purse(budget, spend, room, self.market.cost), list[Pairs]()
        wave = math.ceil(min(purse.budget, 2 * len(self.board.gold)) / WAVES)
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
        skill = self.skills.skill(pairs.worker, self.board.topic[pairs.task])
        sure = self.board.sure[pairs.task]
        keys, states = (zip(a.tolist(), b.tolist(), strict=True) for a, b in (pairs, (skill, sure)))
        self._awaited.update(zip(keys, states, strict=True))
        self._value.near.teach(np.unique(pairs.task[self.board.count(pairs.task) == 0]))
        self._taken.add(pairs)
        self._ask(pairs, skill, sure, 1)

    def release(self, task: int, worker: int) -> None:
        """Stop waiting for an answer. The pair may then be picked again."""
        if (awaited := self._awaited.pop((task, worker), None)) is not None:
            pair = Pairs(np.array([task]), np.array([worker]))
            self._ask(pair, np.array(awaited[:1]), np.array(awaited[1:]), -1)
            self._value.near.teach(pair.task[self.board.count(pair.task) == 0], -1)
            self._taken.remove(pair)

    def record(self, task: int, worker: int, label: int) -> None:
        """Take an answer, whether it was asked for or not. A voice's second one changes nothing."""
        self.release(task, worker)
        board, labels = self.board, np.array([label])
        pair = Pairs(np.array([task]), np.array([worker]))
        if self._taken.has(pair)[0]:
            return
        skill = self.skills.skill(pair.worker, board.topic[pair.task])
        if board.informed(pair.task)[0] and not board.blank:
            chance = board.beliefs.chance(pair.task, labels)[0]
            self.skills.learn(worker, chance / board.beliefs.shares[label])
        self._value.near.teach(pair.task[board.count(pair.task) == 0])
        board.absorb(pair.task, labels, skill)
        self._taken.add(pair)
        self._bidder.touch(pair.task)

    @property
    def crowd(self) -> int:
        """How many voices are known, guessers aside."""
        return len(np.unique(self._taken.voice[~self.skills.guessing]))

    def statuses(self) -> Ints:
        """Of all tasks. One that every known worker has had, guessers aside, needs review too."""
        board = self.board
        status = board.status(board.tasks)
        if board.rules.stops and not board.blank:
            had = self._taken.counts(~self.skills.guessing, len(status))
            spent = (had == self.crowd) & (board.answers > 0) & (board.asked == 0)
            status[(status == OPEN) & spent] = REVIEW
        return status

    def _ask(self, pairs: Pairs, skill: Floats, sure: Floats, sign: int) -> None:
        self.board.ask(pairs.task, skill, sign)
        np.add.at(self._held, pairs.worker, sign)
        np.add.at(self._value.tests, pairs.worker, sign * sure)
        self._bidder.touch(pairs.task)
