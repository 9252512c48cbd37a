"""How well the recommenders rank held-out tasks on real histories."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

import crowdloom
from benchmarks.markdown import show
from crowdloom.api.inputs import read_ledger
from crowdloom.data.history import History
from crowdloom.encoders.models import Models
from crowdloom.evaluation.rankings import Outcome, Split, splits
from crowdloom.recommend.traces import Traces

SETS = ("brc_uk", "inat_uruguay", "lastfm_2k", "crossvalidated")
OBSERVED = SETS[:2]
RESPLITS = 20
FORM_WORKERS = 100


def _auto(folder: Path, history: str, tasks: object = None) -> tuple[float, float]:
    found = crowdloom.evaluate_recommenders(
        folder / history, tasks=tasks, test=folder / "test.csv", methods=["auto"]
    )
    return found.scores.select("mpr", "ndcg_at_10").row(0)


def _pair(mpr: float, ndcg: float) -> str:
    return f"{mpr:.2f} / {ndcg:.3f}".replace(" 0.", " .")


def against_peers(data: Path) -> None:
    peers = pl.read_csv(
        data / "PEERS.tsv", separator="\t", new_columns=["kind", "set", "peer", "metric", "value"]
    )
    rows, ratios, parts = [], [], []
    for name in SETS:
        folder, own = data / "history" / name, peers.filter(kind="history", set=name).sort("value")
        low, high = own.filter(metric="mpr").row(0), own.filter(metric="ndcg@10").row(-1)
        mpr, ndcg = _auto(folder, "train.csv", folder / "task_features.csv")
        ratios.append(mpr / low[-1])
        rows.append(
            [
                name,
                f"{mpr:.3f}",
                f"{low[-1]:.3f} ({low[2]})",
                f"{ndcg:.4f}",
                f"{high[-1]:.4f} ({high[2]})",
            ]
        )
        real = pl.read_csv(folder / "task_features.csv")
        catalogue = (
            pl.concat([real["task"], pl.read_csv(folder / "train.csv")["task"]]).unique().sort()
        )
        drawn = np.random.default_rng(0).integers(100, size=5 * len(catalogue)).astype(str)
        noise = pl.DataFrame({"task": np.repeat(catalogue.to_numpy(), 5), "feature": drawn})
        parts.append(
            [
                name,
                _pair(*_auto(folder, "train.csv", catalogue.to_frame())),
                _pair(*_auto(folder, "train.csv", noise)),
                _pair(mpr, ndcg),
                _pair(*_auto(folder, "train_observations.csv")) if name in OBSERVED else "",
            ]
        )
    title = f"auto's MPR is {1 - np.exp(np.log(ratios).mean()):.1%} lower in the geometric mean"
    show(title, ["Set", "MPR, auto", "best peer", "NDCG@10, auto", "best peer"], rows)
    header = ["Set", "Counts alone", "Random features", "Real features", "Observations"]
    show("What auto gains from each input: MPR / NDCG@10", header, parts)


@dataclass(frozen=True)
class PlainEase:
    """The peer, as its paper gives it."""

    weights: np.ndarray

    @classmethod
    def fit(cls, history: History, ridge: float) -> PlainEase:
        gram = (history.preferences.T @ history.preferences).toarray()
        inverse = np.linalg.inv(gram + ridge * np.eye(len(gram), dtype=np.float32))
        return cls(np.eye(len(gram), dtype=np.float32) - inverse / inverse.diagonal())

    def scores(self, history: History, workers: np.ndarray) -> np.ndarray:
        return history.preferences[workers] @ self.weights


def _history(folder: Path) -> History:
    """Where features come from observations, each split derives its own."""
    observed = folder.name in OBSERVED
    table = folder / ("train_observations.csv" if observed else "train.csv")
    tasks = None if observed else folder / "task_features.csv"
    return read_ledger([table], tasks, None, Models(), crowdloom.TableOptions()).history


def _figures(model: object, split: Split) -> list[float]:
    return list(Outcome.of(model, split).scores(split).values())[:2]


def _counts_and_features(history: History) -> History:
    """As train.csv and task_features.csv give it."""
    bare = replace(
        history.records, place=history.records.place * 0 - 1, day=history.records.day * np.nan
    )
    return History(bare, history.n_workers, history.n_tasks, 0, history.views)


def resplit(data: Path) -> None:
    """One split of a small history is noisy, so these are means over many."""
    rows = []
    for name in OBSERVED:
        ours, theirs = [], []
        for split in splits(_history(data / "history" / name), Traces({}), ["random"], RESPLITS):
            split = replace(split, train=_counts_and_features(split.train))
            ours.append(_figures(crowdloom.AutoRecommender().fit(split.train), split))
            models = (
                PlainEase.fit(split.train, ridge) for ridge in (30, 100, 300, 1000, 3000, 10_000)
            )
            theirs.append([_figures(model, split) for model in models])
        ours, theirs = np.array(ours), np.array(theirs)
        means = theirs.mean(axis=0)
        mpr, ndcg = theirs[:, means[:, 0].argmin(), 0], theirs[:, means[:, 1].argmax(), 1]
        wins = f"{np.sum(ours[:, 0] < mpr)} / {np.sum(ours[:, 1] > ndcg)}"
        rows.append([name, _pair(*ours.mean(axis=0)), _pair(mpr.mean(), ndcg.mean()), wins])
    header = ["Set", "auto", "EASE, best ridge", "Splits that auto wins"]
    show(f"{RESPLITS} splits of the training rows: MPR / NDCG@10", header, rows)


def paper_claim(data: Path) -> None:
    names = ["nnls", "ifts", "als-neg", "feature-reg", "popularity", "auto"]
    rows, forms = [], []
    for name in SETS:
        folder = data / "history" / name
        observed = name in OBSERVED
        found = crowdloom.evaluate_recommenders(
            folder / ("train_observations.csv" if observed else "train.csv"),
            tasks=None if observed else folder / "task_features.csv",
            methods=names,
        )
        for (kind,), scores in found.scores.group_by("split", maintain_order=True):
            figures = scores.select("mpr", "ndcg_at_10").iter_rows()
            rows.append([name, kind, *(_pair(*pair) for pair in figures)])
        forms.append([name, *_both_forms(_history(folder), None if observed else FORM_WORKERS)])
    show("The paper's protocol: MPR / NDCG@10", ["Set", "Split", *names], rows)
    header = ["Set", "nnls, objective", "nnls, paper's form", "ifts", "als-neg", "feature-reg"]
    show("The two forms of nnls, on the same workers: MPR / NDCG@10", header, forms)


def _both_forms(history: History, n_workers: int | None) -> list[str]:
    """The paper's form takes seconds a worker with many features, so it may get a sample."""
    runs = []
    for split in splits(history, Traces({}), ["random"], 3):
        tested = np.flatnonzero(np.diff(split.held_out.indptr))
        chosen = np.isin(
            np.arange(history.n_workers), np.random.default_rng(0).permutation(tested)[:n_workers]
        )
        held_out = (split.held_out * chosen[:, None]).tocsr()
        held_out.eliminate_zeros()
        split, train = replace(split, held_out=held_out), _counts_and_features(split.train)
        # nnls solves each worker alone, given the features.
        own = train.where(chosen[train.records.worker])
        models = [crowdloom.NNLS(form=form).fit(own) for form in ("objective", "paper")]
        others = crowdloom.IFTS(), crowdloom.ALSNeg(), crowdloom.FeatureReg()
        models += [method.fit(split.train) for method in others]
        runs.append([_figures(model, split) for model in models])
    return [_pair(*pair) for pair in np.mean(runs, axis=0)]
