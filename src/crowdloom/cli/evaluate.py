"""crowdloom evaluate"""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option

from crowdloom.cli import options, reading


@reading.takes(reading.LAYOUT, reading.LABELS, reading.REPEATS, reading.HISTORY)
def evaluate(
    context: Context,
    answers: Annotated[
        list[Path], Argument(metavar="TABLES...", help="Answers, with --truth; or else a history.")
    ],
    truth: Annotated[
        Path | None, Option(metavar="FILE", help="A table of task, label, used only to score.")
    ] = None,
    output: Annotated[
        Path | None,
        Option("-o", "--output", metavar="FILE", help="A CSV or Parquet file for the scores."),
    ] = None,
    methods: Annotated[
        list[str] | None,
        Option(
            "--method",
            metavar="NAME",
            help=f"Repeatable; by default all that apply: {options.METHOD_NAMES}; "
            f"on a history, {options.RECOMMENDER_NAMES}.",
        ),
    ] = None,
    split: Annotated[
        str | None,
        Option(metavar="KIND", help="History: random or date. By default both, given dates."),
    ] = None,
    runs: Annotated[int | None, Option(metavar="N", help="History: the random splits (3).")] = None,
    test: Annotated[
        Path | None, Option(metavar="FILE", help="History: held-out rows, in place of a split.")
    ] = None,
    chart: Annotated[
        Path | None, Option(metavar="FILE", help="History: draw precision against recall, as SVG.")
    ] = None,
    tasks: options.TasksFile = None,
    sources: options.SourceFiles = None,
    gold: options.GoldFile = None,
    workers: options.WorkersFile = None,
    encoder: options.TextEncoder = None,
    image_encoder: options.ImageEncoder = None,
    k: options.Atoms = None,
    gamma: options.Gamma = None,
    tau: options.Tau = None,
    alpha: options.Alpha = None,
    regularization: options.Regularization = None,
    factors: options.Factors = None,
    form: options.Form = None,
) -> None:
    """Score methods side by side: labels against truth, or recommenders on a held-out history."""
    import polars as pl

    from crowdloom import api
    from crowdloom.errors import require
    from crowdloom.formats.writing import Writer, table_writer, write_csv, write_paths
    from crowdloom.pipeline.methods import METHODS
    from crowdloom.pipeline.recommending.methods import RECOMMENDERS

    options.check_outputs(context, output, chart)
    keywords, writers = options.table_keywords(context), dict[Path, Writer]()
    if truth is None:
        options.refuse(context, ("sources", "workers", *options.METHOD_SETTINGS), "needs --truth")
        for name in methods or []:
            require(name in RECOMMENDERS or name not in METHODS, f"--method {name} needs --truth")
        require(chart is None or chart.suffix.lower() == ".svg", f"{chart}: a chart ends in .svg")
        keywords |= options.given(context, ["split", "runs", "test"])
        chosen = options.recommenders(context, methods or [])
        compared = api.evaluate_recommenders(answers, methods=chosen, **keywords)
        scores, writers = compared.scores, {chart: compared.save_chart} if chart else {}
        what = "With no --truth, these are scores of task recommenders. A lower mpr is better."
        print(compared.summary, what, sep="\n", file=sys.stderr)
    else:
        for_history = ("split", "runs", "test", "chart", *options.RECOMMENDER_SETTINGS)
        options.refuse(context, for_history, "is for a history, so it cannot go with --truth")
        chosen = options.methods(context, methods or [])
        scores = api.evaluate(answers, truth, methods=chosen, **keywords)
    scores = scores.with_columns(pl.col(pl.Float64).round(4))
    write_paths(writers | ({output: table_writer(scores)} if output else {}))
    if output is None and sys.stdout.isatty():
        with pl.Config(tbl_rows=-1, tbl_hide_dataframe_shape=True, tbl_hide_column_data_types=True):
            print(scores)
    elif output is None:
        write_csv(scores, sys.stdout.buffer)
