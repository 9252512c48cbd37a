"""When a task is open, done, or in need of review."""

import math
from dataclasses import dataclass
from numbers import Integral, Real

import numpy as np

from crowdloom.data.arrays import Floats, Ints
from crowdloom.errors import require
from crowdloom.wording import quoted

STATUSES = ("open", "done", "needs review")
OPEN, DONE, REVIEW = range(3)
# Independent answers add about 2s² each to the log odds. A task is given up on once it has had
# 2.5 times the Σs² that the target should take, but neither before nor after these counts.
PATIENCE, FEWEST_TRIED, MOST_TRIED = 1.25, 5, 30
LARGEST_COUNT = 10**9


def require_count(value: object, name: str, least: int = 0) -> None:
    whole = isinstance(value, Integral) and not isinstance(value, bool)
    number = int(value) if isinstance(value, Integral) else 0
    require(whole, f"{name} must be a whole number, not {quoted(value)}")
    require(number >= 0, f"{name} cannot be negative, but is {number}")
    require(number >= least, f"{name} must be at least {least}, not {number}")
    require(number <= LARGEST_COUNT, f"{name} is over the limit of {LARGEST_COUNT:,}")


@dataclass(frozen=True)
class Rules:
    """A task is done once its own confidence reaches the `target`, of which 1 turns stopping off.

    So the done labels are expected to beat the target, which leaves room for a confidence that is
    somewhat too high.
    """

    target: float = 0.95
    least: int = 0
    most: int | None = None

    def __post_init__(self) -> None:
        require(
            isinstance(self.target, Real) and 0 < self.target <= 1,
            f"the target accuracy is a share above 0 and at most 1, such as 0.95, not "
            f"{quoted(self.target)}",
        )
        require_count(self.least, "the least number of answers")
        if self.most is not None:
            require_count(self.most, "the most answers a task", max(self.least, 1))

    @property
    def stops(self) -> bool:
        return self.target < 1

    @property
    def limit(self) -> int:
        return self.most or LARGEST_COUNT

    def status(self, confidence: Floats, answers: Ints, least: Ints, mass: Floats) -> Ints:
        """`least` is each task's own least number of answers, and `mass` its Σs² so far."""
        status = np.where(answers >= self.limit, REVIEW if self.stops else DONE, OPEN)
        if self.stops:
            enough = PATIENCE * max(math.log(self.target / (1 - self.target)), 2)
            tried = (answers >= FEWEST_TRIED) & (mass >= enough) | (answers >= MOST_TRIED)
            # Whoever sets a most number of answers has said how long to try.
            status[tried & (self.most is None)] = REVIEW
            status[confidence >= self.target] = DONE
        return np.where(answers < least, OPEN, status)
