"""Eligible pairs, then their value, then the limits, then the pick."""

import math
from dataclasses import dataclass, replace

import numpy as np

from crowdloom.data.arrays import Floats, Ints
from crowdloom.routing.board import Board
from crowdloom.routing.expertise import Expertise
from crowdloom.routing.neighbourhoods import Neighbourhoods
from crowdloom.routing.offers import Listed, Offer, Pairs, Seats
from crowdloom.routing.picking import Bids, Purse
from crowdloom.routing.queue import Queue
from crowdloom.routing.stopping import OPEN, REVIEW
from crowdloom.routing.taken import Taken
from crowdloom.routing.value import FAIR, Value

WAVES = 8  # values are worked out afresh for each part of a batch
SHORTLIST = 300  # pairs for a single pick
TRIAL_SHARE = 1 / 3
TRIAL_WEIGHT = 0.3  # what a trial adds to N, within a wave
WORTH_A_TRIAL = 0.002
# A worker's value falls with their share of the batch, and faster if their skill is in doubt.
LOAD, RISK = 0.05, 0.5
INTEREST = 0.5  # a favourite task counts as that much more valuable
FREE = 0.01  # of the least cost above zero: what a volunteer's answer counts as


@dataclass(frozen=True, eq=False)
class Market:
    """Who may take what, at which `cost`, and how many tasks each can hold at once.

    `barred` pairs were given out before and brought no answer.
    """

    offer: Offer
    cost: Floats
    capacity: Floats
    barred: Pairs | None = None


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
        self._taken = Taken(voice, Pairs.joined([past, *filter(None, [market.barred])]))
        self._awaited: dict[tuple[int, int], tuple[float, float]] = {}  # the skill and the sureness
        self._held = np.zeros(len(voice))
        offered = market.offer.tasks
        self._needy = Queue(lambda tasks: self._value.need(tasks) * offered[tasks], board.topic)
        self._testing = Queue(lambda t: self._value.test_power(t) * offered[t], board.topic)
        paid = market.cost[market.cost > 0]
        self._price = market.cost / paid.min() + FREE if len(paid) else np.ones(len(voice))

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
        # A budget beyond all that can be bought would make the waves too coarse.
        budget = min(budget, int(room.clip(0, len(self.board.gold)).sum()))
        purse = Purse(budget, math.ceil(TRIAL_SHARE * budget), spend, room, self.market.cost)
        size = math.ceil(min(budget, 2 * len(self.board.gold)) / WAVES)
        waves, before = list[Pairs](), self._held.copy()
        while purse.answers and len(able := np.flatnonzero(purse.affords(np.arange(len(room))))):
            rate = self._load_rate(able, budget)
            load = 1 + rate * (self._held - before)[able]
            bids = self._bids(self._seats(min(size, purse.answers), able, purse, rate, load), purse)
            if not bids.pairs.size:
                break
            waves.append(bids.pairs.where(bids.best(min(size, purse.answers), purse)))
            self._expect(waves[-1])
        return Pairs.joined(waves)

    def expect(self, pairs: Pairs) -> None:
        """Count pairs as asked for, unless they have been answered or counted already."""
        self._expect(self._taken.fresh(pairs))

    def _expect(self, pairs: Pairs) -> None:
        skill = self.skills.skill(pairs.worker, self.board.topic[pairs.task])
        sure = self.board.sure[pairs.task]
        keys = zip(pairs.task.tolist(), pairs.worker.tolist(), strict=True)
        self._awaited.update(
            zip(keys, zip(skill.tolist(), sure.tolist(), strict=True), strict=True)
        )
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
        board, pair, labels = (
            self.board,
            Pairs(np.array([task]), np.array([worker])),
            np.array([label]),
        )
        if self._taken.has(pair)[0]:
            return
        skill = self.skills.skill(pair.worker, board.topic[pair.task])
        if board.informed(pair.task)[0] and not board.blank:
            chance = board.beliefs.chance(pair.task, labels)[0]
            self.skills.learn(worker, chance / board.beliefs.shares[label])
        self._value.near.teach(pair.task[board.count(pair.task) == 0])
        board.absorb(pair.task, labels, skill)
        self._taken.add(pair)
        self._touch(pair.task)

    def statuses(self) -> Ints:
        """Of all tasks. One that every known worker has had, guessers aside, needs review too."""
        board = self.board
        status = board.status(board.tasks)
        if board.rules.stops and not board.blank:
            had, voices = self._taken.counts(~self.skills.guessing, len(status))
            spent = (had == voices) & (board.answers > 0) & (board.asked == 0)
            status[(status == OPEN) & spent] = REVIEW
        return status

    def _ask(self, pairs: Pairs, skill: Floats, sure: Floats, sign: int) -> None:
        self.board.ask(pairs.task, skill, sign)
        np.add.at(self._held, pairs.worker, sign)
        np.add.at(self._value.tests, pairs.worker, sign * sure)
        self._touch(pairs.task)

    def _touch(self, tasks: Ints) -> None:
        self._needy.touch(tasks)
        self._testing.touch(tasks)

    def _load_rate(self, workers: Ints, budget: int) -> Floats:
        if self.board.blank:
            return np.ones(len(workers))
        return (LOAD + RISK * self.skills.spread[workers] / self.skills.skill(workers, -1)) / budget

    def _seats(self, size: int, able: Ints, purse: Purse, rate: Floats, load: Floats) -> _Wave:
        scale = 1 / (self._price[able] * load**2)

        def merit(topic: int) -> Floats:
            return self.skills.skill(able, topic) ** 2 * scale

        return _Wave(Seats(size, able, purse.room[able], merit, rate / load), scale)

    def _bids(self, wave: _Wave, purse: Purse) -> Bids:
        board, value, seats, interest = self.board, self._value, wave.seats, self.interest
        wanted = int(SHORTLIST * math.sqrt(seats.size * min(seats.size, WAVES))) + 16 * seats.size
        found = [self._eligible(self.market.offer, self._needy, seats, wanted)]
        if interest is not None:
            found.append(self._eligible(interest, self._needy, seats, wanted))
        curiosity = value.curiosity(seats.workers) + FAIR * value.untried(seats.workers)
        if purse.trials and (tried := curiosity > WORTH_A_TRIAL).any():
            workers = seats.workers[tried]
            merit, rate = curiosity[tried] / self._price[workers], self._trial_rate(workers)
            trying = replace(seats, workers=workers, room=seats.room[tried], rate=rate)
            trying = replace(trying, merit=lambda _: merit)
            found.append(self._eligible(self.market.offer, self._testing, trying, wanted // 4))
        pairs = Pairs.joined(found)

        work = value.work(pairs.task, self.skills.skill(pairs.worker, board.topic[pairs.task]))
        trial = value.trial(pairs) * (purse.trials > 0)
        # Where it would add little, a trial is left to compete as plain work.
        lanes = np.flatnonzero(work > 0), np.flatnonzero(trial > work / 8)
        pairs, is_trial = (
            pairs.where(np.concatenate(lanes)),
            np.repeat([False, True], [*map(len, lanes)]),
        )
        seat = np.searchsorted(seats.workers, pairs.worker)
        worth = np.concatenate([work[lanes[0]], (work + trial)[lanes[1]]]) * wave.scale[seat]
        if interest is not None:
            worth *= 1 + INTEREST * interest.values(pairs)
        rate = np.where(is_trial, self._trial_rate(seats.workers)[seat], seats.rate[seat])
        room = np.where(board.gold[pairs.task], board.rules.limit - board.count(pairs.task), 1)
        return Bids(pairs, is_trial, worth, rate, room, self._taken.voice[pairs.worker])

    def _trial_rate(self, workers: Ints) -> Floats:
        """A fair trial is one task a wave, so that all newcomers get theirs in turn."""
        value = self._value
        return np.where(value.untried(workers), FAIR, TRIAL_WEIGHT / value.weight(workers))

    def _eligible(self, source: Offer, queue: Queue, seats: Seats, wanted: int) -> Pairs:
        """Look further for as long as most of the pairs on the shortlist cannot be given."""
        board, enough = self.board, wanted // 8
        while True:
            pairs, whole = source.shortlist(queue, seats, wanted)
            if source is not self.market.offer:
                pairs = pairs.where(self.market.offer.allows(pairs))
            pairs = pairs.where(
                ~self._taken.has(pairs) & (board.count(pairs.task) < board.rules.limit)
            )
            if whole or pairs.size >= enough:
                return pairs
            wanted *= 4


@dataclass(frozen=True, eq=False)
class _Wave:
    """`scale` turns each seated worker's values into value for money, at their present load."""

    seats: Seats
    scale: Floats
