"""The most urgent tasks of each topic, found without a look at the others."""

from collections.abc import Callable

import numpy as np

from crowdloom.data.arrays import Floats, Ints


class Queue:
    """Tasks stay sorted as they last were. Those that changed since are kept aside.

    Once about 4√n are aside, all are sorted again, so a change costs O(√n log n) on average.
    A task whose `priority` is zero is left out.
    """

    def __init__(self, priority: Callable[[Ints], Floats], topic: Ints) -> None:
        self._priority, self._topic = priority, topic
        self._tasks = np.arange(len(topic))
        self._values, self._is_aside = priority(self._tasks), np.zeros(len(topic), bool)
        self._aside: Ints = self._tasks[:0]
        self._sort()

    def touch(self, tasks: Ints) -> None:
        """Say that the priority of these tasks has changed."""
        self._values[tasks] = self._priority(tasks)
        self._aside = np.concatenate([self._aside, np.unique(tasks[~self._is_aside[tasks]])])
        self._is_aside[tasks] = True

    def heads(self, count: int) -> tuple[dict[int, Ints], bool]:
        """About `count` tasks, shared out among the topics; and whether those are all there are."""
        if len(self._aside) ** 2 > 16 * len(self._tasks):
            self._sort()
        aside = self._aside[self._values[self._aside] > 0]
        topics = {*self._lines, *np.unique(self._topic[aside]).tolist()}
        each, heads, whole = -(-count // max(len(topics), 1)), {}, True
        for topic in sorted(topics):
            line = self._lines.get(topic, aside[:0])
            front = line[: each + len(self._aside)]
            tasks = np.concatenate(
                [front[~self._is_aside[front]], aside[self._topic[aside] == topic]]
            )
            whole &= len(front) == len(line) and len(tasks) <= each
            if len(tasks):
                heads[topic] = tasks[np.argsort(-self._values[tasks])[:each]]
        return heads, whole

    def _sort(self) -> None:
        order = np.argsort(-self._values)[: np.count_nonzero(self._values > 0)]
        topic = self._topic[order]
        self._lines = {t: order[topic == t] for t in np.unique(topic).tolist()}
        self._aside = order[:0]
        self._is_aside.fill(False)
