"""crowdloom evaluate"""

import sys
from pathlib import Path
from typing import Annotated

from typer import Context, Option

from crowdloom.cli import options


def evaluate(
    context: Context,
    answers: options.AnswerFiles,
    truth: Annotated[
        Path, Option(metavar="FILE", help="A table of task, label, used only to score.")
    ],
    output: Annotated[
        Path | None,
        Option("-o", "--output", metavar="FILE", help="A CSV or Parquet file for the scores."),
    ] = None,
    methods: Annotated[
        list[str] | None,
        Option(
            "--method",
            metavar="NAME",
            help=f"Repeatable; by default all that apply: {options.METHOD_NAMES}.",
        ),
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
    task_column: options.TaskColumn = "task",
    worker_column: options.WorkerColumn = "worker",
    label_column: options.LabelColumn = "label",
    classes: options.Classes = None,
    missing: options.Missing = None,
    blank_label: options.BlankLabel = None,
    exact_labels: options.ExactLabels = False,
    repeats: options.Repeats = "share",
    raw_csv: options.RawCsv = False,
) -> None:
    """Score methods side by side against truth."""
    import polars as pl

    from crowdloom import api
    from crowdloom.formats.writing import check_target, table_writer, write_csv, write_files

    if output is not None:
        check_target(output.parent, [output.name], options.input_files(context))
    chosen = options.methods(context, methods or [])
    scores = api.evaluate(answers, truth, methods=chosen, **options.table_keywords(context))
    scores = scores.with_columns(pl.col(pl.Float64).round(4))
    if output is not None:
        write_files(output.parent, {output.name: table_writer(scores)})
    elif sys.stdout.isatty():
        with pl.Config(tbl_rows=-1, tbl_hide_dataframe_shape=True, tbl_hide_column_data_types=True):
            print(scores)
    else:
        write_csv(scores, sys.stdout.buffer)
