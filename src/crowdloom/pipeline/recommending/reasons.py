"""Why a task was recommended, and what a worker prefers, by the names that the user knows."""

from collections.abc import Iterator

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from crowdloom.data.arrays import Ints
from crowdloom.data.history import tally
from crowdloom.data.vocabulary import Vocabulary, as_text
from crowdloom.pipeline.recommending.ledger import Ledger
from crowdloom.recommend.model import Model

MOST_SHOWN = 3
LEAST_SHARE = 0.1  # of the strongest reason's weight
PAIRS_AT_ONCE = 4096  # each may have a part for every past task
FEATURE, PAST_TASK = "feature", "past task"


class Explainer:
    def __init__(self, ledger: Ledger, model: Model) -> None:
        self._ledger, self._model = ledger, model
        names = feature_names(ledger, merged=True)
        self._features = Vocabulary.of(names)
        shape = (len(names), len(self._features))
        self._merge = tally(
            np.arange(len(names)), self._features.codes(names), np.ones(len(names)), shape
        )

    def parts(self, workers: Ints, tasks: Ints) -> pl.DataFrame:
        """pair, kind, name, weight: the strongest of each pair first."""
        reasons = self._model.reasons(self._ledger.history, workers, tasks)
        nothing = csr_array((len(tasks), 0), dtype=np.float32)
        features = nothing if reasons.features is None else reasons.features @ self._merge
        kinds = (
            (FEATURE, features.tocoo(), self._features),
            (
                PAST_TASK,
                (nothing if reasons.tasks is None else reasons.tasks).tocoo(),
                self._ledger.tasks,
            ),
        )
        frames = (
            pl.select(
                pair=pl.Series(part.row, dtype=pl.Int64),
                kind=pl.repeat(kind, part.nnz),
                name=as_text(ids.values).gather(part.col),
                weight=pl.Series(part.data, dtype=pl.Float32),
            )
            for kind, part, ids in kinds
        )
        parts = pl.concat(frames).filter(pl.col("weight") != 0)
        return parts.sort("pair", "weight", "name", descending=[False, True, False])

    def sentences(self, workers: Ints, tasks: Ints) -> pl.Series:
        """Where nothing personal speaks for a task, its popularity is the reason."""
        spans = (slice(at, at + PAIRS_AT_ONCE) for at in range(0, len(tasks), PAIRS_AT_ONCE))
        parts = [self._sentences(workers[span], tasks[span]) for span in spans]
        return pl.concat([pl.Series(dtype=pl.String), *parts])

    def _sentences(self, workers: Ints, tasks: Ints) -> pl.Series:
        weight, name = pl.col("weight"), pl.col("name")
        strong = self.parts(workers, tasks).filter(
            weight > (LEAST_SHARE * weight.max().over("pair")).clip(0)
        )
        kinds = strong.group_by("pair", "kind", maintain_order=True).agg(
            name.head(MOST_SHOWN).str.join(", ")
        )
        title = pl.col("kind").replace({FEATURE: "Features", PAST_TASK: "Past tasks"})
        told = kinds.group_by("pair").agg(text=pl.format("{}: {}.", title, name).str.join(" "))
        doers = np.bincount(self._ledger.history.counts.indices, minlength=len(self._ledger.tasks))
        pairs = pl.DataFrame({"pair": np.arange(len(tasks)), "doers": doers[tasks]})
        popular = pl.col("doers").replace_strict(
            {0: "Nobody has done it yet.", 1: "Done by 1 worker."},
            default=pl.format("Done by {} workers.", "doers"),
        )
        joined = pairs.join(told, on="pair", how="left", maintain_order="left")
        return joined.select(pl.coalesce("text", popular)).to_series()


def preferences_table(ledger: Ledger, preferences: csr_array) -> pl.DataFrame:
    entries = preferences.tocoo()
    order = np.lexsort((-entries.data, entries.row))
    return pl.DataFrame(
        {
            "worker": ledger.workers.decode(entries.row[order]),
            "feature": feature_names(ledger, merged=False).gather(entries.col[order]),
            "preference": entries.data[order],
        }
    )


def feature_names(ledger: Ledger, merged: bool) -> pl.Series:
    """One for each column of `History.features`. If `merged`, a vector's numbers share one."""

    def names() -> Iterator[str]:
        for number, view in enumerate(ledger.history.content):
            own = ledger.encoder.names(number) if ledger.encoder else None
            width = view.values.shape[1]
            if own is None and merged:
                yield from [f"similar {view.name}"] * 2 * width
                continue
            own = own or [f"{view.name}[{place}]" for place in range(width)]
            if view.kind == "terms":
                yield from own
            else:  # a category's level reads "column = level", and is never negative
                yield from (name if " = " in name else f"high {name}" for name in own)
                yield from (f"low {name}" for name in own)
        yield from ledger.places.values

    return pl.Series(list(names()), dtype=pl.String)
