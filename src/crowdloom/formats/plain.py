"""What files of any layout hold, as the plain tables."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from crowdloom.data.ticks import ticks_text
from crowdloom.data.vocabulary import as_text
from crowdloom.formats.answers import read_hauls
from crowdloom.formats.exports.platforms import IsHistory
from crowdloom.formats.haul import Haul, joined
from crowdloom.formats.history import read_history
from crowdloom.formats.label_map import read_label_map, relabelled, with_label_map_read
from crowdloom.formats.labelled import golds_of
from crowdloom.formats.labels import label_key
from crowdloom.formats.options import TableOptions
from crowdloom.formats.questions import Asked, blank_note, split_questions
from crowdloom.formats.reading import TableLike
from crowdloom.formats.table import Table, has_ids
from crowdloom.formats.ticks import renamed_ticks, split_cells
from crowdloom.wording import counted, quoted

PLAIN_TABLES = ("answers", "gold", "tasks", "skipped", "history")
Converted = tuple[dict[str, pl.DataFrame], list[str]]


def plain_tables(given: Sequence[TableLike], options: TableOptions) -> Converted:
    """Those of `PLAIN_TABLES` that have rows, and the lines of a summary."""
    options = with_label_map_read(options)
    try:
        hauls = read_hauls(given, options)
    except IsHistory:
        return _history([read_history(table, "history", options) for table in given])
    return _answers(hauls, options)


def _history(tables: Sequence[Table]) -> Converted:
    def plain(frame: pl.DataFrame) -> pl.DataFrame:
        dates = (
            [pl.col("day").floor().cast(pl.Int32).cast(pl.Date).alias("date")]
            if "day" in frame
            else []
        )
        return frame.select(
            pl.col("worker", "task").cast(pl.String), "count", pl.col("^place$"), *dates
        )

    history = pl.concat((plain(table.frame) for table in tables), how="diagonal")
    history = history.drop("count") if (history["count"] == 1).all() else history
    counts = (
        f"A history of {counted(len(history), 'observation')} by "
        f"{counted(history['worker'].n_unique(), 'worker')} of "
        f"{counted(history['task'].n_unique(), 'task')}."
    )
    return {"history": history}, [counts, *(note for table in tables for note in table.notes)]


def _answers(hauls: Sequence[Haul], options: TableOptions) -> Converted:
    read, renamed = [haul.answers for haul in hauls], read_label_map(options)
    questions, unasked, notes = split_questions(read, renamed, options)
    several, lines = len(questions) > 1, []

    def plain(table: Table, question: Asked) -> pl.DataFrame:
        frame = pl.DataFrame(as_text(c) if c.name != "seconds" else c for c in table.frame)
        if question.kind == "multi":
            frame = frame.with_columns(_as_lists(frame["label"], renamed, options.exact_labels))
        return frame.with_columns(question=pl.lit(question.name)) if several else frame

    frames = []
    for question in questions:
        frame = pl.concat((plain(table, question) for table in question.tables), how="diagonal")
        lines.append(_counts(frame, question, several))
        typed = question.typed or question.kind != "choice"
        frames.append(frame.with_columns(question_type=pl.lit(question.kind)) if typed else frame)
        if question.kind == "ordered" and question.options.classes is not None:
            notes.append(
                "The table does not keep the order of a scale's words; give --order again."
            )
    answers = pl.concat(frames, how="diagonal")
    order = ("task", "worker", "label", "question", "question_type", "seconds")
    answers = answers.select(
        name for name in order if name in answers and (name in order[:3] or answers[name].count())
    )

    golds, tables = [], golds_of(hauls, None, questions, options)
    for question in (q for q in questions if q.name in tables):
        own = tables[question.name]
        if question.kind != "multi":
            own = relabelled(own, renamed, options.exact_labels)
        golds.append(plain(own, question))
    blanks = [*unasked, *(table for question in questions for table in question.blanks)]
    skips = [t.where(has_ids(t)) for t in (*blanks, *filter(None, (h.skipped for h in hauls)))]
    skipped = joined(
        [replace(t, frame=pl.DataFrame([as_text(t.frame[r]) for r in order[:2]])) for t in skips],
        *order[:2],
    )
    tasks = joined([haul.tasks for haul in hauls], "task")
    beside: dict[str, Any] = {
        "gold": pl.concat(golds) if golds else None,
        "tasks": tasks
        and (
            tasks.frame
            if tasks.frame.width > 1 or len(tasks.frame) > answers["task"].n_unique()
            else None
        ),
        "skipped": skipped and skipped.frame.with_columns(label=pl.lit(None, pl.String)),
    }
    said = [note for table in read for note in table.notes]
    found = {name: table for name, table in beside.items() if table is not None}
    return {"answers": answers, **found}, [*lines, *said, *notes, *blank_note(blanks)]


def _as_lists(labels: pl.Series, renamed: Mapping[str, str], exact: bool) -> pl.Series:
    spellings = labels.unique().sort().to_list()
    lists = [ticks_text(dict.fromkeys(names)) for names in renamed_ticks(spellings, renamed, exact)]
    return labels.replace(spellings, lists) if spellings else labels


def _counts(frame: pl.DataFrame, question: Asked, named: bool) -> str:
    labels = frame["label"].unique().to_list()
    names = (
        [n for ticked in split_cells(labels) for n in ticked]
        if question.kind == "multi"
        else labels
    )
    distinct = len({label_key(name, question.options.exact_labels) for name in names})
    return (
        f"{f'Question {quoted(question.name)}: ' if named else ''}{counted(len(frame), 'answer')} "
        f"from {counted(frame['worker'].n_unique(), 'worker')} on "
        f"{counted(frame['task'].n_unique(), 'task')}, with "
        f"{counted(distinct, 'option' if question.kind == 'multi' else 'label')}."
    )
