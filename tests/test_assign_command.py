"""The tables that `assign` reads and writes, and its refusals."""

import io

import polars as pl
import pytest
from crowds import faultless, table

import crowdloom

HEADER = "task,worker,label\n"


@pytest.fixture
def assign(run, write):
    write("answers.csv", HEADER + "a,ann,x\nb,bo,y\n")
    write("none.csv", HEADER)
    write("workers.csv", "worker\nann\nbo\n")
    write("tasks.csv", "task\n" + "".join(f"t{n}\n" for n in range(40)))
    return lambda line: run("assign", *line.split())


def frame(text):
    return pl.read_csv(io.StringIO(text), infer_schema=False)


def test_a_batch_and_a_status_are_written(assign, tmp_path):
    line = "answers.csv --workers workers.csv --budget 5"
    shown = assign(line)
    assert sorted(frame(shown.out).rows()) == [("ann", "b"), ("bo", "a")]
    assert "Estimated accuracy now" in shown.err
    assert "more answers" in shown.err
    assert assign(f"{line} -o batch.parquet --status status.csv").out == ""
    assert pl.read_parquet(tmp_path / "batch.parquet").equals(frame(shown.out))
    assert pl.read_csv(tmp_path / "status.csv")["status"].to_list() == ["open", "open"]
    assert "replace this input" in assign(f"{line} --pending batch.parquet -o batch.parquet").err


@pytest.mark.parametrize(
    "text",
    [
        "worker,cost,capacity\nann,0.5,3\nbo,2,\ncy,0,1\n",
        "Our team\nCapacity;Worker;Cost;Town\r\n3;ann;0,50;Rome\r\n;;;\r\n;bo;2;\r\n1;cy;0;\r\n",
        "worker,price,capacity\nann,$0.50,3.0\nbo,$2,n/a\nann,0.5,\ncy,$0, 1 \n",
    ],
)
def test_costs_and_capacities_are_read_however_they_are_typed(assign, write, text):
    write("w.csv", text)
    shown = assign("none.csv --tasks tasks.csv --workers w.csv --budget 30 --spend 9.5")
    assert dict(frame(shown.out)["worker"].value_counts().rows()) == {"ann": 3, "bo": 4, "cy": 1}
    assert "at a cost of 9.5" in shown.err
    assert "the spending limit is reached" in shown.err


def test_fields_are_joined_and_stay_text(assign, write):
    write("w.csv", "worker\nann\n")
    write("t.jsonl", '{"task": "007", "Text": "=1+1", "@tags": ["a", "b"], "secret": 1}\n')
    line = "none.csv --tasks t.jsonl --workers w.csv --budget 1 --encoder tfidf"
    assert assign(f"{line} --field text").out == "worker,task,Text\nann,007,'=1+1\n"
    assert frame(assign(f"{line} --fields").out).row(0, named=True) == {
        "worker": "ann",
        "task": "007",
        "Text": "'=1+1",
        "'@tags": '["a", "b"]',
        "secret": "1",
    }


def test_with_fields_only_described_tasks_are_assigned(assign, write):
    write("t.csv", "task,size\na,1\nc,2\n")
    shown = assign("answers.csv --tasks t.csv --workers workers.csv --budget 9 --fields")
    assert set(frame(shown.out).select("task", "size").rows()) == {("a", "1"), ("c", "2")}
    assert "Left out 1 task" in shown.err


@pytest.mark.parametrize(
    ("line", "given", "reason"),
    [
        ("answers.csv --workers workers.csv --budget 0", "", "the budget is zero"),
        ("answers.csv --workers given.csv --budget 5", "worker,cost\n", "nobody is available"),
        ("answers.csv --available given.csv --budget 5", "worker,task\n", "nobody is available"),
        ("answers.csv --available given.csv --budget 5", "worker,task\nann,a\n", "no open task"),
        ("answers.csv --workers given.csv --budget 5", "worker,capacity\nann,0\n", "capacity"),
        ("answers.csv --workers workers.csv --budget 5 --spend 0", "", "spending limit"),
        ("given.csv --workers workers.csv --budget 5", table(faultless()).write_csv(), "is done"),
        (
            "answers.csv --available given.csv --budget 5 --spend 0",
            "worker,task\nann,a\n",
            "no open",
        ),
    ],
    ids=range(8),
)
def test_an_empty_batch_comes_with_its_reason(assign, write, line, given, reason):
    write("given.csv", given)
    shown = assign(line)
    assert (shown.code, shown.out) == (0, "worker,task\n")
    assert reason in shown.err.partition("Nothing to assign: ")[2]


def test_python_logs_the_reason(caplog):
    assert crowdloom.assign(table(faultless()), workers=[], budget=5).columns == ["worker", "task"]
    assert "every task is done" in caplog.text


def test_one_label_so_far_settles_nothing(assign, write):
    write("same.csv", HEADER + "a,ann,x\na,bo,x\nb,ann,x\n")
    shown = assign("same.csv --workers workers.csv --budget 5 --status s.csv")
    assert pl.read_csv("s.csv").row(0)[:4] == ("a", "open", "x", None)
    assert frame(shown.out).rows() == [("bo", "b")]
    assert "--classes" in shown.err


@pytest.mark.parametrize(
    ("words", "given", "message"),
    [
        ("--budget -1", "", "the budget cannot be negative"),
        ("--spend -1", "", "cannot be negative"),
        ("--spend nan", "", "spend must be a number"),
        ("--target-accuracy 95", "", "such as 0.95"),
        ("--min-answers 3 --max-answers 2", "", "at least 3"),
        ("--max-answers 0", "", "at least 1"),
        ("--fields", "", "need a tasks table"),
        ("--tasks given.csv --field x", "task,y\na,1\n", "no field 'x'"),
        ("--workers given.csv", "worker,cost\nann,1\nbo,-2\n", "row 3: the cost '-2' is negative"),
        ("--workers given.csv", "worker,cost\nann,cheap\n", "row 2: the cost 'cheap' is not a"),
        ("--workers given.csv", "worker,cost\nann,$1\nbo,€1\n", "row 3: the costs are in several"),
        ("--workers given.csv", "worker,cost\nann,1\nann,2\n", "row 3: worker 'ann' has the cost"),
        ("--workers given.csv", "worker,capacity\nann,-1\n", "the capacity '-1' is negative"),
        ("--workers given.csv", "worker,capacity\nann,1.5\n", "not a whole number"),
        ("--workers given.csv", "worker\nAnn\n", "'Ann' has no answers, but 'ann' has"),
        ("--available given.csv", "worker,task\nann,\n", "row 2: the task is blank"),
        ("--available given.csv", "worker,task\nann,A\n", "'A' has no answers, but 'a' has"),
        ("--history given.csv", "worker,task\nann,zebra\n", "none of its tasks"),
    ],
)
def test_bad_input_is_refused(assign, write, tmp_path, words, given, message):
    write("given.csv", given)
    shown = assign(f"answers.csv --workers workers.csv --budget 5 -o out.csv {words}")
    assert shown.code == 2
    assert message in shown.err
    assert not (tmp_path / "out.csv").exists()


def test_tasks_and_workers_must_be_known(assign):
    assert "no known tasks" in assign("none.csv --workers workers.csv --budget 5").err
    assert "--workers or --available" in assign("answers.csv --budget 5").err
