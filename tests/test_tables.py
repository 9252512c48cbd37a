"""Reading: formats, frames, and the rules for ids and labels."""

import csv
import io
import uuid

import pandas as pd
import polars as pl
import pytest
from crowds import faultless, row, table
from hypothesis import given
from hypothesis import strategies as st

import crowdloom
from crowdloom.formats.formulas import guard, unguard

CLEAN = "task,worker,label\n007,ann,cat\n007,bo,cat\n7,ann,dog\n7,bo,cat\n7,cy,dog\n"
FRAME = pl.read_csv(CLEAN.encode(), infer_schema=False)


def same_as_clean(result):
    expected = crowdloom.aggregate(FRAME)
    return result.probabilities.equals(expected.probabilities) and result.workers.equals(
        expected.workers
    )


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("plain.csv", CLEAN),
        ("tabs.tsv", CLEAN.replace(",", "\t")),
        ("semicolons.csv", CLEAN.replace(",", ";")),
        ("windows.csv", "\ufeff" + CLEAN.replace("\n", "\r\n")),
        ("old mac.csv", CLEAN.replace("\n", "\r")),
        ("no [last] newline*.txt", CLEAN.rstrip()),
        ("header.CSV", CLEAN.replace("task,worker,label", "Task, WORKER ,Label")),
        ("title.csv", 'Our pets, "2026"\n\n' + CLEAN),
        ("empty rows.csv", "\n" + CLEAN.replace("\n7,ann", "\n\n,,\n  \n7,ann") + "\n,,\n"),
        ("spaces.csv", CLEAN.replace(",", ", ")),
        ("footnote.csv", CLEAN + "Exported on Monday\n"),
        ("pasted.csv", CLEAN.replace("\n7,ann", "\ntask,worker,label\n7,ann")),
        (
            "quoted.csv",
            FRAME.with_columns(note=pl.lit('two\nlines, "quoted"')).write_csv(quote_style="always"),
        ),
        ("joined.csv", CLEAN.replace("\n7,ann", "\n\ufefftask,worker,label\n7,ann")),
        ("inches.csv", CLEAN.replace("label", "label,note").replace("dog", 'dog,a 5" paw')),
        ("inch.csv", CLEAN.replace("label", "label,note").replace("ann,dog", 'ann,dog,5" paw')),
        ("question.csv", CLEAN.replace("label", "label,question").replace("dog", "dog,Which?")),
        ("lines.jsonl", FRAME.write_ndjson()),
        ("nan.jsonl", FRAME.write_ndjson() + '{"task":"7","worker":"bo","label":NaN}'),
        (
            "metadata.jsonl",
            FRAME.write_ndjson()
            .replace('"cat"', '"cat","more":{"a":[1]}')
            .replace('"dog"', '"dog","more":{"a":{"b":2}}'),
        ),
    ],
    ids=lambda value: value if len(value) < 30 else "",
)
def test_files_as_people_save_them(write, name, content):
    assert same_as_clean(crowdloom.aggregate(write(name, content)))


def test_several_files_of_different_formats(write, tmp_path):
    FRAME[2:].write_parquet(tmp_path / "rest.parquet")
    parts = [
        write("first.csv", FRAME[:2].write_csv()),
        write("none.csv", "task,worker,label\n"),
        str(tmp_path / "rest.parquet"),
    ]
    assert same_as_clean(crowdloom.aggregate(parts))


def test_columns_can_be_named():
    renamed = FRAME.rename({"task": "item", "worker": "rater", "label": "answer"}).with_columns(
        label=1
    )
    names = {"task_column": "item", "worker_column": "rater", "label_column": "answer"}
    assert same_as_clean(crowdloom.aggregate(renamed, **names))
    for gold in ({"item": ["7"], "answer": ["cat"]}, {"task": ["7"], "label": ["cat"]}):
        result = crowdloom.aggregate(renamed, gold=pl.DataFrame(gold), **names)
        assert row(result.labels, task="7")["label"] == "cat"


def test_results_come_back_as_the_callers_frames_with_their_types():
    columns = {"task": [10, 10, 2], "worker": ["a", "b", "a"], "label": [True, True, False]}
    result = crowdloom.aggregate(pd.DataFrame(columns, index=[5, 5, 1]))
    for frame in (result.labels, result.workers, result.probabilities, result.confusions):
        assert isinstance(frame, pd.DataFrame)
    assert result.labels[["task", "label"]].to_numpy().tolist() == [[2, False], [10, True]]
    labels = crowdloom.aggregate(pl.DataFrame(columns)).labels
    assert labels.dtypes[:2] == [pl.Int64, pl.Boolean]


def test_pandas_columns_of_every_sort():
    frame = pd.DataFrame(
        {
            "task": [1, "x", 1, "x"],
            "worker": pd.Categorical(["a", "a", "b", "b"]),
            "label": [1.0, 2.0, float("nan"), 2.0],
            0: [object()] * 4,
        }
    )
    result = crowdloom.aggregate(frame, gold=pd.DataFrame({"task": [1], "label": [2]}))
    assert result.labels[["task", "label", "answers"]].to_numpy().tolist() == [
        ["1", 2.0, 1],
        ["x", 2.0, 2],
    ]


@pytest.mark.parametrize(
    "ids",
    [
        pd.date_range("2020-01-01", periods=2, tz="Asia/Tokyo"),
        pd.Series([1.0, 2.5]),
    ],
    ids=["time zone", "floats"],
)
def test_unusual_pandas_ids_come_back_as_given(ids):
    frame = pd.DataFrame({"task": ids, "worker": "a", "label": ["x", "y"]})
    assert crowdloom.aggregate(frame).labels["task"].tolist() == ids.tolist()


def test_signed_and_unsigned_ids_stay_numbers():
    tasks = [pd.Series([2**63], dtype="uint64"), pd.Series([-1])]
    frames = [pd.DataFrame({"task": ids, "worker": "a", "label": "x"}) for ids in tasks]
    assert crowdloom.aggregate(frames).labels["task"].tolist() == [-1, 2**63]


def test_pandas_objects_are_read_as_their_text():
    tasks, bins = [uuid.UUID(int=1), uuid.UUID(int=2)], pd.cut([1, 5], [0, 2, 9])
    frame = pd.DataFrame({0: tasks, "worker": "a", "label": bins, "more": [{"a": 1}, {"a": "x"}]})
    labels = crowdloom.aggregate(frame, task_column=0).labels
    assert labels["task"].tolist() == [str(task) for task in tasks]
    assert labels["label"].tolist() == ["(0, 2]", "(2, 9]"]


def test_a_new_gold_class_keeps_the_labels_numbers():
    answers = pl.DataFrame({"task": [1, 2], "worker": "a", "label": [0.0, 1.0]})
    gold = pl.DataFrame({"task": [1], "label": [2]})
    assert crowdloom.aggregate(answers, gold=gold).classes == [0, 1, 2]


def test_ids_match_across_types(write):
    answers = write("answers.csv", "task,worker,label\n1,a,0\n2,a,1\n")
    result = crowdloom.aggregate(answers, gold=pl.DataFrame({"task": [1.0], "label": [1]}))
    assert result.labels.select("task", "label").rows() == [("1", "1"), ("2", "1")]


def test_ids_are_kept_exactly():
    ids = ["007", "7", "7.0", "A", "a", " a", "NA", "1e3", "12345678901234567890123", "é"]
    result = crowdloom.aggregate(table([(name, name, "x") for name in ids]))
    assert sorted(result.labels["task"]) == sorted(result.workers["worker"]) == sorted(ids)


def test_ids_that_look_alike_are_pointed_out():
    result = crowdloom.aggregate(table([("8", "Ann", "x"), ("8.0", "ann ", "x"), ("9", "Bo", "y")]))
    assert "2 task ids look alike but are kept apart, such as '8' and '8.0'" in result.summary
    assert "2 worker ids look alike" in result.summary


@pytest.mark.parametrize("spelling", ["7", "007.0", " 007"])
def test_gold_whose_id_was_respelled_is_refused(spelling):
    answers = FRAME.with_columns(pl.col("task").replace("7", "8"))
    with pytest.raises(crowdloom.InputError, match="has no answers, but '007' has"):
        crowdloom.aggregate(answers, gold=pl.DataFrame({"task": ["8", spelling], "label": "dog"}))


def test_spellings_merge_under_the_commonest():
    labels = ["Cat", "Cat", "cat", " CAT ", "1.0", "1", "1", "01", "1.5", "NA", "None"]
    answers = table([(n, "w", label) for n, label in enumerate(labels)])
    result = crowdloom.aggregate(answers)
    assert result.labels["label"].to_list() == ["Cat"] * 4 + ["1"] * 3 + labels[7:]
    assert "'Cat' = ' CAT ' = 'cat'" in result.summary
    assert (
        crowdloom.aggregate(answers, exact_labels=True, method="majority").labels["label"].to_list()
        == labels
    )


BLANKS = 'task,worker,label\n1,a,NA\n1,b,\n1,c,""\n2,a,None\n2,b,  \n3,a,\n'


def test_a_blank_label_is_skipped_and_counted(write):
    result = crowdloom.aggregate(write("answers.csv", BLANKS))
    assert result.labels["answers"].to_list() == [1, 1, 0]
    assert result.classes == ["NA", "None"]
    assert "Skipped 4 rows with a blank label" in result.summary


def test_options_override_what_is_missing(write):
    answers = write("answers.csv", BLANKS)
    assert crowdloom.aggregate(answers, missing=["na"]).classes == ["None"]
    assert crowdloom.aggregate(answers, blank_label="nothing").labels["answers"].to_list() == [
        3,
        2,
        1,
    ]


@pytest.mark.parametrize(
    ("rule", "share_of_a"), [("share", 1 / 3), ("first", 1 / 2), ("last", 0), ("all", 1 / 2)]
)
def test_rules_for_repeats(rule, share_of_a):
    answers = table([("t", "v", "a"), ("t", "v", "a"), ("t", "v", "b"), ("t", "w", "b")])
    result = crowdloom.aggregate(answers, repeats=rule, method="majority")
    assert row(result.probabilities, label="a")["probability"] == pytest.approx(share_of_a)


def test_declared_classes_set_the_order_and_the_spelling():
    result = crowdloom.aggregate(table(faultless(4)), classes=["B", "A", "C"])
    assert result.labels["label"].to_list() == ["A", "B", "A", "B"]
    assert result.probabilities["label"][:3].to_list() == ["B", "A", "C"]


def test_formulas_are_guarded_in_every_file_and_come_back(run, write, tmp_path):
    names = ["=1+1", "+cmd", "-x", "@sum", "\tx", "-1", "+2.5", "-1e-3", "'plain"]
    guarded = ["'" + name for name in names[:5]] + names[5:]
    table([(name, worker, name) for name in names for worker in names]).write_parquet(
        tmp_path / "answers.parquet"
    )
    assert run("aggregate", "answers.parquet", "-o", "out").code == 0
    for file in (tmp_path / "out").glob("*.csv"):
        header, *rows = csv.reader(io.StringIO(file.read_text()))
        if not file.stem.endswith(("topics", "sources")):  # empty without a tasks table
            assert {cells[0] for cells in rows} == set(guarded)
        assert not any(
            cell.startswith(tuple(names[:5])) for cells in [header, *rows] for cell in cells
        )
    again = crowdloom.aggregate(
        tmp_path / "out/labels.csv", worker_column="answers", method="majority"
    )
    assert sorted(again.labels["task"]) == sorted(again.labels["label"]) == sorted(names)
    assert "\n=1+1," in run("aggregate", "answers.parquet", "--raw-csv").out


@given(st.lists(st.text("'=-+@1.e \ta", max_size=4), min_size=20))
def test_stripping_undoes_guarding(cells):
    assert unguard(guard(pl.Series(cells))).to_list() == cells
