"""One question's tables and summary, from the fits of its parts."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from crowdloom.consensus.fit import FEW_CLASSES
from crowdloom.data.arrays import Floats, Ints
from crowdloom.data.survey import Question
from crowdloom.pipeline.fitted import Fitted
from crowdloom.pipeline.skills import Skills
from crowdloom.wording import counted

DOUBTFUL = 0.7


def labels_table(
    question: Question[Fitted], tasks: pl.Series, decided: tuple[Ints, Floats], voices: Floats
) -> pl.DataFrame:
    classes, confidence = decided
    multi = question.kind == "multi"
    return pl.DataFrame(
        {
            "task": tasks,
            "label": question.ticked(classes)
            if multi
            else question.parts[0].classes.decode(classes[0]),
            "confidence": confidence.clip(0, 1),
            "answers": voices.astype(np.int64),
        }
    )


@dataclass(frozen=True, eq=False)
class Outcome:
    """The tables leave out tasks that the question does not list, and workers with no answer."""

    question: Question[Fitted]

    @property
    def first(self) -> Fitted:
        return self.question.parts[0]

    @property
    def multi(self) -> bool:
        return self.question.kind == "multi"

    @cached_property
    def decided(self) -> tuple[Ints, Floats]:
        """As `Question.decide` gives it, for all tasks."""
        return self.question.decide([part.top for part in self.question.parts])

    @cached_property
    def skills(self) -> list[Skills]:
        return [Skills.of(part) for part in self.question.parts]

    def labels(self) -> pl.DataFrame:
        first, topics = self.first, self.first.topics
        labels = labels_table(self.question, first.tasks.values, self.decided, first.answers.voices)
        if topics is not None:
            labels = labels.with_columns(topic=topics.decode(topics.of_task))
        return labels.filter(self.question.listed)

    def probabilities(self) -> pl.DataFrame:
        """Of each class; or, where several can be ticked, that each option applies."""
        first, listed = self.first, self.question.listed
        if self.multi:
            chances = np.stack(
                [part.fit.probabilities.toarray()[:, 1] for part in self.question.parts]
            )
            task, option = np.nonzero(np.broadcast_to(listed[:, None], chances.T.shape))
            labels, chance = pl.Series(self.question.options).gather(option), chances[option, task]
        else:
            rows = first.fit.probabilities.tocoo()
            keep = slice(None) if listed.all() else listed[rows.row]
            task, labels, chance = (
                rows.row[keep],
                first.classes.decode(rows.col[keep]),
                rows.data[keep],
            )
        return pl.DataFrame(
            {"task": first.tasks.decode(task), "label": labels, "probability": chance.clip(0, 1)}
        )

    def workers(self) -> pl.DataFrame:
        return self._workers

    @cached_property
    def _workers(self) -> pl.DataFrame:
        """Where several can be ticked, each figure is the mean over the options."""
        tables = [skills.workers() for skills in self.skills]
        if not self.multi:
            return tables[0].filter(pl.col("answers") > 0)

        def mean(name: str) -> pl.Series:
            return pl.Series(name, np.mean([table[name].to_numpy() for table in tables], axis=0))

        figures = [mean(name) for name in ("accuracy", "accuracy_low", "accuracy_high")]
        options = zip(self.question.options, tables, strict=True)
        each = [table["accuracy"].rename(f"accuracy[{option}]") for option, table in options]
        columns = [*figures, mean("guessing") >= 0.5, *(each if len(each) <= FEW_CLASSES else ())]
        return tables[0].select("worker", "answers", *columns).filter(pl.col("answers") > 0)

    def worker_classes(self) -> pl.DataFrame:
        return pl.concat(skills.worker_classes() for skills in self.skills)

    def confusions(self) -> pl.DataFrame:
        return pl.concat(skills.confusions for skills in self.skills)

    def topics(self) -> pl.DataFrame:
        return self.first.topics_table()

    def worker_topics(self) -> pl.DataFrame:
        """The options of one question give no one standing."""
        table = self.skills[0].worker_topics
        return table.clear() if self.multi else table

    def sources(self) -> pl.DataFrame:
        """Where several can be ticked, each source's greatest weight."""
        table = pl.concat(part.sources_table() for part in self.question.parts)
        if not self.multi:
            return table
        best = pl.all().get(pl.col("weight").arg_max())
        return table.group_by("source", "carries", maintain_order=True).agg(best)

    def summary(self) -> list[str]:
        """The counts, the method, and then the notes."""
        first, listed = self.first, self.question.listed
        voices, confidence = first.answers.voices[listed], self.decided[1][listed]
        workers = int(np.count_nonzero(np.bincount(first.answers.worker)))
        classes = counted(len(first.classes), "class", "classes")
        what = {
            "choice": f"in {classes}",
            "ordered": f"in {classes} on a scale",
            "multi": f"with {counted(len(self.question.options), 'option')} to tick",
        }
        lines = [
            f"{counted(int(voices.sum()), 'answer')} from {counted(workers, 'worker')} "
            f"on {counted(len(voices), 'task')}, {what[self.question.kind]}.",
            f"Method: {first.method}{_progress(self.question.parts)}.",
            *self.notes(),
        ]
        if unanswered := int(np.count_nonzero(voices == 0)):
            lines.append(f"No answers yet for {counted(unanswered, 'task')}.")
        doubtful = counted(int(np.count_nonzero(confidence < DOUBTFUL)), "task")
        lines.append(f"Mean confidence: {confidence.mean():.3f}; under {DOUBTFUL} for {doubtful}.")
        return lines

    def notes(self) -> list[str]:
        """Of the options' fits, only what was said of the reading or holds for them all."""
        first, *others = (part.notes() for part in self.question.parts)
        return [note for note in first if all(note in other for other in others)]


def _progress(parts: Sequence[Fitted]) -> str:
    if not all(part.fit.converged for part in parts):
        return ", stopped at a limit of rounds before it converged"
    rounds = max(len(part.fit.objectives) for part in parts)
    return f", converged after {counted(rounds, 'round')}" if rounds else ""
