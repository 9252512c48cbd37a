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
        self.budget, self.answers, self.money, self.room = budget, budget, money, room
        self.trials, self.fair_trials = (math.ceil(share * budget) for share in TRIAL_SHARES)
        self.given, self._cost, paid = np.zeros(len(room)), cost, cost[cost > 0]
        self.price = cost / paid.min() + FREE if len(paid) else np.ones(len(cost))

    def affords(self, workers: Ints | int) -> Bools:
        return (self.room[workers] >= 1) & (self._cost[workers] * (1 - ROUNDING) <= self.money)

    def pay(self, worker: int, trial: bool) -> None:
        self.answers -= 1
        self.trials -= trial
        self.fair_trials -= trial
        self.money = max(self.money - self._cost[worker], 0)
        self.room[worker] -= 1
        self.given[worker] += 1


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
        lanes = (a[first].tolist() for a in (self.pairs.worker, self.trial, self.rate, self.voice))
        heap = [
            (-values[at], at, stop, 0, fixed)
            for at, stop, *fixed in zip(starts.tolist(), stops, *lanes, strict=True)
        ]
        heapq.heapify(heap)
        won, voices = list[int](), dict[int, list[int]]()
        while heap and len(won) < size:
            _, at, stop, picks, fixed = heapq.heappop(heap)
            worker, trial, rate, voice = fixed
            if not purse.affords(worker) or (trial and purse.trials < 1):
                continue
            takers = voices.setdefault(tasks[at], [])
            if len(takers) < rooms[at] and voice not in takers:
                takers.append(voice)
                purse.pay(worker, trial)
                won.append(at)
                picks += 1
            at += 1
            while at < stop and rooms[at] == 1 and tasks[at] in voices:
                at += 1
            if at < stop:
                heapq.heappush(
                    heap, (-values[at] / (1 + rate * picks) ** 2, at, stop, picks, fixed)
                )
        return order[won]
