"""crowdloom replay"""

import sys
from pathlib import Path
from typing import Annotated

from typer import Context, Option

from crowdloom.cli import options, reading


@reading.takes(reading.LAYOUT, reading.LABELS)
def replay(
    context: Context,
    answers: options.AnswerFiles,
    truth: Annotated[
        Path, Option(metavar="FILE", help="A table of task, label, used only to score.")
    ],
    output: Annotated[
        Path | None,
        Option(
            "-o",
            "--output",
            metavar="DIR",
            help="A folder for the tables and the chart; or the curves go to standard output.",
        ),
    ] = None,
    orders: Annotated[int, Option(metavar="N", help="How many orders to replay.")] = 3,
    arrivals: Annotated[
        str,
        Option(
            metavar="HOW", help="Workers are chosen; or come in random order, or in file order."
        ),
    ] = "chosen",
    target_accuracy: options.TargetAccuracy = 1,
    tasks: options.TasksFile = None,
    sources: options.SourceFiles = None,
    gold: options.GoldFile = None,
    workers: options.WorkersFile = None,
    encoder: options.TextEncoder = None,
    image_encoder: options.ImageEncoder = None,
) -> None:
    """Show what a finished project would have saved."""
    from crowdloom import api
    from crowdloom.api.replaying import REPLAY_FILES
    from crowdloom.formats.writing import check_target, write_csv

    if output is not None:
        check_target(output, REPLAY_FILES, options.input_files(context))
    script = options.given(context, ["orders", "arrivals", "target_accuracy"])
    replayed = api.replay(answers, truth, **script, **options.table_keywords(context))
    print(replayed.summary, file=sys.stderr)
    if output is None:
        write_csv(replayed.curves, sys.stdout.buffer)
    else:
        replayed.save(output)
        print(f"Wrote {', '.join(REPLAY_FILES)} to {output}.", file=sys.stderr)
