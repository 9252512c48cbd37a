"""A fitted model, and its tables of tasks."""

from dataclasses import astuple, dataclass
from functools import cached_property

import numpy as np
import polars as pl

from crowdloom.consensus.fit import Fit, top_classes
from crowdloom.data.answers import Answers
from crowdloom.data.arrays import Floats, Ints
from crowdloom.data.vocabulary import Vocabulary
from crowdloom.pipeline.paper import CodeModel
from crowdloom.pipeline.predictor import ContentModel
from crowdloom.pipeline.topics import Topics
from crowdloom.wording import counted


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


@dataclass(frozen=True)
class SourceWeight:
    """How much a source counts, from 0 to 1. It `carries` "content" or "workers"."""

    source: str
    carries: str
    weight: float
    reason: str


@dataclass(frozen=True, eq=False)
class Fitted:
    """`groups` has a number for each worker; those who share one had one voice."""

    method: str
    answers: Answers
    tasks: Vocabulary
    workers: Vocabulary
    classes: Vocabulary
    fit: Fit
    content_model: ContentModel | CodeModel | None = None
    topics: Topics | None = None
    sources: tuple[SourceWeight, ...] = ()
    groups: Ints | None = None

    @property
    def tested(self) -> Floats:
        """How far each task tests its answers: by other answers, by gold or by its content."""
        return self.fit.parameters.get("tested", self.answers.checkable.astype(float))

    @cached_property
    def top(self) -> tuple[Ints, Floats]:
        return top_classes(self.fit.probabilities)

    def labels(self) -> pl.DataFrame:
        labels = labels_table(self.tasks.values, self.classes, self.top, self.answers.voices)
        if self.topics is None:
            return labels
        return labels.with_columns(topic=self.topics.decode(self.topics.of_task))

    def topics_table(self) -> pl.DataFrame:
        return (self.topics or Topics((), (), np.zeros(0, int))).table(self.tasks)

    def sources_table(self) -> pl.DataFrame:
        schema = {"source": str, "carries": str, "weight": float, "reason": str}
        return pl.DataFrame([astuple(source) for source in self.sources], schema, orient="row")

    def probabilities(self) -> pl.DataFrame:
        rows = self.fit.probabilities.tocoo()
        return pl.DataFrame(
            {
                "task": self.tasks.decode(rows.row),
                "label": self.classes.decode(rows.col),
                "probability": rows.data.clip(0, 1),
            }
        )

    def notes(self) -> list[str]:
        weights = (
            f"Source {s.source}, {s.carries}: weight {s.weight:.2f}; {s.reason}."
            for s in self.sources
        )
        return [*self.fit.notes, *weights]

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
            *self.notes(),
        ]
        if unanswered := int(np.count_nonzero(voices == 0)):
            lines.append(f"No answers yet for {counted(unanswered, 'task')}.")
        doubtful = counted(int(np.count_nonzero(self.top[1] < 0.7)), "task")
        lines.append(f"Mean confidence: {self.top[1].mean():.3f}; under 0.7 for {doubtful}.")
        return "\n".join(lines)
