import argparse
import sys
import time
from functools import cache, partial
from pathlib import Path

import polars as pl

from benchmarks.paper import charts, experiments, tables
from benchmarks.paper.sets import ENDINGS, PaperSet

# Each part's experiment, tables and chart, and the sets that it runs on.
PARTS = {
    "table-2": (experiments.table_2, tables.table_2, charts.table_2, ENDINGS),
    "cold-start": (experiments.cold_start, tables.cold_start, charts.cold_start, ["image"]),
    "k": (experiments.dictionary_size, tables.dictionary_size, charts.dictionary_size, ENDINGS),
    "spammers": (experiments.spammers, tables.spammers, charts.spammers, ENDINGS),
}
FIGURES = Path(__file__).parents[2] / "docs" / "figures"

parser = argparse.ArgumentParser(
    prog="python -m benchmarks.paper", description="Rerun the CrowdMKT paper's experiments."
)
parser.add_argument("data", type=Path, help="the folder that holds paper/")
parser.add_argument("parts", nargs="*", help=f"by default all: {', '.join(PARTS)}")
parser.add_argument("--runs", type=int, default=10, help="simulated crowds for each figure")
parser.add_argument("--figures", type=Path, default=FIGURES, help="where the charts go")
arguments = parser.parse_intermixed_args()
for name in ENDINGS:
    if not (arguments.data / "paper" / name).is_dir():
        parser.error(f"{arguments.data} has no paper/{name} folder; see docs/paper.md")
if unknown := set(arguments.parts) - set(PARTS):
    parser.error(f"unknown parts: {', '.join(sorted(unknown))}")
if arguments.runs < 2:
    parser.error("a spread needs at least 2 runs")

arguments.figures.mkdir(parents=True, exist_ok=True)
read = cache(partial(PaperSet, arguments.data))
for part in arguments.parts or PARTS:
    experiment, tabulate, draw, sets = PARTS[part]
    rows = pl.DataFrame(
        {"set": name, **row} for name in sets for row in experiment(read(name), arguments.runs)
    )
    tabulate(rows)
    chart = arguments.figures / f"paper-{part}.svg"
    draw(rows).save(chart)
    print(f"Saved {chart}; {time.process_time():.0f} CPU seconds so far.", file=sys.stderr)
