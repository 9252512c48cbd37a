"""Files of answers in any layout: long, wide, one for each rater, or a platform's export."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import polars as pl

from crowdloom.data.vocabulary import as_text, fold, is_plain
from crowdloom.errors import InputError, require
from crowdloom.formats.exports.finishing import shared_ids
from crowdloom.formats.exports.platforms import read_export
from crowdloom.formats.haul import Haul, with_extras
from crowdloom.formats.labelled import read_labelled
from crowdloom.formats.options import TableOptions
from crowdloom.formats.reading import Source, TableLike, sources_of, with_roles
from crowdloom.formats.roles import usual_names
from crowdloom.formats.table import Table, locate, matching
from crowdloom.formats.tasks import read_tasks
from crowdloom.formats.ticks import with_lists_as_text
from crowdloom.formats.wide import DERIVED, read_wide
from crowdloom.wording import quoted, some

_ROLES = ("task", "worker", "label")


def read_hauls(given: Sequence[TableLike], options: TableOptions) -> list[Haul]:
    require(len(given) > 0, "no answers table was given")
    books = [sources_of(table, "answers", options) for table in given]
    several = sum(map(len, books)) > 1
    hauls = [haul for book in books for haul in _read_book(book, several, options)]
    _refuse_separate_installs([haul for haul, _ in hauls if haul.skipped is not None])
    _refuse_namesakes([(haul, rater) for haul, rater in hauls if rater is not None])
    return [haul for haul, _ in hauls]


def _read_book(
    sheets: Sequence[Source], several: bool, options: TableOptions
) -> list[tuple[Haul, str | None]]:
    """Each haul, with the name of its rater if that comes from the file's or the sheet's."""
    if len(sheets) == 1:
        return [_read(sheets[0], several, options)]
    hauls, notes, beside, refusals = [], [], {}, []
    for sheet in sheets:
        title = fold(sheet.title)
        if title == "gold":
            beside["gold"] = read_labelled(sheet, title, options)
        elif title == "tasks":
            beside["tasks"] = read_tasks(sheet, title, options)
        elif DERIVED.search(title):
            notes.append(f"{sheet.name}: left out, as its name is not a rater's.")
        elif _holds_answers(sheet, options):
            hauls.append(_read(sheet, True, options))
        else:
            try:
                hauls.append(_read(sheet, True, options))
            except InputError as error:
                refusals.append(error)
                notes.append(f"{sheet.name}: left out, as it is no table of answers.")
    if not hauls:
        titles = some([sheet.title for sheet in sheets])
        raise next(iter(refusals), InputError(f"no answers in {titles}. Pick one with --sheet."))
    first, rater = hauls[0]
    notes += [f"{table.name}: read as the {what}." for what, table in beside.items()]
    answers = replace(first.answers, notes=(*first.answers.notes, *notes))
    return [(replace(first, answers=answers, **beside), rater), *hauls[1:]]


def _holds_answers(sheet: Source, options: TableOptions) -> bool:
    """Whether it names two of the three columns, so that a fault in it must not pass unseen."""
    sought = list(options.names(*_ROLES).values())
    header = sheet.header(sought)
    return sum(bool(matching(header, names)) for names in sought) >= 2


def _read(source: Source, several: bool, options: TableOptions) -> tuple[Haul, str | None]:
    wanted = options.names(*_ROLES)
    header = source.header(list(wanted.values()))
    has = {role for role, names in wanted.items() if matching(header, names)}
    rater = source.title if options.worker_per_file else None
    if len(has) < 3 and (haul := read_export(source, options)) is not None:
        return haul, rater
    may_be_wide = options.raters or not (has & {"worker", "label"} or options.questions)
    if may_be_wide and rater is None and (haul := read_wide(source, options)) is not None:
        return haul, None
    if "worker" not in has and several and (source.is_text or source.records):
        _refuse_unnamed_workers(source, header, options)
        rater = source.title
    if rater is not None:
        del wanted["worker"]
    spread = "label" not in has and options.questions
    if spread:
        del wanted["label"]
    # A source that is JSON shows only its first row in the header.
    if source.is_text and len(has) < len(wanted):
        locate(source.name, header, wanted)
    table = source.table(wanted)
    if "label" in wanted and (found := matching(table.frame.columns, wanted["label"])):
        table = with_lists_as_text(table, table.frame.columns[found[0]])
    table = with_roles(table, wanted)
    if rater is not None:
        table = replace(table, frame=table.frame.with_columns(worker=pl.lit(rater)))
        table = table.noting(f"read as the answers of {quoted(rater)}.")
    return Haul(_by_question(table, options) if spread else with_extras(table)), rater


def _refuse_unnamed_workers(source: Source, header: Sequence[str], options: TableOptions) -> None:
    """A file with a column such as "annotator" is not the work of one person."""
    if matching(header, usual_names(options, "worker")["worker"]) and not options.worker_per_file:
        locate(source.name, header, options.names(*_ROLES))


def _by_question(table: Table, options: TableOptions) -> Table:
    """From a column for each of the chosen questions."""
    header, frames = table.frame.columns, []
    for question in options.questions:
        found = matching(header, [question])
        require(bool(found), f"{table.name}: no column {quoted(question)}; it has {some(header)}")
        name = header[found[0]]
        label = as_text(with_lists_as_text(table, name).frame[name])
        frames.append(table.frame.select("task", "worker", label=label, question=pl.lit(question)))
    return replace(table, frame=pl.concat(frames), rows=pl.concat([table.rows] * len(frames)))


def _refuse_separate_installs(exports: Sequence[Haul]) -> None:
    """Two people who each ran the tool have one worker id, and other ids for the same tasks."""
    for one, other in pairwise(exports):
        workers = [set(haul.answers.frame["worker"].unique()) for haul in (one, other)]
        if max(map(len, workers)) != 1 or one.tasks is None or other.tasks is None:
            continue
        first, second = one.tasks.frame, other.tasks.frame
        fields = [
            n for n in first.columns if n in second and is_plain(first[n]) and is_plain(second[n])
        ]
        same = [name for name in fields if _name_the_same(first[name], second[name])]
        fixes = ["--worker-per-file"] if workers[0] == workers[1] else []
        fixes += [f"--task-column {name}" for name in same[:1] if name != "task"]
        if same and fixes and not one.answers.frame.equals(other.answers.frame):
            raise InputError(
                f"{other.answers.name} and {one.answers.name} seem to be two people's work on the "
                f"same tasks, each from an install of their own. Add {' and '.join(fixes)}."
            )


def _name_the_same(one: pl.Series, other: pl.Series) -> bool:
    one, other = shared_ids(one), shared_ids(other)
    distinct = one.n_unique() == len(one) > 1 and other.n_unique() == len(other)
    return distinct and 2 * one.is_in(other.implode()).sum() > min(len(one), len(other))


def _refuse_namesakes(named: Sequence[tuple[Haul, str]]) -> None:
    first: dict[str, str] = {}
    for haul, rater in named:
        other = first.setdefault(rater, haul.answers.name)
        require(
            other == haul.answers.name,
            f"{haul.answers.name}: it would be the worker {quoted(rater)}, as would {other}. "
            "Give each rater's file or sheet a name of its own, or add a worker column.",
        )
