"""Time and memory, of whole processes and in process."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
from crowdkit.aggregation import DawidSkene

import crowdloom
from benchmarks.markdown import show

MILLION = {"n_tasks": 250_000, "n_classes": 6, "n_workers": 3000, "answers_per_task": 4}
COMMAND = [str(Path(sys.executable).with_name("crowdloom"))]
CROWD_KIT = """
import sys, pandas
from crowdkit.aggregation import DawidSkene
DawidSkene().fit_predict(pandas.read_csv(sys.argv[1])).rename("label").to_csv(sys.stdout)
"""
# A child's peak memory starts at its parent's, so a small process stands in between.
MEASURE = """
import resource, subprocess, sys, time
started = time.perf_counter()
with open(sys.argv[1], "wb") as output:
    subprocess.run(sys.argv[2:], stdout=output, stderr=subprocess.DEVNULL, check=True)
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
print(time.perf_counter() - started, peak / (2**20 if sys.platform == "darwin" else 2**10))
"""
ROUNDS = 20


def process(command: list[object], output: Path) -> list[float]:
    """The seconds and peak MiB of a command, whose standard output goes to a file."""
    measure = [sys.executable, "-c", MEASURE, str(output), *map(str, command)]
    return [float(figure) for figure in subprocess.check_output(measure).split()]


def timed(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def medians(*measures: Callable[[], object], runs: int = 5) -> list[np.ndarray]:
    """Take the measures in turn, so that a slow spell of the machine falls on all alike."""
    turns = [[measure() for measure in measures] for _ in range(runs)]
    return [np.median(figures, axis=0) for figures in zip(*turns, strict=True)]


def right(labels: Path, truth: pl.DataFrame) -> str:
    both = pl.read_csv(labels).join(truth, on="task")
    return f"{100 * (both['label'] == both['label_right']).sum() / len(truth):.2f}"


def against_crowd_kit(data: Path) -> None:
    text = crowdloom.simulate(**MILLION)
    as_number = pl.all().str.slice(1).cast(pl.Int64)
    versions = {
        "text": (text.answers, text.truth),
        "integers": (text.answers.select(as_number), text.truth.select(as_number)),
    }
    whole, inside = [], []
    with tempfile.TemporaryDirectory() as scratch:
        file, labels, theirs = (Path(scratch, name) for name in ("answers.csv", "ours", "theirs"))
        for ids, (answers, truth) in versions.items():
            answers.write_csv(file)
            peer, ours = medians(
                partial(process, [sys.executable, "-c", CROWD_KIT, file], theirs),
                partial(process, [*COMMAND, "aggregate", file], labels),
            )
            figures = f"{peer[0]:.2f}", f"{peer[1]:.0f}", right(theirs, truth)
            whole.append([ids, "crowd-kit DS", *figures, "", ""])
            ratios = f"{peer[0] / ours[0]:.1f}×", f"{ours[1] / peer[1]:.0%}"
            whole.append(
                [ids, "auto", f"{ours[0]:.2f}", f"{ours[1]:.0f}", right(labels, truth), *ratios]
            )
            inside.append([ids, *dawid_skene_rounds(pd.read_csv(file))])
        crowdloom.simulate(n_tasks=200).answers.write_csv(file)
        small = {
            "`crowdloom --help`": ["--help"],
            "1,000 answers to standard output": ["aggregate", file],
        }
        times = medians(*(partial(process, COMMAND + words, labels) for words in small.values()))
        starts = [[name, f"{seconds:.2f}"] for name, (seconds, _) in zip(small, times, strict=True)]
    header = ["Ids", "", "Seconds", "MiB", "Accuracy, %", "Speed", "Memory"]
    show("A million answers, CSV to labels, whole process", header, whole)
    header = [
        "Ids",
        "crowd-kit, s",
        "Frame to frame, s",
        "Speed",
        "Fit alone, s",
        "Speed",
        "Largest gap",
    ]
    show(f"dawid-skene in process, {ROUNDS} rounds on the same answers", header, inside)
    show("Start-up", ["", "Seconds"], starts)


def dawid_skene_rounds(answers: pd.DataFrame) -> list[str]:
    peer = DawidSkene(n_iter=ROUNDS, tol=-np.inf)
    method = crowdloom.DawidSkene(smoothing=0, rounds=ROUNDS, tolerance=0)
    one_answer = answers.iloc[:1, [0, 2]]
    theirs, ours, fit = medians(
        lambda: timed(lambda: peer.fit(answers)),
        lambda: timed(lambda: crowdloom.aggregate(answers, method=method).labels),
        lambda: crowdloom.evaluate(answers, one_answer, methods=[method])["seconds"][0],
    )
    long = crowdloom.aggregate(answers, method=method).probabilities
    gap = (long.pivot(index="task", columns="label", values="probability") - peer.probas_).abs()
    seconds = [
        f"{theirs:.2f}",
        f"{ours:.3f}",
        f"{theirs / ours:.0f}×",
        f"{fit:.3f}",
        f"{theirs / fit:.0f}×",
    ]
    return [*seconds, f"{gap.to_numpy().max():.0e}"]


SHAPES = {
    "100,000 answers": MILLION | {"n_tasks": 25_000},
    "1 million answers": MILLION,
    "10 million answers": MILLION | {"n_tasks": 2_500_000},
    "1 million, per-class confusions": MILLION | {"crowd": "confusion"},
    "1 million from 5 workers": {"n_tasks": 200_000, "n_workers": 5},
    "300,000 from 100,000 workers": {"n_tasks": 60_000, "n_workers": 100_000},
    "500,000 in 1,000 classes": {"n_tasks": 100_000, "n_workers": 2000, "n_classes": 1000},
}


def shapes(data: Path) -> None:
    def tables() -> Iterator[tuple[str, pl.DataFrame]]:
        for name, design in SHAPES.items():
            yield name, crowdloom.simulate(**design).answers
        # Real errors go together, so both readings are fitted here.
        real = pl.read_csv(data / "answers/fact/answers.csv")
        copies = (
            real.with_columns(pl.format(f"{copy}-{{}}", "task").alias("task")) for copy in range(5)
        )
        yield "1.1 million real: fact, five times over", pl.concat(copies)

    def row(name: str, answers: pl.DataFrame, folder: Path) -> list[str]:
        file = folder / "answers.csv"
        answers.write_csv(file)
        command = [*COMMAND, "aggregate", file, "-o", folder / "out"]
        (seconds, mebibytes), in_python = medians(
            partial(process, command, folder / "log"),
            partial(timed, lambda: crowdloom.aggregate(file).labels),
            runs=3,
        )
        return [name, f"{seconds:.1f}", f"{mebibytes:,.0f}", f"{in_python:.2f}"]

    with tempfile.TemporaryDirectory() as scratch:
        rows = (row(name, answers, Path(scratch)) for name, answers in tables())
        header = ["Answers", "Command with `-o`, s", "MiB", "Python, labels only, s"]
        show("auto on other shapes", header, rows)
