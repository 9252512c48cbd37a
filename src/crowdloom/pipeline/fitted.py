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

    def topics_table(self) -> pl.DataFrame:
        return (self.topics or Topics((), (), np.zeros(0, int))).table(self.tasks)

    def sources_table(self) -> pl.DataFrame:
        schema = {"source": str, "carries": str, "weight": float, "reason": str}
        return pl.DataFrame([astuple(source) for source in self.sources], schema, orient="row")

    def notes(self) -> list[str]:
        weights = (
            f"Source {s.source}, {s.carries}: weight {s.weight:.2f}; {s.reason}."
            for s in self.sources
        )
        return [*self.fit.notes, *weights]
