"""Where EM begins: at the vote shares, unless gold shows that the majority misleads."""

from dataclasses import replace
from functools import partial

import numpy as np

from crowdloom.consensus.grid import Crowd, Sheet
from crowdloom.consensus.one_coin import accuracies, one_coin_tables
from crowdloom.consensus.tables import first_counts, run_em, tally
from crowdloom.data.answers import NO_GOLD
from crowdloom.data.arrays import Floats
from crowdloom.driver.rounds import Stopping

STOPPING = Stopping(rounds=30, tolerance=1e-5)
CLEAR_GAIN = 5.0  # in log evidence
TRUSTED_SHARE = 0.2


def led_by_gold(crowd: Crowd) -> Crowd:
    """Begin from what gold says of the workers, if that explains the answers clearly better.

    EM from the vote shares cannot leave a wrong majority, since most tasks agree with it.
    But gold often consists of corrections, on which the whole crowd looks wrong. So the other
    reading counts only if a fair share of the answers comes from workers it finds reliable.
    """
    if crowd.n_gold == 0:
        return crowd

    def only_gold(sheet: Sheet) -> Floats:
        return np.asarray(sheet.answers.gold != NO_GOLD, float)[None, None]

    maximise = partial(one_coin_tables, crowd.grid)
    from_votes, from_gold = (
        run_em(crowd, maximise, first_counts(crowd, split, tally), STOPPING, "Checking gold")
        for split in (None, only_gold)
    )
    tables, counts = from_gold.state
    accuracy, seen = accuracies(crowd.grid, counts)
    reliable = accuracy > (2 + 1 / crowd.grid.n_classes) / 3  # two thirds from chance to perfect
    gain = (from_gold.objectives[-1] - from_votes.objectives[-1]) * crowd.n_answers
    if gain < CLEAR_GAIN or seen[reliable].sum() < TRUSTED_SHARE * seen.sum():
        return crowd
    restarted = crowd.sheets.map(lambda sheet: replace(sheet, start=tables.beliefs(sheet)[0][0]))
    return replace(crowd, sheets=restarted)
