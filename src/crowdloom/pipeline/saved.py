"""The saved model of labels."""

from collections.abc import Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any, get_args

import numpy as np

from crowdloom.consensus.content.prior import Prior, Readout
from crowdloom.consensus.fit import Fit
from crowdloom.data.answers import Answers
from crowdloom.data.vocabulary import Vocabulary
from crowdloom.encoders import table
from crowdloom.errors import require
from crowdloom.pipeline import paper
from crowdloom.pipeline.archive import opened, write_archive
from crowdloom.pipeline.fitted import Fitted, SourceWeight
from crowdloom.pipeline.packing import from_parquet, pack, to_parquet, unpack
from crowdloom.pipeline.predictor import Borrowed, ContentModel
from crowdloom.pipeline.topics import Topics
from crowdloom.transfer.lenses import Lens

MODEL_FILE = "model.npz"
VOCABULARIES = ("tasks", "workers", "classes")
# The names of these types and of their fields are part of the format.
STORED = (
    *(Answers, Fit, SourceWeight, Topics, ContentModel, Borrowed, Prior, Readout),
    *get_args(Lens),
    *table.STORED,
    *paper.STORED,
)


def save_model(fitted: Fitted, path: Path) -> None:
    arrays = {
        f"ids.{name}": to_parquet(getattr(fitted, name).values.to_frame("id"))
        for name in VOCABULARIES
    }
    names = [field.name for field in fields(fitted) if field.name not in VOCABULARIES]
    model = {name: pack(getattr(fitted, name), name, arrays) for name in names}
    write_archive(path, {"model": model}, arrays)


def load_model(path: Path) -> Fitted:
    """Read a model file, or the one in an output folder."""
    path = path / MODEL_FILE if path.is_dir() else path
    with opened(path) as (about, arrays):
        require("recommender" not in about, f"{path}: this is a recommender, not a model of labels")
        return _fitted(about["model"], arrays)


def _fitted(model: Mapping[str, Any], arrays: Mapping[str, Any]) -> Fitted:
    parts = {name: unpack(packed, arrays, STORED) for name, packed in model.items()}
    for name in VOCABULARIES:
        parts[name] = Vocabulary(from_parquet(arrays[f"ids.{name}"])["id"])
    fitted = Fitted(**parts)
    answers, shape = fitted.answers, tuple(len(parts[name]) for name in VOCABULARIES)
    np.ravel_multi_index((answers.task, answers.worker, answers.label), shape)  # checks the range
    if shape != (answers.n_tasks, answers.n_workers, answers.n_classes):
        raise ValueError("the ids do not fit the answers")
    return fitted
