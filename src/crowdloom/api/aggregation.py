"""Answers to labels."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from crowdloom.api.inputs import Source, read_inputs
from crowdloom.api.result import Result
from crowdloom.formats.frames import FrameKind
from crowdloom.formats.options import TableOptions
from crowdloom.formats.reading import TableLike, as_list
from crowdloom.pipeline.fitting import fit_survey
from crowdloom.pipeline.methods import Method, resolve
from crowdloom.pipeline.saved import load_model
from crowdloom.routing.stopping import Rules


def aggregate(
    answers: TableLike | Sequence[TableLike],
    *,
    tasks: TableLike | None = None,
    sources: Sequence[Source] = (),
    gold: TableLike | None = None,
    workers: TableLike | None = None,
    method: str | Method = "auto",
    target_accuracy: float = Rules.target,
    encoder: str | os.PathLike[str] | None = None,
    image_encoder: str | os.PathLike[str] | None = None,
    **reading: Any,
) -> Result:
    """Find each task's label, how sure that is, and how good each worker is.

    A table is a path, a pandas frame or a polars frame.

    answers: task, worker, label; a wide table; a platform's export; or a list of these.
    tasks: task, then any mix of text, numbers, categories, vectors and image paths.
    sources: tables with the same columns from related domains; or earlier projects, each as its
        output folder or its result.
    gold: task, label. These tasks keep their label and inform the workers' skill.
    workers: worker, group. The workers of a group, such as one model's prompts, get one voice.
    method: a name, or an object such as `CrowdMKT(k=20, gamma=0.1)`.
    target_accuracy: by which the report tells the tasks that are done.
    encoder: for text: "tfidf", which needs no network, or a pretrained model's name or folder.
    image_encoder: for images: a pretrained model's name or folder.
    reading: the keywords of `TableOptions`, such as `label_column` and `classes`.

    Raises InputError, with the place and the cause, for input that cannot be used.
    """
    chosen, options, tables = resolve(method), TableOptions(**reading), as_list(answers)
    rules = Rules(target_accuracy)
    inputs = read_inputs(tables, tasks, sources, gold, workers, encoder, image_encoder, options)
    return Result(fit_survey(inputs, chosen), FrameKind.of(tables[0]), options, rules)


def load(path: str | os.PathLike[str]) -> Result:
    """Open an output folder, or its model file. The tables are polars frames."""
    return Result(load_model(Path(path)))
