"""Workers who copy each other, and the table that declares them."""

import pandas as pd
import polars as pl
import pytest

from crowdloom.data.vocabulary import Vocabulary
from crowdloom.errors import InputError
from crowdloom.formats.options import TableOptions
from crowdloom.formats.workers import read_groups

WORKERS = Vocabulary(pl.Series(["007", "ann", "bob", "cy", "dee"]))


@pytest.mark.parametrize(
    "text",
    [
        "worker,group\n007,gpt\nann,gpt\nbob,lab\ncy,\n",
        "cost,Group,Worker\n1,lab,bob\n1, GPT ,ann\n2,gpt,007\n3,gpt,007\n,,\n4, ,cy\n5,,ann\n",
        "Our team\nworker;group\r\n007;gpt\r\nann;gpt\r\nworker;group\r\nbob;lab\r\nzoe;art\r\n",
    ],
)
def test_groups_are_read_however_the_table_is_typed(write, text):
    groups, notes = read_groups(write("w.csv", text), WORKERS, TableOptions())
    assert groups.tolist() == [0, 0, 1, -1, -1]
    assert notes[0].endswith("w.csv puts 3 workers in 2 groups.")


def test_groups_are_read_from_a_frame_of_numbers_with_gaps():
    frame = pd.DataFrame({"rater": [1, 2, 3, 9], "group": [5, None, 5, 5]})
    workers = Vocabulary(pl.Series(["1", "2", "3"]))
    groups, notes = read_groups(frame, workers, TableOptions(worker_column="rater"))
    assert groups.tolist() == [0, -1, 0]
    assert notes[1] == "In a group, but with no answers: '9'."


def test_the_group_column_is_optional(write):
    groups, notes = read_groups(write("w.csv", "worker\nann\n"), WORKERS, TableOptions())
    assert groups.tolist() == [-1] * 5
    assert "no worker in a group" in notes[0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("worker,group\nann,a\nbob,a\nann,b\n", "row 4: worker 'ann' is in group 'b' .* row 2"),
        ("worker,group\n7,a\n", "look like '7', those of the answers like '007'"),
        ("worker,group\nann,a\n,a\n", "row 3: there is a group, but the worker is blank"),
        ("name,group\nann,a\n", "no column 'worker'"),
        ("worker,group\n", "no rows below the header"),
    ],
)
def test_a_bad_workers_table_is_refused(write, text, message):
    with pytest.raises(InputError, match=message):
        read_groups(write("w.csv", text), WORKERS, TableOptions())
