"""Workers who deserve a look, and why.

A habit is judged on the tasks whose label is fairly sure, and class by class. Where one class is
common, an honest worker gives it nearly always, but still departs from it when they should.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from scipy.special import bdtr

from crowdloom.data.arrays import Bools, Floats, Ints, distinct, totals
from crowdloom.pipeline.fitted import Fitted
from crowdloom.pipeline.outcome import Outcome
from crowdloom.report.text import class_names, seconds_text

GUESSING, SAME, FAST, REVERSED = (
    "guessing",
    "always the same answer",
    "far too fast",
    "reliably reversed",
)
FEWEST = 10  # answers, for any flag
SURE = 0.6  # a label's confidence
LUCK = 1e-3  # the most that a coin may have of doing the same
FEWEST_VARIED, POOR = 20, 0.55  # tasks outside the commonest class; or else, an accuracy
NEARLY_ALWAYS, STUBBORN = 0.95, 0.9  # of all answers, and of those on other classes
SWAPPED, FEWEST_SWAPPED = 0.65, 3  # in each direction
BACKWARDS, CLEARLY = -0.4, 3.1  # a correlation, and its standard errors from zero
TOO_FAST, FEWEST_TIMED = 0.2, 3  # of the typical time; workers who set that time


@dataclass(frozen=True)
class Flag:
    name: str
    reason: str


@dataclass(frozen=True, eq=False)
class Flags:
    """Arrays have an entry for each of the project's workers.

    `barred` marks those whom the router finds to be guessing on this question.
    """

    outcome: Outcome
    seconds: Floats | None
    barred: Bools

    @cached_property
    def raised(self) -> dict[str, Bools]:
        """A constant or reversed worker is no better than chance either, but that says less."""
        same, backwards = self._same[0], self._reversed[0]
        guessing = self._guessing() & ~same & ~backwards
        found = {GUESSING: guessing, SAME: same, FAST: self._fast[0], REVERSED: backwards & ~same}
        return {name: marks & (self.answers >= FEWEST) for name, marks in found.items()}

    @cached_property
    def flagged(self) -> Bools:
        return np.any(list(self.raised.values()), axis=0)

    @cached_property
    def codes(self) -> Ints:
        """Of the rows of the worker table."""
        return self.outcome.first.workers.codes(self.outcome.workers()["worker"])

    @cached_property
    def answers(self) -> Floats:
        return self._column("answers")

    def of(self, worker: int) -> list[Flag]:
        return [Flag(n, self._reason(n, worker)) for n, on in self.raised.items() if on[worker]]

    def _reason(self, flag: str, worker: int) -> str:
        if flag == GUESSING:
            return f"Their {self.answers[worker]:,.0f} answers fit the tasks no better than chance."
        if flag == FAST:
            assert self.seconds is not None
            own, typical = map(seconds_text, (self.seconds[worker], self._fast[1]))
            return f"Takes {own} a task, where the typical worker takes {typical}."
        if flag == SAME:
            _, favourite, share, others, kept = self._same
            if self.outcome.multi:
                return (
                    f"Nearly always leaves the same ticks, even in {kept[worker]:,.0f} of the "
                    f"{others[worker]:,.0f} cases that call for a change."
                )
            return (
                f"Answers “{self._name(favourite[worker])}” {share[worker]:.0%} of the time, even "
                f"on {kept[worker]:,.0f} of {others[worker]:,.0f} tasks of other classes."
            )
        if self._on_a_scale:
            correlation = f"{self._reversed[1][worker]:.2f}".replace("-", "−")
            return f"Answers low where the label is high, and back (correlation {correlation})."
        swap = self._swaps.filter(worker=worker).row(0, named=True)
        return (
            f"Swaps “{self._name(swap['truth'])}” and “{self._name(swap['label'])}” in "
            f"{swap['swapped']:,.0f} of {swap['met']:,.0f} cases."
        )

    def _name(self, code: int) -> str:
        return class_names(self.outcome, np.array([code]))[0]

    def _column(self, name: str) -> Floats:
        values = np.zeros(len(self.barred))
        values[self.codes] = self.outcome.workers()[name].to_numpy()
        return values

    @property
    def _on_a_scale(self) -> bool:
        return self.outcome.question.kind == "ordered" and len(self.outcome.first.classes) > 2

    @cached_property
    def _tallies(self) -> list[tuple[Ints, Ints, Ints, Floats]]:
        return [_tally(part) for part in self.outcome.question.parts]

    def _guessing(self) -> Bools:
        """On tasks that are nearly all of one class, a few slips make anybody look like chance."""
        varied = np.zeros(len(self.barred))
        for worker, truth, _, count in self._tallies:
            commonest = totals(truth + 1, count, 2)[1:].argmax()
            varied += totals(worker, count * (truth >= 0) * (truth != commonest), len(varied))
        tested = (varied >= FEWEST_VARIED) | (self._column("accuracy") <= POOR)
        return (self._column("guessing") > 0) & self.barred & tested

    @cached_property
    def _same(self) -> tuple[Bools, Ints, Floats, Floats, Floats]:
        """Who; their favourite label and its share; the sure tasks of other classes, and those
        of them that got the favourite all the same."""
        size = len(self.barred)
        share, (others, kept) = np.ones(size), np.zeros((2, size))
        for worker, truth, label, count in self._tallies:
            bound = int(label.max(initial=0)) + 1
            cells, cell = distinct(worker * bound + label, size * bound)
            given, (owner, said) = totals(cell, count, 0), np.divmod(cells, bound)
            most, favourite = np.zeros(size), np.zeros(size, int)
            np.maximum.at(most, owner, given)
            favourite[owner[given == most[owner]]] = said[given == most[owner]]
            share = np.minimum(share, most / self.answers.clip(1))
            other = count * ((truth >= 0) & (truth != favourite[worker]))
            others += totals(worker, other, size)
            kept += totals(worker, other * (label == favourite[worker]), size)
        same = (share >= NEARLY_ALWAYS) & (kept >= STUBBORN * others) & _beyond_luck(kept, others)
        return same, favourite, share, others, kept

    @cached_property
    def _reversed(self) -> tuple[Bools, Floats]:
        """Who; and on a scale, the correlation of their answers with the labels."""
        size = len(self.barred)
        if not self._on_a_scale:
            return np.isin(np.arange(size), self._swaps["worker"].to_numpy()), np.zeros(size)
        fitted = self.outcome.first
        answers, steps = fitted.answers, np.arange(len(fitted.classes))
        weight = answers.weight * answers.checkable[answers.task]
        n = totals(answers.worker, weight, size)

        def mean(values: Floats) -> Floats:
            return totals(answers.worker, weight * values, size) / n.clip(1e-9)

        x, y = answers.label.astype(float), (fitted.fit.probabilities @ steps)[answers.task]
        x, y = x - mean(x)[answers.worker], y - mean(y)[answers.worker]
        r = (mean(x * y) / np.sqrt(mean(x * x) * mean(y * y) + 1e-9)).clip(-0.999, 0.999)
        clear = np.arctanh(r) * np.sqrt((n - 3).clip(0)) < -CLEARLY  # Fisher's z
        return clear & (r <= BACKWARDS) & (n >= FEWEST), r

    @cached_property
    def _swaps(self) -> pl.DataFrame:
        """The pairs of classes that a worker mostly takes for each other, the clearest first."""
        worker, truth, label, count = map(np.concatenate, zip(*self._tallies, strict=True))
        keys = ["worker", "truth", "label"]
        cells = pl.DataFrame([worker, truth, label, count], [*keys, "swapped"], orient="col")
        cells = cells.filter((truth >= 0) & (self.answers >= FEWEST)[worker])
        if self.outcome.multi:
            cells = cells.group_by(keys).sum()
        one_way = cells.with_columns(met=pl.col("swapped").sum().over("worker", "truth")).filter(
            pl.col("truth") != pl.col("label"),
            pl.col("swapped") >= (SWAPPED * pl.col("met")).clip(FEWEST_SWAPPED),
        )
        both = one_way.join(one_way, left_on=keys, right_on=["worker", "label", "truth"]).select(
            *keys, *(pl.col(name) + pl.col(f"{name}_right") for name in ("swapped", "met"))
        )
        both = both.filter(_beyond_luck(both["swapped"].to_numpy(), both["met"].to_numpy()))
        return both.sort(-pl.col("swapped"), *keys)

    @cached_property
    def _fast(self) -> tuple[Bools, float]:
        """Who, and the typical time. Passers-by are slow, so they do not set it."""
        seconds = np.full(len(self.barred), np.nan) if self.seconds is None else self.seconds
        timed = seconds[(self.answers >= FEWEST) & (seconds >= 0)]
        typical = float(np.median(timed)) if len(timed) >= FEWEST_TIMED else 0.0
        return (seconds >= 0) & (seconds < TOO_FAST * typical), typical


def _tally(fitted: Fitted) -> tuple[Ints, Ints, Ints, Floats]:
    """Each worker, class and label that occur together, and how often. An unsure class is −1."""
    answers, (best, confidence) = fitted.answers, fitted.top
    k, sure = answers.n_classes, (confidence >= SURE) & answers.checkable
    keys = answers.worker * np.int64(k + 1) + np.where(sure, best + 1, 0)[answers.task]
    cells, cell = distinct(keys * k + answers.label, answers.n_workers * (k + 1) * k)
    worker, truth = np.divmod(cells // k, k + 1)
    return worker, truth - 1, cells % k, totals(cell, answers.weight, 0)


def _beyond_luck(times: Floats, out_of: Floats) -> Bools:
    return bdtr((out_of - times).round().clip(0), out_of.round().astype(int), 0.5) < LUCK
