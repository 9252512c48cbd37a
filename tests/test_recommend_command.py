import io
import subprocess
import sys

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import crowdloom
from crowdloom.cli.options import RECOMMENDER_NAMES
from crowdloom.pipeline.recommending.methods import RECOMMENDERS

HISTORY = "worker,task,count\n007,owl,3\n007,jay,1\nbob,owl,2\nbob,bat,1\ncy,owl,1\ncy,jay,2\n"
TASKS = "task,feature\nowl,bird\nowl,night\njay,bird\nbat,night\nmoth,night\n"


@pytest.fixture(autouse=True)
def _files(write):
    write("h.csv", HISTORY)
    write("tasks.csv", TASKS)


def table(text):
    return pl.read_csv(io.StringIO(text), schema_overrides={"worker": pl.String})


def pairs(shown):
    assert shown.code == 0, shown.err
    return table(shown.out).select("worker", "task").rows()


def contents(folder):
    return {path.name: path.is_file() and path.read_bytes() for path in folder.iterdir()}


def test_the_help_names_every_method():
    assert RECOMMENDER_NAMES.split(", ") == list(RECOMMENDERS)


@pytest.mark.parametrize("method", RECOMMENDERS)
def test_the_command_gives_the_lists_of_the_library(run, method):
    words = ["recommend", "h.csv", "--tasks", "tasks.csv", "--method", method, "--reasons"]
    shown = run(*words)
    expected = crowdloom.fit_recommender("h.csv", tasks="tasks.csv", method=method)
    assert shown.out.startswith("worker,task,rank,score,reason\n")
    assert "\n007," in shown.out
    assert_frame_equal(table(shown.out), expected.recommend(reasons=True), check_dtypes=False)
    assert "6 pairs of 3 workers and 4 tasks" in shown.err
    assert f"Method: {method}." in shown.err
    assert run(*words) == shown


def test_three_rows_and_the_default_method(run, write):
    shown = run("recommend", write("three.csv", "worker,task\nann,a\nann,b\nbob,a\n"))
    assert pairs(shown) == [("bob", "b")]
    assert "Method: auto." in shown.err


def test_no_lists_still_make_a_table(run, write):
    write("one.csv", "worker,task\nann,a\n")
    assert run("recommend", "one.csv").out == "worker,task,rank,score\n"
    run("recommend", "one.csv", "-o", "lists.parquet")
    assert pl.read_parquet("lists.parquet").shape == (0, 4)


def test_options_shape_the_lists(run, write):
    write("who.csv", "worker,cost\nnew,1\nbob,2\nnew,1\n")
    write("allow.csv", "task\nowl\nbat\ngone\n")
    write("block.csv", "worker,task\nnew,owl\nabsent,bat\n")
    words = ["recommend", "h.csv", "--method", "popularity", "--workers", "who.csv", "-n", 1]
    assert pairs(run(*words)) == [("new", "owl"), ("bob", "jay")]
    assert pairs(run(*words, "--include-done")) == [("new", "owl"), ("bob", "owl")]
    assert pairs(run(*words, "--include-done", "--spread")) == [("new", "owl"), ("bob", "jay")]
    shown = run(*words, "--allow", "allow.csv", "--block", "block.csv")
    assert pairs(shown) == [("new", "bat")]
    assert "1 worker with no history" in shown.err
    assert "allow.csv names 1 unknown task" in shown.err


def test_settings_and_column_names_reach_the_fit(run, write):
    write("odd.csv", "who,what,seen,where\nann,a,2,x\nann,b,1,y\nbob,a,5,x\nbob,c,1,x\n")
    names = {"worker": "who", "task": "what", "count": "seen", "place": "where"}
    words = [word for role, name in names.items() for word in (f"--{role}-column", name)]
    settings = ["--method", "nnls", "--alpha", 2, "--regularization", 1, "--form", "paper"]
    assert run("recommend", "odd.csv", *words, *settings, "--preferences", "p.csv").code == 0
    expected = crowdloom.fit_recommender(
        pl.read_csv("odd.csv").rename({name: role for role, name in names.items()}),
        method=crowdloom.NNLS(alpha=2, regularization=1, form="paper"),
    )
    assert_frame_equal(pl.read_csv("p.csv"), expected.preferences, check_dtypes=False)


def test_answers_and_gold(run, write):
    write("a.csv", "task,worker,label\nowl,ann,x\nowl,bob,y\njay,ann,y\nbat,bob,x\n")
    write("gold.csv", "task,label\nowl,x\njay,x\nbat,x\n")
    shown = run("recommend", "a.csv", "--gold", "gold.csv", "--method", "popularity")
    assert table(shown.out).rows() == [("ann", "bat", 1, 1), ("bob", "jay", 1, 0.01)]


@pytest.mark.parametrize("more", [[], ["--reasons", "--spread"]])
def test_all_is_written_in_chunks(run, write, monkeypatch, more):
    write("many.csv", "worker,task\n" + "".join(f"w{n},t{n % 5}\n" for n in range(11)))
    words = ["recommend", "many.csv", "--method", "popularity", "-n", "all", *more]
    whole = run(*words).out
    assert len(table(whole)) == 11 * 4

    monkeypatch.setattr("crowdloom.recommend.top.CHUNK_WORKERS", 3)
    chunks = crowdloom.fit_recommender("many.csv", method="popularity").lists(n="all")
    assert max(map(len, chunks)) == 3 * 4
    assert run(*words).out == whole
    readers = {
        "out/l.csv": pl.read_csv,
        "out/l.tsv": lambda path: pl.read_csv(path, separator="\t"),
        "out/l.parquet": pl.read_parquet,
    }
    for name, read in readers.items():
        assert run(*words, "-o", name).out == ""
        assert_frame_equal(read(name), table(whole), check_dtypes=False)


def test_formulas_are_guarded_and_read_back(run, write):
    write("f.csv", "worker,task,place\n=ann,-1,@x\nbob,-1,@x\nbob,+a,@x\n")
    words = ["recommend", "f.csv", "--method", "nnls"]
    assert pairs(run(*words, "--preferences", "p.csv")) == [("'=ann", "'+a")]
    assert ("'=ann", "'@x") in pl.read_csv("p.csv").drop("preference").rows()
    assert pairs(run(*words, "--raw-csv")) == [("=ann", "+a")]
    run(*words, "-o", "l.parquet")
    assert pl.read_parquet("l.parquet").row(0)[:2] == ("=ann", "+a")
    run(*words, "-o", "l.csv")
    assert pl.read_csv("l.csv").row(0)[:2] == ("'=ann", "'+a")
    assert pairs(run(*words, "--block", "l.csv")) == []


def test_one_file_is_loaded_updated_and_saved(run, write):
    first = run("recommend", "h.csv", "--tasks", "tasks.csv", "--method", "nnls", "--save", "r.npz")
    assert run("recommend", "--load", "r.npz").out == first.out
    write("later.csv", "worker,task\ndee,bat\n")
    write("more.csv", "task,feature\nwren,bird\n")
    grown = run(
        "recommend", "later.csv", "--tasks", "more.csv", "--load", "r.npz", "--save", "r.npz"
    )
    assert {("dee", "moth"), ("007", "wren")} <= set(pairs(grown))
    assert ("dee", "bat") not in pairs(grown)
    assert run("recommend", "--load", "r.npz", "--preferences", "p.csv").out == grown.out
    assert pl.read_csv("p.csv").filter(worker="dee")["feature"].to_list() == ["night"]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("negative.csv", "negative.csv, row 3: the count '-2' is negative"),
        ("wordy.csv", "wordy.csv, row 2: the count 'many' is not a number"),
        ("header.csv", "header.csv: the history is empty"),
        ("nothing.csv", "nothing.csv"),
        ("absent.csv", "absent.csv"),
        ("", "no history was given"),
        ("h.csv --method nnls", "nnls needs task features"),
        ("h.csv --method ifts", "ifts needs task features"),
        ("h.csv --method feature-reg", "feature-reg needs task features"),
        ("h.csv --method best", "unknown method 'best'"),
        ("h.csv -n 0", "n must be a whole number above 0, or all"),
        ("h.csv -n few", "n must be a whole number above 0, or all"),
        ("h.csv --factors 4", "--factors is for the methods ifts and als-neg"),
        ("h.csv --form paper", "--form is for the method nnls"),
        ("h.csv --method als-neg --factors 0", "factors must be a whole number"),
        ("h.csv --preferences p.csv", "--preferences needs --method nnls"),
        ("h.csv --workers tasks.csv", "tasks.csv: no column 'worker'"),
        ("--load h.csv", "h.csv: not a Crowdloom model"),
        ("--load r.npz --method nnls", "--method is for a new fit"),
        ("--load r.npz --preferences p.csv", "preferences come from the method nnls"),
        ("negative.csv --load r.npz --save r.npz", "is negative"),
        ("h.csv -o h.csv", "would replace this input"),
        ("h.csv --save h.csv", "would replace this input"),
        *(
            (f"h.csv --{option} tasks.csv -o ./tasks.csv", "would replace this input")
            for option in ("tasks", "gold", "workers", "allow", "block")
        ),
        ("--load r.npz -o r.npz", "would replace this input"),
        ("h.csv --save old.csv", "two outputs name the same file"),
        ("h.csv -o .", "a folder, not a file"),
        ("h.csv --save h.csv/r.npz", "a file, not a folder"),
    ],
)
def test_bad_input_exits_with_its_cause_and_touches_no_file(run, write, tmp_path, words, cause):
    write("negative.csv", "worker,task,count\nann,a,1\nann,b,-2\n")
    write("wordy.csv", "worker,task,count\nann,a,many\n")
    write("header.csv", "worker,task\n")
    write("nothing.csv", "")
    write("old.csv", "earlier lists")
    crowdloom.fit_recommender("h.csv", method="popularity").save("r.npz")
    before = contents(tmp_path)
    shown = run("recommend", "-o", "old.csv", *words.split())
    assert (shown.code, shown.out) == (2, "")
    assert cause in shown.err
    assert contents(tmp_path) == before


@pytest.mark.parametrize("name", ["old.csv", "old.parquet"])
def test_a_failure_part_way_leaves_nothing_half_written(run, write, tmp_path, monkeypatch, name):
    def first_chunk_only(chunks, *_):
        yield next(chunks)
        raise OSError("No space left on device")

    monkeypatch.setattr("crowdloom.pipeline.recommending.lists.spread_out", first_chunk_only)
    write(name, "earlier lists")
    before = contents(tmp_path)
    shown = run("recommend", "h.csv", "--spread", "-o", name, "--save", "r.npz")
    assert shown.code == 2
    assert "No space left" in shown.err
    assert contents(tmp_path) == before


@pytest.mark.parametrize("words", ["--help", "aggregate a.csv"])
def test_numba_is_left_to_those_who_use_it(write, tmp_path, words):
    write("a.csv", "task,worker,label\n1,a,x\n1,b,y\n")
    command = [sys.executable, "-X", "importtime", "-m", "crowdloom", *words.split()]
    log = subprocess.run(command, capture_output=True, text=True, check=True, cwd=tmp_path).stderr
    assert "typer" in log
    assert "numba" not in log
