"""The table of workers."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from crowdloom.data.arrays import Ints
from crowdloom.pipeline.skills import confusion_counts
from crowdloom.report.confusion import Confusion
from crowdloom.report.flags import Flag, Flags
from crowdloom.report.text import class_names, names, short

WIDEST, MOST_MIX_UPS = 12, 4
FLAGGED_SHARE = 2 / 3  # of the room, if others want it too


@dataclass(frozen=True)
class Worker:
    name: str
    answers: int
    accuracy: float
    low: float
    high: float
    strong: str
    weak: str
    group: str
    seconds: float | None
    flags: list[Flag]
    confusion: Confusion


@dataclass(frozen=True, eq=False)
class Workers:
    flags: Flags
    room: int

    @property
    def total(self) -> int:
        return len(self.flags.codes)

    @property
    def flag_counts(self) -> dict[str, int]:
        return {name: int(marks.sum()) for name, marks in self.flags.raised.items() if marks.any()}

    @property
    def flagged_unshown(self) -> int:
        return int(self.flags.flagged.sum()) - sum(bool(row.flags) for row in self.rows)

    @cached_property
    def rows(self) -> list[Worker]:
        """The flagged and then the others, each with the busiest first."""
        flags = self.flags
        busiest = np.argsort(-flags.answers[flags.codes], kind="stable")
        marked = flags.flagged[flags.codes[busiest]]
        first, rest = busiest[marked], busiest[~marked]
        first = first[: max(int(FLAGGED_SHARE * self.room), self.room - len(rest), 1)]
        places = np.append(first, rest)[: self.room]
        table, codes = flags.outcome.workers()[places], flags.codes[places]
        seconds = np.full(len(codes), np.nan) if flags.seconds is None else flags.seconds[codes]
        return [
            Worker(
                name,
                row["answers"],
                row["accuracy"],
                row["accuracy_low"],
                row["accuracy_high"],
                _words(row.get("strong_topics")),
                _words(row.get("weak_topics")),
                _words(row.get("group")),
                float(time) if np.isfinite(time) else None,
                flags.of(code),
                confusion,
            )
            for name, row, time, code, confusion in zip(
                names(table["worker"]),
                table.iter_rows(named=True),
                seconds,
                codes.tolist(),
                self._confusions(codes),
                strict=True,
            )
        ]

    def _confusions(self, workers: Ints) -> list[Confusion]:
        """The options of a question are pooled."""
        outcome, shown = self.flags.outcome, np.zeros(len(self.flags.barred), bool)
        shown[workers] = True
        counts = (
            confusion_counts(part.answers.where(shown[part.answers.worker]), part.fit.probabilities)
            for part in outcome.question.parts
        )
        worker, truth, label, count = map(np.concatenate, zip(*counts, strict=True))
        order, classes = np.argsort(worker, kind="stable"), class_names(outcome)
        spans = np.searchsorted(worker[order], [workers, workers + 1]).T
        return [
            Confusion.of(classes, (truth[own], label[own], count[own]), WIDEST, MOST_MIX_UPS)
            for own in (order[start:stop] for start, stop in spans)
        ]


def _words(cell: object) -> str:
    return "" if cell is None else short(str(cell), 150)
