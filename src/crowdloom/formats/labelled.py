"""Gold and truth: tables of labels that are known to be right."""

from collections.abc import Sequence
from dataclasses import replace

from crowdloom.data.vocabulary import as_text, fold
from crowdloom.errors import InputError, require
from crowdloom.formats.haul import Haul, extra_text, joined
from crowdloom.formats.labels import label_key, with_labels
from crowdloom.formats.options import TableOptions
from crowdloom.formats.questions import Asked
from crowdloom.formats.reading import TableLike, open_table, with_roles
from crowdloom.formats.table import Table, is_blank
from crowdloom.formats.ticks import with_listed_labels
from crowdloom.wording import counted, quoted, some


def read_labelled(source: TableLike, what: str, options: TableOptions) -> Table:
    """The columns task and label, and question if it has one. Each task has one row a question."""
    wanted = options.names("task", "label")
    table = with_roles(
        with_listed_labels(open_table(source, what, options, wanted), wanted), wanted
    )
    asked = [] if (question := extra_text(table, "question")) is None else [question]
    rows = replace(table, frame=table.frame.select("task", "label", *asked))
    table = with_labels(_blanks_as_empty(rows, options), replace(options, blank_label=None))
    require(len(table.frame) > 0, f"{table.name}: no row below the header has a label")
    table.refuse(is_blank(table.frame["task"]), "the task is blank")
    if blanks := len(rows.frame) - len(table.frame):
        table = table.noting(f"skipped {counted(blanks, 'row')} with a blank label.")
    return once_each(table, what, options.exact_labels)


def _blanks_as_empty(table: Table, options: TableOptions) -> Table:
    """As in the answers: where options are typed and not listed, a blank ticks none."""
    labels, asked = table.text("label"), table.text("question")
    if not options.multi or labels.str.starts_with("[").any():
        return table
    multi = asked.is_in([name for name in asked.drop_nulls().unique() if options.is_multi(name)])
    empty = multi.fill_null(options.is_multi(None)) & labels.is_null()
    return table.with_column(labels.set(empty, "[]")) if empty.any() else table


def once_each(table: Table, what: str, exact: bool) -> Table:
    labels = as_text(table.frame["label"])
    keys = {name: label_key(name, exact) for name in labels.unique()}
    about = table.frame.drop("label")
    table = table.where(
        about.with_columns(labels.replace_strict(keys)).to_struct().is_first_distinct()
    )
    items = table.with_column(table.frame.drop("label").to_struct().rank("dense").rename("item"))
    if clash := items.first_repeat("item"):
        first, second = clash
        raise table.error(
            second,
            f"the {what} contradicts itself: task {quoted(table.frame[second, 'task'])} is "
            f"{quoted(table.frame[second, 'label'])} here, but "
            f"{quoted(table.frame[first, 'label'])} in row {table.rows[first]}",
        )
    return table


def golds_of(
    hauls: Sequence[Haul], known: Table | None, questions: Sequence[Asked], options: TableOptions
) -> dict[str | None, Table]:
    """The gold of each question. What the caller gives goes before what came with the answers."""
    found = joined([haul.gold for haul in hauls], "task", "question")
    if known is None and found is None:
        return {}
    labels = {question.name: question.labels for question in questions}
    given, beside = (
        {} if table is None else by_question(table, {**labels}, options.exact_labels, strict)
        for table, strict in ((known, not options.questions), (found, False))
    )
    merged = {name: joined([given.get(name), beside.get(name)], "task") for name in labels}
    return {name: table for name, table in merged.items() if table is not None}


def by_question(
    table: Table, labels: dict[str | None, Sequence[str]], exact: bool, all_named: bool
) -> dict[str | None, Table]:
    """The rows for each of the questions, whose `labels` tell where a row names none.

    Rows for another question are refused if the questions are `all_named`, and else left out.
    """
    bare = replace(table, frame=table.frame.select("task", "label"))
    asked = table.frame.get_column("question", default=None)
    if None in labels:
        return {None: once_each(bare, "table", exact)}
    if asked is None or asked.is_null().all():
        return {_question_of(bare, labels, exact): bare}
    table.refuse(asked.is_null(), "the question is blank")
    folded = asked.replace_strict({name: fold(name) for name in asked.unique()})
    known = [fold(str(name)) for name in labels]
    if all_named and len(rows := (~folded.is_in(known)).arg_true()):
        cause = f"no answers to a question {quoted(asked[rows[0]])}; they are {some([*labels])}"
        raise table.error(rows[0], cause)
    parts = {name: bare.where(folded == key) for name, key in zip(labels, known, strict=True)}
    return {name: part for name, part in parts.items() if len(part.frame)}


def _question_of(table: Table, labels: dict[str | None, Sequence[str]], exact: bool) -> str | None:
    given = {label_key(name, exact) for name in as_text(table.frame["label"].unique())}
    fitting = [
        question
        for question, names in labels.items()
        if len(labels) == 1 or given.intersection(label_key(name, exact) for name in names)
    ]
    if len(fitting) != 1:
        raise InputError(
            f"{table.name}: there are several questions: {some([*labels])}. Say which a label is "
            "for in a question column, or pick one with --question."
        )
    return fitting[0]
