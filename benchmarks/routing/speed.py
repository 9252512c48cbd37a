"""`assign` beside `aggregate`, and the router's single steps. The crowds are simulated."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

import crowdloom
from benchmarks.markdown import show
from benchmarks.speed import COMMAND, medians, process, timed
from crowdloom.encoders.models import Models
from crowdloom.formats.survey import read_survey
from crowdloom.pipeline.fitting import Inputs
from crowdloom.routing.briefing import Briefing
from crowdloom.routing.offers import Anything
from crowdloom.routing.router import Market
from crowdloom.routing.stopping import Rules

LARGE = {"n_tasks": 100_000, "n_workers": 1000, "n_classes": 4, "answers_per_task": 3}
CASES = {
    "3 answers a task": {},
    "1 answer a task": {"answers_per_task": 1},
    "10 answers a task": {"answers_per_task": 10},
    "a capacity of 20 each": {},
    "500,000 available pairs": {},
    "with content": {"crowd": "topics"},
    "1,000 classes": {"n_classes": 1000},
    "1,000 tasks, 50 workers, 100 pairs": {"n_tasks": 1000, "n_workers": 50},
}
STEPS = 2000


def against_aggregate(data: Path) -> None:
    header = ["Case", "aggregate, s", "assign, s", "Ratio", "MiB", "MiB", "Ratio in Python"]
    with tempfile.TemporaryDirectory() as scratch:
        rows = ([name, *_case(name, design, Path(scratch))] for name, design in CASES.items())
        show("10,000 pairs among 100,000 tasks and 1,000 workers", header, rows)
    header = ["Tasks", "pick: median, ms", "99th percentile", "record: median", "99th percentile"]
    show("One worker at a time", header, map(_single_steps, (1000, 100_000, 1_000_000)))


def _case(name: str, design: dict, folder: Path) -> list[str]:
    crowd = crowdloom.simulate(**LARGE | design)
    workers, budget = crowd.workers.select("worker"), len(crowd.truth) // 10
    offer = {"workers": workers.with_columns(capacity=20) if "capacity" in name else workers}
    if "available" in name:
        offer = {"available": crowdloom.simulate(**LARGE | {"answers_per_task": 5}, seed=1).answers}
        offer["available"] = offer["available"].select("worker", "task")
    shared = {} if crowd.tasks is None else {"tasks": crowd.tasks}

    def words(tables: dict[str, pl.DataFrame]) -> list[object]:
        for role, table in tables.items():
            table.write_csv(folder / f"{role}.csv")
        return [word for role in tables for word in (f"--{role}", folder / f"{role}.csv")]

    given = [*words({"answers": crowd.answers})[1:], *words(shared)]
    (theirs, their_memory), (ours, memory) = medians(
        partial(process, [*COMMAND, "aggregate", *given], folder / "labels"),
        partial(
            process, [*COMMAND, "assign", *given, *words(offer), "--budget", budget], folder / "b"
        ),
    )
    assert len(pl.read_csv(folder / "b")) == budget
    fitting, assigning = medians(
        lambda: timed(lambda: crowdloom.aggregate(crowd.answers, **shared).labels),
        lambda: timed(lambda: crowdloom.assign(crowd.answers, budget=budget, **shared, **offer)),
    )
    seconds = (f"{figure:.2f}" for figure in (theirs, ours, ours / theirs))
    return [*seconds, f"{their_memory:.0f}", f"{memory:.0f}", f"{assigning / fitting:.2f}"]


def _single_steps(n_tasks: int) -> list[str]:
    crowd = crowdloom.simulate(**LARGE | {"n_tasks": n_tasks, "n_workers": 200})
    survey = read_survey([crowd.answers], None, [], None, crowdloom.TableOptions())
    ones, random = np.ones(len(survey.project.workers)), np.random.default_rng(0)
    market = Market(Anything(ones > 0, np.ones(n_tasks, bool)), ones, ones * np.inf)
    router = Briefing.of(Inputs(survey, Models()).prepared()).router(market, Rules(1))
    picked, seconds = [], []
    for worker in random.choice(np.flatnonzero(router.room), STEPS):
        picking = timed(lambda w=worker: picked.append(router.pick(1, np.array([w]))))
        for task in picked[-1].task:
            label = router.joint.boards[0].beliefs.classes[random.integers(2), task]
            seconds.append((picking, timed(partial(router.record, task, worker, label))))
    figures = 1000 * np.percentile(seconds, [50, 99], axis=0).T.ravel()
    return [f"{n_tasks:,}", *(f"{figure:.2f}" for figure in figures)]
