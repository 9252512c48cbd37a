"""The pick: the most valuable pairs, one after another, within the limits."""

import heapq
import math
from dataclasses import dataclass

import numpy as np

from crowdloom.data.arrays import Bools, Floats, Ints
from crowdloom.routing.offers import Pairs

TRIAL_SHARES = (1 / 3, 0.1)
FREE = 0.01  # of the least cost above zero: what a volunteer's answer counts as
ROUNDING = 1e-9  # of a cost: three at 0.1 must fit in 0.3


class Purse:
    """What is left of a batch: answers, money, and each worker's `room`.

    Only so many of the answers may be `trials`, and fewer still `fair_trials`, which newcomers get
    whatever they are worth. `price` is the `cost` as it divides a value.
    """

    def __init__(self, budget: int, money: float, room: Floats, cost: Floats) -> None:
        # Shares of the batch are of what can really be bought, if that is less than the budget.
        priced = (cost > 0) & (room >= 1)
        affordable = money / cost[priced].min() * (1 + ROUNDING) if priced.any() else 0
        budget = int(np.min([budget, room.sum(), room[~priced].sum() + affordable]))
        self.budget, self.answers, self.money, self.room = budget, budget, money, room
        self.trials, self.fair_trials = (math.ceil(share * budget) for share in TRIAL_SHARES)
        self.given, self.cost, paid = np.zeros(len(room)), cost, cost[cost > 0]
        self.price = cost / paid.min() + FREE if len(paid) else np.ones(len(cost))

    def able(self) -> Ints:
        """The workers who can be given a task."""
        return np.flatnonzero((self.room >= 1) & (self.cost * (1 - ROUNDING) <= self.money))

    def pay(self, workers: Ints, trials: int) -> None:
        given = np.bincount(workers, minlength=len(self.room))
        self.answers -= len(workers)
        self.trials -= trials
        self.fair_trials -= trials
        self.money = max(self.money - float(given @ self.cost), 0)
        self.room, self.given = self.room - given, self.given + given


@dataclass(frozen=True, eq=False)
class Bids:
    """Pairs with their values. A worker has two lanes of them: work, and trials.

    After n picks from a lane, its values are divided by (1 + `rate` · n)². The `room` of a pair's
    task is how many workers it may get in this wave; a `voice` gets it once.
    """

    pairs: Pairs
    trial: Bools
    value: Floats
    rate: Floats
    room: Ints
    voice: Ints

    def best(self, size: int, purse: Purse) -> Ints:
        """The places of up to `size` winning bids, paid for from the `purse`.

        A heap holds each lane's best bid. One that has lost its task gives way to the lane's next.
        """
        lane = 2 * self.pairs.worker + self.trial
        order = np.argsort(-self.value)
        order = order[np.argsort(lane[order].astype(np.min_scalar_type(lane.max())), stable=True)]
        starts = np.flatnonzero(np.diff(lane[order], prepend=-1))
        stops, first = [*starts[1:].tolist(), len(order)], order[starts]
        tasks, values, rooms = (a[order].tolist() for a in (self.pairs.task, self.value, self.room))
        workers = self.pairs.worker[first]
        lanes = (
            workers,
            purse.cost[workers],
            self.trial[first],
            self.rate[first],
            self.voice[first],
        )
        heap = [
            (-values[at], at, stop, 0, fixed)
            for at, stop, *fixed in zip(
                starts.tolist(), stops, *(a.tolist() for a in lanes), strict=True
            )
        ]
        heapq.heapify(heap)
        seats = dict(zip(workers.tolist(), purse.room[workers].tolist(), strict=True))
        won, voices, money, trials = list[int](), dict[int, list[int]](), purse.money, 0
        while heap and len(won) < size:
            _, at, stop, picks, fixed = heapq.heappop(heap)
            worker, cost, trial, rate, voice = fixed
            if (
                seats[worker] < 1
                or cost * (1 - ROUNDING) > money
                or (trial and trials >= purse.trials)
            ):
                continue
            takers = voices.setdefault(tasks[at], [])
            if len(takers) < rooms[at] and voice not in takers:
                takers.append(voice)
                won.append(at)
                seats[worker] -= 1
                money, trials, picks = max(money - cost, 0), trials + trial, picks + 1
            at += 1
            while at < stop and rooms[at] == 1 and tasks[at] in voices:
                at += 1
            if at < stop:
                value = values[at] / (1 + rate * picks) ** 2
                heapq.heappush(heap, (-value, at, stop, picks, fixed))
        purse.pay(self.pairs.worker[order[won]], trials)
        return order[won]
