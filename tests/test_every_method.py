"""Behaviour that all methods share."""

import numpy as np
import polars as pl
import pytest
from crowds import METHODS, accuracy, coded, faultless, matrix, name_of, row, table
from hypothesis import given
from hypothesis import strategies as st

import crowdloom
from crowdloom.driver import blocks

every_method = pytest.mark.parametrize("method", METHODS, ids=name_of)
# Past 20 classes the tables are laid out differently.
few_and_many = pytest.mark.parametrize("n_classes", [3, 40])


def crowd(n_classes, **design):
    return crowdloom.simulate(**{"n_tasks": 300, "n_workers": 12, "n_classes": n_classes} | design)


@every_method
@few_and_many
def test_shuffling_rows_changes_no_probability(method, n_classes):
    answers = crowd(n_classes).answers
    shuffled = answers.sample(fraction=1, shuffle=True, seed=1)
    first, second = (crowdloom.aggregate(rows, method=method) for rows in (answers, shuffled))
    assert first.probabilities.equals(second.probabilities)


@pytest.mark.parametrize("method", METHODS[:-1])
@few_and_many
def test_renaming_ids_and_classes_changes_no_probability(method, n_classes):
    answers = crowd(n_classes).answers
    renamed = answers.select(pl.all().str.reverse())
    first = crowdloom.aggregate(answers, method=method).probabilities
    second = crowdloom.aggregate(renamed, method=method).probabilities
    second = second.with_columns(pl.col("task", "label").str.reverse())
    both = first.join(second, on=["task", "label"], how="full").fill_null(0)
    assert (both["probability"] - both["probability_right"]).abs().max() < 1e-8


@pytest.mark.parametrize("method", METHODS[:-1])
@few_and_many
def test_blocks_give_what_one_block_gives(method, n_classes, monkeypatch):
    simulation = crowd(n_classes, n_tasks=1500, n_workers=6, crowd="confusion")
    arguments = {"gold": simulation.truth[:20], "method": method}
    whole = matrix(crowdloom.aggregate(simulation.answers, **arguments))
    monkeypatch.setattr(blocks, "BLOCK_SIZE", 2000)
    split = matrix(crowdloom.aggregate(simulation.answers, **arguments))
    np.testing.assert_allclose(split, whole, atol=1e-8)


@pytest.mark.parametrize(
    "model",
    [crowdloom.ZenCrowd(), crowdloom.DawidSkene(), crowdloom.BWA(), crowdloom.EBCC(restarts=1)],
    ids=name_of,
)
def test_the_objective_never_falls(model):
    fit = model.fit(coded(crowd(4, crowd="confusion").answers))
    assert fit.converged
    assert len(fit.objectives) > 3
    assert np.diff(fit.objectives).min() > -1e-10


def test_a_fit_that_the_limit_ended_says_so():
    result = crowdloom.aggregate(crowd(4).answers, method=crowdloom.DawidSkene(rounds=2))
    assert not result.converged
    assert "before it converged" in result.summary


@pytest.mark.parametrize("method", METHODS[:-2])
def test_a_worker_who_answers_nine_times_is_one_voice(method):
    once = [*faultless(), ("x", "w0", "a"), ("x", "w1", "b"), ("x", "w2", "b")]
    results = [
        crowdloom.aggregate(table(rows), method=method)
        for rows in (once, once + [("x", "w0", "a")] * 8)
    ]
    assert results[0].probabilities.equals(results[1].probabilities)
    task = row(results[1].labels, task="x")
    assert (task["label"], task["answers"]) == ("b", 3)
    assert "8 repeated answers" in results[1].summary


def test_conflicting_repeats_share_the_voice():
    rows = [("t", "w0", "a"), ("t", "w0", "a"), ("t", "w0", "b"), ("t", "w1", "b")]
    np.testing.assert_allclose(
        matrix(crowdloom.aggregate(table(rows), method="majority")), [[1 / 3, 2 / 3]]
    )


@pytest.mark.parametrize("method", METHODS[-2:], ids=name_of)
def test_bwa_and_ebcc_drop_copies_and_count_conflicts_in_full(method):
    rows = [*faultless(20), ("x", "w0", "a"), ("x", "w0", "b"), ("x", "w1", "b")]
    results = [crowdloom.aggregate(table(r), method=method) for r in (rows, rows + [rows[-3]] * 5)]
    whole = crowdloom.aggregate(table(rows), method=method, repeats="all")
    assert results[0].probabilities.equals(results[1].probabilities)
    assert results[0].probabilities.equals(whole.probabilities)


@every_method
@few_and_many
def test_six_thousand_answers_on_one_task_stay_finite(method, n_classes):
    crowded = [("x", f"v{n}", "c0" if n % 3 else f"c{n // 3 % n_classes}") for n in range(6000)]
    result = crowdloom.aggregate([crowd(n_classes).answers, table(crowded)], method=method)
    assert np.isfinite(matrix(result)).all()
    assert np.isfinite(result.workers["accuracy"].to_numpy()).all()
    assert row(result.labels, task="x")["label"] == "c0"


@every_method
def test_a_class_that_never_wins_keeps_its_probability(method):
    result = crowdloom.aggregate(table([*faultless(30), ("t0", "w9", "rare")]), method=method)
    assert "rare" not in result.labels["label"]
    assert row(result.probabilities, task="t0", label="rare")["probability"] > 0
    assert len(result.probabilities) == 30 * 3


@every_method
@pytest.mark.parametrize(
    "rows",
    [
        [("t", "w", "a")],
        [(f"t{n}", "w", "aab"[n % 3]) for n in range(30)],
        [("t", f"w{n}", "aab"[n % 3]) for n in range(9)],
        [(f"t{n}", f"w{n % 4}", "a") for n in range(12)],
        [(f"t{n}", f"w{n % 7}", "aaaabc"[n % 6]) for n in range(300)],
    ],
    ids=["one answer", "one worker", "one task", "one class", "one answer a task"],
)
def test_degenerate_crowds_follow_their_votes(method, rows):
    answers = table(rows)
    result = crowdloom.aggregate(answers, method=method)
    np.testing.assert_allclose(matrix(result).sum(axis=1), 1)
    votes = answers.group_by("task").agg(pl.col("label").mode().first())
    assert accuracy(result, votes) == 1
    assert result.workers["accuracy"].is_between(0, 1).all()


@every_method
@few_and_many
def test_gold_keeps_its_label_and_classes_may_go_unvoted(method, n_classes):
    simulation = crowd(n_classes)
    classes = [f"c{n}" for n in range(n_classes)] + ["unvoted", "unused"]
    gold = pl.DataFrame({"task": ["t0", "new"], "label": ["unvoted", "c1"]})
    result = crowdloom.aggregate(simulation.answers, gold=gold, classes=classes, method=method)
    assert result.classes == classes
    assert row(result.labels, task="t0") == {
        "task": "t0",
        "label": "unvoted",
        "confidence": pytest.approx(1),
        "answers": 5,
    }
    assert row(result.labels, task="new") == {
        "task": "new",
        "label": "c1",
        "confidence": pytest.approx(1),
        "answers": 0,
    }
    assert "unused" not in result.labels["label"]


@every_method
@few_and_many
def test_a_task_without_answers_gets_a_doubtful_label(method, n_classes):
    tasks = pl.DataFrame({"task": ["t0", "new"]})
    task = row(
        crowdloom.aggregate(crowd(n_classes).answers, tasks=tasks, method=method).labels, task="new"
    )
    assert task["answers"] == 0
    assert 0 < task["confidence"] < 0.6


@pytest.mark.parametrize("method", ["auto", "zencrowd", "dawid-skene", "bwa"])
def test_a_thousand_classes(method):
    simulation = crowd(1000, n_tasks=1500, n_workers=40)
    result = crowdloom.aggregate(simulation.answers, method=method)
    assert accuracy(result, simulation.truth) > 0.9
    assert len(result.probabilities) < 100 * 1500
    assert result.workers.columns[-1] == "guessing"


@every_method
@given(
    rows=st.lists(
        st.tuples(st.integers(0, 5), st.integers(0, 4), st.integers(0, 3)), min_size=1, max_size=30
    ),
    n_classes=st.sampled_from([4, 25]),
    gold=st.none() | st.integers(0, 3),
)
def test_any_small_crowd_gives_probabilities(method, rows, n_classes, gold):
    known = None if gold is None else pl.DataFrame({"task": [0], "label": [gold]})
    result = crowdloom.aggregate(table(rows), method=method, classes=range(n_classes), gold=known)
    probabilities = matrix(result)
    assert probabilities.min() >= 0
    np.testing.assert_allclose(probabilities.sum(axis=1), 1, atol=1e-3)
    np.testing.assert_allclose(probabilities.max(axis=1), result.labels["confidence"], atol=1e-8)
    workers = result.workers
    assert (workers["accuracy"].is_between(workers["accuracy_low"], workers["accuracy_high"])).all()
