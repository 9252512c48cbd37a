"""Simulated bird watchers, by default as many as in Rahman, Joppa and Basu Roy (2016)."""

import numpy as np

from crowdloom.data.arrays import Floats, Ints
from crowdloom.data.history import History, Records
from crowdloom.errors import require

FIRST_DAY = 15_340  # 1 January 2012, the paper's year
YEAR = 366
AT_HOME = 0.7  # the share of observations; most others are made nearby
FAR_AWAY = 0.03
N_FAMILIES = 12
CANDIDATES = 4


def simulate_observations(
    n_workers: int = 5000,
    n_tasks: int = 1767,
    n_places: int = 294,
    n_observations: int = 2_500_000,
    seed: int = 0,
) -> History:
    """Each observation is a worker who notes a species (the task) at a place on a day.

    Places lie on a ring. Workers differ widely in activity, and mostly stay near home. Species
    differ widely in commonness, and each has a range and a season. A worker meets a few of a
    place's species and notes one, more likely one in season and of a family that they like.
    """
    sizes = {"workers": n_workers, "tasks": n_tasks, "places": n_places}
    for name, size in (sizes | {"observations": n_observations}).items():
        require(size >= 1, f"n_{name} must be at least 1, not {size}")
    random = np.random.default_rng(seed)

    worker = _draw(random, random.lognormal(0, 1.5, n_workers), n_observations)
    everyone = min(n_workers, n_observations)
    worker[:everyone] = np.arange(everyone)
    home = _draw(random, random.lognormal(0, 1, n_places), n_workers)
    place = _visits(random, home[worker], n_places)
    by_place = np.argsort(place, kind="stable")
    place, worker = place[by_place], worker[by_place]
    day = random.integers(YEAR, size=n_observations).astype(np.float32)

    commonness = random.lognormal(0, 2, n_tasks)
    centre, reach = random.random(n_tasks), random.lognormal(np.log(0.03), 0.8, n_tasks)
    peak, seasonality = random.uniform(0, YEAR, n_tasks), random.exponential(1.5, n_tasks)
    family = random.integers(N_FAMILIES, size=n_tasks)
    taste = random.normal(0, 1, (n_workers, N_FAMILIES))

    task = np.empty(n_observations, np.int32)
    bounds = np.searchsorted(place, np.arange(n_places + 1))
    for here in np.flatnonzero(np.diff(bounds)):
        rows = slice(bounds[here], bounds[here + 1])
        distance = np.abs((centre - here / n_places + 0.5) % 1 - 0.5)
        # A vagrant can turn up anywhere.
        presence = commonness * (np.exp(-((distance / reach) ** 2) / 2) + 1e-4)
        met = _draw(random, presence, CANDIDATES * len(task[rows])).reshape(CANDIDATES, -1)
        appeal = seasonality[met] * np.cos(2 * np.pi * (day[rows] - peak[met]) / YEAR)
        appeal += taste[worker[rows], family[met]] + random.gumbel(size=met.shape)
        task[rows] = np.take_along_axis(met, appeal.argmax(axis=0)[None], axis=0)[0]

    records = Records(worker, task, np.ones(n_observations, np.float32), place, FIRST_DAY + day)
    by_day = np.argsort(day.astype(np.int16), kind="stable")
    return History(records.where(by_day), n_workers, n_tasks, n_places)


def _draw(random: np.random.Generator, weights: Floats, size: int) -> Ints:
    return random.choice(len(weights), size, p=weights / weights.sum()).astype(np.int32)


def _visits(random: np.random.Generator, home: Ints, n_places: int) -> Ints:
    turn = random.random(len(home), np.float32)
    nearby = np.rint(random.laplace(0, max(n_places / 100, 1), len(home))).astype(np.int32)
    anywhere = random.integers(n_places, size=len(home), dtype=np.int32)
    step = np.select([turn < AT_HOME, turn > 1 - FAR_AWAY], [0, anywhere], nearby)
    return (home + step) % n_places
