"""The saved model: one NumPy archive of arrays and JSON. Nothing in it is pickled or run."""

import io
import json
import zipfile
from collections.abc import Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any, get_args

import numpy as np
import polars as pl

from crowdloom.consensus.content.prior import Prior, Readout
from crowdloom.consensus.fit import Fit
from crowdloom.data.answers import Answers
from crowdloom.data.vocabulary import Vocabulary
from crowdloom.encoders import table
from crowdloom.errors import InputError, require
from crowdloom.pipeline import paper
from crowdloom.pipeline.fitted import Fitted, SourceWeight
from crowdloom.pipeline.packing import pack, unpack
from crowdloom.pipeline.predictor import Borrowed, ContentModel
from crowdloom.pipeline.topics import Topics
from crowdloom.transfer.lenses import Lens

FORMAT_VERSION = 1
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
    arrays = {f"ids.{name}": _parquet(getattr(fitted, name)) for name in VOCABULARIES}
    names = [field.name for field in fields(fitted) if field.name not in VOCABULARIES]
    model = {name: pack(getattr(fitted, name), name, arrays) for name in names}
    about = {"format_version": FORMAT_VERSION, "model": model}
    arrays["about"] = np.frombuffer(json.dumps(about).encode(), np.uint8)
    with path.open("wb") as file:
        np.savez(file, allow_pickle=False, **arrays)


def load_model(path: Path) -> Fitted:
    """Read a model file, or the one in an output folder."""
    path = path / MODEL_FILE if path.is_dir() else path
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as arrays:
            about = json.loads(arrays["about"].tobytes())
            require(
                about["format_version"] <= FORMAT_VERSION,
                f"{path}: saved by a newer Crowdloom; upgrade to open it",
            )
            return _fitted(about["model"], arrays)
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}") from None
    except (
        zipfile.BadZipFile,
        AttributeError,
        LookupError,
        TypeError,
        ValueError,
        EOFError,
        RecursionError,
        pl.exceptions.PolarsError,
    ):
        raise InputError(f"{path}: not a Crowdloom model, or a damaged one") from None


def _parquet(vocabulary: Vocabulary) -> Any:
    """Parquet bytes, which keep the ids' type, be it text, number or date."""
    buffer = io.BytesIO()
    vocabulary.values.to_frame("id").write_parquet(buffer)
    return np.frombuffer(buffer.getvalue(), np.uint8)


def _fitted(model: Mapping[str, Any], arrays: Mapping[str, Any]) -> Fitted:
    parts = {name: unpack(packed, arrays, STORED) for name, packed in model.items()}
    for name in VOCABULARIES:
        parts[name] = Vocabulary(pl.read_parquet(arrays[f"ids.{name}"].tobytes())["id"])
    fitted = Fitted(**parts)
    answers, shape = fitted.answers, tuple(len(parts[name]) for name in VOCABULARIES)
    np.ravel_multi_index((answers.task, answers.worker, answers.label), shape)  # checks the range
    if shape != (answers.n_tasks, answers.n_workers, answers.n_classes):
        raise ValueError("the ids do not fit the answers")
    return fitted
