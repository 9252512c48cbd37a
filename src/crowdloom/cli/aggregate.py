"""crowdloom aggregate"""

import sys
from pathlib import Path
from typing import Annotated

from typer import Context, Option

from crowdloom.cli import options, reading


@reading.takes(reading.LAYOUT, reading.LABELS, reading.REPEATS)
def aggregate(
    context: Context,
    answers: options.AnswerFiles,
    output: Annotated[
        Path | None,
        Option(
            "-o",
            "--output",
            metavar="DIR",
            help="A folder for the report, the tables and the model; or the labels are printed.",
        ),
    ] = None,
    method: Annotated[str, Option(metavar="NAME", help=f"One of {options.METHOD_NAMES}.")] = "auto",
    target_accuracy: options.TargetAccuracy = 0.95,
    tasks: options.TasksFile = None,
    sources: options.SourceFiles = None,
    gold: options.GoldFile = None,
    workers: options.WorkersFile = None,
    encoder: options.TextEncoder = None,
    image_encoder: options.ImageEncoder = None,
    k: options.Atoms = None,
    gamma: options.Gamma = None,
    tau: options.Tau = None,
) -> None:
    """Find the labels, their confidence and the workers' skill."""
    from crowdloom import api
    from crowdloom.api.result import OUTPUT_FILES
    from crowdloom.formats.writing import check_target, write_csv

    if output is not None:
        check_target(output, OUTPUT_FILES, options.input_files(context))
    (chosen,) = options.methods(context, [method])
    result = api.aggregate(
        answers, method=chosen, target_accuracy=target_accuracy, **options.table_keywords(context)
    )
    if output is None:
        write_csv(result.labels, sys.stdout.buffer, context.params["raw_csv"])
    else:
        result.save(output)
    print(result.summary, file=sys.stderr)
    if output is not None:
        print(f"Wrote {', '.join(OUTPUT_FILES)} to {output}.", file=sys.stderr)
