"""Features that the history itself left behind, such as the places where a species was seen.

A held-out pair would leave its own place among its task's features, and the blend would learn to
trust features far too much. So a split also hides the features that its pairs probably made.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array

from crowdloom.data.arrays import Floats, Ints, distinct, ragged_range, totals
from crowdloom.data.history import History, tally

MOST_GUESSES = 3_000_000
ROUNDS = 8
EXCEPTIONS = 0.02  # of the tasks
LEAST_CORRELATION = 0.5


@dataclass(frozen=True, eq=False)
class Guesses:
    """How often `worker` met `task` with the feature at `entry` among a view's stored values."""

    entry: Ints
    worker: Ints
    task: Ints
    times: Floats


@dataclass(frozen=True, eq=False)
class Traces:
    by_view: dict[int, Guesses]

    @classmethod
    def find(cls, history: History) -> Traces:
        views = enumerate(view.values for view in history.content)
        return cls(
            {
                number: _guess(history.counts.T.tocsr(), values)
                for number, values in views
                if isinstance(values, csr_array) and _are_traces(history, values)
            }
        )

    def forget(self, kept: History, random: np.random.Generator) -> History:
        """A feature goes with the chance that all who met it were held out."""
        content = list(kept.content)
        for number, guesses in self.by_view.items():
            values = csr_array(content[number].values)
            gone = kept.counts[guesses.worker, guesses.task] == 0
            met = np.maximum(totals(guesses.entry, guesses.times, values.nnz), 1)
            lost = (totals(guesses.entry, guesses.times * gone, values.nnz) / met) ** met
            stays = random.random(values.nnz) >= lost
            rows = ragged_range(np.diff(values.indptr))[0]
            values = tally(rows[stays], values.indices[stays], values.data[stays], values.shape)
            content[number] = replace(content[number], values=values)
        return replace(kept, content=tuple(content))


def _are_traces(history: History, features: csr_array) -> bool:
    """Each time a task is done leaves one feature at most, so the two grow together."""
    size, done = np.diff(features.indptr), history.counts.sum(axis=0)
    if np.mean(size > done) > EXCEPTIONS or np.ptp(size) == 0 or np.ptp(done) == 0:
        return False
    return bool(np.corrcoef(np.log1p(size), np.log1p(done))[0, 1] > LEAST_CORRELATION)


def _guess(by_task: csr_array, features: csr_array) -> Guesses:
    """Workers keep to their own places, so a feature is theirs if their other tasks have it too."""
    n_workers, sizes = np.diff(by_task.indptr), np.diff(features.indptr)
    # The rarest tasks first: a common one keeps its features whoever is held out.
    cost = n_workers.astype(np.int64) * sizes
    order = np.argsort(cost, kind="stable")
    n_workers[order[np.cumsum(cost[order]) > MOST_GUESSES]] = 0
    task_of_entry = ragged_range(sizes)[0]
    entry, place = ragged_range(n_workers[task_of_entry])
    task, feature, width = task_of_entry[entry], features.indices[entry], features.shape[1]
    pair = by_task.indptr[task] + place
    worker, count = by_task.indices[pair], by_task.data[pair]
    habit = distinct(worker.astype(np.int64) * width + feature, by_task.shape[1] * width)[1]

    def sums(group: Ints, values: Floats) -> Floats:
        return totals(group, values, 0)[group]

    times = count / sums(entry, count)
    for _ in range(ROUNDS):
        times *= count / sums(pair, times)
        liking = sums(habit, times) - times + 0.1 * sums(feature, times) / times.sum()
        times = liking * count / sums(pair, liking)  # a pair's count is shared among the features
        times /= np.minimum(sums(entry, times), 1)  # and somebody met each of them
    return Guesses(entry, worker, task, times)
