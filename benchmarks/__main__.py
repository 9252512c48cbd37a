import argparse
import os
import platform
import warnings
from importlib.metadata import version
from pathlib import Path

from benchmarks import (
    accuracy,
    content,
    content_speed,
    copies,
    dictionary,
    ordered,
    reading,
    recommend_kernels,
    recommend_speed,
    recommenders,
    report,
    speed,
    ticks,
    transfer,
)
from benchmarks.routing import budget, savings
from benchmarks.routing import speed as routing_speed

PARTS = {
    "accuracy": accuracy.answer_sets,
    "ebcc": accuracy.ebcc,
    "simulated": accuracy.simulated_crowds,
    "ordered": ordered.ordered_scales,
    "ticks": ticks.tick_lists,
    "features": content.feature_sets,
    "unanswered": content.unanswered,
    "paper-sets": content.paper_sets,
    "sources": transfer.related_domains,
    "earlier": transfer.earlier_projects,
    "copies": copies.cloned_workers,
    "crowdlab": content_speed.against_crowdlab,
    "dictionary": dictionary.dictionary_speed,
    "large": content_speed.large,
    "speed": speed.against_crowd_kit,
    "shapes": speed.shapes,
    "reading": reading.large_files,
    "report": report.report_cost,
    "recommend": recommenders.against_peers,
    "recommend-splits": recommenders.resplit,
    "recommend-paper": recommenders.paper_claim,
    "recommend-kernels": recommend_kernels.kernels,
    "recommend-speed": recommend_speed.commands,
    "recommend-large": recommend_speed.large,
    "budget": budget.on_a_budget,
    "promise": budget.promise,
    "savings": savings.savings,
    "assign-speed": routing_speed.against_aggregate,
}

parser = argparse.ArgumentParser(prog="python -m benchmarks", description="Rerun the figures.")
parser.add_argument("data", type=Path, help="the folder of data; see docs/benchmarks.md")
parser.add_argument("parts", nargs="*", help=f"by default all: {', '.join(PARTS)}")
arguments = parser.parse_args()
if not (arguments.data / "answers").is_dir():
    parser.error(f"{arguments.data} has no answers/ folder; see docs/benchmarks.md")
if unknown := set(arguments.parts) - set(PARTS):
    parser.error(f"unknown parts: {', '.join(sorted(unknown))}")

warnings.filterwarnings("ignore", module="crowdkit")
libraries = ", ".join(
    f"{n} {version(n)}" for n in ("crowd-kit", "cleanlab", "implicit", "pandas", "polars", "numpy")
)
print(f"{os.cpu_count()} cores, Python {platform.python_version()}, {libraries}")
for part in arguments.parts or PARTS:
    PARTS[part](arguments.data)
