"""Each experiment gives a row for every run on one set. All methods meet the same crowds."""

import time
from collections.abc import Iterator
from itertools import product
from typing import Any

from benchmarks.paper.sets import COLUMNS, PaperSet
from crowdloom.encoders.flat import FlatEncoder
from crowdloom.encoders.models import Models
from crowdloom.pipeline.paper import CrowdMKT

Rows = Iterator[dict[str, Any]]

# Majority vote scores about the paper's figures with two answers a task, not with its five.
LIKE_THE_PAPER = 2
COLD_START_METHODS = ("CrowdMKT", "No source", "PGM", "ZC", "AWMV")
SPAMMER_METHODS = ("CrowdMKT", "PGM", "STL+ALM", "ZC", "AWMV", "MV")
SIZES = (4, 10, 20, 30, 50, 70, 100)


def table_2(data: PaperSet, runs: int) -> Rows:
    for n, seed in product((1, 2, 5), range(runs)):
        answers = data.crowd(n, seed)
        for method in COLUMNS:
            accuracy = data.right(data.fit(method, answers)).mean()
            yield {"answers": n, "seed": seed, "method": method, "accuracy": accuracy}


def cold_start(data: PaperSet, runs: int) -> Rows:
    """Figure 4a. Every task's content is known from the start; only the answers grow."""
    for percent, seed in product(range(5, 101, 5), range(runs)):
        answers = data.crowd(LIKE_THE_PAPER, seed, share=percent / 100)
        for method in COLD_START_METHODS:
            right = data.right(data.fit(method, answers))
            answered = right[answers.voices > 0]
            for scored, tasks in (("answered tasks", answered), ("all tasks", right)):
                yield {
                    "scored": scored,
                    "share": percent / 100,
                    "method": method,
                    "accuracy": tasks.mean(),
                }


def dictionary_size(data: PaperSet, runs: int) -> Rows:
    """Figure 4b. A run's seconds are CPU time for the dictionary and the crowd model."""
    project = data.project
    encoded = FlatEncoder.fit(project.content, project.sources, Models())
    crowds = [data.crowd(LIKE_THE_PAPER, seed) for seed in range(runs)]
    for k in SIZES:
        method, started = CrowdMKT(k=k), time.process_time()
        codes = method.transfer(*encoded)
        for_codes = time.process_time() - started
        for answers in crowds:
            started = time.process_time()
            fit = method.fit_codes(answers, codes, project.content_tasks)
            seconds = for_codes + time.process_time() - started
            yield {"k": k, "accuracy": data.right(fit).mean(), "seconds": seconds}


def spammers(data: PaperSet, runs: int) -> Rows:
    for n, percent, seed in product((LIKE_THE_PAPER, 5), (0, 20, 40, 60), range(runs)):
        answers = data.crowd(n, seed, spammers=percent / 100)
        for method in SPAMMER_METHODS:
            accuracy = data.right(data.fit(method, answers)).mean()
            yield {"answers": n, "share": percent / 100, "method": method, "accuracy": accuracy}
