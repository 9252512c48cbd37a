"""How much of each earlier project's record to carry over: what predicts the answers here best."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from crowdloom.consensus.auto.held_out import HeldOut
from crowdloom.consensus.auto.memory import Memory, Record
from crowdloom.consensus.auto.readings import Reading, plain_reading
from crowdloom.consensus.grid import Crowd, Sheet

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
    """Weigh each record on its own against none, starting from a reading that has none."""

    def evidence(memory: Memory | None) -> float:
        reading = replace(plain, profiles=replace(plain.profiles, memory=memory))

        def score(sheet: Sheet) -> tuple[float]:
            answers = HeldOut.of(crowd, sheet, reading)
            return (answers.score(answers.predicted()),)

        return crowd.sheets.sum(score)[0]

    without, total, verdicts = evidence(None), None, []
    for record in records:
        memory = Memory.of(record, crowd.grid, plain.mean_accuracy)
        gains = [evidence(memory.scaled(weight)) - without for weight in WEIGHTS]
        best = int(np.argmax(gains))
        verdict = Recalled(WEIGHTS[best] * (gains[best] >= CLEAR_GAIN), gains[best])
        verdicts.append(verdict if plain.profiles.seen.any() else Recalled(UNCHECKED, None))
        if verdicts[-1].weight:
            total = memory.scaled(verdicts[-1].weight).joined(total)
    return total, tuple(verdicts)
