"""Time and memory of `crowdloom recommend`, as whole processes on simulated bird watchers."""

import tempfile
from functools import partial
from pathlib import Path

import polars as pl

import crowdloom
from benchmarks.markdown import show
from benchmarks.speed import COMMAND, medians, process, timed
from crowdloom.evaluation.simulated_history import simulate_observations

METHODS = ("auto", "nnls", "ifts", "als-neg", "feature-reg", "popularity")
LARGE = (100_000, 50_000, 294, 3_000_000)


def _observations(*shape: int) -> pl.DataFrame:
    rows = simulate_observations(*shape).records
    codes = pl.DataFrame({"worker": rows.worker, "task": rows.task, "place": rows.place})
    ids = codes.select(pl.format(name[0] + "{}", name).alias(name) for name in codes.columns)
    return ids.with_columns(date=pl.Series(rows.day).cast(pl.Int32).cast(pl.Date))


def _row(title: str, folder: Path, *arguments: object, runs: int = 1) -> list[str]:
    command = [*COMMAND, "recommend", folder / "history.csv", *arguments]
    ((seconds, memory),) = medians(partial(process, command, folder / "lists.csv"), runs=runs)
    return [title, f"{seconds:.1f}", f"{memory:,.0f}"]


def commands(data: Path) -> None:
    sizes = {
        "50 workers, 40 tasks, 500 observations": (50, 40, 5, 500),
        "5,000 workers, 1,767 tasks, 2.5 million observations": (),
    }
    for title, shape in sizes.items():
        with tempfile.TemporaryDirectory() as scratch:
            _observations(*shape).write_csv(Path(scratch, "history.csv"))
            rows = (_row(name, Path(scratch), "--method", name, runs=3) for name in METHODS)
            show(f"Ten tasks each for {title}", ["Method", "Seconds", "Peak MiB"], rows)
    history, fitted = _observations(), []
    fit = timed(lambda: fitted.append(crowdloom.fit_recommender(history)))
    newcomer = history[:5].with_columns(worker=pl.lit("new"))
    steps = {
        "Ten tasks for every worker": fitted[0].recommend,
        "The same, with reasons": partial(fitted[0].recommend, reasons=True),
        "Ten tasks for one worker": partial(fitted[0].recommend, ["w1"]),
        "A new worker's rows, then their list": lambda: fitted[0].update(newcomer).recommend("new"),
    }
    seconds = medians(*(partial(timed, step) for step in steps.values()), runs=3)
    rows = zip(["Fit", *steps], (f"{figure:.3f}" for figure in (fit, *seconds)), strict=True)
    show("auto in Python, at the paper's size", ["Step", "Seconds"], rows)


def large(data: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder, history = Path(scratch), _observations(*LARGE)
        # The rarest species would go unseen, and so be no tasks at all.
        species = pl.select(task=pl.format("t{}", pl.int_range(LARGE[1])))
        unseen = species.join(history, on="task", how="anti", maintain_order="left")["task"]
        history = pl.concat([history, history[: len(unseen)].with_columns(task=unseen)])
        history.write_csv(folder / "history.csv")
        history.select("worker").unique(maintain_order=True)[:1000].write_csv(folder / "some.csv")
        n_workers, n_tasks = history["worker"].n_unique(), history["task"].n_unique()
        some = ["--workers", folder / "some.csv", "-n", "all", "-o"]
        runs = {name: ["--method", name] for name in METHODS} | {
            f"auto, `-n all` for 1,000 workers, to {kind}": [*some, folder / f"all.{kind.lower()}"]
            for kind in ("CSV", "Parquet")
        }
        title = f"Ten tasks each for {n_workers:,} workers, of {n_tasks:,} tasks"
        rows = (_row(name, folder, *arguments) for name, arguments in runs.items())
        show(title, ["Method", "Seconds", "Peak MiB"], rows)
