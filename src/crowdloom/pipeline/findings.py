"""All that a fit of a survey found."""

from dataclasses import dataclass
from functools import cached_property

import polars as pl

from crowdloom.consensus.auto.model import Study
from crowdloom.data.arrays import Floats, Ints
from crowdloom.data.project import Content
from crowdloom.data.survey import Question, parts_of
from crowdloom.data.vocabulary import as_text
from crowdloom.pipeline.fitted import Fitted
from crowdloom.pipeline.outcome import Outcome
from crowdloom.wording import counted, quoted

# Of each table, the columns that come before the question.
LEADING = {"labels": 4, "workers": 3, "probabilities": 3, "worker_classes": 4, "confusions": 5}
LEADING |= {"topics": 3, "worker_topics": 6, "sources": 4}


@dataclass(frozen=True, eq=False)
class Findings:
    """`notes` and `seconds` are those of the `Survey`.

    The rest is not saved. `studies` has auto's workings for each part, or else None.
    `content_tasks` has the task code of each row of `content`.
    """

    questions: tuple[Question[Fitted], ...]
    notes: tuple[str, ...] = ()
    seconds: Floats | None = None
    studies: tuple[Study | None, ...] = ()
    content: Content | None = None
    content_tasks: Ints | None = None

    @property
    def parts(self) -> list[Fitted]:
        return parts_of(self.questions)

    @cached_property
    def outcomes(self) -> list[Outcome]:
        return [Outcome(question) for question in self.questions]

    def table(self, name: str) -> pl.DataFrame:
        """One of `LEADING`, for all questions."""
        return stacked([getattr(o, name)() for o in self.outcomes], self.questions, LEADING[name])

    def summary(self) -> str:
        if len(self.questions) == 1:
            counts, method, *rest = self.outcomes[0].summary()
            return "\n".join([counts, method, *self.notes, *rest])
        first = self.parts[0]
        lines = [
            f"{counted(len(self.questions), 'question')}, answered by "
            f"{counted(len(first.workers), 'worker')}.",
            *self.notes,
        ]
        for outcome in self.outcomes:
            counts, *rest = outcome.summary()
            lines += [
                f"Question {quoted(outcome.question.name)}: {counts}",
                *(f"  {r}" for r in rest),
            ]
        return "\n".join(lines)


def stacked[Part](
    tables: list[pl.DataFrame], questions: tuple[Question[Part], ...], leading: int
) -> pl.DataFrame:
    """With several questions, a question column follows the `leading` ones.

    Labels then become text, unless all are of one type. A column for each class is left out.
    """
    if len(tables) == 1:
        return tables[0]
    labels = [name for name in ("label", "truth") if name in tables[0]]
    if len({table[name].dtype for table in tables for name in labels}) > 1:
        tables = [table.with_columns(as_text(table[name]) for name in labels) for table in tables]
    named = [
        table.select(
            pl.nth(range(leading)),
            pl.lit(question.name, pl.String).alias("question"),
            pl.nth(range(leading, table.width)),
        )
        for table, question in zip(tables, questions, strict=True)
    ]
    return pl.concat(
        (table.drop(r"^(accuracy|answers)\[(?s:.*)$") for table in named), how="diagonal"
    )
