"""The arguments that `aggregate` and `evaluate` share, read and checked."""

import os
from collections.abc import Sequence
from pathlib import Path

from crowdloom.encoders.models import TFIDF, Models
from crowdloom.errors import require
from crowdloom.formats.options import TableOptions
from crowdloom.formats.project import read_project
from crowdloom.formats.reading import TableLike, as_list
from crowdloom.pipeline.earlier import Earlier
from crowdloom.pipeline.fitting import Inputs
from crowdloom.pipeline.result import Result
from crowdloom.pipeline.saved import MODEL_FILE, load_model

Source = TableLike | Result


def read_inputs(
    answers: Sequence[TableLike],
    tasks: TableLike | None,
    sources: Sequence[Source],
    gold: TableLike | None,
    workers: TableLike | None,
    encoder: str | os.PathLike[str] | None,
    image_encoder: str | os.PathLike[str] | None,
    options: TableOptions,
) -> Inputs:
    given = [_opened(source, number) for number, source in enumerate(as_list(sources), 1)]
    tables = [source for source in given if not isinstance(source, Earlier)]
    text, image = (None if name is None else str(name) for name in (encoder, image_encoder))
    return Inputs(
        read_project(answers, tasks, tables, gold, options, workers),
        Models(TFIDF if str(text).lower() in (TFIDF, "tf-idf") else text, image),
        tuple(source for source in given if isinstance(source, Earlier)),
    )


def _opened(source: Source, number: int) -> TableLike | Earlier:
    if isinstance(source, Result):
        return source.as_source(f"earlier result {number}")
    if not isinstance(source, str | os.PathLike):
        return source
    path = Path(source)
    if path.is_dir():
        require(
            (path / MODEL_FILE).exists(),
            f"{path}: no {MODEL_FILE} here. A source is a tasks table or an earlier output folder.",
        )
    return (
        Earlier(str(path), load_model(path)) if path.is_dir() or path.suffix == ".npz" else source
    )
