"""The one loop that runs every iterative model."""

from collections.abc import Callable
from dataclasses import dataclass

from crowdloom.driver.progress import track
from crowdloom.errors import require


@dataclass(frozen=True)
class Stopping:
    """Stop when a round moves the objective by less than `tolerance`, or after `rounds`."""

    rounds: int
    tolerance: float

    def __post_init__(self) -> None:
        require(self.rounds >= 1, f"rounds must be at least 1, not {self.rounds}")
        require(self.tolerance >= 0, f"tolerance must be 0 or more, not {self.tolerance}")


@dataclass(frozen=True)
class Run[State]:
    state: State
    objectives: tuple[float, ...]
    converged: bool


def iterate[State](
    step: Callable[[State], tuple[State, float]], state: State, stopping: Stopping, title: str
) -> Run[State]:
    """Repeat `step`, which gives the next state and its objective per row of data."""
    objectives: list[float] = []
    with track(title, stopping.rounds) as advance:
        for _ in range(stopping.rounds):
            state, objective = step(state)
            objectives.append(float(objective))
            if len(objectives) > 1 and abs(objective - objectives[-2]) < stopping.tolerance:
                return Run(state, tuple(objectives), converged=True)
            advance()
    return Run(state, tuple(objectives), converged=False)
