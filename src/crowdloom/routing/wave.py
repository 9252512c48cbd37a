"""One wave of a batch: a shortlist of eligible pairs, and the bids that are made for them."""

import math

import numpy as np

from crowdloom.data.arrays import Bools, Floats, Ints
from crowdloom.routing.joint import Joint
from crowdloom.routing.offers import Listed, Offer, Pairs, Seats
from crowdloom.routing.picking import Bids, Purse
from crowdloom.routing.queue import Queue
from crowdloom.routing.taken import Taken
from crowdloom.routing.value import FAIR

# A shortlist has so many pairs a pick; or, in a small wave, this times the root of its picks.
PAIRS_A_PICK, SHORTLIST = 6, 300
TRIAL_WEIGHT = 0.3  # what a trial adds to N, within a wave
WORTH_A_TRIAL = 0.002
# A worker's value falls with their share of the batch, and faster if their skill is in doubt, or if
# the content would learn their bias and spread it to other tasks.
LOAD, RISK, BIAS = 0.05, 0.5, 6.0
# A first batch is spread over the workers by a steep load. This power of the price makes up for it:
# a worker's share of the answers is then 1 / price².
FIRST_THRIFT = 4
INTEREST = 0.5  # a favourite task counts as that much more valuable


class Bidder:
    """`needy` has the tasks by their need of an answer, and `testing` by their power to test."""

    def __init__(self, value: Joint, offer: Offer, taken: Taken) -> None:
        self.value, self.offer, self.taken = value, offer, taken
        self.needy = Queue(value.need, lambda t: offer.tasks[t] & value.wanting(t), value.topic)
        self.testing = Queue(
            value.power, lambda t: offer.tasks[t] & (value.sure(t) > 0), value.topic
        )

    def touch(self, tasks: Ints) -> None:
        self.needy.touch(tasks)
        self.testing.touch(tasks)

    def bids(self, size: int, workers: Ints, purse: Purse, interest: Listed | None) -> Bids:
        """For a wave of `size` among the sorted `workers`."""
        value = self.value
        rate = self._load_rate(workers, purse.budget)
        load = 1 + rate * purse.given[workers]
        price = purse.price[workers] ** (FIRST_THRIFT if value.blank else 1)
        scale, room = 1 / (price * load**2), purse.room[workers]
        fair = self._fair_trials(workers, purse)
        # A fair trial is one task a wave, so that all newcomers get theirs in turn.
        trial_rate = np.where(fair, FAIR, TRIAL_WEIGHT / value.weight(workers))

        wanted = max(PAIRS_A_PICK * size, int(SHORTLIST * math.sqrt(size)))
        seats = Seats(size, workers, room, lambda t: value.merit(workers, t) * scale, rate / load)
        sources = [self.offer] if interest is None else [self.offer, interest]
        found = [self._eligible(source, self.needy, seats, wanted) for source in sources]
        curiosity = value.curiosity(workers) + FAIR * fair
        if purse.trials > 0 and (tried := curiosity > WORTH_A_TRIAL).any():
            merit = (curiosity * scale)[tried]
            seats = Seats(size, workers[tried], room[tried], lambda _: merit, trial_rate[tried])
            found.append(self._eligible(self.offer, self.testing, seats, wanted // 4))
        pairs = Pairs.joined(found)

        seat = np.searchsorted(workers, pairs.worker)
        work = value.work(pairs)
        trial = value.trial(pairs, fair[seat])
        # A pair is bid for as work, where testing its worker at most doubles its value; and, if
        # that leaves some of it out, as a trial too.
        lanes = np.flatnonzero(work > 0), np.flatnonzero((trial > work) & (purse.trials > 0))
        worth = np.append((work + np.minimum(trial, work))[lanes[0]], (work + trial)[lanes[1]])
        both, is_trial = np.concatenate(lanes), np.arange(len(worth)) >= len(lanes[0])
        pairs, seat = pairs.where(both), seat[both]
        worth *= scale[seat] * (1 if interest is None else 1 + INTEREST * interest.values(pairs))
        return Bids(
            pairs,
            is_trial,
            worth,
            rate=np.where(is_trial, trial_rate[seat], (rate / load)[seat]),
            room=np.where(value.gold[pairs.task], value.rules.limit - value.count(pairs.task), 1),
            voice=self.taken.voice[pairs.worker],
        )

    def _load_rate(self, workers: Ints, budget: int) -> Floats:
        value = self.value
        if value.blank:
            return np.ones(len(workers))
        return (LOAD + RISK * value.doubt(workers) + BIAS * value.strength) / budget

    def _fair_trials(self, workers: Ints, purse: Purse) -> Bools:
        """As many of the newcomers as the batch has room for, the most promising first."""
        untried = np.flatnonzero(self.value.untried(workers))
        promise = self.value.curiosity(workers[untried]) / purse.price[workers[untried]]
        fair = np.zeros(len(workers), bool)
        fair[untried[np.argsort(-promise, stable=True)[: max(purse.fair_trials, 0)]]] = True
        return fair

    def _eligible(self, source: Offer, queue: Queue, seats: Seats, wanted: int) -> Pairs:
        """Look further for as long as most of the pairs on the shortlist cannot be given."""
        value, enough = self.value, wanted // 8
        while True:
            pairs, whole = source.shortlist(queue, seats, wanted)
            if source is not self.offer:
                pairs = pairs.where(self.offer.allows(pairs))
            has_room = value.count(pairs.task) < value.rules.limit
            pairs = pairs.where(has_room & ~self.taken.has(pairs))
            if whole or pairs.size >= enough:
                return pairs
            wanted *= 4
