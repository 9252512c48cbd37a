"""A wide table's answers, gold and content."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from crowdloom.data.vocabulary import fold
from crowdloom.errors import require
from crowdloom.formats.exports.content import described, without_leaks
from crowdloom.formats.haul import Haul
from crowdloom.formats.ids import tidied
from crowdloom.formats.options import TableOptions
from crowdloom.formats.reading import Source
from crowdloom.formats.roles import usual_names
from crowdloom.formats.table import Table, matching, without_blanks
from crowdloom.formats.wide.names import IDS, is_derived, is_gold, stem
from crowdloom.formats.wide.raters import Rater, raters_of
from crowdloom.formats.wide.sheet import Sheet, any_filled
from crowdloom.formats.workbooks import column_letters
from crowdloom.wording import counted, quoted, some

NEARLY_ALL = 0.9  # of a first column's cells, which differ if they are ids
_RESPONDENTS = ("email address", "email", "name", "username")  # in a form's responses


def read_wide(source: Source, options: TableOptions) -> Haul | None:
    """None if no two columns look like raters."""
    sheet = Sheet.of(source, options)
    if not sheet.cells:
        return None
    names, chosen = sheet.names, options.raters
    people = _people(sheet, options)
    if not chosen and (people == [sheet.first] or fold(names[sheet.first]) == "timestamp"):
        return _by_respondent(sheet, people, options)
    if not chosen and people:
        return None
    named, question = matching(names, [options.task_column, *IDS]), matching(names, ["question"])
    raters = raters_of(sheet, {*named, *question}, chosen)
    if len(raters) < 2 and not chosen:
        return None
    places = [rater.place for rater in raters]
    answered = any_filled([sheet.cells[place] for place in places])
    ids = _id_column(sheet, named, places, answered, bool(question), options)
    used = {*places, *question[:1], ids}
    others = [p for p, column in enumerate(sheet.cells) if p not in used and column.count()]
    if not chosen and not question and _looks_long(sheet, ids, others, places, answered):
        return None

    table = _with_ids(sheet, ids, source.row_names, answered)
    if question:
        table = table.with_column(sheet.cells[question[0]].str.strip_chars().rename("question"))
    answers = _long(table, sheet, raters, options)
    gold = [other for other in others if is_gold(names[other])][:1]
    before = [o for o in others if o < places[0] and names[o] and not is_derived(names[o])]
    shown = [place for place in before if place not in gold] + _prose(sheet, ids)
    fields = pl.DataFrame({names[place]: sheet.table.frame[:, place] for place in shown})
    content = described(replace(table, frame=fields), without_blanks(table.frame["task"]))
    content, leaks = without_leaks(content, answers.frame["label"])

    workers = list(dict.fromkeys(rater.name for rater in raters))
    left = [names[o] or column_letters(o) for o in others if o not in (*gold, *before)] + leaks
    blanks = int(answered.sum()) * len(raters) - len(answers.frame)
    notes = [
        f"a wide table, with {counted(len(workers), 'rater')}: {some(workers, 6)}.",
        "Tasks go by their place." * (ids is None and source.row_names is None),
        *(f"The gold is {quoted(names[place])}." for place in gold),
        f"Left out as no raters: {some(left)}." * bool(left),
        f"Blank cells, of which there are {blanks:,}, are no answers; with --blank-label [] they "
        "tick nothing." * bool(options.multi and blanks),
        "--raters names the raters' columns.",
    ]
    known = table.with_column(sheet.cells[gold[0]].rename("label")) if gold else None
    return Haul(
        answers.noting(" ".join(filter(None, notes))),
        known and known.where(known.frame["label"].is_not_null() & answered),
        content,
        wide=True,
    )


def _people(sheet: Sheet, options: TableOptions) -> list[int]:
    """A column such as user_name, unless it is the first of rater, rater 2 and so on."""
    found = matching(sheet.names, usual_names(options, "worker")["worker"])
    stems = list(map(stem, sheet.names))
    return [place for place in found if stems.count(stems[place]) == 1]


def _by_respondent(sheet: Sheet, people: Sequence[int], options: TableOptions) -> Haul | None:
    """A row for each rater and a column for each task, as a form's responses have it."""
    who = next(iter(people or matching(sheet.names, _RESPONDENTS)), None)
    if matching(sheet.names, IDS) or (who is not None and _mostly_repeated(sheet.cells[who])):
        return None
    tasks = raters_of(sheet, {sheet.first, sheet.first if who is None else who}, ())
    if len(tasks) < 3:
        return None
    places = [task.place for task in tasks]
    answered = any_filled([sheet.cells[place] for place in places])
    table = _long(_with_ids(sheet, who, None, answered), sheet, tasks, options)
    table = replace(table, frame=table.frame.rename({"task": "worker", "worker": "task"}))
    left = [name for place, name in enumerate(sheet.names) if name and place not in (*places, who)]
    note = f"a row for each rater, and a column for each of {counted(len(tasks), 'task')}."
    return Haul(table.noting(note + f" Left out {some(left)}." * bool(left)))


def _id_column(
    sheet: Sheet,
    named: Sequence[int],
    raters: Sequence[int],
    answered: pl.Series,
    by_question: bool,
    options: TableOptions,
) -> int | None:
    """One that is named so; or the first, if it tells nearly all answered rows apart."""
    given = options.columns["task"]
    require(
        given == "task" or bool(matching(sheet.names, [given])),
        f"{sheet.table.name}: no column {quoted(given)}; its columns are {some(sheet.names)}",
    )
    if named:
        return named[0]
    ids = sheet.cells[sheet.first].filter(answered)
    distinct = by_question or ids.drop_nulls().n_unique() >= NEARLY_ALL * len(ids)
    return sheet.first if distinct and sheet.first not in raters else None


def _prose(sheet: Sheet, ids: int | None) -> list[int]:
    """Sentences that serve as ids are content too."""
    if ids is None or not sheet.names[ids]:
        return []
    wordy = sheet.cells[ids].str.count_matches(" ", literal=True) >= 2
    return [ids] if 2 * wordy.sum() > len(wordy) else []


def _looks_long(
    sheet: Sheet, ids: int | None, others: Sequence[int], raters: Sequence[int], answered: pl.Series
) -> bool:
    """Numbered workers and numbered labels pass for two raters, beside task ids that repeat."""
    if ids is not None:
        return _mostly_repeated(sheet.cells[ids].filter(answered))
    return bool(others) and others[0] < raters[0] and (len(raters) == 2 or not any(sheet.names))


def _mostly_repeated(ids: pl.Series) -> bool:
    return 2 * ids.is_duplicated().sum() > len(ids)


def _with_ids(sheet: Sheet, place: int | None, index: pl.Series | None, used: pl.Series) -> Table:
    """Without a column of ids a row goes by a frame's `index`, or else by its place, from 1."""
    table = sheet.table
    if place is not None:
        ids = table.frame[:, place]
    elif index is not None:
        ids = index.gather(table.rows - 1)
    else:
        ids = pl.int_range(1, len(table.frame) + 1, eager=True)
    table = tidied(replace(table, frame=ids.to_frame("task")), ["task"])
    blank = used & without_blanks(table.frame["task"]).is_null()
    table.refuse(blank, "its id is blank. Fill it in or, if it is a row of sums, call it Total.")
    return table


def _long(table: Table, sheet: Sheet, raters: Sequence[Rater], options: TableOptions) -> Table:
    """A row for each cell that is filled, in the order of the rows."""
    cells = [sheet.cells[rater.place] for rater in raters]
    if options.blank_label is not None:
        answered = any_filled(cells)
        cells = [column.set(column.is_null() & answered, options.blank_label) for column in cells]
    rows = [column.is_not_null().arg_true() for column in cells]
    columns = {"worker": [rater.name for rater in raters]}
    if any(rater.question for rater in raters):
        columns["question"] = [rater.question or options.label_column for rater in raters]
    whose = pl.DataFrame(columns)[np.repeat(np.arange(len(rows)), list(map(len, rows)))]
    row, label = pl.concat(rows), pl.concat([column.drop_nulls() for column in cells])
    order = row.arg_sort()
    frame = table.frame[row].with_columns(*whose, label=label)[order]
    return replace(table, frame=frame, rows=table.rows.gather(row.gather(order)))
