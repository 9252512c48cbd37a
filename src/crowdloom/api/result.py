"""What `aggregate` returns."""

import os
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from crowdloom.consensus.fit import top_classes
from crowdloom.data.vocabulary import UNKNOWN, as_text, fold
from crowdloom.errors import InputError, require
from crowdloom.formats.frames import FrameKind
from crowdloom.formats.options import TableOptions
from crowdloom.formats.reading import TableLike
from crowdloom.formats.tasks import content_of, read_tasks
from crowdloom.formats.writing import Writer, table_writer, write_files
from crowdloom.pipeline.earlier import Past
from crowdloom.pipeline.findings import LEADING, Findings, stacked
from crowdloom.pipeline.outcome import Outcome, labels_table
from crowdloom.pipeline.predictor import predict
from crowdloom.pipeline.saved import MODEL_FILE, save_model
from crowdloom.routing.stopping import Rules
from crowdloom.wording import quoted, some

TABLES = tuple(name for name in LEADING if name != "confusions")
REPORT_FILE = "report.html"
OUTPUT_FILES = (REPORT_FILE, *(f"{name}.csv" for name in TABLES), MODEL_FILE)


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """A fitted model. Its tables are made when first asked for, as the caller's kind of frame.

    With several questions, each table has a question column too.
    """

    _findings: Findings
    _kind: FrameKind = field(default_factory=FrameKind)
    _options: TableOptions = field(default_factory=TableOptions)
    _rules: Rules = field(default_factory=Rules)

    @property
    def method(self) -> str:
        return self._findings.parts[0].method

    @property
    def converged(self) -> bool:
        """False if the limit of rounds ended the fit."""
        return all(part.fit.converged for part in self._findings.parts)

    @property
    def questions(self) -> dict[str | None, str]:
        """Each question's kind: "choice", "ordered" or "multi". A lone one may have no name."""
        return {question.name: question.kind for question in self._findings.questions}

    @property
    def classes(self) -> Any:
        """The classes or options as a list; with several questions, a dictionary of such lists."""
        classes = {
            question.name: list(question.options) or question.parts[0].classes.values.to_list()
            for question in self._findings.questions
        }
        return classes if len(classes) > 1 else next(iter(classes.values()))

    @property
    def summary(self) -> str:
        """What was read, skipped and chosen."""
        return self._findings.summary()

    @cached_property
    def labels(self) -> Any:
        """task, label, confidence, answers; and topic, where there are topics."""
        return self._table("labels")

    @cached_property
    def probabilities(self) -> Any:
        """task, label, probability. Past 20 classes, negligible rows are left out."""
        return self._table("probabilities")

    @cached_property
    def workers(self) -> Any:
        """worker, answers, accuracy, its 95% interval, guessing, topics, two columns a class."""
        return self._table("workers")

    @cached_property
    def worker_classes(self) -> Any:
        """worker, label, answers, accuracy: how each worker does on tasks of each class."""
        return self._table("worker_classes")

    @cached_property
    def topics(self) -> Any:
        """topic, tasks, typical_tasks. It is empty unless `auto` had a tasks table."""
        return self._table("topics")

    @cached_property
    def worker_topics(self) -> Any:
        """worker, topic, answers, accuracy, difference, standing (strong, weak or null)."""
        return self._table("worker_topics")

    @cached_property
    def sources(self) -> Any:
        """source, carries, weight, reason: what `auto` took from each source, and why."""
        return self._table("sources")

    @cached_property
    def confusions(self) -> Any:
        """worker, truth, label, count, probability: every confusion matrix, in long form."""
        return self._table("confusions")

    def confusion_matrix(self, worker: object, question: str | None = None) -> Any:
        """P(label | truth) as an array in the order of `classes`, with a row for each truth.

        A row is all zeros if the worker met no task of that class. Where several options can be
        ticked, there is a 2 × 2 matrix for each, with "not ticked" first.
        """
        outcome = self._outcome(question)
        workers = outcome.first.workers
        code = workers.codes(as_text(pl.Series([worker])))[0]
        require(code != UNKNOWN, f"no answers from a worker {quoted(worker)}")
        matrices = []
        for skills in outcome.skills:
            classes = skills.fitted.classes
            rows = skills.confusions.filter(pl.col("worker") == workers.values[int(code)])
            matrices.append(np.zeros((len(classes), len(classes))))
            matrices[-1][classes.codes(rows["truth"]), classes.codes(rows["label"])] = rows[
                "probability"
            ]
        return np.stack(matrices) if outcome.multi else matrices[0]

    def predict(self, tasks: TableLike, **reading: Any) -> Any:
        """Labels for new tasks from their content alone, as task, label, confidence, answers.

        `reading` takes the keywords of `TableOptions`, such as `task_column`.
        """
        questions = tuple(
            q for q in self._findings.questions if all(p.content_model for p in q.parts)
        )
        if not questions:
            raise InputError(
                "predict needs a fit that read a tasks table (--tasks), with two or more classes "
                "and the method auto, crowdmkt, stl-alm or pgm"
            )
        table = read_tasks(tasks, "tasks", replace(self._options, **reading))
        content, ids, tables = content_of(table), table.frame["task"], []
        for question in questions:
            models = [part.content_model for part in question.parts if part.content_model]
            decided = question.decide([top_classes(predict(model, content)) for model in models])
            tables.append(labels_table(question, ids, decided, np.zeros(len(ids))))
        kind = self._kind if isinstance(tasks, str | os.PathLike) else FrameKind.of(tasks)
        return kind.convert(stacked(tables, questions, LEADING["labels"]))

    def as_source(self, name: str) -> Past:
        """This project as `sources` takes it, under a `name` of your choice in the summary."""
        return Past(name, self._findings.questions)

    def report(self) -> str:
        """The report, as the text of one HTML page."""
        from crowdloom.report.page import report_page

        return report_page(self._findings, self._rules)

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write the report, the tables and the model, as `crowdloom aggregate -o` does."""
        tables = (
            table_writer(self._findings.table(name), self._options.raw_csv) for name in TABLES
        )
        writers: list[Writer] = [self._write_report, *tables, partial(save_model, self._findings)]
        write_files(Path(folder), dict(zip(OUTPUT_FILES, writers, strict=True)))

    def __repr__(self) -> str:
        return self.summary

    def _repr_html_(self) -> str:
        from crowdloom.report.page import notebook_view

        return notebook_view(self._findings, self._rules)

    def _write_report(self, path: Path) -> None:
        path.write_bytes(self.report().encode())

    def _table(self, name: str) -> Any:
        return self._kind.convert(self._findings.table(name))

    def _outcome(self, question: str | None) -> Outcome:
        outcomes = self._findings.outcomes
        if question is not None:
            outcomes = [o for o in outcomes if fold(o.question.name or "") == fold(question)]
        require(len(outcomes) == 1, f"name one of the questions: {some([*self.questions])}")
        return outcomes[0]
