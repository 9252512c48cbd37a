"""CROWDLAB as its tutorial runs it: a cross-validated classifier, taught by majority vote."""

import numpy as np
import pandas as pd
import polars as pl
from cleanlab.multiannotator import get_label_quality_multiannotator, get_majority_vote_label
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict
from sklearn.preprocessing import scale

from crowdloom.data.project import Content
from crowdloom.encoders.models import Models
from crowdloom.encoders.table import Encoder


def crowdlab(answers: pd.DataFrame, tasks: pd.DataFrame) -> pd.Series:
    """Each task's label. The classifier reads standardised numbers, or our text embeddings."""
    codes, classes = pd.factorize(answers["label"], sort=True)
    once = answers.assign(label=codes).drop_duplicates(["task", "worker"])
    wide = once.pivot(index="task", columns="worker", values="label")
    columns = tasks.set_index("task").loc[wide.index]
    features = _embeddings(columns["text"]) if "text" in columns else scale(columns.to_numpy(float))
    chances = cross_val_predict(
        LogisticRegression(max_iter=1000),
        features,
        get_majority_vote_label(wide),
        cv=5,
        method="predict_proba",
    )
    found = get_label_quality_multiannotator(wide, chances, verbose=False)
    return pd.Series(classes[found["label_quality"]["consensus_label"]], wide.index)


def _embeddings(texts: pd.Series) -> np.ndarray:
    frame = pl.DataFrame({"text": texts.to_list()})
    _, views = Encoder.fit(Content("texts", frame, pl.Series(range(len(frame)))), Models(), ())
    return next(view.values for view in views if view.kind == "embedding")
