"""The saved model: one NumPy archive of arrays and JSON. Nothing in it is pickled or run."""

import io
import json
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from crowdloom.consensus.fit import Fit
from crowdloom.data.answers import Answers
from crowdloom.data.vocabulary import Vocabulary
from crowdloom.encoders.numbers import NumberEncoder
from crowdloom.errors import InputError, require
from crowdloom.pipeline.content import ContentModel
from crowdloom.pipeline.fitted import Fitted
from crowdloom.transfer.dictionary import Dictionary

FORMAT_VERSION = 1
MODEL_FILE = "model.npz"
ANSWER_ARRAYS = ("task", "worker", "label", "weight", "gold")
SPARSE_ARRAYS = ("data", "indices", "indptr")
VOCABULARIES = ("tasks", "workers", "classes")


def save_model(fitted: Fitted, path: Path) -> None:
    fit, content = fitted.fit, fitted.content_model
    about: dict[str, Any] = {
        "format_version": FORMAT_VERSION,
        "method": fitted.method,
        "converged": fit.converged,
        "objectives": fit.objectives,
        "notes": fit.notes,
        "content": None,
    }
    arrays = {f"answers.{name}": getattr(fitted.answers, name) for name in ANSWER_ARRAYS}
    arrays |= {f"probabilities.{name}": getattr(fit.probabilities, name) for name in SPARSE_ARRAYS}
    arrays |= {f"ids.{name}": _packed(getattr(fitted, name)) for name in VOCABULARIES}
    arrays |= {f"parameters.{name}": values for name, values in fit.parameters.items()}
    if content is not None:
        about["content"] = {"columns": content.encoder.columns, "scale": content.scale}
        arrays |= {"content.mean": content.encoder.mean, "content.scale": content.encoder.scale}
        if content.dictionary is not None:
            about["content"]["gamma"] = content.dictionary.gamma
            arrays["content.atoms"] = content.dictionary.atoms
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
            return _fitted(about, arrays)
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}") from None
    except (
        zipfile.BadZipFile,
        LookupError,
        TypeError,
        ValueError,
        EOFError,
        pl.exceptions.PolarsError,
    ):
        raise InputError(f"{path}: not a Crowdloom model, or a damaged one") from None


def _packed(vocabulary: Vocabulary) -> Any:
    """Parquet bytes, which keep the ids' type, be it text, number or date."""
    buffer = io.BytesIO()
    vocabulary.values.to_frame("id").write_parquet(buffer)
    return np.frombuffer(buffer.getvalue(), np.uint8)


def _fitted(about: Mapping[str, Any], arrays: Mapping[str, Any]) -> Fitted:
    tasks, workers, classes = (
        Vocabulary(pl.read_parquet(arrays[f"ids.{name}"].tobytes())["id"]) for name in VOCABULARIES
    )
    columns = {name: arrays[f"answers.{name}"] for name in ANSWER_ARRAYS}
    answers = Answers(**columns, n_workers=len(workers), n_classes=len(classes))
    parts = tuple(arrays[f"probabilities.{name}"] for name in SPARSE_ARRAYS)
    probabilities = csr_array(parts, shape=(len(tasks), len(classes)))
    probabilities.check_format()  # SciPy's kernels trust the indices
    np.ravel_multi_index(  # raises if a code is out of range
        (answers.task, answers.worker, answers.label), (len(tasks), len(workers), len(classes))
    )
    prefix = "parameters."
    parameters = {
        name.removeprefix(prefix): arrays[name] for name in arrays if name.startswith(prefix)
    }
    fit = Fit(
        probabilities,
        tuple(about["objectives"]),
        about["converged"],
        parameters,
        tuple(about["notes"]),
    )
    content_model = None
    if content := about["content"]:
        encoder = NumberEncoder(
            tuple(content["columns"]), arrays["content.mean"], arrays["content.scale"]
        )
        dictionary = (
            Dictionary(arrays["content.atoms"], content["gamma"]) if "gamma" in content else None
        )
        content_model = ContentModel(
            encoder, dictionary, content["scale"], parameters["class_weights"]
        )
    return Fitted(about["method"], answers, tasks, workers, classes, fit, content_model)
