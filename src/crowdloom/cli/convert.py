"""crowdloom convert"""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option

from crowdloom.cli import options, reading


@reading.takes(reading.LAYOUT, reading.LABELS, reading.HISTORY)
def convert(
    context: Context,
    answers: Annotated[
        list[Path], Argument(metavar="FILES...", help="Exports, wide tables or workbooks.")
    ],
    output: Annotated[
        Path | None,
        Option(
            "-o",
            "--output",
            metavar="DIR",
            help="A folder for all tables; or the answers or history go to standard output.",
        ),
    ] = None,
    overwrite: Annotated[
        bool, Option("--overwrite", help="Replace tables that are in the folder.")
    ] = False,
) -> None:
    """Write the plain tables from an export or a spreadsheet."""
    from crowdloom import api
    from crowdloom.api.converting import CONVERTED_FILES
    from crowdloom.formats.writing import check_target, write_csv

    if output is not None:
        check_target(output, CONVERTED_FILES, options.input_files(context))
    plain = api.convert(answers, **options.table_keywords(context))
    if output is None:
        table = plain.history if plain.answers is None else plain.answers
        write_csv(table, sys.stdout.buffer, context.params["raw_csv"])
    else:
        plain.save(output, overwrite=overwrite)
    print(plain.summary, file=sys.stderr)
    if output is not None:
        print(f"Wrote {', '.join(plain.files)} to {output}.", file=sys.stderr)
    elif others := plain.files[1:]:
        print(f"With -o DIR, there would also be {', '.join(others)}.", file=sys.stderr)
