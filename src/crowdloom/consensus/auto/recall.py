"""How much of each earlier project's record to carry over: what predicts the answers here best."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from crowdloom.consensus.auto.memory import Memory, Record
from crowdloom.consensus.auto.profiles import Profiles, typical_answers
from crowdloom.consensus.auto.readings import Reading, plain_reading
from crowdloom.consensus.grid import Crowd
from crowdloom.consensus.tables import Counts, Tables

WEIGHTS = (0.1, 0.3, 1.0)  # of an earlier answer, where one given here counts 1
UNCHECKED = 0.3
CLEAR_GAIN = 0.5  # in log evidence


@dataclass(frozen=True)
class Recalled:
    """`gain` is None if no answer here can be checked."""

    weight: float
    gain: float | None


def read_with_records(
    crowd: Crowd, records: Sequence[Record]
) -> tuple[Reading, tuple[Recalled, ...]]:
    """The plain reading, and the weight that each record has in it."""
    plain = plain_reading(crowd)
    memory, recalled = _recall(crowd, plain, records) if records else (None, ())
    return plain if memory is None else plain_reading(crowd, memory), recalled


def _recall(
    crowd: Crowd, plain: Reading, records: Sequence[Record]
) -> tuple[Memory | None, tuple[Recalled, ...]]:
    """Ask whether the answers are more probable under a record alone than if all were alike.

    Neither side uses this project's own counts, which were fitted to the same answers.
    """
    entries, classes = np.zeros((1, len(crowd.grid.keys))), np.zeros((1, crowd.grid.n_classes))
    nothing = Counts(entries, classes, entries[0])
    out = typical_answers(crowd.grid, nothing)

    def evidence(memory: Memory) -> float:
        profiles = Profiles.of(crowd.grid, nothing, memory)
        chances = profiles.chances(out, profiles.expected(out), plain.shrinkage)
        tables = Tables(np.log(chances), plain.tables.prior)
        return crowd.sheets.sum(lambda sheet: (float(tables.beliefs(sheet)[1].sum()),))[0]

    total, verdicts = None, []
    for record in records:
        memory = Memory.of(record, crowd.grid, plain.mean_accuracy)
        alike = evidence(memory.levelled())
        gains = [evidence(memory.scaled(weight)) - alike for weight in WEIGHTS]
        best = int(np.argmax(gains))
        verdict = Recalled(WEIGHTS[best] * (gains[best] >= CLEAR_GAIN), gains[best])
        verdicts.append(verdict if plain.profiles.seen.any() else Recalled(UNCHECKED, None))
        if verdicts[-1].weight:
            total = memory.scaled(verdicts[-1].weight).joined(total)
    return total, tuple(verdicts)
