"""What the options of a tick-all-that-apply question learn from each other.

An option is rarely ticked, so alone it shows little of who is careful. One fit of all the options
as a single question gives each the workers' record on the others, and the usual share of ticks.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from crowdloom.consensus.auto.memory import Record
from crowdloom.consensus.auto.model import Auto, Knowledge
from crowdloom.data.answers import Answers
from crowdloom.data.arrays import Floats, Ints, totals


def lessons(options: Sequence[Answers], groups: Ints | None) -> list[tuple[Answers, Record | None]]:
    """Each option's answers with the class shares to expect, and the record on the others."""
    if len(options) < 2 or not options[0].checkable.any():
        return [(answers, None) for answers in options]
    pooled = _end_to_end(options)
    chances = Auto().study(pooled, Knowledge(groups)).fit.probabilities.toarray()
    usual = (chances[pooled.informative].sum(axis=0) + 1) / (pooled.informative.sum() + 2)
    counts = list(map(_confusions, options, np.split(chances, len(options)), strict=True))
    everything = np.sum(counts, axis=0)
    return [
        (replace(answers, usual=usual), _record((everything - own).clip(0)))
        for answers, own in zip(options, counts, strict=True)
    ]


def _end_to_end(options: Sequence[Answers]) -> Answers:
    columns = {
        name: np.concatenate([getattr(answers, name) for answers in options])
        for name in ("worker", "label", "weight", "gold")
    }
    task = np.concatenate([one.task + place * one.n_tasks for place, one in enumerate(options)])
    return Answers(task, **columns, n_workers=options[0].n_workers, n_classes=2)


def _confusions(answers: Answers, chances: Floats) -> Floats:
    """A row for each worker and label, and a column for each true class."""
    weights = chances[answers.task].T * answers.weight * answers.checkable[answers.task]
    return totals(2 * answers.worker + answers.label, weights, 2 * answers.n_workers).T


def _record(confusions: Floats) -> Record:
    hits, seen = confusions[::2, 0] + confusions[1::2, 1], confusions.reshape(-1, 4).sum(axis=1)
    return Record(hits, seen, float(hits.sum() / seen.sum()), csr_array(confusions))
