"""What the report costs: its size, the time to open it, and the time to make it."""

import shutil
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from playwright.sync_api import Browser, sync_playwright

import crowdloom
from benchmarks.markdown import show
from benchmarks.speed import MILLION, medians, process, timed

WITH_REPORT = "from crowdloom.cli.main import main; main()"
# The process is prepared first, as in the command, where polars loads after that.
WITHOUT_REPORT = """
from crowdloom.cli.main import main, prepare_process
prepare_process()
from crowdloom.api import result
result.Result.report = lambda self: ""
main()
"""
PAINTED = "new Promise(done => requestAnimationFrame(() => setTimeout(done)))"


def _shapes(data: Path) -> Iterator[tuple[str, pl.DataFrame, list[str]]]:
    def simulated(**changes: int) -> pl.DataFrame:
        return crowdloom.simulate(**MILLION | changes).answers

    yield "a million answers", simulated(), []
    yield "from 100,000 workers", simulated(n_workers=100_000), []
    yield "in 1,000 classes", simulated(n_classes=1000), []
    yield "on 50 tasks", simulated(n_tasks=50, n_workers=20_000, answers_per_task=20_000), []
    visits = simulated(n_tasks=5000, n_workers=200)
    questions = (visits.with_columns(question=pl.lit(f"q{number}")) for number in range(50))
    yield "to 50 questions", pl.concat(questions), []
    random, task = np.random.default_rng(0), visits["task"].rank("dense").to_numpy() - 1
    ticks = random.integers(200, size=(5000, 2))[task]
    ticks = np.where(random.random(ticks.shape) < 0.85, ticks, random.permutation(ticks))
    lists = pl.Series("label", [f'["o{one}", "o{other}"]' for one, other in ticks])
    yield "20,000 answers, 200 options", visits.with_columns(lists), ["--multi", "label"]
    yield "dog", pl.read_csv(data / "answers" / "dog" / "answers.csv"), []


def _opening(browser: Browser, report: Path) -> float:
    """Until the page has been drawn once."""
    with browser.new_page(viewport={"width": 1440, "height": 900}) as page:
        return timed(lambda: (page.goto(report.as_uri()), page.evaluate(PAINTED)))


def report_cost(data: Path) -> None:
    rows = []
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        file, out, printed = (Path(scratch, name) for name in ("answers.csv", "out", "printed"))
        for name, answers, options in _shapes(data):
            answers.write_csv(file)
            words = ["aggregate", file, *options, "-o", out]
            (bare, _), (whole, _) = medians(
                *(
                    partial(process, [sys.executable, "-c", program, *words], printed)
                    for program in (WITHOUT_REPORT, WITH_REPORT)
                )
            )
            report = out / "report.html"
            (opens,) = medians(partial(_opening, browser, report), runs=3)
            figures = report.stat().st_size / 1e6, opens, bare, whole
            rows.append([name, *(f"{x:.2f}" for x in figures), f"{whole / bare - 1:.0%}"])
    header = ["Project", "MB", "Opens in, s", "Command without it, s", "With it, s", "Added"]
    show("The report", header, rows)
