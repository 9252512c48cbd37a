"""How tables are read. Each option overrides one of the default rules."""

import codecs
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, get_args

from crowdloom.data.dates import DateOrder
from crowdloom.data.vocabulary import fold
from crowdloom.errors import InputError, require
from crowdloom.wording import quoted

Repeats = Literal["share", "first", "last", "all"]
_ANSWERS = ("task", "worker", "label")
_HISTORY = ("count", "place", "date")


@dataclass(frozen=True)
class TableOptions:
    """The reading rules that the public functions take as keywords.

    task_column, worker_column, label_column: what the three columns are called.
    classes: every allowed label, in order; it may hold ones that nobody voted for.
    missing: further spellings of "no answer", such as "NA".
    blank_label: a label for blank cells, which are otherwise skipped.
    exact_labels: keep apart spellings that differ in case, outer spaces or 1.0 for 1.
    exact_ids: keep the outer spaces of a text file's ids, and 1.0 apart from 1.
    label_map: old labels with their new names, as a dictionary or a table of two columns.
    repeats: a worker's answers on one task "share" a voice; or the "first", "last" or "all" count.
    raw_csv: neither strip nor add the apostrophe that keeps a cell from running as a formula.
    encoding: that of the text files which are not UTF-8; by default it is detected.
    sheet: the sheet of a workbook that holds the answers or the history.
    questions: the questions to take, or the columns that hold them; by default all.
    multi: the questions that are tick-all-that-apply; True for all.
    ordered: the classes are a scale, in the order of `classes` or of their numbers.
    order: a scale's classes from low to high, or a dictionary of such lists by question.
    raters: the columns of a wide table that hold answers, by name or by letter.
    worker_per_file: each file is the work of one person.
    predictions: an export's model predictions join as workers.
    export_content: use the task content that comes with the answers.
    count_column, place_column, date_column: a history's optional columns; "" for none.
    date_order: "dmy", "mdy" or "ymd", for dates such as 01/02/03.
    """

    task_column: str = "task"
    worker_column: str = "worker"
    label_column: str = "label"
    classes: Sequence[object] | None = None
    missing: Sequence[str] = ()
    blank_label: str | None = None
    exact_labels: bool = False
    exact_ids: bool = False
    label_map: Any = None
    repeats: Repeats = "share"
    raw_csv: bool = False
    encoding: str | None = None
    sheet: str | None = None
    questions: Sequence[str] = ()
    multi: bool | Sequence[str] = ()
    ordered: bool = False
    order: Sequence[object] | Mapping[str, Sequence[object]] | None = None
    raters: Sequence[str] = ()
    worker_per_file: bool = False
    predictions: bool = False
    export_content: bool = True
    count_column: str | None = None
    place_column: str | None = None
    date_column: str | None = None
    date_order: DateOrder | None = None

    def __post_init__(self) -> None:
        choices = get_args(Repeats)
        require(
            self.repeats in choices,
            f"repeats must be one of {', '.join(choices)}, not {quoted(self.repeats)}",
        )
        require(
            self.date_order in (None, *get_args(DateOrder)),
            f"date_order must be dmy, mdy or ymd, not {quoted(self.date_order)}",
        )
        names = [fold(name) for name in self.columns.values()]
        require(
            len(set(names[:3])) == 3,
            "the task, worker and label columns must be three different columns",
        )
        require(
            all(names.count(name) == 1 for name in names if name),
            "the count, place and date columns must each be a column of its own",
        )
        require(
            not any(isinstance(given, str | int | float) for given in (self.classes, self.missing)),
            "classes and missing each take a list, not one value",
        )
        scales = self.order.values() if isinstance(self.order, Mapping) else [self.order]
        require(
            not any(isinstance(given, str | int | float) for given in (*scales, self.raters)),
            "order and raters each take a list, not one value",
        )
        for name in ("questions", "multi"):
            if isinstance(one := getattr(self, name), str):
                object.__setattr__(self, name, (one,))
        try:
            codecs.decode(b"", self.encoding or "utf-8").strip("")
        except LookupError, TypeError:
            raise InputError(f"unknown encoding {quoted(self.encoding)}; try cp1252") from None

    @property
    def columns(self) -> dict[str, str]:
        """The name of each role's column, where it has one. A pandas frame's may be numbers."""
        names = {role: getattr(self, f"{role}_column") for role in (*_ANSWERS, *_HISTORY)}
        return {role: str(name) for role, name in names.items() if name is not None}

    def names(self, *roles: str) -> dict[str, tuple[str, ...]]:
        """The names that each column may have: the caller's first, then the standard one."""
        given = self.columns
        if set(roles) == set(_ANSWERS):  # the answers themselves
            return {role: (given[role],) for role in roles}
        return {role: tuple(dict.fromkeys([given[role], role])) for role in roles}

    def is_multi(self, question: str | None) -> bool:
        """A question with no name goes by that of its column."""
        if isinstance(self.multi, bool):
            return self.multi
        return fold(question or self.columns["label"]) in map(fold, self.multi)

    def scale(self, question: str | None) -> Sequence[object] | None:
        if not isinstance(self.order, Mapping):
            return self.order
        scales = {fold(str(name)): scale for name, scale in self.order.items()}
        return scales.get(fold(question or self.columns["label"]))
