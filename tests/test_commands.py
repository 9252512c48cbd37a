import contextlib
import io
import os
import re
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest
from layouts import FILES

import crowdloom
from crowdloom.cli.options import METHOD_NAMES
from crowdloom.pipeline.methods import METHODS

ROOT = Path(__file__).parents[1]


def python(*words, **options):
    return subprocess.run(
        [sys.executable, *map(str, words)], capture_output=True, text=True, check=True, **options
    )


def test_simulate_replaces_no_answers_unasked(run, write):
    answers = write("answers.csv", "mine")
    assert "--overwrite" in run("simulate", "-o", ".").err
    assert answers.read_text() == "mine"
    assert run("simulate", "-o", ".", "--overwrite").code == 0
    assert answers.read_text().startswith("task,worker,label")


def test_simulate_aggregate_evaluate(run, tmp_path):
    assert (
        run("simulate", "--n-tasks", 60, "--n-workers", 8, "--crowd", "topics", "-o", "sim").code
        == 0
    )
    shown = run("aggregate", "sim/answers.csv")
    assert shown.out.startswith("task,label,confidence,answers\nt0,")
    assert "300 answers from 8 workers on 60 tasks" in shown.err

    (tmp_path / "out").mkdir()
    (tmp_path / "out/mine.txt").write_text("kept")
    assert run("aggregate", "sim/answers.csv", "-o", "out").out == ""
    assert (tmp_path / "out/labels.csv").read_text() == shown.out
    assert (tmp_path / "out/workers.csv").read_text().startswith("worker,answers,accuracy,")
    assert (tmp_path / "out/probabilities.csv").read_text().startswith("task,label,probability\n")
    assert (tmp_path / "out/mine.txt").read_text() == "kept"
    run("aggregate", "sim/answers.csv", "-o", "again")
    for file in (tmp_path / "again").iterdir():
        assert file.read_bytes() == (tmp_path / "out" / file.name).read_bytes()

    words = ["evaluate", "sim/answers.csv", "--truth", "sim/truth.csv"]
    scores = pl.read_csv(
        io.StringIO(run(*words, "--tasks", "sim/tasks.csv", "--source", "sim/tasks.csv").out)
    )
    assert scores["method"].to_list() == list(METHODS)
    assert scores.columns[1:5] == ["accuracy", "macro_f1", "calibration_error", "seconds"]
    run(*words, "--method", "bwa", "-o", "scores.parquet")
    assert pl.read_parquet(tmp_path / "scores.parquet")["method"].to_list() == ["bwa"]


def test_options_reach_the_reader(run, write):
    write("a.csv", 'id,who,said\n1,a,"x, y"\n1,b,NA\n2,a,Z\n')
    names = ["--task-column", "id", "--worker-column", "who", "--label-column", "said"]
    shown = run(
        "aggregate",
        "a.csv",
        *names,
        "--classes",
        '"x, y", z',
        "--missing",
        "NA",
        "--method",
        "majority",
    )
    assert shown.out.splitlines()[1:] == ['1,"x, y",1.0,1', "2,z,1.0,1"]


def test_help_lists_every_method():
    assert METHOD_NAMES.split(", ") == list(METHODS)


@pytest.mark.parametrize(
    ("words", "spared"),
    [
        (["--help"], ["numpy", "polars"]),
        (
            ["aggregate", "a.csv"],
            ["pandas", "sklearn", "scipy.optimize", "scipy.special"],
        ),
    ],
)
def test_commands_import_only_what_they_use(write, tmp_path, words, spared):
    write("a.csv", "task,worker,label\n1,a,x\n1,b,y\n")
    log = python("-X", "importtime", "-m", "crowdloom", *words, cwd=tmp_path).stderr
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "typer" in imported
    assert not imported.intersection(spared)


def test_progress_shows_on_a_terminal_only():
    pty = pytest.importorskip("pty")
    script = (
        "import crowdloom, crowdloom.driver.progress as p; p.QUIET_SECONDS = 0;"
        "answers = crowdloom.simulate(n_tasks=50).answers;"
        "crowdloom.aggregate(answers, method=crowdloom.EBCC(restarts=2))"
    )
    ours, theirs = pty.openpty()
    with subprocess.Popen(
        [sys.executable, "-c", script], stderr=theirs, env=os.environ | {"TERM": "xterm"}
    ):
        os.close(theirs)
        shown = b""
        # Reading ends with an error on Linux, and with no bytes elsewhere.
        with os.fdopen(ours, "rb", buffering=0) as terminal, contextlib.suppress(OSError):
            while chunk := terminal.read(4096):
                shown += chunk
    assert b"ebcc restarts" in shown
    assert python("-c", script).stderr == ""


def test_the_demo_gains_over_majority_vote(tmp_path):
    gains = re.findall(
        r"\(([+-][\d.]+) points\)", python(ROOT / "examples/demo.py", tmp_path).stdout
    )
    assert len(gains) == 3
    assert min(map(float, gains)) > 2
    assert crowdloom.load(tmp_path / "result").method == "auto"


def run_examples(page):
    names = {}
    for example in re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL):
        exec(example, names)
    return names


def test_the_examples_of_recommending_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    birds = ["robin", "wren", "jay", "owl", "rook", "tit"]
    seen = [
        f"{name},{bird}" for n, name in enumerate(["ann", "bo", "cy"]) for bird in birds[n:][:4]
    ]
    tables = {
        "history": ["worker,task", *seen],
        "features": ["task,feature", *(f"{bird},size {len(bird)}" for bird in birds)],
        "today": ["worker,task", "di,jay"],
        "new_features": ["task,feature", "kite,size 4"],
    }
    for name, lines in tables.items():
        (tmp_path / f"{name}.csv").write_text("\n".join([*lines, ""]))
    names = run_examples("docs/recommending.md")
    assert "kite" in names["recommender"].recommend("di")["task"]
    assert (tmp_path / "curve.svg").exists()


def test_the_examples_of_routing_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    crowdloom.simulate(n_tasks=80, n_workers=8, answers_per_task=3, crowd="topics").save(tmp_path)
    assert set(run_examples("docs/assigning.md")["batch"]["worker"]) <= {"w1", "w2"}
    run_examples("docs/replay.md")
    assert (tmp_path / "replay/chart.svg").exists()


def test_the_examples_of_exports_and_questions_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "export.json").write_text(FILES["Label Studio"])
    assert len(run_examples("docs/exports.md")["plain"].answers) == 18
    (table,) = re.findall(r"```csv\n(.*?)```", (ROOT / "docs/questions.md").read_text(), re.DOTALL)
    (tmp_path / "answers.csv").write_text(table)
    kinds = run_examples("docs/questions.md")["result"].questions
    assert kinds == {"animal": "choice", "sharpness": "ordered", "faults": "multi"}


@pytest.mark.parametrize("page", ["README.md", "docs/quick-start.md", "docs/from-crowd-kit.md"])
def test_the_python_examples_in_the_docs_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    simulation = crowdloom.simulate(n_tasks=80, n_workers=8, crowd="topics")
    simulation.save(tmp_path)
    simulation.truth[:5].write_csv("gold.csv")
    simulation.tasks.write_csv("related.csv")
    simulation.tasks.write_csv("new_tasks.csv")
    crowdloom.aggregate(crowdloom.simulate(n_tasks=80, seed=1).answers).save("last-year")
    assert len(run_examples(page)["result"].labels) == 80
