"""The saved recommender."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from crowdloom.data.history import NO_PLACE, History, Records
from crowdloom.data.views import View
from crowdloom.data.vocabulary import Vocabulary
from crowdloom.encoders import table
from crowdloom.errors import require
from crowdloom.pipeline.archive import opened, write_archive
from crowdloom.pipeline.packing import pack, unpack
from crowdloom.pipeline.recommending.ledger import Ledger
from crowdloom.pipeline.recommending.marking import Marking
from crowdloom.recommend.als_neg import ALSNegModel
from crowdloom.recommend.auto.blend import Blend
from crowdloom.recommend.auto.ease import Ease
from crowdloom.recommend.auto.model import AutoModel
from crowdloom.recommend.auto.signals import Name
from crowdloom.recommend.auto.skill import Skill
from crowdloom.recommend.feature_reg import FeatureRegModel
from crowdloom.recommend.ifts import IFTSModel
from crowdloom.recommend.model import Model
from crowdloom.recommend.nnls import NNLSModel
from crowdloom.recommend.popularity import PopularityModel


@dataclass(frozen=True, eq=False)
class FittedRecommender:
    method: str
    ledger: Ledger
    model: Model


# The names of these types and of their fields are part of the format.
STORED = (
    *(FittedRecommender, Ledger, Marking, History, Records, View, Vocabulary, *table.STORED),
    *(AutoModel, Blend, Ease, Name, Skill),
    *(NNLSModel, IFTSModel, ALSNegModel, FeatureRegModel, PopularityModel),
)


def save_recommender(fitted: FittedRecommender, path: Path) -> None:
    arrays: dict[str, object] = {}
    write_archive(path, {"recommender": pack(fitted, "recommender", arrays)}, arrays)


def open_recommender(path: Path) -> FittedRecommender:
    with opened(path) as (about, arrays):
        require("model" not in about, f"{path}: this is a model of labels, not a recommender")
        fitted: FittedRecommender = unpack(about["recommender"], arrays, STORED)
        _check(fitted.ledger)
        return fitted


def _check(ledger: Ledger) -> None:
    """Compiled code trusts the codes to be in range."""
    history, rows = ledger.history, ledger.history.records
    shape = (history.n_workers, history.n_tasks, history.n_places - NO_PLACE)
    np.ravel_multi_index((rows.worker, rows.task, rows.place - NO_PLACE), shape)
    sizes = (len(ledger.workers), len(ledger.tasks), len(ledger.places) - NO_PLACE)
    if sizes != shape or any(view.values.shape[0] != shape[1] for view in history.content):
        raise ValueError("the ids do not fit the history")
