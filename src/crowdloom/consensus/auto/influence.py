"""How far each vote, and the content, moved a label: judge its task again without them.

Every fitted parameter is kept. Gold is hidden, as it would leave nothing to move.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array

from crowdloom.consensus.auto.by_topic import reweighed
from crowdloom.consensus.auto.model import Study
from crowdloom.consensus.auto.verdict import Verdict
from crowdloom.consensus.grid import Grid, Sheet
from crowdloom.data.answers import NO_GOLD, Answers
from crowdloom.data.arrays import Floats, Ints, ragged_range
from crowdloom.driver.blocks import Blocks

NOTHING, CONTENT = -1, -2  # to leave out, in place of a row of the answers


@dataclass(frozen=True, eq=False)
class Influence:
    """`answers` are those that the study weighed, with each group of workers as one."""

    study: Study
    answers: Answers

    def chances(self, tasks: Ints, labels: Ints, without: Ints) -> Floats:
        """The probability of each label on its task, `without` a row of the answers."""
        chances = np.zeros(len(tasks))
        for sheet in self.study.verdict.crowd.sheets.parts:
            here = np.flatnonzero((tasks >= sheet.span.start) & (tasks < sheet.span.stop))
            if len(here):
                rows = self._judged(sheet, tasks[here], without[here])
                chances[here] = rows[np.arange(len(here)), labels[here]]
        return chances

    def _judged(self, sheet: Sheet, tasks: Ints, without: Ints) -> csr_array:
        verdict, answers = self.study.verdict, self.answers
        case, row = rows_of(answers, tasks)
        case, row = np.compress(row != without[case], [case, row], axis=1)
        left = Answers(
            case,
            answers.worker[row],
            answers.label[row],
            answers.weight[row],
            np.full(len(tasks), NO_GOLD),
            answers.n_workers,
            answers.n_classes,
        )
        first_row = np.searchsorted(answers.task, sheet.first_task)
        gone = np.where(without < 0, -1, sheet.cell[(without - first_row).clip(0)])
        cases = _cases(sheet, verdict.crowd.grid, tasks - sheet.first_task, gone)
        leaning = None if cases.leaning is None else cases.leaning * (without != CONTENT)
        cases = replace(cases, answers=left, cell=sheet.cell[row - first_row], leaning=leaning)
        crowd = replace(verdict.crowd, sheets=Blocks([cases]))
        judged = Verdict.of(crowd, verdict.blend, verdict.voice, verdict.strength)
        bonus = self.study.bonus
        return judged.rows if bonus is None else reweighed(judged, left, bonus[row])


def rows_of(answers: Answers, tasks: Ints) -> tuple[Ints, Ints]:
    """For each answer to these tasks: the task's place among them, and the answer's row."""
    tasks = tasks.astype(answers.task.dtype)  # or each search would copy the answers
    starts, stops = np.searchsorted(answers.task, [tasks, tasks + 1])
    owner, place = ragged_range(stops - starts)
    return owner, starts[owner] + place


def _cases(sheet: Sheet, grid: Grid, tasks: Ints, gone: Ints) -> Sheet:
    """The layout of these tasks, which may repeat, each without the answer in the cell `gone`."""
    layers = np.arange(1 if sheet.complete else len(sheet.classes))[:, None]
    incidence = sheet.incidence[(layers * sheet.answers.n_tasks + tasks).ravel()]
    cell = incidence.indices if sheet.complete else grid.cell[incidence.indices]
    incidence.data *= cell != np.repeat(np.tile(gone, len(layers)), np.diff(incidence.indptr))
    return replace(
        sheet,
        first_task=0,
        classes=sheet.classes if sheet.complete else sheet.classes[:, tasks],
        incidence=incidence,
        start=sheet.start[:, tasks],
        leaning=None if sheet.leaning is None else sheet.leaning[:, tasks],
        checked=None,
    )
