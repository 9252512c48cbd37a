"""The saved model of labels."""

from collections.abc import Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any, get_args

import numpy as np

from crowdloom.consensus.content.prior import Prior, Readout
from crowdloom.consensus.fit import Fit
from crowdloom.data.answers import Answers
from crowdloom.data.survey import Question
from crowdloom.data.vocabulary import Vocabulary
from crowdloom.encoders import table
from crowdloom.errors import require
from crowdloom.pipeline import paper
from crowdloom.pipeline.archive import opened, write_archive
from crowdloom.pipeline.findings import Findings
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


def save_model(findings: Findings, path: Path) -> None:
    """The first part is the `model`. The `others` share its tasks and workers."""
    (first, *others), arrays = findings.parts, dict[str, Any]()
    for name in ("tasks", "workers"):
        arrays[f"ids.{name}"] = to_parquet(getattr(first, name).values.to_frame("id"))

    def packed(fitted: Fitted, prefix: str) -> dict[str, Any]:
        arrays[f"{prefix}ids.classes"] = to_parquet(fitted.classes.values.to_frame("id"))
        names = [field.name for field in fields(fitted) if field.name not in VOCABULARIES]
        return {name: pack(getattr(fitted, name), prefix + name, arrays) for name in names}

    questions = tuple(vars(q) | {"parts": len(q.parts)} for q in findings.questions)
    survey = {"questions": questions, "notes": findings.notes, "seconds": findings.seconds}
    about = {
        "model": packed(first, ""),
        "others": [packed(fitted, f"{place}.") for place, fitted in enumerate(others)],
        "survey": pack(survey, "survey", arrays),
    }
    write_archive(path, about, arrays)


def load_model(path: Path) -> Findings:
    """Read a model file, or the one in an output folder. With no survey, it has one question."""
    path = path / MODEL_FILE if path.is_dir() else path
    with opened(path) as (about, arrays):
        require("recommender" not in about, f"{path}: this is a recommender, not a model of labels")
        ids = {n: Vocabulary(from_parquet(arrays[f"ids.{n}"])["id"]) for n in ("tasks", "workers")}
        others = [(model, f"{place}.") for place, model in enumerate(about.get("others", ()))]
        parts = [_fitted(*one, ids, arrays) for one in [(about["model"], ""), *others]]
        if "survey" not in about:
            return Findings(
                (Question(None, "choice", (parts[0],), np.ones(len(ids["tasks"]), bool)),)
            )
        survey = unpack(about["survey"], arrays, ())
        questions = []
        for asked in survey.pop("questions"):
            own, parts = parts[: asked["parts"]], parts[asked["parts"] :]
            if len(own) != max(len(asked["options"]), 1) or asked["listed"].shape != (
                len(ids["tasks"]),
            ):
                raise ValueError("a question does not fit its parts")
            questions.append(Question(**asked | {"parts": tuple(own)}))
        return Findings(tuple(questions), survey["notes"], survey["seconds"])


def _fitted(
    model: Mapping[str, Any], prefix: str, ids: Mapping[str, Vocabulary], arrays: Mapping[str, Any]
) -> Fitted:
    parts = {name: unpack(packed, arrays, STORED) for name, packed in model.items()}
    parts.update(ids)
    parts["classes"] = Vocabulary(from_parquet(arrays[f"{prefix}ids.classes"])["id"])
    fitted = Fitted(**parts)
    answers, shape = fitted.answers, tuple(len(parts[name]) for name in VOCABULARIES)
    np.ravel_multi_index((answers.task, answers.worker, answers.label), shape)  # checks the range
    if shape != (answers.n_tasks, answers.n_workers, answers.n_classes):
        raise ValueError("the ids do not fit the answers")
    return fitted
