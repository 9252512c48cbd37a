"""Bad input exits with 2, names its cause, and leaves earlier output whole."""

import gzip
import io

import polars as pl
import pytest
from crowds import faultless, table

import crowdloom

HEADER = "task,worker,label\n"
GOOD = table(faultless(6, 3, labels=["cat", "dog"]))
CSV = GOOD.write_csv()
PARQUET = io.BytesIO()
GOOD.write_parquet(PARQUET)
SENTENCES = "".join(f"t{n // 2},w{n % 2},I think this shows number {n}\n" for n in range(8))
CASES = {
    "missing column": (
        "a.csv",
        "task,annotator,label\n1,a,x\n",
        "no column 'worker'; its columns are 'task', 'annotator', 'label'",
    ),
    "no header": ("a.csv", "1,a,x\n2,a,y\n", "no column 'task'"),
    "column twice": ("a.csv", "task,worker,label,label\n1,a,x,y\n", "2 columns are called 'label'"),
    "empty": ("a.csv", "", "the file is empty"),
    "header only": ("a.csv", HEADER, "no answers"),
    "only blanks": ("a.csv", HEADER + "1,a,\n", "no answers"),
    "cut in a row": ("a.csv", CSV[:-6], "row 19: the file is cut off"),
    "cut in a label": ("a.csv", CSV[:-2], "row 19: the file may be cut off"),
    "cut in quotes": ("a.csv", CSV + 't9,w0,"ca', "row 20: a quoted cell does not close"),
    "cut parquet": ("a.parquet", PARQUET.getvalue()[:-20], "may be cut off"),
    "cut json": ("a.jsonl", GOOD.write_ndjson()[:-9], "row 18: not a whole JSON object"),
    "json numbers": ("a.json", "[1, 2]", "line 1, record 1: each row must be one JSON object"),
    "cut json array": (
        "a.json",
        GOOD.write_json().replace("},", "},\n")[:-9],
        "line 18: not a whole",
    ),
    "deep json": (
        "a.json",
        '[{"task":' + "[" * 100_000 + "]" * 100_000 + "}]",
        "limit of 64 levels",
    ),
    "deep lines": (
        "a.jsonl",
        GOOD.write_ndjson() + '{"x":' + "[" * 70 + "]" * 70 + "}",
        "row 19: nested",
    ),
    "list label": (
        "a.jsonl",
        '{"task":1,"worker":1,"label":{"a":1}}',
        "each label must be one value",
    ),
    "extra cell": ("a.csv", HEADER + "1,a,x\n2,a,x,y\n", "row 3: 4 cells"),
    "blank worker": (
        "a.csv",
        "Title\n" + HEADER + "\n1,,x\n",
        "row 4: there is a label, but the worker is blank",
    ),
    "two encodings": (
        "a.csv",
        (HEADER + "1,a,é\n").encode() + b"1,b,caf\xe9\n",
        "line 3: this is not text in one",
    ),
    "binary": ("a.csv", bytes(range(256)) + b"\0" * 99, "this is not text in one encoding"),
    "cut workbook": ("a.xlsx", b"PK", "not a whole workbook"),
    "old workbook": ("a.xls", b"old", ".xls files are not read"),
    "cut archive": ("a.csv.gz", gzip.compress(CSV.encode())[:-9], "not a whole archive"),
    "sentences": ("a.csv", HEADER + SENTENCES, "looks like free text"),
    "all different": (
        "a.csv",
        HEADER + "".join(f"{n // 3},{n % 3},x{n}\n" for n in range(90)),
        "looks like free text",
    ),
    "comments": (
        "a.csv",
        CSV + "".join(f"{n},a,ok\n{n},b,I am not sure of {n}\n" for n in range(30)),
        "looks like free text",
    ),
    "stray quotes": (
        "a.csv",
        'task,worker,label,note\n1,a,x,\n1,b,x,"unsure\n2,a,x,\n2,b,y,5"\n3,a,y,\n',
        "row 3: a quotation mark opens a cell that takes in the rows",
    ),
    "second header": ("a.csv", CSV + "worker,task,label\nw0,t9,cat\n", "row 20: a second header"),
    "ids as floats": (
        "a.jsonl",
        '{"task":1234567890123456781,"worker":1,"label":1}\n{"task":3.5,"worker":1,"label":1}',
        "row 1: the task id is too long",
    ),
    "blank question": (
        "a.csv",
        "task,worker,label,question\n1,a,x,q1\n1,a,y,q2\n2,a,y,\n",
        "row 4: the question is blank",
    ),
}


@pytest.fixture
def refused(run, write, tmp_path):
    write("good.csv", CSV)
    assert run("aggregate", "good.csv", "-o", "out").code == 0

    def contents():
        return {path.name: path.read_bytes() for path in (tmp_path / "out").iterdir()}

    def command(*words):
        before = contents()
        outcome = run("aggregate", *words, "-o", "out")
        assert (outcome.code, outcome.out) == (2, "")
        assert contents() == before
        return outcome.err

    return command


@pytest.mark.parametrize(("name", "content", "cause"), CASES.values(), ids=CASES)
def test_unusable_answers(refused, write, name, content, cause):
    write(name, content)
    message = refused(name)
    assert message.startswith(f"Error: {name}")
    assert cause in message


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["absent.csv"], "absent.csv: No such file"),
        (["--method", "magic"], "unknown method 'magic'; choose from auto, majority"),
        (["--method", "crowdmkt"], "needs a tasks table"),
        (["--classes", "cat,bird"], "good.csv, row 5: the label 'dog' is not among"),
        (["--classes", "cat,dog,Cat"], "'cat' is declared more than once"),
        (["--repeats", "never"], "repeats must be one of"),
        (["--source", "good.csv"], "a source needs"),
        (["--gold", "out/labels.csv"], "would replace this input"),
        (["--classes", "cat\nbird"], "declared classes: 'cat', 'bird'"),
        (["--tasks", "out"], "out: this is a folder"),
        (["--label-column", "task"], "three different columns"),
        (["--label-column", "Task"], "three different columns"),
    ],
)
def test_unusable_options(refused, words, cause):
    assert cause in refused("good.csv", *words)


def test_gold_that_contradicts_itself(refused, write):
    write("gold.csv", "task,label\nt0,cat\nt0,CAT\nt1,dog\nt0,dog\n")
    message = refused("good.csv", "--gold", "gold.csv")
    assert "gold.csv, row 5: the gold contradicts itself" in message
    assert "'t0' is 'dog' here, but 'cat' in row 2" in message


@pytest.mark.parametrize("option", [["--gold"], []])
def test_a_table_that_labels_the_same_tasks_in_other_terms(refused, write, option):
    write("more.csv", HEADER + "".join(f"t{n},x,{n % 2}\n" for n in range(6)))
    message = refused("good.csv", *option, "more.csv")
    assert "more.csv: its labels are '0', '1', but good.csv has 'cat', 'dog'" in message


def test_limits_of_size(refused, write, monkeypatch):
    monkeypatch.setattr("crowdloom.formats.delimited.LARGEST_CELL", 1000)
    assert "row 20: a cell is over" in refused(write("a.csv", f"{CSV}t,w,{'x' * 1001}\n"))
    monkeypatch.setattr("crowdloom.formats.files.ALWAYS_UNPACKED", 1000)
    assert "unpacks to more" in refused(write("a.csv.gz", gzip.compress(b" " * 10_000_000)))


def test_a_failure_while_writing_leaves_the_folder_as_it_was(refused, write, monkeypatch):
    def disk_full(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("crowdloom.api.result.save_model", disk_full)
    assert "No space left" in refused(write("other.csv", HEADER + "x,y,z\n"))


def test_declaring_the_classes_overrides_the_free_text_check():
    labels = [f"species {n}" for n in range(50)]
    answers = pl.DataFrame({"task": range(50), "worker": "w", "label": labels})
    assert crowdloom.aggregate(answers, classes=labels).labels["label"].to_list() == labels


def test_something_that_is_no_table():
    with pytest.raises(crowdloom.InputError, match="a path or a data frame, not a dict"):
        crowdloom.aggregate({"task": []})


def test_control_characters_reach_no_terminal(refused, write):
    assert "\x1b" not in refused(write("a.csv", "\x1b[2Jtask,worker,label\n"))
