"""crowdloom recommend"""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option

from crowdloom.cli import options, reading


@reading.takes(reading.COLUMNS, reading.HISTORY)
def recommend(
    context: Context,
    history: Annotated[
        list[Path] | None,
        Argument(
            metavar="HISTORY...",
            help="Tables of worker, task, and optionally count, place, date; or of answers.",
        ),
    ] = None,
    output: Annotated[
        Path | None,
        Option("-o", "--output", metavar="FILE", help="A CSV or Parquet file for the lists."),
    ] = None,
    n: Annotated[str, Option("-n", metavar="N|all", help="The most tasks for a worker.")] = "10",
    method: Annotated[
        str | None,
        Option(metavar="NAME", help=f"One of {options.RECOMMENDER_NAMES}. [default: auto]"),
    ] = None,
    tasks: options.TasksFile = None,
    workers: Annotated[
        Path | None,
        Option(metavar="FILE", help="A table of worker: who gets a list. By default, everybody."),
    ] = None,
    include_done: Annotated[
        bool, Option("--include-done", help="Let tasks that a worker has done come back.")
    ] = False,
    allow: Annotated[
        Path | None,
        Option(metavar="FILE", help="A table of task, and optionally worker: offer only these."),
    ] = None,
    block: Annotated[
        Path | None,
        Option(metavar="FILE", help="A table of task, and optionally worker: never offer these."),
    ] = None,
    spread: Annotated[
        bool, Option("--spread", help="Give way on tasks that many other lists hold.")
    ] = False,
    reasons: Annotated[bool, Option("--reasons", help="Add a column that says why.")] = False,
    preferences: Annotated[
        Path | None, Option(metavar="FILE", help="nnls: write each worker's feature preferences.")
    ] = None,
    save: Annotated[Path | None, Option(metavar="FILE", help="Save the recommender.")] = None,
    load: Annotated[
        Path | None,
        Option(metavar="FILE", help="Go on from a saved recommender; HISTORY is then new rows."),
    ] = None,
    gold: options.GoldFile = None,
    encoder: options.TextEncoder = None,
    image_encoder: options.ImageEncoder = None,
    alpha: options.Alpha = None,
    regularization: options.Regularization = None,
    factors: options.Factors = None,
    form: options.Form = None,
) -> None:
    """Give each worker a ranked list of tasks."""
    from crowdloom import api
    from crowdloom.errors import require
    from crowdloom.formats.writing import table_writer, write_csv, write_paths
    from crowdloom.pipeline.recommending.lists import list_length
    from crowdloom.wording import counted

    list_length(n)
    options.check_outputs(context, output, preferences, save)
    options.check_outputs(context, output, preferences, also=[load])  # only --save may replace it
    keywords = options.table_keywords(context, "workers")
    if load is None:
        (chosen,) = options.recommenders(context, [method or "auto"])
        require(preferences is None or chosen.name == "nnls", "--preferences needs --method nnls")
        recommender = api.fit_recommender(history or [], method=chosen, **keywords)
    else:
        fitting = ("method", "encoder", "image_encoder", *options.RECOMMENDER_SETTINGS)
        options.refuse(context, fitting, "is for a new fit, so it cannot go with --load")
        added = {name: keywords.pop(name, None) for name in ("tasks", "gold")}
        recommender = api.load_recommender(load, **keywords).update(history or [], **added)
    lists = recommender.lists(
        workers,
        n,
        include_done=include_done,
        allow=allow,
        block=block,
        spread=spread,
        reasons=reasons,
    )
    writers = {} if output is None else {output: table_writer(lists, context.params["raw_csv"])}
    if preferences is not None:
        writers[preferences] = table_writer(recommender.preferences, context.params["raw_csv"])
    if save is not None:
        writers[save] = recommender.save
    print(recommender.summary, *lists.notes, sep="\n", file=sys.stderr)
    write_paths(writers)
    if output is None:
        write_csv(lists, sys.stdout.buffer, context.params["raw_csv"])
    print(f"Made lists for {counted(lists.n_workers, 'worker')}.", file=sys.stderr)
