"""What `aggregate` returns."""

import os
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from crowdloom.consensus.fit import top_classes
from crowdloom.data.vocabulary import UNKNOWN, as_text
from crowdloom.errors import InputError, require
from crowdloom.formats.frames import FrameKind
from crowdloom.formats.options import TableOptions
from crowdloom.formats.project import content_of, read_tasks
from crowdloom.formats.reading import TableLike
from crowdloom.formats.writing import table_writer, write_files
from crowdloom.pipeline.earlier import Earlier
from crowdloom.pipeline.fitted import Fitted, labels_table
from crowdloom.pipeline.predictor import predict
from crowdloom.pipeline.saved import MODEL_FILE, save_model
from crowdloom.pipeline.skills import Skills
from crowdloom.wording import quoted

TABLES = (
    "labels",
    "workers",
    "probabilities",
    "worker_classes",
    "topics",
    "worker_topics",
    "sources",
)
TABLE_FILES = tuple(f"{name}.csv" for name in TABLES)
OUTPUT_FILES = (*TABLE_FILES, MODEL_FILE)


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """A fitted model. Its tables are made when first asked for, as the caller's kind of frame."""

    _fitted: Fitted
    _kind: FrameKind = field(default_factory=FrameKind)
    _options: TableOptions = field(default_factory=TableOptions)

    @property
    def method(self) -> str:
        return self._fitted.method

    @property
    def converged(self) -> bool:
        """False if the limit of rounds ended the fit."""
        return self._fitted.fit.converged

    @property
    def classes(self) -> list[Any]:
        return self._fitted.classes.values.to_list()

    @property
    def summary(self) -> str:
        """What was read, skipped and chosen."""
        return self._fitted.summary()

    @cached_property
    def labels(self) -> Any:
        """task, label, confidence, answers; and topic, where there are topics."""
        return self._kind.convert(self._fitted.labels())

    @cached_property
    def probabilities(self) -> Any:
        """task, label, probability. Past 20 classes, negligible rows are left out."""
        return self._kind.convert(self._fitted.probabilities())

    @cached_property
    def workers(self) -> Any:
        """worker, answers, accuracy, its 95% interval, guessing, topics, two columns a class."""
        return self._kind.convert(self._skills.workers())

    @cached_property
    def worker_classes(self) -> Any:
        """worker, label, answers, accuracy: how each worker does on tasks of each class."""
        return self._kind.convert(self._skills.worker_classes())

    @cached_property
    def topics(self) -> Any:
        """topic, tasks, typical_tasks. It is empty unless `auto` had a tasks table."""
        return self._kind.convert(self._fitted.topics_table())

    @cached_property
    def worker_topics(self) -> Any:
        """worker, topic, answers, accuracy, difference, standing (strong, weak or null)."""
        return self._kind.convert(self._skills.worker_topics)

    @cached_property
    def sources(self) -> Any:
        """source, carries, weight, reason: what `auto` took from each source, and why."""
        return self._kind.convert(self._fitted.sources_table())

    @cached_property
    def confusions(self) -> Any:
        """worker, truth, label, count, probability: every confusion matrix, in long form."""
        return self._kind.convert(self._confusions)

    def confusion_matrix(self, worker: object) -> Any:
        """P(label | truth) as an array in the order of `classes`, with a row for each truth.

        A row is all zeros if the worker met no task of that class.
        """
        workers, classes = self._fitted.workers, self._fitted.classes
        code = workers.codes(as_text(pl.Series([worker])))[0]
        require(code != UNKNOWN, f"no answers from a worker {quoted(worker)}")
        rows = self._confusions.filter(pl.col("worker") == workers.values[int(code)])
        matrix = np.zeros((len(classes), len(classes)))
        matrix[classes.codes(rows["truth"]), classes.codes(rows["label"])] = rows["probability"]
        return matrix

    def predict(self, tasks: TableLike, **reading: Any) -> Any:
        """Labels for new tasks from their content alone, as task, label, confidence, answers.

        `reading` takes the keywords of `TableOptions`, such as `task_column`.
        """
        model = self._fitted.content_model
        if model is None:
            raise InputError(
                "predict needs a fit that read a tasks table (--tasks), with two or more classes "
                "and the method auto, crowdmkt, stl-alm or pgm"
            )
        table = read_tasks(tasks, "tasks", replace(self._options, **reading))
        top = top_classes(predict(model, content_of(table)))
        labels = labels_table(
            table.frame["task"], self._fitted.classes, top, np.zeros(len(table.frame))
        )
        kind = self._kind if isinstance(tasks, str | os.PathLike) else FrameKind.of(tasks)
        return kind.convert(labels)

    def as_source(self, name: str) -> Earlier:
        """This project as `sources` takes it, under a `name` of your choice in the summary."""
        return Earlier(name, self._fitted)

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write the tables and the model, as `crowdloom aggregate -o` does."""
        fitted, skills = self._fitted, self._skills
        tables = (
            fitted.labels(),
            skills.workers(),
            fitted.probabilities(),
            skills.worker_classes(),
            fitted.topics_table(),
            skills.worker_topics,
            fitted.sources_table(),
        )
        writers = {
            name: table_writer(table, self._options.raw_csv)
            for name, table in zip(TABLE_FILES, tables, strict=True)
        }
        write_files(Path(folder), writers | {MODEL_FILE: partial(save_model, fitted)})

    def __repr__(self) -> str:
        return self.summary

    @cached_property
    def _skills(self) -> Skills:
        return Skills.of(self._fitted)

    @cached_property
    def _confusions(self) -> pl.DataFrame:
        return self._skills.confusions()
