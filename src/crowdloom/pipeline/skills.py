"""Who is good at what: each worker's answers scored against the fitted probabilities."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from crowdloom.consensus.fit import FEW_CLASSES
from crowdloom.data.answers import Answers
from crowdloom.data.arrays import Floats, Ints, totals
from crowdloom.data.vocabulary import as_text
from crowdloom.pipeline.fitted import Fitted
from crowdloom.pipeline.standings import worker_topics

Z = 1.96  # 95% intervals
NO_SKILL = 0.05  # of the way from chance to perfect


def wilson(share: Floats, n: Floats) -> tuple[Floats, Floats]:
    """The Wilson score interval, in a form that gives [0, 1] at n = 0."""
    centre = (n * share + Z**2 / 2) / (n + Z**2)
    half = Z * np.sqrt(n * share * (1 - share) + Z**2 / 4) / (n + Z**2)
    return (centre - half).clip(0, share), (centre + half).clip(share, 1)


@dataclass(frozen=True, eq=False)
class Skills:
    """`seen` and `hits` are sparse workers × classes: expected tasks of a class, and right ones."""

    fitted: Fitted
    right: Floats  # the probability that each answer is
    seen: csr_array
    hits: csr_array

    @classmethod
    def of(cls, fitted: Fitted) -> Skills:
        answers, probabilities = fitted.answers, fitted.fit.probabilities
        right = probabilities[answers.task, answers.label].clip(0, 1)
        places, shape = (answers.worker, answers.task), (answers.n_workers, answers.n_tasks)
        seen = csr_array((answers.weight, places), shape) @ probabilities
        hits = csr_array((answers.weight * right, (answers.worker, answers.label)), seen.shape)
        return cls(fitted, right, seen, hits)

    def workers(self) -> pl.DataFrame:
        answers = self.fitted.answers

        def by_worker(values: Floats) -> Floats:
            return totals(answers.worker, answers.weight * values, answers.n_workers)

        n = by_worker(np.ones(len(answers))).clip(1e-9)  # a worker may have left a question out
        accuracy = (by_worker(self.right) / n).clip(0, 1)
        # An answer tests its worker only as far as something else settles whether it is right.
        checked = self.fitted.tested[answers.task]
        low, high = wilson(accuracy, by_worker(checked * (2 * self.right - 1) ** 2))
        # What the worker would score by giving the same labels in a random order.
        chance = by_worker(self.seen[answers.worker, answers.label]) / n**2
        columns = {
            "worker": self.fitted.workers.values,
            "answers": n.round().astype(np.int64),
            "accuracy": accuracy,
            "accuracy_low": low,
            "accuracy_high": high,
            "guessing": _guessing(n, chance, accuracy, low, high),
        }
        extra = [*self._group_column(), *self._topic_columns(), *self._class_columns()]
        return pl.DataFrame(columns).hstack(extra)

    def _group_column(self) -> list[pl.Series]:
        """Workers who had one voice carry the id of the first of them."""
        groups = self.fitted.groups
        if groups is None:
            return []
        _, first, size = np.unique(groups, return_index=True, return_counts=True)
        leaders = self.fitted.workers.decode(first[groups]).rename("group")
        return [leaders.scatter(np.flatnonzero(size[groups] == 1), None)]

    def _topic_columns(self) -> list[pl.Series]:
        if self.fitted.topics is None:
            return []
        clearest_first = self.worker_topics.sort(
            pl.col("difference").abs(), descending=True, maintain_order=True
        )
        named = clearest_first.group_by("worker").agg(
            pl.col("topic")
            .filter(pl.col("standing") == standing)
            .str.join("; ")
            .replace("", None)
            .alias(f"{standing}_topics")
            for standing in ("strong", "weak")
        )
        everyone = self.fitted.workers.values.to_frame("worker")
        return (
            everyone.join(named, on="worker", how="left", maintain_order="left")
            .drop("worker")
            .get_columns()
        )

    @cached_property
    def worker_topics(self) -> pl.DataFrame:
        return worker_topics(self.fitted, self.right)

    def _class_columns(self) -> list[pl.Series]:
        if len(self.fitted.classes) > FEW_CLASSES:
            return []
        seen, hits, columns = self.seen.toarray(), self.hits.toarray(), []
        for code, name in enumerate(as_text(self.fitted.classes.values)):
            columns.append(_accuracy(hits[:, code], seen[:, code]).rename(f"accuracy[{name}]"))
            columns.append(pl.Series(f"answers[{name}]", seen[:, code].round(2)))
        return columns

    def worker_classes(self) -> pl.DataFrame:
        """One row for each class of which a worker has probably seen a task."""
        seen = self.seen.tocoo()
        seen.sum_duplicates()
        met = seen.data >= 0.5
        worker, truth, count = seen.row[met], seen.col[met], seen.data[met]
        hits = self.hits[worker, truth] if met.any() else count
        return pl.DataFrame(
            {
                "worker": self.fitted.workers.decode(worker),
                "label": self.fitted.classes.decode(truth),
                "answers": count.round(2),
                "accuracy": _accuracy(hits, count),
            }
        )

    @cached_property
    def confusions(self) -> pl.DataFrame:
        """Each worker's confusion matrix in long form, without its zeros."""
        fitted = self.fitted
        worker, truth, label, count = confusion_counts(fitted.answers, fitted.fit.probabilities)
        order = np.lexsort((label, truth, worker))
        worker, truth, label, count = worker[order], truth[order], label[order], count[order]
        return pl.DataFrame(
            {
                "worker": self.fitted.workers.decode(worker),
                "truth": self.fitted.classes.decode(truth),
                "label": self.fitted.classes.decode(label),
                "count": count,
                "probability": count / self.seen[worker, truth],
            }
        )


def confusion_counts(answers: Answers, probabilities: csr_array) -> tuple[Ints, Ints, Ints, Floats]:
    """The worker, true class, label and expected count of each cell that is not zero."""
    cells, cell = answers.cells()
    gave = csr_array((answers.weight, (cell, answers.task)), (len(cells), answers.n_tasks))
    counts = (gave @ probabilities).tocoo()
    worker, label = np.divmod(cells[counts.row], answers.n_classes)
    return worker, counts.col, label, counts.data


def _accuracy(hits: Floats, seen: Floats) -> pl.Series:
    """Null where the worker has probably seen no such task."""
    return pl.Series(
        np.where(seen >= 0.5, hits / seen.clip(0.5), np.nan).clip(0, 1), nan_to_null=True
    )


def _guessing(n: Floats, chance: Floats, accuracy: Floats, low: Floats, high: Floats) -> pl.Series:
    """Not clearly above chance, clearly below the crowd, and nearer to chance than to the crowd."""
    room = (1 - chance).clip(1e-9)
    skill, skill_low, skill_high = ((value - chance) / room for value in (accuracy, low, high))
    crowd = max(float(np.average(skill, weights=n * room)), 2 * NO_SKILL)
    tested = n * (1 - chance) >= 1  # on tasks all of one class, any steady answer looks like chance
    return pl.Series(tested & (skill_low <= NO_SKILL) & (skill_high < crowd) & (skill < crowd / 2))
