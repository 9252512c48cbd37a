"""Answers as a history: each counts by the chance that it is right."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from crowdloom.consensus.auto.model import Auto
from crowdloom.data.vocabulary import as_text
from crowdloom.encoders.models import Models
from crowdloom.errors import require
from crowdloom.formats.haul import Haul
from crowdloom.formats.labels import coded_labels
from crowdloom.formats.options import TableOptions
from crowdloom.formats.survey import survey_of
from crowdloom.formats.table import Table
from crowdloom.pipeline.fitting import Inputs, fit_survey

LEAST_WEIGHT = 0.01  # a task that was answered wrongly is still done


@dataclass(frozen=True, eq=False)
class Marking:
    """The answers and gold so far, as text. Later answers are judged beside them."""

    answers: pl.DataFrame | None = None
    gold: pl.DataFrame | None = None

    def mark(
        self, tables: Sequence[Table], gold: Table | None, options: TableOptions
    ) -> tuple[Marking, list[Table]]:
        """Weigh the counts of those tables that have labels."""
        answered = [table for table in tables if "label" in table.frame]
        require(
            bool(answered) or gold is None,
            "gold labels need a history of answers, with the columns task, worker and label"
            if self.answers is None
            else "gold labels weigh only the answers that come with them or later. Add new "
            "answers, or fit anew to weigh the earlier ones again.",
        )
        if not answered:
            return self, list(tables)
        known = self.gold if gold is None else _added(self.gold, [gold], "task", "label")
        if known is not None:
            known = known.unique("task", keep="last", maintain_order=True)
        earlier = [] if self.answers is None else [Table.of("earlier answers", self.answers)]
        hauls = [
            Haul(replace(t, frame=t.frame.select("task", "worker", "label")))
            for t in (*earlier, *answered)
        ]
        survey = survey_of(hauls, options, gold=known)
        project, (fitted, *_) = survey.project, fit_survey(Inputs(survey, Models()), Auto()).parts
        chances = fitted.fit.probabilities

        def marked(table: Table) -> Table:
            tasks = project.tasks.codes(table.frame["task"])
            labels = coded_labels(table, project.classes, options.exact_labels)
            right = np.maximum(chances[tasks, labels], LEAST_WEIGHT)
            note = (
                f"each answer counts by the chance that it is right, {right.mean():.2f} on average."
            )
            return table.with_column(table.frame["count"] * pl.Series(right)).noting(note)

        answers = _added(self.answers, answered, "task", "worker", "label")
        tables = [marked(table) if "label" in table.frame else table for table in tables]
        return replace(self, answers=answers, gold=known), tables


def _added(earlier: pl.DataFrame | None, tables: Sequence[Table], *roles: str) -> pl.DataFrame:
    frames = [pl.DataFrame([as_text(table.frame[role]) for role in roles]) for table in tables]
    return pl.concat(frames if earlier is None else [earlier, *frames])
