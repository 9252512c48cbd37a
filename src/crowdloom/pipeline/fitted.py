"""A fitted model, and its tables of tasks."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from crowdloom.consensus.fit import Fit
from crowdloom.data.answers import Answers
from crowdloom.data.arrays import Floats, Ints
from crowdloom.data.vocabulary import Vocabulary
from crowdloom.pipeline.content import ContentModel
from crowdloom.wording import counted

TIE = 1e-9  # closer than this, rounding must not decide


def top_classes(probabilities: csr_array) -> tuple[Ints, Floats]:
    """Each task's most probable class and its probability. A tie goes to the first class."""
    probabilities.sort_indices()
    starts = probabilities.indptr[:-1]
    best = np.maximum.reduceat(probabilities.data, starts)
    near = np.flatnonzero(
        probabilities.data >= np.repeat(best - TIE, np.diff(probabilities.indptr))
    )
    first = near[np.searchsorted(near, starts)]
    return probabilities.indices[first], probabilities.data[first]


def labels_table(
    tasks: pl.Series, classes: Vocabulary, top: tuple[Ints, Floats], voices: Floats
) -> pl.DataFrame:
    return pl.DataFrame(
        {
            "task": tasks,
            "label": classes.decode(top[0]),
            "confidence": top[1].clip(0, 1),
            "answers": voices.astype(np.int64),
        }
    )


@dataclass(frozen=True, eq=False)
class Fitted:
    method: str
    answers: Answers
    tasks: Vocabulary
    workers: Vocabulary
    classes: Vocabulary
    fit: Fit
    content_model: ContentModel | None

    @cached_property
    def top(self) -> tuple[Ints, Floats]:
        return top_classes(self.fit.probabilities)

    def labels(self) -> pl.DataFrame:
        return labels_table(self.tasks.values, self.classes, self.top, self.answers.voices)

    def probabilities(self) -> pl.DataFrame:
        rows = self.fit.probabilities.tocoo()
        return pl.DataFrame(
            {
                "task": self.tasks.decode(rows.row),
                "label": self.classes.decode(rows.col),
                "probability": rows.data.clip(0, 1),
            }
        )

    def summary(self) -> str:
        voices, rounds = self.answers.voices, len(self.fit.objectives)
        progress = f", converged after {counted(rounds, 'round')}" if rounds else ""
        if not self.fit.converged:
            progress = ", stopped at a limit of rounds before it converged"
        classes = counted(len(self.classes), "class", "classes")
        lines = [
            f"{counted(int(voices.sum()), 'answer')} from {counted(len(self.workers), 'worker')} "
            f"on {counted(len(self.tasks), 'task')}, in {classes}.",
            f"Method: {self.method}{progress}.",
            *self.fit.notes,
        ]
        if unanswered := int(np.count_nonzero(voices == 0)):
            lines.append(f"No answers yet for {counted(unanswered, 'task')}.")
        doubtful = counted(int(np.count_nonzero(self.top[1] < 0.7)), "task")
        lines.append(f"Mean confidence: {self.top[1].mean():.3f}; under 0.7 for {doubtful}.")
        return "\n".join(lines)
