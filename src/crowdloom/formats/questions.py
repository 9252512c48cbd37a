"""Which questions the answers are to, and of what kind each is."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import polars as pl

from crowdloom.data.survey import Kind
from crowdloom.data.vocabulary import as_text, fold, join
from crowdloom.errors import InputError, require
from crowdloom.formats.label_map import relabelled, unused_note
from crowdloom.formats.labels import free_text, is_number, label_key, with_labels, without_labels
from crowdloom.formats.options import TableOptions
from crowdloom.formats.table import Table, is_blank
from crowdloom.formats.ticks import are_lists, as_typed_ticks
from crowdloom.wording import counted, quoted, some

MOST_QUESTIONS = 1000
FEW_QUESTIONS = 20


@dataclass(frozen=True, eq=False)
class Asked:
    """One question's rows that have a label, and its `blanks`.

    It is `typed` if a file says of what kind it is. `options` has its classes, if declared.
    """

    name: str | None
    kind: Kind
    typed: bool
    tables: list[Table]
    blanks: list[Table]
    options: TableOptions

    @property
    def place(self) -> str:
        """For messages."""
        file = self.tables[0].name
        return file if self.name is None else f"{file}, question {quoted(self.name)}"

    @property
    def labels(self) -> list[str]:
        return as_text(join([table.frame["label"].unique() for table in self.tables])).to_list()


def split_questions(
    tables: Sequence[Table], renamed: Mapping[str, str], options: TableOptions
) -> tuple[list[Asked], list[Table], list[str]]:
    """The chosen questions in their order, the blank rows of none, and notes on those left out."""
    groups = _grouped(tables, options)
    unasked = [t.where(t.text("question").is_null()) for t in tables] if len(groups) > 1 else []
    require(len(groups) <= MOST_QUESTIONS, f"{tables[0].name}: over {MOST_QUESTIONS:,} questions")
    names = [name or options.columns["label"] for name in groups]
    scales = options.order if isinstance(options.order, Mapping) else ()
    for named in (
        *options.questions,
        *(() if isinstance(options.multi, bool) else options.multi),
        *scales,
    ):
        require(
            fold(str(named)) in map(fold, names) or not any(len(table.frame) for table in tables),
            f"{tables[0].name}: no question {quoted(named)}; it has {some(names, 20)}",
        )
    chosen = set(map(fold, options.questions))
    groups = {q: rows for q, rows in groups.items() if not chosen or q is None or fold(q) in chosen}
    asked = [_asked(name, rows, len(groups) > 1, renamed, options) for name, rows in groups.items()]
    kept, notes = [], unused_note(tables, renamed, options.exact_labels)
    if len(asked) == 1:
        return asked, unasked, notes
    require(
        options.order is None or any(question.kind == "ordered" for question in asked),
        f"{tables[0].name}: no question has the labels of --order; they are {some(names, 20)}",
    )
    for question in asked:
        if not any(len(table.frame) for table in question.tables):
            notes.append(f"Left out the question {quoted(question.name)}, which nobody answered.")
        elif not chosen and _is_free_text(question):
            notes.append(f"Left out the question {quoted(question.name)}, which is free text.")
        else:
            kept.append(question)
    return kept or asked[:1], unasked, notes


def _grouped(tables: Sequence[Table], options: TableOptions) -> dict[str | None, list[Table]]:
    named = [table for table in tables if "question" in table.frame and len(table.frame)]
    if not named or not (options.questions or several_questions(named)):
        return {None: list(tables)}
    spellings = pl.concat([table.frame["question"].unique(maintain_order=True) for table in named])
    names: dict[str, str] = {}
    for spelling in spellings.drop_nulls():
        names.setdefault(fold(spelling), spelling)
    if not names:
        return {None: list(tables)}
    groups: dict[str | None, list[Table]] = {name: [] for name in names.values()}
    for table in filter(lambda table: len(table.frame), tables):
        asked = table.text("question")
        if len(names) == 1:
            groups[next(iter(groups))].append(table)
            continue
        nameless = asked.is_null() & ~is_blank(table.frame["label"])
        table.refuse(nameless, f"the question is blank, and there are several: {some([*groups])}")
        question = asked.replace({name: names[fold(name)] for name in asked.unique().drop_nulls()})
        rows = table.frame.with_columns(question=question, row=table.rows).drop_nulls("question")
        for (name,), part in rows.partition_by("question", as_dict=True).items():
            groups[name].append(replace(table, frame=part.drop("row"), rows=part["row"]))
    return groups


def several_questions(tables: Sequence[Table]) -> bool:
    """Some exports repeat each task's own wording in a question column, which makes no questions.

    It does if a task has two, if a file gives their types, or if each has labels of its own.
    """
    if any("question_type" in table.frame for table in tables):
        return True
    roles = ("task", "question", "label")
    rows = pl.concat(
        pl.DataFrame([as_text(table.frame[role]) for role in roles]) for table in tables
    )
    rows = rows.drop_nulls("question").with_columns(pl.col("question").str.to_lowercase())
    if rows.select("task", "question").unique()["task"].is_duplicated().any():
        return True
    if not 2 <= rows["question"].n_unique() <= FEW_QUESTIONS:
        return False
    pairs = {
        (q, label_key(label, False))
        for q, label in rows.select(roles[1:]).drop_nulls().unique().rows()
    }
    tasks = rows.group_by("question").agg(pl.col("task").n_unique())["task"]
    return len({label for _, label in pairs}) == len(pairs) and bool((tasks > 1).all())


def _asked(
    name: str | None,
    rows: Sequence[Table],
    several: bool,
    renamed: Mapping[str, str],
    options: TableOptions,
) -> Asked:
    typed = [
        table.frame["question_type"].unique() for table in rows if "question_type" in table.frame
    ]
    types = set(pl.concat(typed).drop_nulls()) if typed else set()
    rows = [
        replace(table, frame=table.frame.drop("question", "question_type", strict=False))
        for table in rows
    ]
    lists = [are_lists(with_labels(t, options).frame["label"]) for t in rows if _starts_a_list(t)]
    kind: Kind = "choice"
    if "multi" in types or any(lists) or options.is_multi(name):
        kind = "multi"
        if not any(lists):
            rows = [as_typed_ticks(table) for table in rows]
    else:
        rows = [relabelled(table, renamed, options.exact_labels) for table in rows]
    tables = [_answer_rows(table, options) for table in rows]
    blanks = [
        without_labels(t, options)
        for t, kept in zip(rows, tables, strict=True)
        if len(kept.frame) < len(t.frame)
    ]
    asked = Asked(name, kind, bool(types), tables, blanks, options)
    scale = options.scale(name)
    if kind == "multi" or (
        several and not isinstance(options.order, Mapping) and not _on(scale, asked)
    ):
        scale = None
    if scale is not None:
        return replace(asked, kind="ordered", options=replace(options, classes=scale))
    if kind == "choice" and ("ordered" in types or options.ordered):
        words = [label for label in asked.labels if not is_number(label)]
        if options.classes is not None or not words:
            return replace(asked, kind="ordered")
        if not several and options.ordered:
            raise InputError(
                f"{asked.place}: labels such as {some(sorted(words), 5)} have no order of their "
                "own. List them from low to high with --order."
            )
    return asked


def _on(scale: Sequence[object] | None, asked: Asked) -> bool:
    """A scale that names no question is for those whose labels are on it."""
    keys = {label_key(str(level), asked.options.exact_labels) for level in scale or ()}
    return any(label_key(label, asked.options.exact_labels) in keys for label in asked.labels)


def _starts_a_list(table: Table) -> bool:
    labels = table.frame["label"]
    return labels.dtype == pl.String and labels.head(1000).str.starts_with("[").any()


def _answer_rows(table: Table, options: TableOptions) -> Table:
    table = with_labels(table, options)
    for role in ("task", "worker"):
        table.refuse(is_blank(table.frame[role]), f"there is a label, but the {role} is blank")
    return table


def _is_free_text(asked: Asked) -> bool:
    if asked.typed or asked.kind != "choice" or asked.options.classes is not None:
        return False
    return free_text(join([table.frame["label"] for table in asked.tables])) is not None


def blank_note(tables: Sequence[Table]) -> list[str]:
    blanks = sum(len(table.frame) for table in tables)
    return [f"Skipped {counted(blanks, 'row')} with a blank label."] if blanks else []
