"""crowdloom predict"""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from crowdloom.cli import options


def predict(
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
    task_column: options.TaskColumn = "task",
    raw_csv: options.RawCsv = False,
) -> None:
    """Label new tasks from their content alone."""
    from crowdloom import api
    from crowdloom.formats.writing import check_target, table_writer, write_csv, write_files
    from crowdloom.pipeline.result import OUTPUT_FILES
    from crowdloom.wording import counted

    if output is not None:
        check_target(
            output.parent, [output.name], [tasks, model, *(model / n for n in OUTPUT_FILES)]
        )
    labels = api.load(model).predict(tasks, task_column=task_column, raw_csv=raw_csv)
    if output is None:
        write_csv(labels, sys.stdout.buffer, raw_csv)
    else:
        write_files(output.parent, {output.name: table_writer(labels, raw_csv)})
    sure = labels["confidence"].mean()
    print(f"Labelled {counted(len(labels), 'task')}. Mean confidence: {sure:.3f}.", file=sys.stderr)
