"""crowdloom aggregate"""

import sys
from pathlib import Path
from typing import Annotated

from typer import Context, Option

from crowdloom.cli import options


def aggregate(
    context: Context,
    answers: options.AnswerFiles,
    output: Annotated[
        Path | None,
        Option(
            "-o",
            "--output",
            metavar="DIR",
            help="A folder for all tables and the model; or the labels go to standard output.",
        ),
    ] = None,
    method: Annotated[str, Option(metavar="NAME", help=f"One of {options.METHOD_NAMES}.")] = "auto",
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
    """Find the labels, their confidence and the workers' skill."""
    from crowdloom import api
    from crowdloom.formats.writing import check_target, write_csv
    from crowdloom.pipeline.result import OUTPUT_FILES

    if output is not None:
        check_target(output, OUTPUT_FILES, options.input_files(context))
    (chosen,) = options.methods(context, [method])
    result = api.aggregate(answers, method=chosen, **options.table_keywords(context))
    if output is None:
        write_csv(result.labels, sys.stdout.buffer, raw_csv)
    else:
        result.save(output)
    print(result.summary, file=sys.stderr)
    if output is not None:
        print(f"Wrote {', '.join(OUTPUT_FILES)} to {output}.", file=sys.stderr)
