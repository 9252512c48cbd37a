"""Histories to recommendations."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from crowdloom.api.inputs import chosen_models, read_ledger
from crowdloom.formats.frames import FrameKind
from crowdloom.formats.options import TableOptions
from crowdloom.formats.reading import TableLike, as_list
from crowdloom.pipeline.recommending.methods import require_features, resolve_recommender
from crowdloom.pipeline.recommending.recommender import Recommender
from crowdloom.pipeline.recommending.saved import FittedRecommender, open_recommender
from crowdloom.recommend.model import Method


def fit_recommender(
    history: TableLike | Sequence[TableLike],
    *,
    tasks: TableLike | None = None,
    method: str | Method = "auto",
    gold: TableLike | None = None,
    encoder: str | os.PathLike[str] | None = None,
    image_encoder: str | os.PathLike[str] | None = None,
    **reading: Any,
) -> Recommender:
    """Learn which tasks suit which workers.

    history: worker, task and optionally count, place and date; or answers, where the right ones
        count for more; or a list of such tables.
    tasks: task, feature; or task, then any mix of text, numbers, categories, vectors and images.
    method: a name, or an object such as `NNLS(form="paper")`.
    gold: task, label. Where the history is answers, these labels are known to be right.

    The other arguments are those of `aggregate`. Raises InputError for input that cannot be used.
    """
    chosen, options, tables = resolve_recommender(method), TableOptions(**reading), as_list(history)
    ledger = read_ledger(tables, tasks, gold, chosen_models(encoder, image_encoder), options)
    require_features(chosen, ledger.history)
    fitted = FittedRecommender(chosen.name, ledger, chosen.fit(ledger.history))
    return Recommender(fitted, FrameKind.of(tables[0]), options)


def load_recommender(path: str | os.PathLike[str], **reading: Any) -> Recommender:
    """Open a saved recommender. Its tables are polars frames.

    `reading` takes the keywords of `TableOptions`, for the tables that it will be given.
    """
    return Recommender(open_recommender(Path(path)), FrameKind(), TableOptions(**reading))
