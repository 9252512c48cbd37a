"""EM for every model in which a table gives P(answer | worker, class, kind of task).

They share the E-step and its counts. A model is one function from counts to tables.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from crowdloom.consensus.fit import Fit, stack
from crowdloom.consensus.grid import Crowd, Sheet
from crowdloom.data.arrays import Floats, softmax
from crowdloom.driver.rounds import Run, Stopping, iterate


class Counts(NamedTuple):
    """Expected answers in each entry (kinds × entries) and tasks in each class (kinds × classes).

    `squares` sums each answer's squared belief, for the models that ask for it.
    """

    entries: Floats
    classes: Floats
    squares: Floats


@dataclass(frozen=True, eq=False)
class Tables:
    log_answer: Floats  # kinds × entries
    prior: Floats  # kinds × classes
    penalty: float = 0.0  # the parameters' own term in the objective

    def scores(self, sheet: Sheet) -> Floats:
        """log P(answers, class, kind), as kinds × slots × tasks."""
        scores = sheet.gather(self.log_answer)
        scores += sheet.log_prior(self.prior)
        return scores

    def beliefs(self, sheet: Sheet) -> tuple[Floats, Floats]:
        """The posterior, and each task's log evidence."""
        return softmax(self.scores(sheet))

    @property
    def class_shares(self) -> Floats:
        return self.prior.sum(axis=0) / self.prior.sum()


Tally = Callable[[Sheet, Floats], Counts]
State = tuple[Tables, Counts]


def tally(sheet: Sheet, beliefs: Floats) -> Counts:
    """Count the beliefs of the answered tasks."""
    if not sheet.answers.voices.all():
        beliefs = beliefs * (sheet.answers.voices > 0)
    return Counts(sheet.scatter(beliefs), sheet.class_totals(beliefs), np.zeros(0))


def first_counts(
    crowd: Crowd, split: Callable[[Sheet], Floats] | None = None, count: Tally = tally
) -> Counts:
    """Counts at the starting beliefs, which `split` divides among the kinds."""

    def measure(sheet: Sheet) -> Counts:
        return count(sheet, sheet.start[None] if split is None else sheet.start * split(sheet))

    return Counts(*crowd.sheets.sum(measure))


def run_em(
    crowd: Crowd,
    maximise: Callable[[Counts], Tables],
    counts: Counts,
    stopping: Stopping,
    title: str,
    count: Tally = tally,
) -> Run[State]:
    """Alternate M- and E-steps from `counts`. The state is the last tables and their counts."""

    def step(state: State) -> tuple[State, float]:
        tables = maximise(state[1])

        def expect(sheet: Sheet) -> tuple[float, Floats, Floats, Floats]:
            beliefs, evidence = tables.beliefs(sheet)
            return (float(evidence.sum()), *count(sheet, beliefs))

        evidence, *counts = crowd.sheets.sum(expect)
        return (tables, Counts(*counts)), (evidence + tables.penalty) / crowd.n_answers

    return iterate(step, (Tables(np.zeros(0), np.zeros(0)), counts), stopping, title)


def finish(crowd: Crowd, run: Run[State]) -> Fit:
    tables = run.state[0]

    def rows(sheet: Sheet) -> csr_array:
        return sheet.rows(tables.beliefs(sheet)[0].sum(axis=0), tables.class_shares)

    return Fit(stack(crowd.sheets.collect(rows)), run.objectives, run.converged)
