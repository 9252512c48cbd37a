"""crowdloom simulate"""

import sys
from pathlib import Path
from typing import Annotated

from typer import Context, Option

from crowdloom.cli import options
from crowdloom.wording import counted


def simulate(
    context: Context,
    output: Annotated[
        Path | None,
        Option(
            "-o",
            "--output",
            metavar="DIR",
            help="A folder for answers, truth and workers; or the answers go to standard output.",
        ),
    ] = None,
    n_tasks: Annotated[int, Option(metavar="N", help="How many tasks.")] = 1000,
    n_workers: Annotated[int, Option(metavar="N", help="How many workers.")] = 50,
    n_classes: Annotated[int, Option(metavar="N", help="How many classes.")] = 4,
    answers_per_task: Annotated[int, Option(metavar="N", help="Each from a different worker.")] = 5,
    crowd: Annotated[
        str,
        Option(
            metavar="NAME",
            help="paper: one accuracy a worker; confusion: one a class; topics: one a topic.",
        ),
    ] = "paper",
    n_topics: Annotated[int, Option(metavar="N", help="How many topics, for that crowd.")] = 4,
    truth: Annotated[
        Path | None,
        Option(metavar="FILE", help="Your own table of task, label for the crowd to answer."),
    ] = None,
    seed: Annotated[int, Option(metavar="N", help="The same seed gives the same crowd.")] = 0,
    overwrite: Annotated[
        bool, Option("--overwrite", help="Replace files that are already in the folder.")
    ] = False,
) -> None:
    """Make a simulated crowd, for trials and planning."""
    from crowdloom import api
    from crowdloom.formats.writing import check_target, write_csv

    simulation = api.simulate(
        **{
            name: value
            for name, value in context.params.items()
            if name not in ("output", "overwrite")
        }
    )
    if output is None:
        write_csv(simulation.answers, sys.stdout.buffer)
    else:
        check_target(output, simulation.files(), options.input_files(context))
        simulation.save(output, overwrite=overwrite)
    print(
        f"Simulated {counted(len(simulation.answers), 'answer')} from "
        f"{counted(n_workers, 'worker')} on {counted(len(simulation.truth), 'task')}.",
        file=sys.stderr,
    )
