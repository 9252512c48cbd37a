import numpy as np
import polars as pl
import pytest
from crowds import accuracy, coded, faultless, matrix, row, table

import crowdloom
from crowdloom.consensus.auto import held_out
from crowdloom.consensus.auto.readings import plain_reading
from crowdloom.consensus.grid import Crowd


def scores(answers, truth, *methods):
    frame = crowdloom.evaluate(answers, truth, methods=methods)
    return [row(frame, method=method) for method in methods]


def with_hard_tasks(n_tasks=2000, seed=0):
    """On a fifth of the tasks everybody is drawn to the same wrong class."""
    random = np.random.default_rng(seed)
    truth, hard = random.integers(3, size=n_tasks), random.random(n_tasks) < 0.2
    decoy = (truth + random.integers(1, 3, n_tasks)) % 3
    rows = []
    for task in range(n_tasks):
        for worker in random.choice(25, 7, replace=False):
            label = decoy[task] if hard[task] and random.random() < 0.5 else truth[task]
            careless = random.random() < worker / 40
            rows.append((task, int(worker), int(random.integers(3) if careless else label)))
    return table(rows), pl.DataFrame({"task": range(n_tasks), "label": truth})


@pytest.mark.parametrize("crowd", ["paper", "confusion"])
def test_it_matches_the_best_method_and_is_calibrated(crowd):
    simulation = crowdloom.simulate(n_tasks=5000, crowd=crowd, seed=3)
    auto, *others = scores(
        simulation.answers, simulation.truth, "auto", "zencrowd", "dawid-skene", "bwa"
    )
    assert auto["accuracy"] > max(other["accuracy"] for other in others) - 0.003
    assert auto["calibration_error"] < 0.02


def test_the_summary_says_what_it_chose():
    def summary(crowd):
        return crowdloom.aggregate(crowdloom.simulate(n_tasks=5000, crowd=crowd).answers).summary

    assert "One accuracy describes" in summary("paper")
    assert "Errors look independent" in summary("paper")
    assert "Workers differ by class" in summary("confusion")
    assert "Errors go together" in crowdloom.aggregate(with_hard_tasks()[0]).summary


def test_shared_errors_lower_its_confidence():
    answers, truth = with_hard_tasks()
    right = crowdloom.aggregate(answers).labels.join(truth, on="task")
    wrong = pl.col("label") != pl.col("label_right")
    overconfident = crowdloom.aggregate(answers, method="dawid-skene").labels.join(truth, on="task")
    sure_and_wrong = [
        len(t.filter(wrong, pl.col("confidence") > 0.95)) for t in (right, overconfident)
    ]
    assert sure_and_wrong[0] < sure_and_wrong[1] / 5


@pytest.mark.parametrize("n_tasks", [10, 5000])
@pytest.mark.parametrize("labels", ["ab", "abcdef", "abcdefghijklmnopqrstuvwxyz"])
def test_confidence_is_modest_for_a_stranger_and_for_a_split(n_tasks, labels):
    extra = [("lone", "stranger", "a"), ("split", "w0", "a"), ("split", "w1", "b")]
    result = crowdloom.aggregate(
        table(faultless(n_tasks * len(labels) // 2, labels=labels) + extra)
    )
    lone = row(result.labels, task="lone")
    assert lone["label"] == "a"
    assert 0.5 < lone["confidence"] < 0.95
    assert row(result.labels, task="split")["confidence"] < 0.7
    assert row(result.labels, task="t2")["confidence"] > 0.95


@pytest.mark.parametrize("labels", ["aab", "a" * 9 + "b", "a" * 49 + "b"])
def test_class_shares_settle_neither_a_lone_answer_nor_a_split(labels):
    extra = [("lone", "stranger", "a"), ("split", "w0", "a"), ("split", "w1", "b")]
    result = crowdloom.aggregate(table(faultless(1000, labels=labels) + extra))
    assert row(result.labels, task="lone")["confidence"] < 0.95
    assert row(result.labels, task="split")["confidence"] < 0.7
    np.testing.assert_allclose(matrix(result).sum(axis=1), 1)


@pytest.mark.parametrize("n_strays", [1, 5, 30])
def test_unused_classes_and_typos_change_next_to_nothing(n_strays):
    answers = with_hard_tasks()[0].with_columns(pl.col("label").cast(pl.String))
    strays = [f"typo {n}" for n in range(n_strays)]
    typos = table([(task, 99, label) for task, label in enumerate(strays)])
    clean = matrix(crowdloom.aggregate(answers))
    for result in (
        crowdloom.aggregate(answers, classes=["0", "1", "2", *strays]),
        crowdloom.aggregate([answers, typos]),
    ):
        assert np.abs(matrix(result)[:, :3] - clean).mean() < 0.015


def test_lone_answers_prove_no_skill():
    result = crowdloom.aggregate(table([(n, n % 3, "ab"[n % 2]) for n in range(3000)]))
    assert result.labels["confidence"].max() < 0.8
    assert "assumed, not measured" in result.summary
    assert result.workers["accuracy_low"].max() == pytest.approx(0)


def test_renaming_ids_barely_moves_it_when_it_samples(monkeypatch):
    monkeypatch.setattr(held_out, "SAMPLE_ANSWERS", 5000)
    answers = with_hard_tasks()[0]
    renamed = answers.with_columns(-pl.col("task", "worker"))
    first, second = (matrix(crowdloom.aggregate(rows)) for rows in (answers, renamed))
    assert 0 < np.abs(first - second[::-1]).mean() < 0.01


def test_held_out_predictions_match_a_plain_loop():
    answers = coded(
        crowdloom.simulate(n_tasks=30, n_workers=6, n_classes=3, crowd="confusion").answers
    )
    crowd = Crowd.of(answers)
    (sheet,), reading = crowd.sheets.parts, plain_reading(crowd)
    beliefs = reading.tables.beliefs(sheet)[0][0].T
    counts = np.zeros((6, 3, 3))  # worker, label, class
    np.add.at(counts, (answers.worker, answers.label), beliefs[answers.task])
    crowd_accuracy = (np.einsum("wkk->", counts) + 10 * 2 / 3) / (len(answers) + 10)

    def chances(task, worker, label):
        rest = counts.copy()
        rest[worker, label] -= beliefs[task]
        right = (np.trace(rest[worker]) + 3 * crowd_accuracy + 0.5 / 3) / (rest[worker].sum() + 3.5)
        errors = (rest.sum(axis=0) + 2.5) * (1 - np.eye(3))
        expected = np.where(
            np.arange(3) == label, right, (1 - right) * errors[label] / errors.sum(axis=0)
        )
        s = reading.shrinkage
        return (rest[worker, label] + s * expected) / (rest[worker].sum(axis=0) + s)

    each = np.array(
        list(map(chances, answers.task, answers.worker, answers.label, strict=True))
    ).reshape(30, 5, 3)
    others = reading.tables.prior * each.prod(axis=1, keepdims=True) / each
    expected = (others * each).sum(axis=2) / others.sum(axis=2)
    np.testing.assert_allclose(
        held_out.HeldOut.of(crowd, sheet, reading).predicted(), expected.ravel()
    )


def test_the_measured_shrinkage_recovers_the_one_that_made_the_crowd():
    random = np.random.default_rng(0)
    expected = 0.1 + 0.6 * np.eye(4)
    rows = [[random.dirichlet(15 * chances) for chances in expected] for _ in range(200)]
    truth = random.integers(4, size=400)
    answers = [
        (task, worker, int(label))
        for worker in range(200)
        for task, label in enumerate(
            (np.cumsum(rows[worker], axis=1)[truth] < random.random((400, 1))).sum(axis=1)
        )
    ]
    # Half of 15, a little more since a worker's own accuracy absorbs some of the spread.
    assert 7 < plain_reading(Crowd.of(coded(table(answers)))).shrinkage < 10


@pytest.mark.parametrize("method", ["auto", "zencrowd", "dawid-skene"])
def test_gold_overturns_a_wrong_majority(method):
    random = np.random.default_rng(0)
    truth = pl.DataFrame({"task": range(300), "label": random.integers(2, size=300)})
    rows = [
        (task, worker, label if random.random() < right else 1 - label)
        for task, label in truth.iter_rows()
        for worker, right in enumerate([0.95, 0.95, 0.1, 0.1, 0.1])
    ]
    assert accuracy(crowdloom.aggregate(table(rows), method=method), truth) < 0.1
    assert accuracy(crowdloom.aggregate(table(rows), gold=truth[:10], method=method), truth) > 0.95


@pytest.mark.parametrize("seed", range(4))
def test_gold_made_of_corrections_does_not_overturn_a_good_crowd(seed):
    simulation = crowdloom.simulate(n_tasks=1500, n_classes=2, seed=seed)
    before = crowdloom.aggregate(simulation.answers)
    mistakes = simulation.truth.filter(simulation.truth["label"] != before.labels["label"])
    after = crowdloom.aggregate(simulation.answers, gold=mistakes[:60])
    assert accuracy(after, simulation.truth) > accuracy(before, simulation.truth)
