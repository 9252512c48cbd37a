"""Signals to one score: a weighted sum, plus a few units for what a sum cannot say."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from crowdloom.data.arrays import Floats, Ints
from crowdloom.recommend.auto.signals import Name, Signals


class Inputs(NamedTuple):
    """Each has its signals or traits along the first axis. The other axes broadcast."""

    pairs: Floats
    tasks: Floats
    workers: Floats


@dataclass(frozen=True, eq=False)
class Batch:
    """Some sources' signals for a batch of workers. Inputs keep the order of the sources."""

    pairs: list[list[Floats]]  # for each source, each tasks × workers
    tasks: list[Floats]  # for each source, traits × tasks
    workers: Floats  # traits × workers

    @classmethod
    def of(cls, signals: Signals, sources: Sequence[Name], workers: Ints) -> Batch:
        pairs = [signals[name].pairs(workers) for name in sources]
        tasks = [signals[name].traits for name in sources]
        return cls(pairs, tasks, signals.together.worker_traits[:, workers])

    def at(self, worker: Ints, task: Ints) -> Inputs:
        """For some pairs, where `worker` is a place in the batch."""
        pairs = np.array([signal[task, worker] for source in self.pairs for signal in source])
        return Inputs(pairs, np.vstack([t[:, task] for t in self.tasks]), self.workers[:, worker])

    def across(self, tasks: slice) -> Inputs:
        """For these tasks × all the batch."""
        pairs = np.array([signal[tasks] for source in self.pairs for signal in source])
        traits = np.vstack([traits[:, tasks] for traits in self.tasks])
        return Inputs(pairs, traits[:, :, None], self.workers[:, None, :])

    def layout(self) -> Layout:
        sources = np.arange(len(self.pairs))
        pairs, tasks = (sources.repeat([*map(len, part)]) for part in (self.pairs, self.tasks))
        return Layout(np.r_[pairs, tasks, np.zeros(len(self.workers), int)], len(pairs))


@dataclass(frozen=True, eq=False)
class Layout:
    """The number of the source that each input comes from. Pair signals come first."""

    source: Ints
    n_pairs: int

    @property
    def plain_weights(self) -> Floats:
        """The blend before any evidence: each source's first signal, and popularity."""
        weights = np.zeros(len(self.source), np.float32)
        weights[[*np.unique(self.source, return_index=True)[1], self.n_pairs]] = 0.5
        return weights

    def plain(self) -> Blend:
        anything = np.full(len(self.source) - self.n_pairs, np.inf, np.float32)
        knees, bias = np.ones(self.n_pairs, np.float32), np.zeros(1, np.float32)
        return Blend(knees, -anything, anything, self.plain_weights[None], bias, bias[:0])


def compress(pairs: Floats, knees: Floats) -> Floats:
    """Linear up to a signal's knee and logarithmic past it, in both directions."""
    size = np.abs(pairs)
    size /= knees.reshape(-1, *[1] * (pairs.ndim - 1))
    size += 1
    return np.copysign(np.log(size, out=size), pairs, out=size)


@dataclass(frozen=True, eq=False)
class Blend:
    """score = h₀ + Σ_k outer_k · max(h_k, 0), where h = inner · inputs + bias.

    Traits are held within the range that training saw, from `low` to `high`.
    """

    knees: Floats
    low: Floats
    high: Floats
    inner: Floats  # units × inputs
    bias: Floats
    outer: Floats

    def scores(self, inputs: Inputs) -> Floats:
        n_pairs, n_traits = len(inputs.pairs), len(inputs.tasks)
        by_pair, by_task, by_worker = np.split(self.inner, [n_pairs, n_pairs + n_traits], axis=1)
        tasks = inputs.tasks.T.clip(self.low[:n_traits], self.high[:n_traits])
        workers = inputs.workers.T.clip(self.low[n_traits:], self.high[n_traits:])
        units = np.tensordot(by_pair, compress(inputs.pairs, self.knees), 1)
        units += (tasks @ by_task.T + self.bias).T
        units += (workers @ by_worker.T).T
        np.maximum(units[1:], 0, out=units[1:])
        return np.tensordot(np.r_[np.float32(1), self.outer], units, 1)
