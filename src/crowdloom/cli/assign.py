"""crowdloom assign"""

import sys
from pathlib import Path
from typing import Annotated

from typer import Context, Option

from crowdloom.cli import options, reading


@reading.takes(reading.LAYOUT, reading.LABELS, reading.REPEATS)
def assign(
    context: Context,
    answers: options.AnswerFiles,
    budget: Annotated[int, Option(metavar="N", help="The most answers to ask for.")],
    workers: Annotated[
        Path | None,
        Option(metavar="FILE", help="Who can be asked: worker; optionally cost, capacity, group."),
    ] = None,
    available: Annotated[
        Path | None, Option(metavar="FILE", help="A table of worker, task: the allowed pairs.")
    ] = None,
    output: Annotated[
        Path | None,
        Option("-o", "--output", metavar="FILE", help="A CSV or Parquet file for the batch."),
    ] = None,
    status: Annotated[
        Path | None,
        Option(metavar="FILE", help="Write which tasks are open, done, or need review."),
    ] = None,
    target_accuracy: options.TargetAccuracy = 0.95,
    spend: Annotated[
        float | None, Option(metavar="X", help="The most that the batch may cost.")
    ] = None,
    min_answers: Annotated[int, Option(metavar="N", help="The least answers for a task.")] = 0,
    max_answers: Annotated[
        int | None, Option(metavar="N", help="The most answers for a task.")
    ] = None,
    pending: Annotated[
        list[Path] | None,
        Option(
            metavar="FILE", help="An earlier batch whose answers are still to come. Repeatable."
        ),
    ] = None,
    all_fields: Annotated[
        bool, Option("--fields", help="Add the columns of the tasks table to the batch.")
    ] = False,
    fields: Annotated[
        list[str] | None,
        Option("--field", metavar="NAME", help="Add only this column. Repeatable."),
    ] = None,
    history: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="Who did what before, or a saved recommender. Repeatable."),
    ] = None,
    tasks: options.TasksFile = None,
    sources: options.SourceFiles = None,
    gold: options.GoldFile = None,
    encoder: options.TextEncoder = None,
    image_encoder: options.ImageEncoder = None,
) -> None:
    """Choose the next answers to buy, and from whom."""
    from crowdloom import api
    from crowdloom.formats.writing import table_writer, write_csv, write_paths

    options.check_outputs(context, output, status)
    request = ["available", "pending", "spend", "target_accuracy", "min_answers", "max_answers"]
    keywords = options.table_keywords(context) | options.given(context, [*request, "history"])
    plan = api.plan(answers, budget=budget, fields=fields or all_fields, **keywords)
    writers = (
        {} if output is None else {output: table_writer(plan.batch, context.params["raw_csv"])}
    )
    if status is not None:
        writers[status] = table_writer(plan.status, context.params["raw_csv"])
    write_paths(writers)
    print(plan.summary, file=sys.stderr)
    if output is None:
        write_csv(plan.batch, sys.stdout.buffer, context.params["raw_csv"])
