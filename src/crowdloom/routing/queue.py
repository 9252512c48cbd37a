"""The most urgent tasks of each topic, found without a look at the others."""

from collections.abc import Callable

import numpy as np

from crowdloom.consensus.auto.by_topic import NO_TOPIC
from crowdloom.data.arrays import Bools, Floats, Ints


class Queue:
    """Tasks stay sorted as they last were. Those that changed since are kept aside.

    Once about 4√n are aside, all are sorted again, so a change costs O(√n log n) on average.
    Only the tasks that are `admitted`, and have a `priority` above zero, are in it.
    """

    def __init__(
        self, priority: Callable[[Ints], Floats], admitted: Callable[[Ints], Bools], topic: Ints
    ) -> None:
        self._priority, self._admitted, self._topic = priority, admitted, topic
        self._values, self._is_aside = np.zeros(len(topic)), np.zeros(len(topic), bool)
        self._lines: dict[int, Ints] = {}
        self._aside: Ints = np.zeros(0, int)
        self._touched: list[Ints] = [np.arange(len(topic))]

    def touch(self, tasks: Ints) -> None:
        """Say that the priority of these tasks has changed."""
        self._touched.append(tasks)

    def heads(self, count: int) -> tuple[dict[int, Ints], bool]:
        """About `count` tasks, shared out among the topics; and whether those are all there are."""
        if self._touched:
            self._catch_up()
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

    def _catch_up(self) -> None:
        touched, self._touched = np.concatenate(self._touched), []
        admitted = touched[self._admitted(touched)]
        self._values[touched] = 0
        self._values[admitted] = self._priority(admitted)
        if (len(self._aside) + len(touched)) ** 2 > 16 * len(self._values):
            self._sort()
        else:
            self._aside = np.union1d(self._aside, touched)
            self._is_aside[touched] = True

    def _sort(self) -> None:
        order = np.flatnonzero(self._values > 0)
        order = order[np.argsort(-self._values[order])]
        topic = self._topic[order]
        self._lines = {
            t: order[topic == t] for t in range(NO_TOPIC, topic.max(initial=0) + 1) if t in topic
        }
        self._aside = order[:0]
        self._is_aside.fill(False)
