"""Small crowds and comparisons for the tests."""

import numpy as np
import polars as pl

import crowdloom
from crowdloom.formats.survey import read_survey

# Every method that needs only answers. Two restarts keep ebcc quick.
METHODS = ["auto", "majority", "awmv", "zencrowd", "dawid-skene", "bwa", crowdloom.EBCC(restarts=2)]


def name_of(method):
    return getattr(method, "name", method)


def table(rows):
    return pl.DataFrame(rows, schema=["task", "worker", "label"], orient="row")


def faultless(n_tasks=200, n_workers=5, labels="ab"):
    return [
        (f"t{task}", f"w{worker}", labels[task % len(labels)])
        for task in range(n_tasks)
        for worker in range(n_workers)
    ]


def coded(answers, gold=None):
    return read_survey([answers], None, [], gold, crowdloom.TableOptions()).project.answers


def row(frame, **match):
    return frame.filter(**match).row(0, named=True)


def matrix(result):
    """Tasks × classes, in the order of `result.labels` and `result.classes`."""
    tasks = {task: place for place, task in enumerate(result.labels["task"])}
    classes = {label: place for place, label in enumerate(result.classes)}
    dense = np.zeros((len(tasks), len(classes)))
    for task, label, probability in result.probabilities.iter_rows():
        dense[tasks[task], classes[label]] = probability
    return dense


def accuracy(result, truth):
    both = result.labels.join(truth, on="task")
    return (both["label"] == both["label_right"]).mean()


def described(truth, signal=1.0, width=12, seed=0, prefix="f"):
    """A tasks table whose numbers scatter around a centre for each class."""
    random = np.random.default_rng(seed)
    classes = truth["label"].rank("dense").to_numpy() - 1
    centres = np.random.default_rng(99).normal(0, signal, (classes.max() + 1, width))
    values = centres[classes] + random.standard_normal((len(truth), width))
    return truth.select("task").hstack(pl.DataFrame(values, [f"{prefix}{n}" for n in range(width)]))


def texts(truth, seed=0, n_words=30):
    """Made-up texts: everyday words, and a few from a long list for each class."""
    random = np.random.default_rng(seed)

    def word(stem, number):
        return stem + "".join("abcdefghij"[int(digit)] for digit in str(number))

    def text(label):
        everyday = [word("so", n) for n in random.integers(150, size=n_words)]
        stem = word("topic", int(label[1:])) + "x"
        return " ".join(
            ["the", "of", "and", *everyday, *(word(stem, n) for n in random.integers(25, size=4))]
        )

    return truth.select("task", text=pl.Series([text(label) for label in truth["label"]]))
