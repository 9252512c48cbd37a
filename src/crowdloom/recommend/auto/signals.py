"""What a history says about workers and tasks, from each source of knowledge.

A source has `traits` of each task (traits × tasks), and `pairs` gives its signals for a batch of
workers (each tasks × workers). All follow from a worker's own row, so a new worker needs no fit.
The first signal is never negative and is near 1 for an ordinary task.
"""

import threading
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from crowdloom.data.arrays import Floats, Ints, distinct
from crowdloom.data.history import NO_PLACE, History, tally, with_values
from crowdloom.driver.blocks import BLOCK_SIZE, strips
from crowdloom.recommend.auto.algebra import (
    as_columns,
    damped,
    directions,
    lengths,
    rarity,
    reciprocal,
    shares,
    times_columns,
    times_rows,
)
from crowdloom.recommend.auto.ease import Ease
from crowdloom.recommend.auto.loyalty import by_loyalty
from crowdloom.recommend.auto.marks import Marks
from crowdloom.recommend.auto.peers import Peers, votes

FORTNIGHTS, YEAR = 26, 365.2425
SMOOTHING = 10  # sightings, so that a place seen once does not speak for one task alone


@dataclass(frozen=True)
class Name:
    """Which source. One that describes the tasks has the number of its view."""

    kind: str
    view: int | None = None


TOGETHER, VISITS, SEASONS = Name("together"), Name("visits"), Name("seasons")


class Together:
    """Who did what: a walk from task to worker to task, similar workers, and EASE."""

    def __init__(self, history: History, ease: Ease) -> None:
        counts, done, popularity = history.counts, history.preferences, history.popularity
        size = done.sum(axis=1)
        self.interest = shares(with_values(counts, damped(counts.data)))
        self.weighted = times_rows(self.interest, size)
        self.done, self.popularity = done, popularity
        self.peers = Peers(size)
        self._ease, self._sides = ease, ease.sides(history)
        self._to_workers = times_columns(done, reciprocal(popularity))
        self._to_tasks = (shares(done).T * np.float32(history.n_tasks)).tocsr()
        rare = rarity(popularity, history.n_workers)
        self._others = directions(times_columns(done[self.peers.workers], rare))
        self._own = directions(times_columns(self.interest, rare))

        repeats, activity = with_values(counts, np.log(counts.data)), np.log(np.maximum(size, 1))
        self.traits = np.array(
            [
                np.log1p(self.weighted.sum(axis=0)),
                np.log(np.maximum(popularity, 1)),
                popularity == 0,
                repeats.sum(axis=0) / (popularity + 1),
                (done.T @ activity + np.log1p(size.mean())) / (popularity + 1),
            ],
            np.float32,
        )
        self.worker_traits = np.array([activity, shares(done) @ np.log1p(popularity)], np.float32)

    def pairs(self, workers: Ints) -> list[Floats]:
        reached = self._to_workers @ as_columns(self.interest, workers)
        reached[workers, np.arange(len(workers))] = 0
        near = self.peers.nearest(self._others @ as_columns(self._own, workers), workers)
        eased = self._ease.scores(self.weighted[workers], *self._sides)
        return [self._to_tasks @ reached, votes(near, self.weighted), *eased]

    def parts(self, worker: int, tasks: Ints) -> csr_array:
        """The walk's signal for each of these tasks, by the past task that it starts from."""
        own = self.interest[[worker]]
        parts = (self._to_tasks[tasks] @ self._starts[own.indices].T).tocoo()
        values = parts.data * own.data[parts.col] * (own.indices[parts.col] != tasks[parts.row])
        return tally(parts.row, own.indices[parts.col], values, (len(tasks), own.shape[1]))

    @cached_property
    def _starts(self) -> csr_array:
        return self._to_workers.T.tocsr()


class Described:
    """One view's features: the worker's taste for them, and that of workers with a like taste."""

    def __init__(self, together: Together, features: csr_array) -> None:
        self._together, popularity = together, together.popularity
        holders = features.sum(axis=0)
        self._shares = shares(features)
        self._by_feature = self._shares.T.tocsr()
        self._directions = _by_rarity(features)
        usual = self._by_feature @ popularity + 0.1 * popularity.mean() * holders
        self._lift = reciprocal(usual / max(usual.sum(), 1e-9))[:, None]
        interest = together.interest
        # Everyone's taste could be far larger than the history, so only its length is kept.
        batches = strips(interest.shape[0], min(features.shape[1], 1024))
        sizes = np.concatenate([lengths(interest[rows] @ self._directions) for rows in batches])
        self._tastes = times_rows(interest, reciprocal(sizes))
        self._peers_tastes = self._tastes[together.peers.workers]
        liked = (features.T @ popularity + popularity.mean()) / (holders + 1)
        self.traits = np.array(
            [
                np.log1p(features.sum(axis=1)),
                self._shares @ np.log(liked),
                self._shares @ np.log1p(holders),
            ],
            np.float32,
        )

    def pairs(self, workers: Ints) -> list[Floats]:
        taste = self._by_feature @ as_columns(self._together.interest, workers) * self._lift
        cosines = self._directions @ (self._directions.T @ as_columns(self._tastes, workers))
        near = self._together.peers.nearest(self._peers_tastes @ cosines, workers)
        theirs = votes(near, self._together.interest)
        their_taste = np.log(self._by_feature @ theirs * self._lift + np.float32(0.1))
        return [self._shares @ taste, cosines, theirs, self._shares @ their_taste]

    def parts(self, worker: int, tasks: Ints) -> csr_array:
        """The first signal for each of these tasks, by feature."""
        taste = (self._together.interest[[worker]] @ self._shares).toarray()[0]
        return times_columns(self._shares[tasks], taste * self._lift[:, 0])

    def spread(self, values: Floats) -> Floats:
        """For each task, the sum of all tasks' `values` times their cosines with it."""
        return self._directions @ (self._directions.T @ values)


class Occasions:
    """Places or seasons: what is done at the worker's own, and by workers who share them."""

    def __init__(self, together: Together, history: History, occasion: Ints) -> None:
        """`occasion` has a code for each record, negative where there is none."""
        rows, occasion = history.records.where(occasion >= 0), occasion[occasion >= 0]
        n_workers, n_tasks, width = history.n_workers, history.n_tasks, occasion.max(initial=0) + 1
        visits = tally(rows.worker, occasion, rows.count, (n_workers, width))
        self._visits = shares(with_values(visits, damped(visits.data)))
        self._directions = directions(self._visits)
        # A worker who reports a task on one occasion again and again is still one witness.
        keys = (rows.worker.astype(np.int64) * n_tasks + rows.task) * width + occasion
        rest, seen_on = np.divmod(distinct(keys, n_workers * n_tasks * int(width))[0], width)
        seen = tally(rest % n_tasks, seen_on, np.ones(len(rest)), (n_tasks, width))
        self._seen = times_columns(seen, n_tasks / (seen.sum(axis=0) + SMOOTHING))
        self._together, self._others = together, self._directions[together.peers.workers]
        self.traits = np.zeros((0, n_tasks), np.float32)

    def pairs(self, workers: Ints) -> list[Floats]:
        near = self._together.peers.nearest(
            self._others @ as_columns(self._directions, workers), workers
        )
        return [self._seen @ as_columns(self._visits, workers), votes(near, self._together.done)]


Source = Together | Described | Occasions


def views_of(history: History) -> list[Name]:
    return [Name("described", view) for view in range(len(history.views))]


def offered(history: History) -> tuple[Name, ...]:
    names = [TOGETHER, *views_of(history)]
    names += [VISITS] if (history.records.place != NO_PLACE).any() else []
    return (*names, SEASONS) if np.isfinite(history.records.day).any() else tuple(names)


class Signals:
    """The sources of one history, each prepared when first asked for."""

    def __init__(self, history: History, ease: Ease) -> None:
        self.history, self.together = history, Together(history, ease)
        self._views: dict[int, Described] = {}
        self._directions: dict[int, csr_array] = {}
        self._occasions: dict[Name, Occasions] = {}
        self._preparing = threading.Lock()

    def __getitem__(self, name: Name) -> Source:
        if name == TOGETHER:
            return self.together
        return self._occasion(name) if name.view is None else self.described(name.view)

    def described(self, view: int) -> Described:
        with self._preparing:
            if view not in self._views:
                self._views[view] = Described(self.together, by_loyalty(self.history, view))
            return self._views[view]

    def directions(self, view: int) -> csr_array:
        """A view's rows, whether or not workers keep to its features."""
        with self._preparing:
            if view not in self._directions:
                self._directions[view] = _by_rarity(self.history.feature_blocks[view])
            return self._directions[view]

    @cached_property
    def marks(self) -> Marks:
        return Marks(self.history)

    def batches(self, n_workers: int) -> list[slice]:
        """Wide enough for sparse products to run well, and small enough for memory."""
        size = max(self.history.n_workers, self.history.n_tasks)
        return strips(n_workers, max(min(size, BLOCK_SIZE // 16), BLOCK_SIZE // 128))

    def _occasion(self, name: Name) -> Occasions:
        rows = self.history.records
        with self._preparing:
            if name not in self._occasions:
                season = np.nan_to_num(rows.day % YEAR / YEAR * FORTNIGHTS, nan=-1).astype(np.int32)
                occasion = rows.place if name == VISITS else season
                self._occasions[name] = Occasions(self.together, self.history, occasion)
            return self._occasions[name]


def _by_rarity(features: csr_array) -> csr_array:
    return directions(times_columns(features, rarity(features.sum(axis=0), features.shape[0])))
