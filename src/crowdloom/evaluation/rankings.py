"""Recommenders side by side on held-out pairs."""

import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from crowdloom.data.arrays import Bools, Floats, Ints
from crowdloom.data.history import History
from crowdloom.driver.blocks import Blocks, strips
from crowdloom.driver.progress import track
from crowdloom.driver.threads import one_blas_thread
from crowdloom.metrics import ranking
from crowdloom.metrics.splits import date_split, random_split
from crowdloom.recommend.model import Method, Model
from crowdloom.recommend.top import precedence_of, top
from crowdloom.recommend.traces import Traces

MOST_WORKERS = 5000  # that are scored in one run


@dataclass(frozen=True, eq=False)
class Split:
    """`held_out` is workers × tasks. Its workers have a history, and its tasks are known."""

    name: str
    train: History
    held_out: csr_array

    @classmethod
    def of(cls, name: str, train: History, held_out: csr_array, listed: Bools) -> Split:
        """Only a task that is `listed` or was done in training can be recommended."""
        tasks = np.flatnonzero(listed | (train.popularity > 0))
        train, pairs = train.of_tasks(tasks), held_out[:, tasks].tocoo()
        fair = (np.diff(train.counts.indptr) > 0)[pairs.row]
        if pairs.nnz:
            fair &= train.counts[pairs.row, pairs.col] == 0
        workers = np.random.default_rng(0).permutation(np.unique(pairs.row[fair]))[:MOST_WORKERS]
        fair &= np.isin(pairs.row, workers)
        entries = (pairs.data[fair], (pairs.row[fair], pairs.col[fair]))
        return cls(name, train, csr_array(entries, pairs.shape))


def splits(history: History, traces: Traces, kinds: Sequence[str], runs: int) -> Iterator[Split]:
    """`runs` random splits and one by date, as far as `kinds` names them."""

    def split(name: str, train: Bools, held: Bools, seed: int) -> Split:
        kept = traces.forget(history.where(train), np.random.default_rng(seed))
        listed = history.popularity == 0
        for number, view in enumerate(kept.content):
            listed |= view.known & (number not in traces.by_view)
        return Split.of(name, kept, history.where(held).counts, listed)

    for seed in range(runs if "random" in kinds else 0):
        held = random_split(history.records, seed + 1)
        yield split("random", ~held, held, seed)
    if "date" in kinds:
        yield split("date", *date_split(history.records), 0)


@dataclass(frozen=True, eq=False)
class Outcome:
    """An entry for each held-out pair, and the tasks in the top tens of their workers."""

    ranks: Floats
    candidates: Ints
    picked: Ints

    @classmethod
    def of(cls, model: Model, split: Split) -> Outcome:
        train, workers = split.train, np.flatnonzero(np.diff(split.held_out.indptr))
        precedence = precedence_of(train)

        def measure(rows: slice) -> tuple[Floats, Ints, Ints]:
            scores, done = model.scores(train, workers[rows]), train.counts[workers[rows]]
            picked = top(scores, ranking.TOP, done, None, precedence).task
            return *ranking.held_out_ranks(scores, done, split.held_out[workers[rows]]), picked

        with one_blas_thread():
            parts = Blocks(strips(len(workers), max(train.n_tasks, 8192))).collect(measure)
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def scores(self, split: Split) -> dict[str, float]:
        pairs = split.held_out.tocoo()
        return {
            "mpr": 100 * ranking.mpr(self.ranks, self.candidates, pairs.data),
            "ndcg_at_10": ranking.ndcg(self.ranks, pairs.row),
            "coverage": ranking.coverage(self.picked, split.train.n_tasks),
        }


def compare_recommenders(
    tried: Iterator[Split], methods: Sequence[Method]
) -> tuple[pl.DataFrame, pl.DataFrame] | None:
    """The scores and the precision-recall curves, as means over the splits of each name."""
    rows, curves, names = [], [], Counter(method.name for method in methods)
    for split in (split for split in tried if split.held_out.nnz):
        with track(f"{split.name} split", len(methods)) as advance:
            for method in methods:
                started = time.perf_counter()
                outcome = Outcome.of(method.fit(split.train), split)
                name = method.name if names[method.name] == 1 else repr(method)
                key = {"method": name, "split": split.name}
                cost = {"seconds": time.perf_counter() - started, "pairs": split.held_out.nnz}
                rows.append(key | outcome.scores(split) | cost)
                precision, recall = ranking.precision_recall(
                    outcome.ranks, outcome.candidates, split.held_out.tocoo().row
                )
                curve = {"top_percent": ranking.PERCENTS, "precision": precision, "recall": recall}
                curves.append(pl.DataFrame(key | curve))
                advance()
    if not rows:
        return None
    scores = pl.DataFrame(rows).group_by("method", "split", maintain_order=True)
    points = pl.concat(curves).group_by("method", "split", "top_percent", maintain_order=True)
    return scores.agg(
        pl.exclude("pairs").mean(), pl.col("pairs").sum(), runs=pl.len()
    ), points.mean()
