"""Prodigy's JSON Lines: one line for each decision."""

from collections.abc import Sequence
from typing import Any

from msgspec import Struct, field

from crowdloom.formats.exports.content import Contents
from crowdloom.formats.exports.export import Collector, Export, ticked
from crowdloom.formats.options import TableOptions
from crowdloom.formats.reading import Source

NAMES = {
    "input_hash": "_input_hash",
    "task_hash": "_task_hash",
    "annotator": "_annotator_id",
    "session": "_session_id",
    "view": "_view_id",
}
CHOICE, VERDICT = "accept", "answer"


class Line(Struct, rename=NAMES, gc=False):
    answer: str
    input_hash: int | str | None = None
    task_hash: int | str | None = None
    annotator: str | None = None
    session: str | None = None
    view: str | None = None
    accept: list[str | int | float] | None = None
    options: list[Any] | None = None
    config: dict[str, Any] = field(default_factory=dict)
    text: Any = None
    image: Any = None
    label: Any = None
    meta: Any = None
    user_input: Any = None
    spans: Any = None

    @property
    def is_choice(self) -> bool:
        """Yes-or-no tasks may name the choice view too, or have an empty list of options."""
        return bool(self.options or self.accept)


def recognises(header: Sequence[str]) -> bool:
    return "answer" in header and bool({"_input_hash", "_task_hash"} & {*header})


def read(source: Source, options: TableOptions) -> Export:
    """In a yes-or-no task, reject is an answer. In any other it voids the line."""
    lines = list(source.json().decoded(Line))
    choices = {(line.input_hash, line.task_hash) for _, line in lines if line.is_choice}
    by_input = len({text for text, _ in choices if text is not None}) == len(choices)
    work, contents = Collector(), Contents(source.name)
    for row, line in lines:
        manual = "manual" in (line.view or "") or line.view in ("relations", "text_input")
        manual = manual or (line.view == "blocks" and line.spans is not None)
        is_choice = line.is_choice
        task = (
            line.input_hash
            if line.task_hash is None or (is_choice and by_input)
            else line.task_hash
        )
        void = {"ignore": "skipped", "reject": "rejected" if is_choice else None}.get(line.answer)
        work.visit(row, task, line.annotator or line.session or source.title, void=void)
        asked = None if is_choice else line.label
        contents.add(
            row, task, {"text": line.text, "image": line.image, "asked": asked, "meta": line.meta}
        )
        if line.user_input:
            work.refused["user_input"] = "text"
        if manual:
            work.refused["spans" if line.spans else str(line.view)] = "spans, boxes or text"
        if is_choice:
            several = line.config.get("choice_style") == "multiple"
            work.types[CHOICE] = "multi" if several else work.types.get(CHOICE, "choice")
            work.answer(CHOICE, ticked(line.accept or ()))
        elif not manual:
            work.types[VERDICT] = "choice"
            work.answer(VERDICT, line.answer)
    return work.export(contents.table())
