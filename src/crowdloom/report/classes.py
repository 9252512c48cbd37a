"""Which classes the crowd confuses, and how far its workers agree."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array, diags_array

from crowdloom.consensus.fit import FEW_CLASSES
from crowdloom.metrics.agreement import krippendorff_alpha
from crowdloom.pipeline.fitted import Fitted
from crowdloom.pipeline.outcome import Outcome
from crowdloom.report.confusion import LEAST_COUNT, Confusion
from crowdloom.report.text import class_names, short

MOST_MIX_UPS = 8


@dataclass(frozen=True)
class Option:
    """The `tasks` that it applies to, how often it is `missed` on those, and `added` on others."""

    name: str
    tasks: int
    missed: float | None
    added: float | None
    alpha: float | None


@dataclass(frozen=True, eq=False)
class Classes:
    outcome: Outcome
    room: int

    @cached_property
    def alpha(self) -> float | None:
        """Of options, the mean by how often each was ticked: a rare one's is mostly noise."""
        known = [
            (alpha, part.answers.label.sum() if self.outcome.multi else 1)
            for part, (alpha, _) in zip(self.outcome.question.parts, self._measures, strict=True)
            if alpha is not None
        ]
        return sum(a * n for a, n in known) / sum(n for _, n in known) if known else None

    @cached_property
    def confusion(self) -> Confusion:
        counts = self._measures[0][1].tocoo()
        cells = counts.row, counts.col, counts.data
        most = min(MOST_MIX_UPS, self.room)
        return Confusion.of(class_names(self.outcome), cells, FEW_CLASSES, most)

    @cached_property
    def options(self) -> list[Option]:
        """Those with the most wrong answers first."""
        found = []
        for name, ticked, (alpha, counts) in zip(
            self.outcome.question.options, self.outcome.decided[0], self._measures, strict=False
        ):
            matrix = counts.toarray()
            wrong, seen = np.fliplr(matrix).diagonal(), matrix.sum(axis=1)
            added, missed = (wrong[k] / seen[k] if seen[k] >= LEAST_COUNT else None for k in (0, 1))
            tasks = int(ticked[self.outcome.question.listed].sum())
            found.append((-wrong.sum().round(6), Option(short(name), tasks, missed, added, alpha)))
        return [option for _, option in sorted(found, key=lambda pair: pair[0])[: self.room]]

    @cached_property
    def _measures(self) -> list[tuple[float | None, csr_array]]:
        """Each part's alpha, and its expected answers as true classes × labels."""

        def measure(part: Fitted) -> tuple[float | None, csr_array]:
            votes = part.answers.votes()
            # A lone answer always agrees with itself.
            checked = diags_array(part.answers.checkable, dtype=float) @ votes
            alpha = krippendorff_alpha(votes, self.outcome.question.kind == "ordered")
            return alpha, (checked.T.tocsr() @ part.fit.probabilities).T

        return [measure(part) for part in self.outcome.question.parts]
