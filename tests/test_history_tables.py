"""Reading histories, and lists of ids."""

from datetime import date, datetime, timedelta, timezone

import numpy as np
import pandas as pd
import polars as pl
import pytest

from crowdloom.errors import InputError
from crowdloom.formats.haul import Haul
from crowdloom.formats.history import read_history
from crowdloom.formats.labels import coded_labels
from crowdloom.formats.lists import read_task_list, read_workers
from crowdloom.formats.options import TableOptions
from crowdloom.formats.survey import survey_of

CLEAN = (
    "worker,task,count,place,date\n007,owl,2,wood,1970-01-13\n7,owl,0,,\n7,jay,1,park,1970-02-01\n"
)
ROWS = [("007", "owl", 2, "wood", 12), ("7", "owl", 0, None, None), ("7", "jay", 1, "park", 31)]
PLAIN = TableOptions()


@pytest.fixture
def read(write):
    def history(source, need_dates=False, **options):
        source = write("h.csv", source) if isinstance(source, str) else source
        return read_history(source, "history", TableOptions(**options), need_dates)

    return history


def with_column(name, *cells, separator=","):
    frame = pl.DataFrame({name: cells}).select(worker=pl.lit("w"), task=pl.lit("t"), **{name: name})
    return frame.write_csv(separator=separator)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", ", "),
        "Birds of 1970\n\n" + CLEAN.replace("\n7,jay", "\n,,,,\n7,jay") + "\nExported on Monday\n",
        CLEAN.replace("\n7,jay", "\nworker,task,count,place,date\n7,jay"),
        CLEAN.replace("worker,task,count,place,date", "User ID,Species,N,Locality,observed_on"),
    ],
)
def test_a_history_as_people_save_it(read, text):
    frame = read(text).frame
    assert frame.columns == ["worker", "task", "count", "place", "day"]
    assert frame.rows() == ROWS


def test_the_notes_say_what_was_read_and_what_was_not(read):
    assert read(CLEAN).notes == ()
    table = read("observer,task,hits\nann,owl,3\nTotal\n")
    assert table.frame.rows() == [("ann", "owl", 1)]
    notes = " ".join(table.notes)
    for part in ("'observer' as the worker", "ignored 'hits'", "--count-column", "from row 3"):
        assert part in notes


def test_options_name_columns_or_turn_them_off(read):
    text = "user,species,site,hits,time\nann,owl,wood,3,x\n"
    table = read(text, task_column="site", count_column="hits", date_column="")
    assert table.frame.rows(named=True) == [{"worker": "ann", "task": "wood", "count": 3}]
    with pytest.raises(InputError, match="no column 'hist', which --count-column names"):
        read(text, count_column="hist")
    with pytest.raises(InputError, match="date_order must be"):
        read(text, date_order="iso")
    with pytest.raises(InputError, match="a column of its own"):
        read(text, count_column="Task")


@pytest.mark.parametrize(
    ("cells", "separator", "counts"),
    [
        (["1,234", " 5"], ",", [1234, 5]),
        (["1,234", "2.5"], "\t", [1234, 2.5]),
        (["2,5", "1"], ",", [2.5, 1]),
        (["2,5", "1.234"], ";", [2.5, 1234]),
        (["1 234", "1e2"], ",", [1234, 100]),
    ],
)
def test_counts_as_people_write_them(read, cells, separator, counts):
    table = read(with_column("count", *cells, separator=separator))
    assert (table.frame["count"].to_list(), table.notes) == (counts, ())


@pytest.mark.parametrize("cell", ["1.234", "1,234"])
def test_a_mark_that_may_be_for_thousands_is_pointed_out(read, cell):
    table = read(with_column("count", cell, "5", separator=";"))
    assert table.frame[0, "count"] == 1.234
    assert "is the decimal mark" in table.notes[0]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (with_column("count", "1", "-2"), "h.csv, row 3: the count '-2' is negative"),
        (with_column("count", "1", "many"), "row 3: the count 'many' is not a number"),
        (with_column("count", "1", "NaN"), "row 3: the count 'NaN' is not a number"),
        (with_column("count", "1", "inf"), "row 3: the count 'inf' is over the limit"),
        (with_column("count", None, "1"), "row 2: the count is blank"),
        ("worker,task\n,\n", "h.csv: the history is empty"),
        ("worker,task\nann,\nbo,owl\n", "row 2: the task is blank"),
        ("worker,task,count\nbo,owl,1\nTotal,,1\n", "row 3: the task is blank"),
        ("ann,owl\nbo,jay\n", "no header, add the line: worker,task"),
        ('worker,task\nann,"owl\nann,jay\nann,tit"\n', "row 2: a quotation mark"),
    ],
)
def test_bad_histories(read, text, cause):
    with pytest.raises(InputError, match=cause):
        read(text)


@pytest.mark.parametrize(
    ("cell", "hours"),
    [
        *[(cell, 0) for cell in ("2014-02-22", "2014/2/22", "20140222", "22.02.2014", "2/22/14")],
        *[(cell, 0) for cell in ("22-Feb-14", "Saturday, February 22nd, 2014", "41692")],
        ("2014-02-22T18:00:00.123-03:00", 18),
        ("2014-02-22 18:30:00 UTC", 18.5),
        ("2/22/2014 6:00 PM", 18),
        ("22 FEB 2014 12:30 a.m.", 0.5),
        ("1393092000", 18),
        ("1393092000000", 18),
    ],
)
def test_dates_as_people_write_them(read, cell, hours):
    days = read(with_column("date", cell, "NA", None), need_dates=True).frame["day"]
    assert days.to_list() == [pytest.approx(16123 + hours / 24, abs=1e-6), None, None]


def test_the_whole_column_or_the_option_decides_the_order(read):
    def first(*cells, **options):
        return read(with_column("date", *cells), **options).frame[0, "day"]

    assert first("01/02/1970", "13/02/1970") == first("01/02/1970", date_order="dmy") == 31
    assert first("01/02/1970", "02/13/1970") == first("70/01/02", date_order="ymd") == 1


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (["01/01/2020", "01/02/2020"], "row 3: '01/02/2020' may have the day or .* --date-order"),
        (["13/01/2020", "01/13/2020"], "row 3: '01/13/2020' has the month first, but '13/01/2020'"),
        (["2020-01-01", "2020-02-30"], "row 3: '2020-02-30' is not a date.* --date-column"),
        (["2020-01-01", "14:30"], "row 3: '14:30' is not a date"),
        (["2020-01-01", "2020-01-01 31:00"], "row 3: .* is not a date"),
    ],
)
def test_unreadable_dates_stop_only_those_who_need_them(read, cells, cause):
    text = with_column("date", *cells)
    for asked in ({"need_dates": True}, {"date_column": "date"}):
        with pytest.raises(InputError, match=cause):
            read(text, **asked)
    table = read(text)
    assert "day" not in table.frame
    assert table.notes[0].startswith("The dates are not used")


def test_a_column_of_no_dates_or_places_does_no_harm(read):
    assert read("worker,task,place,date\nw,t,,\n", True).frame.rows() == [("w", "t", 1, None, None)]


@pytest.mark.parametrize(
    ("moment", "day"),
    [
        (date(1970, 1, 3), 2),
        (datetime(1970, 1, 3, 6), 2.25),
        (datetime(1970, 1, 3, 6, tzinfo=timezone(timedelta(0))), 2.25),
    ],
)
@pytest.mark.parametrize("kind", [pd.DataFrame, pl.DataFrame])
def test_frames_keep_their_ids(read, kind, moment, day):
    frame = kind({"user": [7], "item": ["007"], "n": [2], "time": [moment], "site": [[1.0, 2.0]]})
    assert read(frame).frame.rows() == [(7, "007", 2, day)]


def test_answers_to_several_questions_count_once_a_task(read):
    table = read("task,worker,label,question\nt,w,a,one\nt,w,b,two\nu,w,a,one\n")
    assert table.frame.rows() == [("w", "t", 1), ("w", "u", 1)]


def test_answers_become_a_project_and_rows_keep_their_codes(read):
    table = read("task,worker,label\nb,ann,Dog\na,ann,cat\na,bo,\nb,bo,dog\nb,cy,dog\n")
    assert "skipped 1 row with a blank label" in table.notes[0]
    project = survey_of([Haul(table)], PLAIN).project
    tasks, labels = (
        project.tasks.codes(table.frame["task"]),
        coded_labels(table, project.classes, False),
    )
    assert project.tasks.decode(tasks).to_list() == table.frame["task"].to_list()
    assert project.classes.decode(labels).to_list() == ["dog", "cat", "dog", "dog"]


def test_ids_come_from_anything(write):
    ids = ["w2", "007", "w2"]
    frame = {"cost": [1, 2, 3], "worker": ids}
    files = [
        write("a.csv", "Our team\n\nCost;Worker\n1;w2\n;\n2;007\n3;w2\nworker,worker\n"),
        str(write("team", "user\nw2\n\n007\n")),
    ]
    values = [ids, iter(ids), np.array(ids), pd.Series(ids), pl.Series(ids)]
    for source in [*files, *values, pd.DataFrame(frame), pl.LazyFrame(frame)]:
        assert read_workers(source, PLAIN).frame["worker"].to_list() == ["w2", "007"]
    for one in ("w2", 7, "x" * 500):
        assert read_workers(one, PLAIN).frame["worker"].to_list() == [one]
    assert read_workers([], PLAIN).frame.is_empty()


@pytest.mark.parametrize("text", ["ann\nbo\n", "ann\nuser\nbo\n"])
def test_a_list_with_no_header_loses_no_id(write, text):
    with pytest.raises(InputError, match="no header, add the line: worker"):
        read_workers(write("w.csv", text), PLAIN)


def test_a_misspelt_path_is_no_id():
    with pytest.raises(InputError, match="No such file"):
        read_workers("absent.csv", PLAIN)


def test_task_lists(write):
    def rows(source):
        return read_task_list(source, "block list", PLAIN).frame.rows()

    text = "Worker,Task\nann,owl\n,\n ,jay\n"
    assert rows(write("l.csv", text)) == [("owl", "ann"), ("jay", None)]
    assert rows(write("l.csv", "task\n7\n")) == rows([7]) == [("7", None)]
    assert rows(write("l.csv", "task\n")) == rows([]) == []
    with pytest.raises(InputError, match="row 5: there is a worker, but the task is blank"):
        rows(write("l.csv", text + "bo,\n"))
