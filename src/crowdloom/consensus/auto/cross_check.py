"""Each answer against all else that is known of its task: other answers, gold and content."""

from typing import NamedTuple

import numpy as np

from crowdloom.consensus.auto.verdict import Verdict
from crowdloom.consensus.grid import Sheet
from crowdloom.data.answers import NO_GOLD
from crowdloom.data.arrays import Floats, Ints, softmax, totals

NO_PARTNER = -1


class Checks(NamedTuple):
    """One of each for every answer. A group of workers is one `voice`.

    `support` is the chance that the label is right, had the answer not been given. `weight` is
    zero where nothing else speaks of the task. If only one other voice does, that is the `partner`.
    """

    voice: Ints
    label: Ints
    support: Floats
    weight: Floats
    partner: Ints


def cross_check(verdict: Verdict) -> Checks:
    def check(sheet: Sheet) -> Checks:
        answers, support = sheet.answers, np.zeros(len(sheet.answers))
        classes = sheet.classes if sheet.complete else sheet.classes[:, answers.task]
        entries, said = verdict.crowd.grid.find(sheet.cell, classes), classes == answers.label
        for share, reading in verdict.blend.readings:
            # A slot that only pads has no prior mass, so any entry will do for it.
            own = reading.tables.log_answer.astype(np.float32).take(entries, axis=1, mode="clip")
            own *= answers.weight.astype(np.float32)
            others = reading.tables.scores(sheet).astype(np.float32).take(answers.task, axis=2)
            others -= own
            others /= reading.firmness
            support += share * np.einsum("msa,sa->a", softmax(others)[0], said)
        weight = answers.weight * (sheet.tested > 0)[answers.task]
        both = totals(answers.task, answers.weight * answers.worker, answers.n_tasks).round()
        two = (answers.voices == 2) & (answers.gold == NO_GOLD)
        partner = np.where(two[answers.task], both[answers.task] - answers.worker, NO_PARTNER)
        return Checks(answers.worker, answers.label, support, weight, partner.astype(np.int32))

    return Checks(*map(np.concatenate, zip(*verdict.crowd.sheets.collect(check), strict=True)))
