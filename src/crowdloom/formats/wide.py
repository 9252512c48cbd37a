"""Wide tables: a row for each task, and a column for each rater."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from crowdloom.data.vocabulary import as_text, fold, is_plain
from crowdloom.errors import InputError, require
from crowdloom.formats.exports.content import without_leaks
from crowdloom.formats.haul import Haul
from crowdloom.formats.ids import tidied
from crowdloom.formats.labels import label_key
from crowdloom.formats.options import TableOptions
from crowdloom.formats.reading import Source
from crowdloom.formats.roles import usual_names
from crowdloom.formats.table import Table, matching, without_blanks
from crowdloom.formats.workbooks import column_letters, column_number
from crowdloom.wording import counted, quoted, some

GOLD = re.compile(r"(?<![a-z])(gold|golden|truth|true[ _]?label)(?![a-z])")
DERIVED = re.compile(
    r"(?<![a-z])(mean|average|avg|median|mode|var|variance|sd|std|stdev|sum|total|count|min|max|"
    r"range|votes|agree[a-z]*|disagree[a-z]*|consensus|majority|final|adjudicat[a-z]*|resolved|"
    r"result|summary|truth|notes?|comments?|remarks?|kappa|alpha)(?![a-z])"
)
GAPS = ("na", "nan", "n/a", "#n/a")
SHARED = 0.6  # of a rater's answers, which have a label that other raters use too
MOST_LABELS = 200  # more, and more than half as many as there are cells, are no labels


def read_wide(source: Source, options: TableOptions) -> Haul | None:
    """None if no two columns look like raters. A task with no id goes by its place, from 1."""
    ids = options.names("task")["task"]
    if source.is_text:
        table = source.table({}, likely=[*ids, *options.raters], headless=True)
    else:
        table = source.table({})
    plain = [column for column in table.frame if is_plain(column)]
    cells = [_cells(column, table.decimal_comma) for column in plain]
    header: list[str] = [column.name for column in plain]
    headed = not source.is_text or _has_header(cells, ids)
    if source.is_text:
        header = [(column[0] or "").strip() if headed else "" for column in plain]
        repeats = pl.select(pl.all_horizontal(c.eq_missing(c[0]) for c in cells)).to_series()
        keep = ~(repeats & headed)
    else:
        keep = pl.repeat(True, len(table.frame), eager=True)
    used = pl.select(pl.any_horizontal(column.is_not_null() for column in cells)).to_series()
    table, plain, cells = (
        table.where(keep & used),
        *([column.filter(keep & used) for column in columns] for columns in (plain, cells)),
    )
    named = matching(header, ids)
    question = matching(header, ["question"])
    raters = _named(table, header, options.raters) or _raters(header, cells, {*named, *question})
    if len(raters) < 2 and not options.raters:
        return None
    if not options.raters and _names_workers(header, raters, options):
        return None
    answered = pl.select(pl.any_horizontal(cells[r].is_not_null() for r in raters)).to_series()
    place = named[0] if named else _id_column(plain, raters, answered, options)
    others = [p for p, c in enumerate(cells) if p not in (*raters, place) and c.is_not_null().any()]
    if place is None and not options.raters and _looks_long(cells, others, raters, headed):
        return None
    if named and not (question or options.raters) and _mostly_repeated(cells[named[0]], answered):
        return None

    task = pl.int_range(1, len(table.frame) + 1, eager=True) if place is None else plain[place]
    table = tidied(replace(table, frame=task.to_frame("task")), ["task"])
    if question:
        table = table.with_column(without_blanks(plain[question[0]]).rename("question"))
        others = [other for other in others if other != question[0]]
    table.refuse(answered & without_blanks(table.frame["task"]).is_null(), "the task is blank")
    workers = _worker_ids(header, raters, headed, place)
    answers = _long(table, [cells[rater] for rater in raters], workers)
    gold = [other for other in others if GOLD.search(fold(header[other]))][:1]
    before = [
        other for other in others if other < raters[0] and other not in gold and header[other]
    ]
    before = [other for other in before if not DERIVED.search(fold(header[other]))]
    names = dict(zip((header[other] for other in before), before, strict=True))
    content = table.frame.select("task", **{name: plain[p] for name, p in names.items()})
    tasks = replace(table, frame=content).where(answered & content["task"].is_first_distinct())

    notes = [f"a wide table, with {counted(len(raters), 'rater')}: {some(workers, 6)}."]
    notes.append("Tasks go by their place." if place is None else "")
    notes.append(f"The gold is {quoted(header[gold[0]])}." if gold else "")
    if left := [header[o] or column_letters(o) for o in others if o not in (*gold, *before)]:
        notes.append(f"Left out as no raters: {some(left)}.")
    notes.append("--raters names the raters' columns.")
    known = table.with_column(cells[gold[0]].rename("label")) if gold else None
    answers = replace(answers.noting(" ".join(filter(None, notes))))
    return Haul(
        answers, known and known.where(known.frame["label"].is_not_null()), without_leaks(tasks)[0]
    )


def _cells(column: pl.Series, decimal_comma: bool) -> pl.Series:
    """As text, with null for each gap."""
    text = without_blanks(column)
    spellings = text.unique().drop_nulls()
    gaps = spellings.filter(spellings.str.strip_chars().str.to_lowercase().is_in(GAPS))
    text = text.set(text.is_in(gaps.implode()).fill_null(False), None) if len(gaps) else text
    return text.str.replace(r"^(\s*[+-]?\d+),(\d+\s*)$", "$1.$2") if decimal_comma else text


def _keys(column: pl.Series) -> Counter[str]:
    """How often each label occurs; nothing if the cells hardly repeat."""
    tally, keys = column.drop_nulls().rename("cell").value_counts(), Counter[str]()
    if len(tally) <= max(MOST_LABELS, tally["count"].sum() / 2):
        for cell, count in tally.iter_rows():
            keys[label_key(cell, exact=False)] += count
    return keys


def _has_header(cells: Sequence[pl.Series], ids: Sequence[str]) -> bool:
    """Unless most of the first row's cells are labels that come again below."""
    first = [column[0] for column in cells if column[0] is not None]
    if matching(first, ids):
        return True
    below = sum((_keys(column[1:]) for column in cells), Counter[str]())
    return sum(below[label_key(cell, exact=False)] > 1 for cell in first) <= len(first) / 2


def _named(table: Table, header: Sequence[str], raters: Sequence[str]) -> list[int]:
    """The columns that the caller names, or gives by letter, or as a range such as C:F."""
    places: list[int] = []
    for rater in map(str, raters):
        found = matching(header, [rater])
        if not found and (letters := re.fullmatch(r"([A-Z]{1,3})(?::([A-Z]{1,3}))?", rater)):
            first, last = (column_number(end or letters[1]) for end in letters.groups())
            found = list(range(first, last + 1)) if last < len(header) else []
        require(bool(found), f"{table.name}: no column {quoted(rater)}; it has {some(header)}")
        places += found
    return sorted(set(places))


def _raters(header: Sequence[str], cells: Sequence[pl.Series], taken: set[int]) -> list[int]:
    """The columns that use the same labels, and are not named like a sum or a remark.

    Where most of them share a name but for a number, as rater1 and rater2 do, only those.
    """
    keys = {
        place: found
        for place, name in enumerate(map(fold, header))
        if place not in taken and not DERIVED.search(name) and not GOLD.search(name)
        if (found := _keys(cells[place]))
    }
    users = Counter(key for found in keys.values() for key in found)
    raters = [
        place
        for place, found in keys.items()
        if sum(count for key, count in found.items() if users[key] > 1) >= SHARED * found.total()
    ]
    first = raters[0] if raters and raters[0] == 0 else None
    if first is not None and len(raters) > 2 and len(keys[first]) == keys[first].total() > 3:
        widest = max(len(keys[rater]) for rater in raters[1:])
        raters = raters[widest < len(keys[first]) :]  # a few tasks numbered as the labels are
    stems = {place: re.sub(r"[\d\W_]+|\b[a-z]$", "", fold(header[place])) for place in raters}
    stem, count = Counter(stems.values()).most_common(1)[0] if raters else ("", 0)
    if stem and count >= 2 and count > len(raters) / 2:
        alike = [place for place in raters if stems[place] == stem]
        # One who is named otherwise, but sits among them, is one of them.
        return [place for place in raters if alike[0] <= place <= alike[-1]]
    return raters


def _id_column(
    columns: Sequence[pl.Series], raters: Sequence[int], answered: pl.Series, options: TableOptions
) -> int | None:
    """The first column, if it names each answered row differently."""
    first = next((place for place, c in enumerate(columns) if c.is_not_null().any()), 0)
    if options.columns["task"] != "task":
        raise InputError(f"no column {quoted(options.task_column)}, which --task-column names")
    if first in raters:
        return None
    ids = without_blanks(columns[first]).filter(answered)
    return first if not ids.has_nulls() and ids.n_unique() == len(ids) else None


def _looks_long(
    cells: Sequence[pl.Series], others: Sequence[int], raters: Sequence[int], headed: bool
) -> bool:
    """Numbered workers and numbered labels pass for two raters, beside task ids that repeat."""
    return bool(others) and others[0] < raters[0] and (len(raters) == 2 or not headed)


def _names_workers(header: Sequence[str], raters: Sequence[int], options: TableOptions) -> bool:
    """A column such as user_name marks a long table, whatever else its columns share."""
    found = matching(header, usual_names(options, "worker")["worker"])
    return len(found) == 1 and found[0] not in raters


def _mostly_repeated(ids: pl.Series, answered: pl.Series) -> bool:
    """A wide table has a row for each task. A long one has a row for each answer."""
    return 2 * ids.filter(answered).is_duplicated().sum() > answered.sum()


def _worker_ids(
    header: Sequence[str], raters: Sequence[int], headed: bool, ids: int | None
) -> list[str]:
    if not headed:
        return [str(number) for number in range(1, len(raters) + 1)]
    uses = Counter(header[rater] for rater in raters)
    return [
        header[r]
        if header[r] and uses[header[r]] == 1
        else f"{header[r]} {column_letters(r)}".strip()
        for r in raters
    ]


def _long(table: Table, cells: Sequence[pl.Series], workers: Sequence[str]) -> Table:
    """A row for each cell that is filled, in the order of the rows."""
    rows = [column.is_not_null().arg_true() for column in cells]
    worker = pl.Series(workers).gather(np.repeat(np.arange(len(rows)), list(map(len, rows))))
    row, label = pl.concat(rows), pl.concat([as_text(column.drop_nulls()) for column in cells])
    order = row.arg_sort()
    frame = table.frame[row].with_columns(worker=worker, label=label)[order]
    return replace(table, frame=frame, rows=table.rows.gather(row.gather(order)))
