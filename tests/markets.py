"""Simulated crowds that answer on demand, for the tests of routing."""

import numpy as np
import polars as pl

from crowdloom.encoders.models import Models
from crowdloom.formats.options import TableOptions
from crowdloom.formats.survey import read_survey
from crowdloom.pipeline.fitting import Inputs
from crowdloom.routing.briefing import Briefing
from crowdloom.routing.offers import Anything
from crowdloom.routing.router import Market
from crowdloom.routing.stopping import Rules

NO_ANSWERS = pl.DataFrame(schema=dict.fromkeys(["task", "worker", "label"], pl.String))


class World:
    """Tasks t0, t1, … of classes c0, c1, …. `accuracy` has a number for each worker, or a function
    of the task's number."""

    def __init__(self, accuracy, n_tasks=200, n_classes=2, seed=0):
        self.accuracy, self.n_classes = accuracy, n_classes
        self.random, self.workers = np.random.default_rng(seed), list(accuracy)
        self.classes = self.random.integers(n_classes, size=n_tasks)
        self.tasks = pl.DataFrame({"task": [f"t{n}" for n in range(n_tasks)]})
        self.truth = self.tasks.with_columns(label=pl.Series([f"c{k}" for k in self.classes]))

    def answer(self, pairs):
        def label(task, worker):
            number, accuracy = int(task[1:]), self.accuracy[worker]
            right = self.random.random() < (accuracy(number) if callable(accuracy) else accuracy)
            shift = 0 if right else self.random.integers(1, self.n_classes)
            return f"c{(self.classes[number] + shift) % self.n_classes}"

        rows = [(*pair, label(*pair)) for pair in pairs.select("task", "worker").rows()]
        return pl.DataFrame(rows, NO_ANSWERS.schema, orient="row")

    def answers(self, overlap, tasks=slice(None), workers=None):
        """From workers drawn at random."""
        pairs = [
            (task, str(worker))
            for task in self.tasks["task"][tasks]
            for worker in self.random.choice(workers or self.workers, overlap, replace=False)
        ]
        return self.answer(pl.DataFrame(pairs, ["task", "worker"], orient="row"))

    def right(self, labels):
        return len(labels.join(self.truth, on=["task", "label"])) / len(labels)


def equals(count, accuracy):
    return {f"w{n}": accuracy for n in range(count)}


def inputs_of(answers):
    return Inputs(read_survey([answers], None, [], None, TableOptions()), Models())


def router_of(answers, target=1, most=None, capacity=np.inf):
    """A router that may give any task to any worker, and its project."""
    inputs = inputs_of(answers)
    project = inputs.survey.project
    ones = np.ones(len(project.workers))
    market = Market(Anything(ones > 0, np.ones(len(project.tasks), bool)), ones, ones * capacity)
    briefing = Briefing.of(inputs.prepared())
    return briefing.router(market, Rules(target, most=most)), project


def counts(table, column):
    return dict(table[column].value_counts().rows())
