"""Each answer against all else that is known of its task: other answers, gold and content."""

from typing import NamedTuple

import numpy as np

from crowdloom.consensus.auto.verdict import Verdict
from crowdloom.consensus.grid import Sheet
from crowdloom.data.arrays import Floats, Ints, softmax


class Checks(NamedTuple):
    """One of each for every answer. A group of workers is one `voice`.

    `support` is the chance that the label is right, had the answer not been given. `weight` is
    zero where nothing else speaks of the task.
    """

    voice: Ints
    label: Ints
    support: Floats
    weight: Floats


def cross_check(verdict: Verdict) -> Checks:
    grid, tables = verdict.crowd.grid, verdict.blend.plain.tables

    def check(sheet: Sheet) -> Checks:
        answers = sheet.answers
        classes = sheet.classes if sheet.complete else sheet.classes[:, answers.task]
        # A slot that only pads has no prior mass, so any entry will do for it.
        own = tables.log_answer[0].take(grid.find(sheet.cell, classes), mode="clip")
        others = tables.scores(sheet)[0].take(answers.task, axis=1) - own * answers.weight
        support = (softmax(others)[0] * (classes == answers.label)).sum(axis=0)
        weight = answers.weight * (sheet.tested > 0)[answers.task]
        return Checks(answers.worker, answers.label, support, weight)

    return Checks(*map(np.concatenate, zip(*verdict.crowd.sheets.collect(check), strict=True)))
