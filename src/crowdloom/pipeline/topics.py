"""Groups of like tasks, named in words."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from crowdloom.consensus.auto.by_topic import NO_TOPIC
from crowdloom.data.arrays import Floats, Ints
from crowdloom.data.views import View
from crowdloom.data.vocabulary import Vocabulary, as_text
from crowdloom.encoders.table import Encoder
from crowdloom.encoders.words import PIECE_MARK, STOP_WORDS
from crowdloom.transfer.clusters import find_centres, nearest

FEWEST_TASKS = 20
WORDS = TYPICAL = 3
MOST_NAMING_COLUMNS = 100  # more are a machine's features, whose names tell nothing


@dataclass(frozen=True, eq=False)
class Topics:
    """The largest comes first. `typical` has the codes of each topic's most central tasks."""

    names: tuple[str, ...]
    typical: tuple[Ints, ...]
    of_task: Ints

    @classmethod
    def find(
        cls, places: Floats, tasks: Ints, ids: Vocabulary, encoder: Encoder, views: Sequence[View]
    ) -> Topics | None:
        """`tasks` has the code of each row of `places` and of the `views`."""
        rows = np.flatnonzero(places.any(axis=1))
        rows = rows[np.argsort(tasks[rows])]
        if len(rows) < FEWEST_TASKS:
            return None
        topic, distance = nearest(places[rows], find_centres(places[rows]))
        of_task = np.full(len(ids), NO_TOPIC, np.int32)
        of_task[tasks[rows]] = topic
        central = np.argsort(distance.round(5), kind="stable")
        count = int(topic.max()) + 1
        typical = [tasks[rows[central[topic[central] == t][:TYPICAL]]] for t in range(count)]
        members = csr_array((1 / np.bincount(topic)[topic], (topic, rows)), (count, len(tasks)))
        names: list[str] = []
        for words, examples in zip(_words(members, encoder, views), typical, strict=True):
            name = ", ".join(words) or "like " + ", ".join(as_text(ids.decode(examples)))
            name = "".join(letter if letter.isprintable() else " " for letter in name)
            names.append(f"{name} ({len(names) + 1})" if name in names else name)
        return cls(tuple(names), tuple(typical), of_task)

    def decode(self, topics: Ints) -> pl.Series:
        """NO_TOPIC gives null."""
        return pl.Series([*self.names, None], dtype=pl.String).gather(topics)

    def table(self, ids: Vocabulary) -> pl.DataFrame:
        sizes = np.bincount(self.of_task[self.of_task != NO_TOPIC], minlength=len(self.names))
        typical = ["; ".join(as_text(ids.decode(tasks))) for tasks in self.typical]
        columns = {"topic": self.names, "tasks": sizes, "typical_tasks": typical}
        return pl.DataFrame(columns, {"topic": str, "tasks": int, "typical_tasks": str})


def _words(members: csr_array, encoder: Encoder, views: Sequence[View]) -> list[list[str]]:
    """The terms, or else the columns, by which each topic stands out most from the others."""
    named = [(view, encoder.names(number)) for number, view in enumerate(views)]
    for view, names in sorted(named, key=lambda pair: pair[0].kind != "terms"):
        if view.kind == "terms" and names:
            means = (members @ view.values).toarray()
            terms = pl.Series(names, dtype=pl.String)
            telling = ~terms.is_in(STOP_WORDS) & ~terms.str.starts_with(PIECE_MARK)
            lift = (means - means.mean(axis=0)) * np.sqrt(means / means.sum(axis=0).clip(1e-9))
            return [[names[t] for t in _top(row)] for row in lift * telling.to_numpy()]
        if view.kind == "columns" and names and len(names) <= MOST_NAMING_COLUMNS:
            lift = members @ view.values - view.values.mean(axis=0)
            # A topic is named by the categories that it has, not by those that it lacks.
            sizes = np.where(["=" in name for name in names], lift, np.abs(lift))
            return [
                [_level(names[c], lift[t, c]) for c in _top(row)] for t, row in enumerate(sizes)
            ]
    return [[]] * members.shape[0]


def _top(scores: Floats) -> Ints:
    best = np.argsort(-scores, kind="stable")[:WORDS]
    return best[scores[best] > max(scores[best[0]] / 4, 0)]


def _level(column: str, lift: float) -> str:
    return column if "=" in column else f"{'high' if lift > 0 else 'low'} {column}"
