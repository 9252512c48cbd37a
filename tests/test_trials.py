"""evaluate, its scores, and simulate."""

import numpy as np
import polars as pl
import pytest
from crowds import row, table
from sklearn.metrics import f1_score

import crowdloom
from crowdloom.metrics.labels import calibration_error, macro_f1


def test_macro_f1_matches_scikit_learn():
    truth, labels = np.random.default_rng(0).choice([0, 1, 2, 5], (2, 200))
    labels[:3] = 7
    assert macro_f1(truth, labels) == pytest.approx(f1_score(truth, labels, average="macro"))


def test_calibration_error_by_hand():
    confidence = np.array([1.0, 0.9, 0.55, 0.55])
    error = calibration_error(np.zeros(4, int), np.array([0, 1, 0, 0]), confidence)
    assert error == pytest.approx(0.5 * abs(0.95 - 0.5) + 0.5 * abs(0.55 - 1))


def test_evaluate_scores_only_answered_tasks_that_are_not_gold():
    answers = table([(task, "w", label) for task, label in enumerate("aabba")])
    truth = pl.DataFrame({"task": [0, 1, 2, 3, 99], "label": ["A", "a", "unvoted", "a", "a"]})
    scores = crowdloom.evaluate(answers, truth, methods=["majority"], gold=truth[3:4])
    assert row(scores, method="majority")["tasks"] == 3
    assert scores["accuracy"][0] == pytest.approx(2 / 3)
    assert scores["macro_f1"][0] == pytest.approx(1 / 3)


@pytest.mark.parametrize(
    ("task", "label", "message"),
    [("x", "a", "none of its tasks"), ("t", "zebra", "not those of the answers")],
)
def test_truth_from_another_project_is_refused(task, label, message):
    with pytest.raises(crowdloom.InputError, match=message):
        crowdloom.evaluate(
            table([("t", "w", "a")]), pl.DataFrame({"task": [task], "label": [label]})
        )


def marked(simulation):
    answers = simulation.answers.join(simulation.truth, on="task", suffix="_true")
    return answers.with_columns(right=pl.col("label") == pl.col("label_true"))


def test_the_default_crowd_is_table_3():
    simulation = crowdloom.simulate(n_tasks=20_000)
    ranges = {
        "spammer": (5, 0.1, 0.25),
        "random": (5, 0.25, 0.5),
        "normal": (35, 0.5, 0.8),
        "expert": (5, 0.8, 1),
    }
    for kind, (count, low, high) in ranges.items():
        assert simulation.workers.filter(type=kind)["accuracy"].is_between(low, high).sum() == count
    seen = (
        marked(simulation)
        .group_by("worker")
        .agg(pl.mean("right"))
        .join(simulation.workers, on="worker")
    )
    assert (seen["right"] - seen["accuracy"]).abs().max() < 0.04
    assert simulation.answers.group_by("task").agg(pl.n_unique("worker"))[
        "worker"
    ].unique().to_list() == [5]


@pytest.mark.parametrize("crowd", ["paper", "confusion", "topics"])
def test_only_the_chosen_crowd_varies_by_class_or_topic(crowd):
    simulation = crowdloom.simulate(n_tasks=20_000, n_workers=10, crowd=crowd)

    def spread(answers, column):
        by_group = answers.group_by("worker", column).agg(pl.mean("right"))
        return by_group.group_by("worker").agg(pl.std("right"))["right"].mean()

    assert (spread(marked(simulation), "label_true") > 0.05) == (crowd == "confusion")
    assert (simulation.tasks is not None) == (crowd == "topics")
    if crowd == "topics":
        topics = simulation.tasks.select(
            "task", topic=pl.concat_list("f0", "f1", "f2", "f3").list.arg_max()
        )
        assert spread(marked(simulation).join(topics, on="task"), "topic") > 0.1


def test_the_seed_fixes_the_crowd():
    first, again, other = (crowdloom.simulate(seed=seed).answers for seed in (1, 1, 2))
    assert first.equals(again)
    assert not first.equals(other)


@pytest.mark.parametrize(
    "design",
    [
        {"n_classes": 1},
        {"n_tasks": 0},
        {"answers_per_task": 51},
        {"crowd": "x"},
        {"n_tasks": 10**12},
        {"seed": -1},
    ],
)
def test_impossible_simulations_are_refused(design):
    with pytest.raises(crowdloom.InputError):
        crowdloom.simulate(**design)
