"""Files of answers in any layout: long, wide, one for each rater, or a platform's export."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from crowdloom.data.vocabulary import as_text, fold
from crowdloom.errors import InputError, require
from crowdloom.formats.clashes import reconciled
from crowdloom.formats.exports.platforms import read_export
from crowdloom.formats.haul import Haul, with_extras
from crowdloom.formats.ids import with_decimal_points
from crowdloom.formats.labelled import read_labelled
from crowdloom.formats.options import TableOptions
from crowdloom.formats.reading import Source, TableLike, sources_of, with_roles
from crowdloom.formats.roles import usual_names
from crowdloom.formats.table import Table, locate, matching
from crowdloom.formats.tasks import read_tasks
from crowdloom.formats.ticks import with_listed_labels, with_lists_as_text
from crowdloom.formats.wide.answers import read_wide
from crowdloom.formats.wide.names import is_derived, is_gold, stem
from crowdloom.wording import quoted, some

_ROLES = ("task", "worker", "label")
_OTHER_LAYOUTS = "--raters names a column for each rater, and --question one for each question."


def read_hauls(given: Sequence[TableLike], options: TableOptions) -> list[Haul]:
    require(len(given) > 0, "no answers table was given")
    books = [sources_of(table, "answers", options) for table in given]
    several = sum(map(len, books)) > 1
    return reconciled([h for book in books for h in _read_book(book, several, options)], options)


def _read_book(sheets: Sequence[Source], several: bool, options: TableOptions) -> list[Haul]:
    if len(sheets) == 1:
        return [_read(sheets[0], several, options)]
    hauls, notes, beside, refusals = [], [], dict[str, Table](), []
    for sheet in sheets:
        if is_derived(sheet.title) or (is_gold(sheet.title) and "gold" in beside):
            notes.append(f"{sheet.name}: left out, as its name is not a rater's.")
            continue
        try:
            if is_gold(sheet.title):
                beside["gold"] = read_labelled(sheet, "gold", options)
            elif fold(sheet.title) == "tasks":
                beside["tasks"] = read_tasks(sheet, "tasks", options)
            else:
                hauls.append(_read(sheet, True, options))
        except InputError as error:
            if _holds_answers(sheet, options) or fold(sheet.title) in ("gold", "tasks"):
                raise
            refusals.append(error)
            notes.append(f"Left out as no table of answers: {error}")
    if not hauls:
        titles = some([sheet.title for sheet in sheets])
        raise next(iter(refusals), InputError(f"no answers in {titles}. Pick one with --sheet."))
    first = hauls[0]
    notes += [f"{table.name}: read as the {what}." for what, table in beside.items()]
    answers = replace(first.answers, notes=(*first.answers.notes, *notes))
    gold, tasks = beside.get("gold", first.gold), beside.get("tasks", first.tasks)
    return [replace(first, answers=answers, gold=gold, tasks=tasks), *hauls[1:]]


def _holds_answers(sheet: Source, options: TableOptions) -> bool:
    """Whether it names two of the three columns, so that a fault in it must not pass unseen."""
    sought = list(options.names(*_ROLES).values())
    header = sheet.header(sought)
    return sum(bool(matching(header, names)) for names in sought) >= 2


def _read(source: Source, several: bool, options: TableOptions) -> Haul:
    wanted = options.names(*_ROLES)
    header = source.header(list(wanted.values()))
    has = {role for role, names in wanted.items() if matching(header, names)}
    one_rater = options.worker_per_file
    haul = read_export(source, options) if len(has) < 3 else None
    if haul is None and not one_rater and _may_be_wide(header, has, several, options):
        haul = read_wide(source, options)
    if haul is None:
        if "worker" not in has and several and (source.is_text or source.records):
            _refuse_unnamed_workers(source, header, options)
            one_rater = True
        haul = Haul(_read_long(source, header, one_rater, options))
    return replace(haul, title=source.title, one_rater=one_rater)


def _may_be_wide(
    header: Sequence[str], has: set[str], several: bool, options: TableOptions
) -> bool:
    if options.raters:
        return True
    if "label" in has:  # beside label 2 and label 3
        return "worker" not in has and list(map(stem, header)).count(stem(options.label_column)) > 1
    return not ({"task", "worker"} <= has or (options.questions and (several or "worker" in has)))


def _read_long(
    source: Source, header: Sequence[str], one_rater: bool, options: TableOptions
) -> Table:
    wanted = options.names(*_ROLES)
    spread = options.questions and not matching(header, wanted["label"])
    if one_rater:
        del wanted["worker"]
    if spread:
        del wanted["label"]
    # A source that is JSON shows only its first row in the header.
    if source.records is None:
        try:
            locate(source.name, header, wanted)
        except InputError as error:
            raise InputError(f"{error} {_OTHER_LAYOUTS}") if len(header) > 3 else error from None
    table = with_roles(with_listed_labels(source.table(wanted), wanted), wanted)
    if one_rater:
        table = replace(table, frame=table.frame.with_columns(worker=pl.lit(source.title)))
        table = table.noting(f"read as the answers of {quoted(source.title)}.")
    return _by_question(table, options) if spread else with_extras(table)


def _refuse_unnamed_workers(source: Source, header: Sequence[str], options: TableOptions) -> None:
    """A file with a column such as "annotator" is not the work of one person."""
    if matching(header, usual_names(options, "worker")["worker"]) and not options.worker_per_file:
        locate(source.name, header, options.names(*_ROLES))


def _by_question(table: Table, options: TableOptions) -> Table:
    """From a column for each of the chosen questions."""
    frames = []
    for question in options.questions:
        name = table.called(question)
        label = as_text(with_lists_as_text(table, name).frame[name])
        if table.decimal_comma and not options.is_multi(question):
            label = with_decimal_points(label)
        frames.append(table.frame.select("task", "worker", label=label, question=pl.lit(question)))
    return replace(table, frame=pl.concat(frames), rows=pl.concat([table.rows] * len(frames)))
