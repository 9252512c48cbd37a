from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from crowds import accuracy, coded, matrix, row
from scipy.optimize import approx_fprime
from sklearn.datasets import load_digits
from sklearn.linear_model import Lasso

import crowdloom
from crowdloom.consensus import expertise
from crowdloom.driver import blocks
from crowdloom.driver.rounds import Stopping
from crowdloom.transfer.dictionary import Dictionary, learn_dictionary


@pytest.fixture(scope="module")
def digits():
    pixels, digit = load_digits(return_X_y=True)
    images = pl.DataFrame(pixels).with_row_index("task")
    truth = images.select("task", label=pl.Series(digit)).filter(digit < 3)[:300]
    answers = crowdloom.simulate(truth=truth, n_workers=15, answers_per_task=2).answers
    sources = [images.filter((digit > 2) & (digit < 6)), images.filter(digit >= 6)]
    return answers, truth, images.filter(digit < 3), sources


def with_features(n_tasks, n_workers, answers_per_task, random):
    """A crowd drawn from the model itself, and its workers' expertise."""
    features = expertise.with_intercept(random.normal(size=(n_tasks, 3)))
    vectors = random.normal([0, 0, 0, 1], 1, (n_workers, 4))
    truth = (features @ random.normal(size=(4, 3)) + random.gumbel(size=(n_tasks, 3))).argmax(
        axis=1
    )
    task = np.repeat(np.arange(n_tasks), answers_per_task)
    worker = random.random((n_tasks, n_workers)).argsort()[:, :answers_per_task].ravel()
    right = random.logistic(size=len(task)) < (features[task] * vectors[worker]).sum(axis=1)
    label = (truth[task] + ~right * random.integers(1, 3, len(task))) % 3
    answers = coded(pl.DataFrame({"task": task, "worker": worker, "label": label}))
    return replace(answers, features=features), vectors


def test_the_papers_worked_example():
    workers, task = np.array([[0.8, 0, 0.8, 0], [0, 0.8, 0, 0.8]]), np.array([0, 0, 1, 0])
    np.testing.assert_allclose(
        np.exp(expertise.log_quality(workers @ task)), [0.690, 0.5], atol=5e-4
    )


def test_the_e_step_is_bayes_rule_and_the_gradient_is_right():
    random = np.random.default_rng(0)
    answers, vectors = with_features(12, 4, 3, random)
    parameters = expertise.Parameters(random.normal(size=(4, 3)), vectors)
    joint = np.exp(answers.features @ parameters.class_weights)
    joint /= joint.sum(axis=1, keepdims=True)
    for task, worker, label in zip(answers.task, answers.worker, answers.label, strict=True):
        quality = 1 / (1 + np.exp(-answers.features[task] @ vectors[worker]))
        joint[task] *= np.where(np.arange(3) == label, quality, (1 - quality) / 2)
    believed = expertise.expect(answers, parameters)
    np.testing.assert_allclose(believed.beliefs.T, joint / joint.sum(axis=1, keepdims=True))
    assert believed.evidence == pytest.approx(np.log(joint.sum(axis=1)).sum())

    def value(flat):
        return expertise.expected_likelihood(believed, parameters.reshaped(flat))[0]

    gradient = expertise.expected_likelihood(believed, parameters)[1]
    np.testing.assert_allclose(gradient, approx_fprime(parameters.flat(), value), atol=1e-5)


def test_em_climbs_and_recovers_the_expertise():
    answers, vectors = with_features(1500, 10, 5, np.random.default_rng(0))
    fit = expertise.ExpertiseModel().fit(answers)
    assert np.diff(fit.objectives).min() > -1e-10
    assert np.abs(fit.parameters["expertise"] - vectors).mean() < 0.15


def test_codes_match_scikit_learns_lasso():
    random = np.random.default_rng(0)
    atoms, rows = random.normal(size=(30, 8)) / 6, random.normal(size=(20, 30)) / 3
    # Its objective is ours divided by twice the number of columns.
    expected = Lasso(alpha=0.4 / 60, fit_intercept=False, tol=1e-12).fit(atoms, rows.T).coef_
    assert (expected == 0).any()
    np.testing.assert_allclose(Dictionary(atoms, 0.4).encode(rows), expected, atol=1e-7)


def test_the_dictionary_descends_equation_3():
    random = np.random.default_rng(0)
    target, *sources = (random.normal(size=(n, 12)) * np.linspace(0.1, 1, 12) for n in (40, 30, 50))
    run = learn_dictionary(target, sources, k=5, gamma=0.3, stopping=Stopping(2000, 1e-12))
    atoms, codes = run.state.atoms, run.state.encode(target)
    objective = ((target - codes @ atoms.T) ** 2).sum() + 0.3 * np.abs(codes).sum()
    objective += sum(np.linalg.lstsq(atoms, source.T)[1].sum() for source in sources)
    assert run.objectives[-1] * 120 == pytest.approx(objective, rel=1e-6)
    assert np.diff(run.objectives).max() < 1e-12
    assert run.objectives[-1] < run.objectives[0]
    assert np.linalg.norm(atoms, axis=0).max() <= 1 + 1e-12


@pytest.mark.parametrize("method", ["pgm", "crowdmkt", crowdloom.CrowdMKT(k=8, gamma=0.05)])
def test_content_beats_voting_and_labels_unanswered_tasks(digits, method):
    answers, truth, tasks, sources = digits
    result = crowdloom.aggregate(answers, tasks=tasks, sources=sources, method=method)
    assert (
        accuracy(result, truth)
        > accuracy(crowdloom.aggregate(answers, method="majority"), truth) + 0.2
    )
    unanswered = result.labels.filter(answers=0)
    digit = load_digits().target
    assert np.mean(digit[unanswered["task"]] == unanswered["label"].to_numpy()) > 0.8
    predicted = result.predict(tasks[300:])
    assert predicted.drop("confidence").equals(unanswered.drop("confidence"))
    np.testing.assert_allclose(predicted["confidence"], unanswered["confidence"], atol=1e-6)


def test_sources_shape_the_dictionary_and_blocks_do_not(digits, monkeypatch):
    answers, _, tasks, sources = digits

    def fit(sources):
        return matrix(crowdloom.aggregate(answers, tasks=tasks, sources=sources, method="crowdmkt"))

    whole = fit(sources)
    assert np.abs(whole - fit(sources[:1])).max() > 0.05
    monkeypatch.setattr(blocks, "BLOCK_SIZE", 8000)
    np.testing.assert_allclose(fit(sources), whole, atol=1e-4)


def test_the_order_of_the_tasks_table_changes_nothing(digits):
    answers, _, tasks, _ = digits
    first, second = (
        crowdloom.aggregate(answers, tasks=t, method="crowdmkt") for t in (tasks, tasks.reverse())
    )
    np.testing.assert_allclose(matrix(first), matrix(second), atol=1e-6)


def test_content_as_text_gives_the_result_of_frames(digits, write):
    answers, _, tasks, _ = digits
    tasks = tasks[:, :30].with_columns(flag=pl.col("column_20") > 8)
    tables = {"tasks": tasks, "sources": tasks[:50]}
    files = {n: write(f"{n}.csv", "Digits, 2026\n" + t.write_csv()) for n, t in tables.items()}
    first, second = (crowdloom.aggregate(answers, method="crowdmkt", **t) for t in (tables, files))
    np.testing.assert_allclose(matrix(first), matrix(second), atol=1e-6)


def test_gaps_text_gold_and_missing_tasks(digits, write):
    answers, truth, tasks, _ = digits
    untidy = tasks[5:].with_columns(pl.col("column_20").replace(0, None), note=pl.lit("some words"))
    gold = truth[:1].with_columns(label=2)
    result = crowdloom.aggregate(
        answers, tasks=write("t.csv", untidy.write_csv()), gold=gold, method="crowdmkt"
    )
    assert "lacks 5 answered tasks" in result.summary
    assert "not numbers: 'note'" in result.summary
    assert row(result.labels, task=0)["label"] == 2
    assert accuracy(result, truth) > 0.85


@pytest.mark.parametrize(
    ("tasks", "source", "message"),
    [
        (None, None, "needs a tasks table"),
        ("task,text\n0,some words\n", None, "no column holds numbers"),
        ("task,x\n0,1\n1,1\n", None, "no numeric column varies"),
        ("task,x\n0,1\n1,2\n2,oops\n", None, "row 4: column 'x' holds 'oops'"),
        ("task,x\n0,1\n1,inf\n2,3\n", None, "column 'x' holds 'inf'"),
        ("task;x\n0;1,5\n1;2,5\n", None, "with a decimal point"),
        ("task,x\n0,1\n0,2\n", None, "row 3: task '0' has other content in row 2"),
        ("task,x\nq,1\nr,2\n", None, "none of its tasks has an answer"),
        ("task,x\n0,1\n1,2\n", "task,y\n0,1\n", r"source.csv: lacks .* 'x'"),
    ],
)
def test_unusable_content_is_named(digits, write, tasks, source, message):
    tasks, sources = tasks and write("tasks.csv", tasks), source and write("source.csv", source)
    with pytest.raises(crowdloom.InputError, match=message):
        crowdloom.aggregate(digits[0], tasks=tasks, sources=sources, method="crowdmkt")
