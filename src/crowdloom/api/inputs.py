"""The arguments that the public functions share, read and checked."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from crowdloom.api.result import Result
from crowdloom.data.project import Project
from crowdloom.encoders.models import TFIDF, Models
from crowdloom.errors import require
from crowdloom.formats.history import read_history
from crowdloom.formats.labelled import read_labelled
from crowdloom.formats.options import TableOptions
from crowdloom.formats.reading import TableLike, as_list
from crowdloom.formats.survey import read_survey
from crowdloom.formats.tasks import read_tasks, table_of
from crowdloom.pipeline.earlier import Past
from crowdloom.pipeline.fitting import Inputs
from crowdloom.pipeline.recommending.ledger import Ledger
from crowdloom.pipeline.recommending.recommender import Recommender
from crowdloom.pipeline.recommending.saved import FittedRecommender, open_recommender
from crowdloom.pipeline.saved import MODEL_FILE, load_model
from crowdloom.recommend.auto.model import AutoRecommender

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
    may_be_empty: bool = False,
) -> Inputs:
    given = [_opened(source, number) for number, source in enumerate(as_list(sources), 1)]
    tables = [source for source in given if not isinstance(source, Past)]
    return Inputs(
        read_survey(answers, tasks, tables, gold, options, workers, may_be_empty),
        chosen_models(encoder, image_encoder),
        [source for source in given if isinstance(source, Past)],
    )


def read_ledger(
    history: Sequence[TableLike],
    tasks: TableLike | None,
    gold: TableLike | None,
    models: Models,
    options: TableOptions,
    need_dates: bool = False,
) -> Ledger:
    require(len(history) > 0, "no history was given")
    tables = [read_history(table, "history", options, need_dates) for table in history]
    described = None if tasks is None else read_tasks(tasks, "tasks", options)
    known = None if gold is None else read_labelled(gold, "gold", options)
    ledger = Ledger().with_rows(tables, known, options)
    return ledger if described is None else ledger.described(described, models)


def read_interests(
    history: Any, project: Project, models: Models, options: TableOptions
) -> FittedRecommender | None:
    """From tables of who did what, or from one recommender or its file."""
    given = [_recommender(source) for source in as_list(history)]
    if not given:
        return None
    tasks = None if project.content is None else table_of(project.content)
    if any(isinstance(source, Recommender) for source in given):
        require(len(given) == 1, "a recommender cannot go with another history")
        return given[0].fitted_with(tasks)
    ledger = read_ledger(given, None, None, models, options)
    ledger = ledger if tasks is None else ledger.described(tasks, models)
    return FittedRecommender(AutoRecommender.name, ledger, AutoRecommender().fit(ledger.history))


def _recommender(source: Any) -> Any:
    saved = isinstance(source, str | os.PathLike) and Path(source).suffix == ".npz"
    return Recommender(open_recommender(Path(source))) if saved else source


def chosen_models(
    encoder: str | os.PathLike[str] | None, image_encoder: str | os.PathLike[str] | None
) -> Models:
    text, image = (None if name is None else str(name) for name in (encoder, image_encoder))
    return Models(TFIDF if str(text).lower() in (TFIDF, "tf-idf") else text, image)


def _opened(source: Source, number: int) -> TableLike | Past:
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
        Past(str(path), load_model(path).questions)
        if path.is_dir() or path.suffix == ".npz"
        else source
    )
