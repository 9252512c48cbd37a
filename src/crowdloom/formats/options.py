"""How tables are read. Each option overrides one of the default rules."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from crowdloom.data.vocabulary import fold
from crowdloom.errors import require
from crowdloom.wording import quoted

Repeats = Literal["share", "first", "last", "all"]


@dataclass(frozen=True)
class TableOptions:
    """The reading rules that `aggregate` and `evaluate` take as keywords.

    task_column, worker_column, label_column: what the three columns are called.
    classes: every allowed label, in order; it may hold ones that nobody voted for.
    missing: further spellings of "no answer", such as "NA".
    blank_label: a label for blank cells, which are otherwise skipped.
    exact_labels: keep apart spellings that differ in case, outer spaces or 1.0 for 1.
    repeats: a worker's answers on one task "share" a voice; or the "first", "last" or "all" count.
    raw_csv: neither strip nor add the apostrophe that keeps a cell from running as a formula.
    """

    task_column: str = "task"
    worker_column: str = "worker"
    label_column: str = "label"
    classes: Sequence[object] | None = None
    missing: Sequence[str] = ()
    blank_label: str | None = None
    exact_labels: bool = False
    repeats: Repeats = "share"
    raw_csv: bool = False

    def __post_init__(self) -> None:
        choices = get_args(Repeats)
        require(
            self.repeats in choices,
            f"repeats must be one of {', '.join(choices)}, not {quoted(self.repeats)}",
        )
        require(
            len({fold(name) for name in self._columns.values()}) == 3,
            "the task, worker and label columns must be three different columns",
        )
        require(
            not any(isinstance(given, str | int | float) for given in (self.classes, self.missing)),
            "classes and missing each take a list, not one value",
        )

    @property
    def _columns(self) -> dict[str, str]:
        # A pandas frame's columns may be numbered.
        return {role: str(getattr(self, f"{role}_column")) for role in ("task", "worker", "label")}

    def names(self, *roles: str) -> dict[str, tuple[str, ...]]:
        """The names that each column may have: the caller's first, then the standard one."""
        given = self._columns
        if set(roles) == set(given):  # the answers themselves
            return {role: (given[role],) for role in roles}
        return {role: tuple(dict.fromkeys([given[role], role])) for role in roles}
