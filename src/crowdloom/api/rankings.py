"""Trying recommenders out on held-out parts of a history."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from crowdloom.api.inputs import chosen_models, read_ledger
from crowdloom.errors import InputError, require
from crowdloom.evaluation.rankings import MOST_WORKERS, Split, compare_recommenders, splits
from crowdloom.formats.frames import FrameKind, to_polars
from crowdloom.formats.history import read_history
from crowdloom.formats.options import TableOptions
from crowdloom.formats.reading import TableLike, as_list
from crowdloom.formats.writing import write_files
from crowdloom.metrics.splits import date_split
from crowdloom.pipeline.recommending.ledger import Ledger
from crowdloom.pipeline.recommending.methods import (
    RECOMMENDERS,
    can_run,
    require_features,
    resolve_recommender,
)
from crowdloom.recommend.model import Method
from crowdloom.recommend.settings import require_whole
from crowdloom.recommend.traces import Traces
from crowdloom.report.charts import chart_writer, precision_recall_chart
from crowdloom.wording import counted, quoted

SPLITS = ("random", "date")
FAIR_PAIRS = (
    "a held-out pair must be new, of a worker who has other tasks, and of a task that others did "
    "or that the tasks table describes"
)


@dataclass(frozen=True, eq=False)
class Comparison:
    """What `evaluate_recommenders` found.

    scores: method, split, mpr (in percent; lower is better), ndcg_at_10, coverage, seconds,
        pairs (held out in all runs), runs.
    curves: method, split, top_percent, precision, recall.
    """

    scores: Any
    curves: Any
    summary: str

    @property
    def chart(self) -> Any:
        """The precision-recall curves of the first kind of split, as an Altair chart."""
        curves = to_polars(self.curves, "curves")
        return precision_recall_chart(curves.filter(split=curves[0, "split"]).drop("split"))

    def save_chart(self, path: str | os.PathLike[str]) -> None:
        """As SVG."""
        write_files(Path(path).parent, {Path(path).name: chart_writer(self.chart)})


def evaluate_recommenders(
    history: TableLike | Sequence[TableLike],
    *,
    methods: Sequence[str | Method] = (),
    split: str | None = None,
    runs: int = 3,
    test: TableLike | None = None,
    tasks: TableLike | None = None,
    gold: TableLike | None = None,
    encoder: str | os.PathLike[str] | None = None,
    image_encoder: str | os.PathLike[str] | None = None,
    **reading: Any,
) -> Comparison:
    """Hold out a tenth of the worker–task pairs, and see how high each method ranks them.

    methods: by default, all that the input allows.
    split: "random" (the mean of `runs` splits) or "date". By default both, if there are dates.
    test: a held-out history of your own, in place of a split.

    The other arguments are those of `fit_recommender`.
    """
    require(split in (None, *SPLITS), f"split must be random or date, not {quoted(split)}")
    require(split is None or test is None, "give either a split or a test history, not both")
    require_whole(1, runs=runs)
    chosen = [resolve_recommender(method) for method in as_list(methods)]
    options, tables = TableOptions(**reading), as_list(history)
    models = chosen_models(encoder, image_encoder)
    ledger = read_ledger(tables, tasks, gold, models, options, need_dates=split == "date")
    whole, notes = ledger.history, [ledger.summary(), *ledger.notes]
    for method in chosen:
        require_features(method, whole)
    chosen = chosen or [m for m in (make() for make in RECOMMENDERS.values()) if can_run(m, whole)]
    if test is None:
        dated = bool(date_split(whole.records)[1].any())
        require(
            dated or split != "date",
            "a split by date needs a date column (--date-column), and new pairs on two days",
        )
        traces = Traces.find(whole)
        tried = splits(whole, traces, [split] if split else SPLITS[: 1 + dated], runs)
        if traces.by_view:
            notes.append(
                "The task features look derived from this history, so each split also hides "
                "those that its held-out pairs probably made."
            )
    else:
        own, told = _own_split(ledger, test, options)
        tried, notes = iter([own]), notes + told
    if whole.n_workers > MOST_WORKERS:
        notes.append(f"Each split scores a sample of at most {MOST_WORKERS:,} workers.")
    if (compared := compare_recommenders(tried, chosen)) is None:
        raise InputError(f"nothing can be scored: {FAIR_PAIRS}")
    scores, curves = map(FrameKind.of(tables[0]).convert, compared)
    return Comparison(scores, curves, "\n".join(notes))


def _own_split(ledger: Ledger, test: TableLike, options: TableOptions) -> tuple[Split, list[str]]:
    """With notes on how the test history was read, and on how much of it counts."""
    train, table = ledger.history, read_history(test, "test", options)
    both = ledger.with_rows([table], None, options)
    later = np.arange(len(both.history.records.task)) >= len(train.records.task)
    given = both.history.where(later).counts
    held_out = given[: train.n_workers, : train.n_tasks]
    split = Split.of("test", train, held_out, np.ones(train.n_tasks, bool))
    notes = [note for note in both.notes if note not in ledger.notes]
    if split.held_out.nnz < given.nnz:
        scored = f"{split.held_out.nnz:,} of the {counted(given.nnz, 'pair')}"
        notes.append(f"Scored {scored} in {table.name}: {FAIR_PAIRS}.")
    return split, notes
