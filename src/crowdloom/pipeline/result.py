"""What `aggregate` returns."""

import os
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from crowdloom.consensus.fit import as_rows
from crowdloom.data.vocabulary import UNKNOWN, as_text
from crowdloom.errors import InputError, require
from crowdloom.formats.frames import FrameKind
from crowdloom.formats.options import TableOptions
from crowdloom.formats.project import content_of, read_tasks
from crowdloom.formats.reading import TableLike
from crowdloom.formats.writing import table_writer, write_files
from crowdloom.pipeline.fitted import Fitted, labels_table, top_classes
from crowdloom.pipeline.saved import MODEL_FILE, save_model
from crowdloom.pipeline.skills import Skills
from crowdloom.wording import quoted

TABLE_FILES = ("labels.csv", "workers.csv", "probabilities.csv", "worker_classes.csv")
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
        """task, label, confidence, answers."""
        return self._kind.convert(self._fitted.labels())

    @cached_property
    def probabilities(self) -> Any:
        """task, label, probability. Past 20 classes, negligible rows are left out."""
        return self._kind.convert(self._fitted.probabilities())

    @cached_property
    def workers(self) -> Any:
        """worker, answers, accuracy, its 95% interval, guessing, and two columns a class."""
        return self._kind.convert(self._skills.workers())

    @cached_property
    def worker_classes(self) -> Any:
        """worker, label, answers, accuracy: how each worker does on tasks of each class."""
        return self._kind.convert(self._skills.worker_classes())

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

    def predict(self, tasks: TableLike, *, task_column: str | None = None) -> Any:
        """Labels for new tasks from their content alone, in the form of `labels`."""
        model = self._fitted.content_model
        if model is None:
            raise InputError("predict needs a fit of crowdmkt or pgm, on two or more classes")
        options = replace(self._options, task_column=task_column or self._options.task_column)
        table = read_tasks(tasks, "tasks", options)
        top = top_classes(as_rows(model.predict(content_of(table))))
        labels = labels_table(
            table.frame["task"], self._fitted.classes, top, np.zeros(len(table.frame))
        )
        kind = self._kind if isinstance(tasks, str | os.PathLike) else FrameKind.of(tasks)
        return kind.convert(labels)

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write the tables and the model, as `crowdloom aggregate -o` does."""
        fitted, skills = self._fitted, self._skills
        tables = (
            fitted.labels(),
            skills.workers(),
            fitted.probabilities(),
            skills.worker_classes(),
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
