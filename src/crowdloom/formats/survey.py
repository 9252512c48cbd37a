"""Answers, gold and tasks tables, checked and coded as one survey."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from crowdloom.data.answers import Answers
from crowdloom.data.arrays import Bools, Floats, Ints
from crowdloom.data.project import Project
from crowdloom.data.survey import Survey
from crowdloom.data.vocabulary import UNKNOWN, Vocabulary, as_text, join
from crowdloom.errors import require
from crowdloom.formats.answers import read_hauls
from crowdloom.formats.coding import coded_question
from crowdloom.formats.haul import Haul, joined
from crowdloom.formats.ids import lookalike_notes, no_match, refuse_near_misses
from crowdloom.formats.label_map import read_label_map, with_label_map_read
from crowdloom.formats.labelled import golds_of, read_labelled
from crowdloom.formats.options import TableOptions
from crowdloom.formats.questions import blank_note, split_questions
from crowdloom.formats.reading import TableLike
from crowdloom.formats.table import Table, has_ids
from crowdloom.formats.tasks import content_of, read_source, read_tasks
from crowdloom.formats.workers import read_groups
from crowdloom.wording import counted


def read_survey(
    answers: Sequence[TableLike],
    tasks: TableLike | None,
    sources: Sequence[TableLike],
    gold: TableLike | None,
    options: TableOptions,
    workers: TableLike | None = None,
    may_be_empty: bool = False,
) -> Survey:
    options = with_label_map_read(options)
    return survey_of(
        read_hauls(answers, options), options, tasks, sources, gold, workers, may_be_empty
    )


def survey_of(
    hauls: Sequence[Haul],
    options: TableOptions,
    tasks: TableLike | None = None,
    sources: Sequence[TableLike] = (),
    gold: TableLike | None = None,
    workers: TableLike | None = None,
    may_be_empty: bool = False,
) -> Survey:
    """A tasks table that is given replaces the content that came with the answers."""
    read, renamed = [haul.answers for haul in hauls], read_label_map(options)
    questions, unasked, left_out = split_questions(read, renamed, options)
    tables = [table for question in questions for table in question.tables]
    sizes = [sum(len(table.frame) for table in question.tables) for question in questions]
    require(
        sum(sizes) > 0 or may_be_empty,
        f"{read[0].name}: no answers: no row below the header has a label",
    )
    known = None if gold is None else read_labelled(gold, "gold", options)
    if not sum(sizes) and known is not None and "question" in known.frame:
        names = known.frame["question"].drop_nulls().unique(maintain_order=True)
        questions = [replace(questions[0], name=name) for name in names] or questions
        sizes = [0] * len(questions)
    golds = golds_of(hauls, known, questions, options)
    answered, task = _coded(tables, "task")
    worker_ids, worker = _coded(tables, "worker")
    notes = [note for table in (*read, *filter(None, [known])) for note in table.notes]
    notes += [*left_out, *lookalike_notes(answered, "task"), *lookalike_notes(worker_ids, "worker")]

    described = None if tasks is None else read_tasks(tasks, "tasks", options)
    found = joined([haul.tasks for haul in hauls], "task") if described is None else None
    blanks = [*unasked, *(table for question in questions for table in question.blanks)]
    notes += blank_note(blanks)
    skips = [*blanks, *filter(None, (haul.skipped for haul in hauls))]
    task_ids = answered
    if blanks:  # a task may have only blank labels, and its owner still expects a row for it
        task_ids = answered.extended(join([_asked(table) for table in blanks]))
    for table in filter(None, (described, known)):
        refuse_near_misses(table, answered)
    for table in filter(None, (described, *golds.values(), found)):
        task_ids = task_ids.extended(table.frame["task"])
    if described is not None:
        notes += [*described.notes, *(_overlap(described, answered) if len(answered) else [])]
    groups, group_notes = (
        (None, []) if workers is None else read_groups(workers, worker_ids, options)
    )
    shared = _shared(task_ids, worker_ids, described, found, sources, options)

    coded, stops = [], np.cumsum(sizes)
    for question, start, stop in zip(questions, stops - sizes, stops, strict=True):
        codes, own = (task[start:stop], worker[start:stop]), golds.get(question.name)
        listed = np.ones(len(task_ids), bool)
        if len(questions) > 1 or found is not None:
            named = [
                *map(_asked, question.blanks),
                *(t.frame["task"] for t in (described, own) if t),
            ]
            listed = _among(task_ids, codes[0], named)
        coded.append(
            coded_question(question, codes, own, replace(shared, groups=groups), renamed, listed)
        )
    return Survey(
        tuple(coded),
        (*dict.fromkeys(notes), *group_notes),
        _seconds(read, worker_ids),
        skipped=[table.frame.select("task", "worker") for table in skips],
        rows=(task, worker),
    )


def _shared(
    tasks: Vocabulary,
    workers: Vocabulary,
    described: Table | None,
    found: Table | None,
    sources: Sequence[TableLike],
    options: TableOptions,
) -> Project:
    """What all questions have in common, as a project with no answers."""
    nothing = np.zeros(0, np.int32)
    answers = Answers.from_rows(nothing, nothing, nothing, shape=(len(tasks), len(workers), 1))
    project = Project(answers, tasks, workers, Vocabulary(pl.Series(dtype=pl.String)))
    table = described or (
        found if found and found.frame.width > 1 and options.export_content else None
    )
    require(table is not None or not sources, "a source needs the project's own tasks table too")
    if table is None:
        return project
    columns = table.frame.columns
    return replace(
        project,
        content=replace(content_of(table), found=described is None),
        content_tasks=tasks.codes(table.frame["task"]),
        sources=tuple(
            read_source(s, f"source {n}", columns, options) for n, s in enumerate(sources, 1)
        ),
    )


def _asked(table: Table) -> pl.Series:
    """The tasks that some worker was given. A footnote in the first column has no worker."""
    return table.frame["task"].filter(has_ids(table))


def _among(tasks: Vocabulary, codes: Ints, named: Sequence[pl.Series]) -> Bools:
    marked = np.zeros(len(tasks), bool)
    for some in (codes, *map(tasks.codes, named)):
        marked[some] = True
    return marked


def _coded(tables: Sequence[Table], role: str) -> tuple[Vocabulary, Ints]:
    column = join([table.frame[role] for table in tables])
    vocabulary = Vocabulary.of(column)
    return vocabulary, vocabulary.codes(column)


def _overlap(described: Table, answered: Vocabulary) -> list[str]:
    matched = np.count_nonzero(answered.codes(described.frame["task"]) != UNKNOWN)
    if not matched:
        raise no_match(described, answered)
    lacking = len(answered) - int(matched)
    return [f"{described.name} lacks {counted(lacking, 'answered task')}."] if lacking else []


def _seconds(tables: Sequence[Table], workers: Vocabulary) -> Floats | None:
    timed = [
        pl.DataFrame([as_text(table.frame["worker"]), table.frame["seconds"]])
        for table in tables
        if "seconds" in table.frame
    ]
    if not timed:
        return None
    medians = (
        pl.concat(timed).filter(pl.col("seconds").is_between(0, 1e9)).group_by("worker").median()
    )
    codes, seconds = workers.codes(medians["worker"]), np.full(len(workers), np.nan)
    seconds[codes[codes != UNKNOWN]] = medians["seconds"].to_numpy()[codes != UNKNOWN]
    return seconds
