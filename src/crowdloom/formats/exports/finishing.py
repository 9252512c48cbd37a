"""From any platform's export to plain tables, with an account of what was left out."""

import re
from collections import Counter
from dataclasses import replace

import polars as pl

from crowdloom.data.ticks import ticks_text
from crowdloom.data.vocabulary import as_text, fold
from crowdloom.errors import require
from crowdloom.formats.exports.content import without_leaks
from crowdloom.formats.exports.export import AND, Export
from crowdloom.formats.haul import Haul
from crowdloom.formats.ids import tidied
from crowdloom.formats.labels import free_text
from crowdloom.formats.options import TableOptions
from crowdloom.formats.reading import Source
from crowdloom.formats.table import Table, matching
from crowdloom.wording import counted, quoted, some

_PROSE = re.compile(r"reason|rationale|comment|note|feedback|explain|explanation|justif|remark|why")
_UPLOAD = r"^/data/upload/\d+/([0-9a-f]{8}-)?"  # Label Studio's, and another in each install


def haul_of(export: Export, platform: str, source: Source, options: TableOptions) -> Haul:
    name = source.name
    if options.columns["task"] != "task":
        export = _joined_on(export, options.task_column, name)
    if source.is_text and not options.exact_ids:
        export = _without_slips(export, name)
    visits = export.visits.with_row_index("visit")
    if options.worker_per_file:
        visits = visits.with_columns(worker=pl.lit(source.title))
    votes = visits.filter(pl.col("void").is_null())
    answers = export.answers.join(
        votes.select("visit"), on="visit", how="semi", maintain_order="left"
    )
    questions = {
        str(key[0]): rows for key, rows in answers.partition_by("question", as_dict=True).items()
    }
    people = votes.filter(~pl.col("worker").is_in(export.models).fill_null(False))
    active = people.join(answers, on="visit", how="semi")["visit"]

    refused, kept, golds = dict(export.refused), [], []
    for question, rows in questions.items():
        kind = export.types.get(question)
        if question in refused:
            continue
        if (
            kind is None
            and not _is_chosen(question, options)
            and _is_prose(question, rows["label"])
        ):
            refused[question] = "free text"
            continue
        multi = kind == "multi" or options.is_multi(question)
        multi = multi or bool(rows["label"].str.contains(AND, literal=True).any())
        if multi and kind == "boxes":
            silent = active.to_frame().join(rows, on="visit", how="anti")
            rows = pl.concat(
                [rows, silent.with_columns(question=pl.lit(question), label=pl.lit(""))]
            )
        kind = "multi" if multi else kind if kind == "ordered" else "choice"
        kept.append(_labelled(rows, multi).with_columns(question_type=pl.lit(kind)))
        if export.gold is not None:
            golds.append(_gold(export.gold.filter(question=question), multi))
    holds = "; ".join(f"{quoted(question)} holds {what}" for question, what in refused.items())
    require(
        bool(kept) or not refused or (answers.is_empty() and votes.is_empty()),
        f"{name}: no question in this {platform} export can be aggregated: {holds}",
    )
    empty = answers.clear().with_columns(question_type=pl.lit("choice"))
    rows = pl.concat([empty, *kept]).join(votes, on="visit").sort("visit", maintain_order=True)
    table = Table(
        name,
        rows.select("task", "worker", "label", "question", "question_type", "seconds"),
        rows["row"],
        source.folder,
        notes=source.notes,
    )
    golds.append(rows.filter("gold").select("question", "label", "task"))

    skipped = visits.join(rows.select("visit"), on="visit", how="anti", maintain_order="left")
    dropped = Counter(skipped["void"].fill_null("no answer").to_list()) + export.dropped
    gold, disputed = _agreed(pl.concat(golds), name)
    content, leaks = None, list[str]()
    if export.content is not None:
        ticks = answers["label"].unique().str.split(AND).explode()
        content, leaks = without_leaks(export.content, ticks)
    notes = [f"recognised as an export of {platform}.", *export.notes]
    if dropped:
        notes.append(f"Not votes: {'; '.join(f'{n:,} × {why}' for why, n in dropped.items())}.")
    if refused:
        notes.append(f"Left out, as they are not aggregated: {holds}.")
    if leaks:
        notes.append(f"Not used as content, as they may give the outcome away: {some(leaks)}.")
    if disputed:
        notes.append(f"Left out the gold of {counted(disputed, 'task')}, which is not one label.")
    given = skipped.drop_nulls(["task", "worker"])
    return Haul(
        table.noting(" ".join(notes)),
        gold,
        content and replace(content, folder=source.folder),
        Table(name, given.select("task", "worker"), given["row"]),
    )


def _is_chosen(question: str, options: TableOptions) -> bool:
    return fold(question) in map(fold, options.questions) or options.classes is not None


def _is_prose(question: str, labels: pl.Series) -> bool:
    """A small file cannot show that its answers hardly repeat, but a name such as "comment" can."""
    if free_text(labels) is not None or labels.str.contains(r"^\[?\s*\{").any():
        return True
    distinct = labels.n_unique()
    return _PROSE.search(fold(question)) is not None and (
        distinct == 1 or distinct > len(labels) / 2
    )


def _labelled(rows: pl.DataFrame, multi: bool) -> pl.DataFrame:
    """With JSON lists for labels if it is `multi`; or else only the rows with just one label."""
    if not multi:
        return rows.filter(~pl.col("label").str.contains(rf"^\s*$|{AND}"))
    lists = {cell: ticks_text(filter(None, cell.split(AND))) for cell in rows["label"].unique()}
    return rows.with_columns(pl.col("label").replace(lists))


def _gold(rows: pl.DataFrame, multi: bool) -> pl.DataFrame:
    """A single choice may accept several answers."""
    each = rows if multi else rows.with_columns(pl.col("label").str.split(AND)).explode("label")
    return _labelled(each, multi)


def _without_slips(export: Export, name: str) -> Export:
    """The ids of an export that went through a spreadsheet."""

    def tidy(frame: pl.DataFrame, *roles: str) -> Table:
        return tidied(replace(Table.of(name, frame), typed_by_hand=True), roles)

    visits, content = tidy(export.visits, "task", "worker"), export.content
    if not visits.notes:
        return export
    if content is not None:
        content = replace(content, frame=tidy(content.frame, "task").frame)
        content = content.where(content.frame["task"].is_first_distinct())
    gold = None if export.gold is None else tidy(export.gold, "task").frame
    notes = [*export.notes, *(f"It{note.removeprefix(f'{name}:')}" for note in visits.notes)]
    return replace(export, visits=visits.frame, content=content, gold=gold, notes=notes)


def _agreed(gold: pl.DataFrame, name: str) -> tuple[Table | None, int]:
    gold = gold.unique(maintain_order=True).drop_nulls()
    disputed = gold.select("task", "question").is_duplicated()
    table = Table.of(name, gold.filter(~disputed).select("task", "label", "question"))
    return table if len(table.frame) else None, gold.filter(disputed)["task"].n_unique()


def _joined_on(export: Export, column: str, name: str) -> Export:
    """With the values of a field as the tasks' ids."""
    content = export.content
    fields = [] if content is None else content.frame.columns[1:]
    found = matching(fields, [column, column.partition(".")[2], column.partition(":")[2]])
    require(
        content is not None and bool(found),
        f"{name}: the tasks have no field {quoted(column)}; --task-column can be {some(fields)}",
    )
    assert content is not None
    content.require_plain(content.frame[fields[found[0]]], "task")
    ids = shared_ids(content.frame[fields[found[0]]])
    renamed = pl.col("task").replace_strict(
        content.frame["task"], ids, default=None, return_dtype=pl.String
    )
    content = replace(content, frame=content.frame.with_columns(renamed))
    return replace(
        export,
        visits=export.visits.with_columns(renamed),
        gold=None if export.gold is None else export.gold.with_columns(renamed),
        content=content.where(ids.is_first_distinct() & ids.is_not_null()),
    )


def shared_ids(field: pl.Series) -> pl.Series:
    """A field as it would be in another export of the same tasks."""
    return as_text(field).str.replace(_UPLOAD, "")
