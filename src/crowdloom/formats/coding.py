"""One question's answers and gold as integer codes."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from crowdloom.data.answers import NO_GOLD, Answers
from crowdloom.data.arrays import Bools, Ints
from crowdloom.data.project import Project
from crowdloom.data.survey import Question
from crowdloom.data.vocabulary import Vocabulary, as_text, join
from crowdloom.errors import require
from crowdloom.formats.label_map import relabelled
from crowdloom.formats.labels import coded_labels, find_classes, refuse_foreign_labels, with_labels
from crowdloom.formats.options import TableOptions
from crowdloom.formats.questions import Asked
from crowdloom.formats.table import Table
from crowdloom.formats.ticks import Ticks, options_of
from crowdloom.wording import counted, some

MOST_CELLS = 300_000_000  # answers times options


def coded_question(
    asked: Asked,
    codes: tuple[Ints, Ints],
    gold: Table | None,
    shared: Project,
    renamed: Mapping[str, str],
    listed: Bools,
) -> Question[Project]:
    """`codes` are the task and the worker of each answer. `shared` has all but the answers."""
    if asked.kind == "multi":
        return _ticked(asked, codes, gold, shared, renamed, listed)
    options, exact = asked.options, asked.options.exact_labels
    if gold is not None:
        gold = with_labels(relabelled(gold, renamed, exact), replace(options, blank_label=None))
    classes = find_classes(asked.tables, gold, options, asked.typed)
    labelled = asked.tables if gold is None else [*asked.tables, gold]
    labels = [coded_labels(table, classes.vocabulary, exact) for table in labelled]
    if options.classes is None:
        refuse_foreign_labels(labelled, labels)
    label = labels[0] if len(asked.tables) == 1 else np.concatenate(labels[: len(asked.tables)])
    answers, notes = _one_voice(*codes, label, shared, len(classes.vocabulary), options)
    if gold is not None:
        answers = _with_gold(answers, shared.tasks.codes(gold.frame["task"]), labels[-1])
        unvoted = np.setdiff1d(labels[-1], answers.label) if len(answers) else labels[-1][:0]
        notes.insert(0, _gold_note(answers, classes.vocabulary.decode(unvoted).to_list()))
    part = replace(
        shared,
        answers=answers,
        classes=classes.vocabulary,
        notes=(*classes.notes, *notes),
        ordered=asked.kind == "ordered",
    )
    return Question(asked.name, asked.kind, (part,), listed)


def _ticked(
    asked: Asked,
    codes: tuple[Ints, Ints],
    gold: Table | None,
    shared: Project,
    renamed: Mapping[str, str],
    listed: Bools,
) -> Question[Project]:
    options, exact = asked.options, asked.options.exact_labels
    given = join([as_text(table.frame["label"]) for table in asked.tables])
    known = given.clear() if gold is None else as_text(gold.frame["label"])
    ticks = Ticks.of(pl.concat([given, known]), renamed, exact)
    names = options_of(ticks.names, options.classes, exact, asked.place)
    require(
        len(names) * len(given) <= MOST_CELLS,
        f"{asked.place}: answers times options are over the limit of {MOST_CELLS:,}",
    )
    require(
        bool(names) or given.is_empty(),
        f"{asked.place}: nobody ticked anything. Declare the options with --classes.",
    )
    parts: list[Project] = []
    gold_tasks = None if gold is None else shared.tasks.codes(gold.frame["task"])
    for key, name in (names or {"": "ticked"}).items():
        ticked = ticks.ticked(key).astype(np.int32)
        answers, notes = _one_voice(*codes, ticked[: len(given)], shared, 2, options)
        if gold_tasks is not None:
            answers = _with_gold(answers, gold_tasks, ticked[len(given) :])
            notes.insert(0, _gold_note(answers, []))
        classes = Vocabulary(pl.Series([f"not {name}", name]))
        parts.append(replace(shared, answers=answers, classes=classes, notes=tuple(notes)))
    forced = bool(names) and all(ticks.keys)
    return Question(
        asked.name, "multi", tuple(parts), listed, tuple(names.values()) or ("ticked",), forced
    )


def _one_voice(
    task: Ints, worker: Ints, label: Ints, shared: Project, n_classes: int, options: TableOptions
) -> tuple[Answers, list[str]]:
    n_rows, shape = len(task), (len(shared.tasks), len(shared.workers), n_classes)
    require(np.prod(shape, dtype=float) < 2**63, "too many tasks, workers and classes at once")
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


def _with_gold(answers: Answers, tasks: Ints, labels: Ints) -> Answers:
    gold = np.full(answers.n_tasks, NO_GOLD)
    gold[tasks] = labels
    return replace(answers, gold=gold)


def _gold_note(answers: Answers, unvoted: Sequence[object]) -> str:
    voices = answers.voices[answers.gold != NO_GOLD]
    note = (
        f"Gold: {counted(len(voices), 'task')}, {np.count_nonzero(voices):,} of them with answers."
    )
    return note + (f" Nobody voted for {some(unvoted)}." if unvoted else "")
