"""Answers, gold and tasks tables, checked and coded as one project."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from crowdloom.data.answers import NO_GOLD, Answers
from crowdloom.data.arrays import Ints
from crowdloom.data.project import Content, Project
from crowdloom.data.vocabulary import UNKNOWN, Vocabulary, as_text, is_plain, join
from crowdloom.errors import InputError, require
from crowdloom.formats.ids import lookalike_notes, no_match, refuse_near_misses
from crowdloom.formats.labels import (
    coded_labels,
    find_classes,
    label_key,
    refuse_foreign_labels,
    with_labels,
)
from crowdloom.formats.options import TableOptions
from crowdloom.formats.reading import TableLike, read_table, with_roles
from crowdloom.formats.table import Table, is_blank, matching
from crowdloom.formats.workers import read_groups
from crowdloom.wording import counted, quoted, some


def read_project(
    answers: Sequence[TableLike],
    tasks: TableLike | None,
    sources: Sequence[TableLike],
    gold: TableLike | None,
    options: TableOptions,
    workers: TableLike | None = None,
) -> Project:
    return project_of(read_answers(answers, options), options, tasks, sources, gold, workers)


def read_answers(answers: Sequence[TableLike], options: TableOptions) -> list[Table]:
    require(len(answers) > 0, "no answers table was given")
    return [read_table(source, "answers", options, "task", "worker", "label") for source in answers]


def project_of(
    read: Sequence[Table],
    options: TableOptions,
    tasks: TableLike | None = None,
    sources: Sequence[TableLike] = (),
    gold: TableLike | None = None,
    workers: TableLike | None = None,
    may_be_empty: bool = False,
) -> Project:
    """From tables that have been read, each with the columns task, worker and label."""
    require(tasks is not None or not sources, "a source needs the project's own tasks table too")
    refuse_several_questions(read)
    tables = [_answer_rows(table, options) for table in read]
    n_rows = sum(len(table.frame) for table in tables)
    require(
        n_rows > 0 or may_be_empty,
        f"{read[0].name}: no answers: no row below the header has a label",
    )
    known = None if gold is None else read_labelled(gold, "gold", options)

    classes = find_classes(tables, known, options)
    labelled = tables if known is None else [*tables, known]
    labels = [coded_labels(table, classes.vocabulary, options.exact_labels) for table in labelled]
    if options.classes is None:
        refuse_foreign_labels(labelled, labels)
    label = labels[0] if len(tables) == 1 else np.concatenate(labels[: len(tables)])
    task_ids, task = _coded(tables, "task")
    worker_ids, worker = _coded(tables, "worker")
    notes = [
        *classes.notes,
        *lookalike_notes(task_ids, "task"),
        *lookalike_notes(worker_ids, "worker"),
    ]
    all_tasks = task_ids
    if blanks := sum(len(table.frame) for table in read) - n_rows:
        notes.append(f"Skipped {counted(blanks, 'row')} with a blank label.")
        # A task may have only blank labels, and its owner still expects a row for it.
        all_tasks = task_ids.extended(join([_asked(table) for table in read]))
    described = None if tasks is None else read_tasks(tasks, "tasks", options)
    for table in filter(None, (described, known)):
        refuse_near_misses(table, task_ids)
        all_tasks = all_tasks.extended(table.frame["task"])
    if described is not None and n_rows:
        notes += _overlap(described, task_ids)

    shape = (len(all_tasks), len(worker_ids), len(classes.vocabulary))
    require(np.prod(shape, dtype=float) < 2**63, "too many tasks, workers and classes at once")
    coded, repeats = _one_voice(task, worker, label, shape, options)
    if known is not None:
        coded, gold_note = _with_gold(
            coded, all_tasks.codes(known.frame["task"]), labels[-1], classes.vocabulary
        )
        notes.append(gold_note)
    groups, group_notes = (
        (None, []) if workers is None else read_groups(workers, worker_ids, options)
    )
    columns = [] if described is None else described.frame.columns
    return Project(
        coded,
        all_tasks,
        worker_ids,
        classes.vocabulary,
        content=None if described is None else content_of(described),
        content_tasks=None if described is None else all_tasks.codes(described.frame["task"]),
        sources=tuple(
            _source(s, f"source {n}", columns, options) for n, s in enumerate(sources, 1)
        ),
        notes=(*notes, *repeats, *group_notes),
        groups=groups,
    )


def answer_codes(project: Project, table: Table, options: TableOptions) -> tuple[Ints, Ints]:
    """The task code and the class of each row of one of the project's tables, all labelled."""
    tasks = project.tasks.codes(table.frame["task"])
    return tasks, coded_labels(table, project.classes, options.exact_labels)


def file_order(project: Project, read: Sequence[Table], options: TableOptions) -> Ints:
    """The project's answers, one for each pair, in the order of the tables' rows."""
    tables, answers = [with_labels(table, options) for table in read], project.answers
    task, worker = (join([table.frame[role] for table in tables]) for role in ("task", "worker"))
    width = np.int64(answers.n_workers)
    keys = pl.Series(project.tasks.codes(task) * width + project.workers.codes(worker))
    return np.searchsorted(answers.task * width + answers.worker, keys.unique(maintain_order=True))


def read_labelled(source: TableLike, what: str, options: TableOptions) -> Table:
    """A gold or truth table, with one row for each task that has a label."""
    table = with_labels(
        read_table(source, what, options, "task", "label"), replace(options, blank_label=None)
    )
    require(len(table.frame) > 0, f"{table.name}: no row below the header has a label")
    table.refuse(is_blank(table.frame["task"]), "the task is blank")
    labels = as_text(table.frame["label"])
    keys = {name: label_key(name, options.exact_labels) for name in labels.unique()}
    pairs = pl.DataFrame({"task": table.frame["task"], "key": labels.replace_strict(keys)})
    table = table.where(pairs.select(pl.struct(pl.all()).is_first_distinct()).to_series())
    if clash := table.first_repeat("task"):
        first, second = clash
        raise table.error(
            second,
            f"the {what} contradicts itself: task {quoted(table.frame[second, 'task'])} is "
            f"{quoted(table.frame[second, 'label'])} here, but "
            f"{quoted(table.frame[first, 'label'])} in row {table.rows[first]}",
        )
    return table


def read_tasks(source: TableLike, what: str, options: TableOptions) -> Table:
    """A tasks table, with one row a task."""
    return _one_row_each(read_table(source, what, options, "task"))


def content_of(table: Table) -> Content:
    ids = table.frame.get_column("task", default=None)
    columns = _unnested(table.frame.drop("task", strict=False))
    return Content(table.name, columns, table.rows, ids, table.folder, table.decimal_comma)


def table_of(content: Content) -> Table:
    """The reverse of `content_of`."""
    frame = pl.DataFrame([*([] if content.ids is None else [content.ids]), *content.columns])
    return Table(content.name, frame, content.rows, content.folder, content.decimal_comma)


def _unnested(frame: pl.DataFrame) -> pl.DataFrame:
    """JSON such as {"p": {"cat": 0.9}} gives the column p.cat."""
    if not any(isinstance(kind, pl.Struct) and kind.fields for kind in frame.dtypes):
        return frame
    columns: dict[str, pl.Series] = {}
    for column in frame:
        if isinstance(column.dtype, pl.Struct):
            columns |= {f"{column.name}.{field.name}": field for field in column.struct.unnest()}
        else:
            columns[column.name] = column
    return _unnested(pl.DataFrame(columns))


def _source(source: TableLike, what: str, columns: list[str], options: TableOptions) -> Content:
    table = read_table(source, what, options, likely=columns[:3])
    require(len(table.frame) > 0, f"{table.name}: no rows below the header")
    if matching(table.frame.columns, options.names("task")["task"]):
        table = _one_row_each(with_roles(table, options.names("task")))
    return content_of(table)


def _one_row_each(table: Table) -> Table:
    require(len(table.frame) > 0, f"{table.name}: no rows below the header")
    table.refuse(is_blank(table.frame["task"]), "the task is blank")
    if not table.frame["task"].is_duplicated().any():
        return table
    if found := matching(table.frame.columns, ["feature"]):
        table = _features_as_lists(table, table.frame[:, found[0]])
    table = table.where(table.frame.hash_rows().is_first_distinct())
    if clash := table.first_repeat("task"):
        first, second = clash
        task = quoted(table.frame[second, "task"])
        cause = f"task {task} has other content in row {table.rows[first]}"
        if found and table.frame.width > 2:
            cause += ". A table with a row for each feature has no columns but task and feature."
        raise table.error(second, cause)
    return table


def _features_as_lists(table: Table, features: pl.Series) -> Table:
    """The long form has a row for each feature of a task, and nothing else."""
    others = table.frame.drop("task", features.name)
    if not all(is_blank(column).all() for column in others):
        return table
    if not is_plain(features):
        return table
    long = table.frame.select("task", feature=as_text(features), row=table.rows)
    lists = long.group_by("task", maintain_order=True).agg("feature", pl.col("row").first())
    return replace(table, frame=lists.drop("row"), rows=lists["row"])


def _answer_rows(table: Table, options: TableOptions) -> Table:
    table = with_labels(table, options)
    for role in ("task", "worker"):
        table.refuse(is_blank(table.frame[role]), f"there is a label, but the {role} is blank")
    return replace(table, frame=table.frame.select("task", "worker", "label"))


def refuse_several_questions(tables: Sequence[Table]) -> None:
    """Some exports repeat each task's own wording in a question column, which is harmless."""
    found = [
        pl.DataFrame({"task": as_text(table.frame["task"]), "question": as_text(question)})
        .with_columns(file=number)
        .filter(~is_blank(question))
        for number, table in enumerate(tables)
        for place in matching(table.frame.columns, ["question"])
        if not (question := table.frame[:, place]).dtype.is_nested()
    ]
    if not found:
        return
    asked = pl.concat(found).unique(["task", "question"], keep="first", maintain_order=True)
    if len(second := asked.filter(~pl.col("task").is_first_distinct())):
        raise InputError(
            f"{tables[second[0, 'file']].name}: the question column gives a task several "
            "questions. Aggregate one question at a time."
        )


def _asked(table: Table) -> pl.Series:
    """The tasks that some worker was given. A footnote in the first column has no worker."""
    tasks = table.frame["task"]
    return tasks.filter(~is_blank(tasks) & ~is_blank(table.frame["worker"]))


def _coded(tables: list[Table], role: str) -> tuple[Vocabulary, Ints]:
    column = join([table.frame[role] for table in tables])
    vocabulary = Vocabulary.of(column)
    return vocabulary, vocabulary.codes(column)


def _overlap(described: Table, answered: Vocabulary) -> list[str]:
    matched = np.count_nonzero(answered.codes(described.frame["task"]) != UNKNOWN)
    if not matched:
        raise no_match(described, answered)
    lacking = len(answered) - int(matched)
    return [f"{described.name} lacks {counted(lacking, 'answered task')}."] if lacking else []


def _one_voice(
    task: Ints, worker: Ints, label: Ints, shape: tuple[int, int, int], options: TableOptions
) -> tuple[Answers, list[str]]:
    n_rows = len(task)
    if options.repeats in ("first", "last"):
        pair = pl.Series(task.astype(np.int64) * shape[1] + worker)
        first = options.repeats == "first"
        keep = (pair.is_first_distinct() if first else pair.is_last_distinct()).to_numpy()
        task, worker, label = task[keep], worker[keep], label[keep]
    answers = Answers.from_rows(
        task, worker, label, shape=shape, share_voice=options.repeats != "all"
    )
    repeats = n_rows - round(answers.weight.sum())
    if not repeats:
        return answers, []
    rule = "they share one voice" if options.repeats == "share" else f"the {options.repeats} counts"
    return answers, [f"Found {counted(repeats, 'repeated answer')} by a worker on a task: {rule}."]


def _with_gold(
    answers: Answers, gold_tasks: Ints, labels: Ints, classes: Vocabulary
) -> tuple[Answers, str]:
    gold = np.full(answers.n_tasks, NO_GOLD)
    gold[gold_tasks] = labels
    answered = int(np.count_nonzero(answers.voices[gold_tasks]))
    note = f"Gold: {counted(len(gold_tasks), 'task')}, {answered:,} of them with answers."
    if len(answers) and len(unvoted := np.setdiff1d(labels, answers.label)):
        note += f" Nobody voted for {some(classes.decode(unvoted).to_list())}."
    return replace(answers, gold=gold), note
