"""crowdloom predict"""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option

from crowdloom.cli import options, reading


@reading.takes(reading.TEXT)
def predict(
    context: Context,
    model: Annotated[
        Path, Argument(metavar="DIR", help="The output folder of `aggregate --tasks`.")
    ],
    tasks: Annotated[
        Path, Argument(metavar="TASKS", help="New tasks, with the columns of that tasks table.")
    ],
    output: Annotated[
        Path | None,
        Option("-o", "--output", metavar="FILE", help="A CSV or Parquet file for the labels."),
    ] = None,
) -> None:
    """Label new tasks from their content alone."""
    from crowdloom import api
    from crowdloom.api.result import OUTPUT_FILES
    from crowdloom.formats.writing import check_target, table_writer, write_csv, write_files
    from crowdloom.wording import counted

    if output is not None:
        check_target(
            output.parent, [output.name], [tasks, model, *(model / n for n in OUTPUT_FILES)]
        )
    labels = api.load(model).predict(tasks, **options.table_keywords(context, "tasks"))
    if output is None:
        write_csv(labels, sys.stdout.buffer, context.params["raw_csv"])
    else:
        write_files(output.parent, {output.name: table_writer(labels, context.params["raw_csv"])})
    sure = labels["confidence"].mean()
    print(f"Labelled {counted(len(labels), 'task')}. Mean confidence: {sure:.3f}.", file=sys.stderr)
