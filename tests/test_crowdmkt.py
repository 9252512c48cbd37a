from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from crowds import accuracy, coded, matrix, row
from scipy.optimize import approx_fprime
from scipy.stats import norm
from sklearn.datasets import load_digits
from sklearn.decomposition import DictionaryLearning
from sklearn.linear_model import Lasso

import crowdloom
from crowdloom.consensus import expertise
from crowdloom.consensus.gaussian import VARIANCE_FLOOR, gaussian_answers
from crowdloom.consensus.skill_map import DenseSkills, SparseSkills, skill_map
from crowdloom.data import sparsity
from crowdloom.driver import blocks
from crowdloom.driver.rounds import Stopping
from crowdloom.evaluation.simulate import Design, paper_crowd, simulate_crowd
from crowdloom.pipeline.paper import PGM, STLALM, CrowdMKT
from crowdloom.transfer.dictionary import Dictionary, learn_dictionary

ANSWER_MODELS = [expertise.coin_answers, gaussian_answers]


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


def mostly_zeros(shape, random):
    return random.normal(size=shape) * (random.random(shape) < 0.08)


def test_the_papers_worked_example():
    both = coded(pl.DataFrame({"task": [0, 0], "worker": [0, 1], "label": [0, 1]}))
    task = skill_map(replace(both, features=np.array([[0.0, 0, 1, 0]])))
    workers = np.array([[0.8, 0, 0.8, 0], [0, 0.8, 0, 0.8]])
    terms = expertise.coin_answers(task.skills(workers), n_classes=2)
    np.testing.assert_allclose(np.exp(terms.wrong + terms.gain), [0.690, 0.5], atol=5e-4)


def plain_density(answer_model, agrees, quality):
    if answer_model is gaussian_answers:
        return norm.pdf(1 - agrees, scale=np.sqrt(1 - quality + VARIANCE_FLOOR))
    return np.where(agrees, quality, (1 - quality) / 2)


@pytest.mark.parametrize("layout", [DenseSkills, SparseSkills])
@pytest.mark.parametrize("answer_model", ANSWER_MODELS)
def test_the_e_step_is_bayes_rule_and_the_gradient_is_right(answer_model, layout):
    random = np.random.default_rng(0)
    answers, _ = with_features(12, 4, 3, random)
    if layout is SparseSkills:
        features = expertise.with_intercept(mostly_zeros((12, 40), random))
        answers = replace(answers, features=features)
    width = answers.features.shape[1]
    parameters = expertise.Parameters(
        random.normal(size=(width, 3)), random.normal(size=(4, width))
    )
    joint = np.exp(answers.features @ parameters.class_weights)
    joint /= joint.sum(axis=1, keepdims=True)
    for task, worker, label in zip(answers.task, answers.worker, answers.label, strict=True):
        quality = 1 / (1 + np.exp(-answers.features[task] @ parameters.expertise[worker]))
        joint[task] *= plain_density(answer_model, np.arange(3) == label, quality)
    tasks = skill_map(answers)
    assert isinstance(tasks, layout)
    believed = expertise.expect(tasks, parameters, answer_model)
    np.testing.assert_allclose(believed.beliefs.T, joint / joint.sum(axis=1, keepdims=True))
    assert believed.evidence == pytest.approx(np.log(joint.sum(axis=1)).sum())

    def expected(flat):
        return expertise.expected_likelihood(believed, parameters.reshaped(flat), answer_model)

    def evidence(flat):
        return expertise.expect(tasks, parameters.reshaped(flat), answer_model).evidence

    # Where the beliefs were taken, Eq. 11 has the same slope as the evidence itself.
    here = parameters.flat()
    for value in (lambda flat: expected(flat)[0], evidence):
        np.testing.assert_allclose(expected(here)[1], approx_fprime(here, value), atol=1e-4)


@pytest.mark.parametrize("answer_model", ANSWER_MODELS)
def test_extreme_skills_stay_finite(answer_model):
    for term in answer_model(np.array([-1e4, 0, 1e4]), 3):
        assert np.isfinite(term).all()


@pytest.mark.parametrize("answers_per_task", [1, 3])
@pytest.mark.parametrize("answer_model", ANSWER_MODELS)
def test_the_objective_never_falls(answer_model, answers_per_task):
    answers, _ = with_features(200, 8, answers_per_task, np.random.default_rng(0))
    fit = expertise.ExpertiseModel(answer_model=answer_model).fit(answers)
    assert fit.converged
    assert np.diff(fit.objectives).min() > -1e-10
    assert fit.objectives[-1] > fit.objectives[0]


def test_expertise_vectors_are_recovered_from_a_simulated_crowd():
    answers, vectors = with_features(1500, 10, 5, np.random.default_rng(0))
    coin, gaussian = (
        expertise.ExpertiseModel(answer_model=model).fit(answers).parameters["expertise"]
        for model in ANSWER_MODELS
    )
    assert np.abs(coin - vectors).mean() < 0.15
    # The crowd was not drawn from the Gaussian model, so it need only find the same pattern.
    assert np.corrcoef(gaussian.ravel(), vectors.ravel())[0, 1] > 0.9


def test_a_worker_who_is_always_wrong_counts_against_a_class_only_in_equation_8():
    assert expertise.coin_answers(np.array([-5.0]), 2).gain < 0
    assert gaussian_answers(np.array([-5.0]), 2).gain > 0


def test_sparse_products_change_nothing(monkeypatch):
    random = np.random.default_rng(0)
    answers, _ = with_features(100, 5, 3, random)
    rows, source = mostly_zeros((100, 60), random), mostly_zeros((50, 60), random)
    answers = replace(answers, features=expertise.with_intercept(rows))

    def results():
        dictionary = learn_dictionary(rows, [source], k=5, gamma=0.1).state
        fit = expertise.ExpertiseModel(rounds=5).fit(answers)
        return dictionary.encode(rows), fit.parameters["expertise"]

    assert not isinstance(sparsity.compact(rows), np.ndarray)
    sparse = results()
    monkeypatch.setattr(sparsity, "MOSTLY_ZEROS", 0)
    for first, second in zip(sparse, results(), strict=True):
        np.testing.assert_allclose(first, second, atol=1e-7)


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


def test_the_dictionary_does_as_well_as_scikit_learns_and_finds_planted_atoms():
    random = np.random.default_rng(0)
    planted = np.linalg.qr(random.normal(size=(20, 4)))[0]
    codes = random.normal(size=(150, 4)) * (random.random((150, 4)) < 0.3)
    rows = codes @ planted.T + random.normal(0, 0.01, (150, 20))
    run = learn_dictionary(rows, [], k=4, gamma=0.3, stopping=Stopping(500, 1e-10))
    assert np.abs(planted.T @ run.state.atoms).max(axis=1).min() > 0.99
    # Its objective is half of ours.
    peer = DictionaryLearning(4, alpha=0.15, fit_algorithm="cd", random_state=0).fit(rows)
    assert run.objectives[-1] * 150 == pytest.approx(2 * peer.error_[-1], rel=1e-4)


@pytest.mark.parametrize("method", ["pgm", "stl-alm", "crowdmkt", CrowdMKT(k=8, gamma=0.05)])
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


@pytest.mark.parametrize("method", [PGM(), STLALM(k=4), CrowdMKT(k=4)])
def test_text_is_read_as_tfidf_and_beats_voting(method):
    random = np.random.default_rng(0)
    subject = random.integers(3, size=200)
    words = [
        [f"{stem}{first}{second}" for first in "aeiou" for second in "bdkmnt"]
        for stem in ("lark", "moss", "tide")
    ]
    texts = ["the " + " ".join(random.choice(words[number], 8)) for number in subject]
    tasks = pl.DataFrame({"text": texts}).with_row_index("task")
    truth = tasks.select("task", label=pl.Series(subject))
    answers = crowdloom.simulate(truth=truth, n_workers=10, answers_per_task=2).answers
    result = crowdloom.aggregate(answers, tasks=tasks, method=method)
    assert "TF-IDF" in result.summary
    voted = crowdloom.aggregate(answers, method="majority")
    assert accuracy(result, truth) > accuracy(voted, truth) + 0.2


def test_sources_shape_the_dictionary_and_blocks_do_not(digits, monkeypatch):
    answers, _, tasks, sources = digits

    def fit(sources):
        method = CrowdMKT(k=6)
        return matrix(crowdloom.aggregate(answers, tasks=tasks, sources=sources, method=method))

    whole = fit(sources)
    assert np.abs(whole - fit(sources[:1])).max() > 0.05
    monkeypatch.setattr(blocks, "BLOCK_SIZE", 4000)
    np.testing.assert_allclose(fit(sources), whole, atol=1e-4)


def test_stl_alm_takes_the_first_source_and_differs_from_skt_in_its_answers(digits):
    answers, _, tasks, sources = digits

    def fit(method, sources):
        return crowdloom.aggregate(answers, tasks=tasks, sources=sources, method=method)

    one, both = fit(STLALM(k=6), sources[:1]), fit(STLALM(k=6), sources)
    np.testing.assert_array_equal(matrix(one), matrix(both))
    assert "only the first source" in both.summary
    assert "only the first source" not in one.summary
    assert np.abs(matrix(one) - matrix(fit(CrowdMKT(k=6), sources[:1]))).max() > 0.1


def test_k_gamma_and_tau_each_take_effect(digits):
    answers, _, tasks, _ = digits

    def fit(**options):
        return crowdloom.aggregate(answers, tasks=tasks, method=CrowdMKT(**options))

    assert "3 atoms" in fit(k=3).summary
    assert fit(tau=100).labels["confidence"].mean() < fit().labels["confidence"].mean() - 0.1
    with pytest.raises(crowdloom.InputError, match="lower gamma"):
        fit(gamma=100)


@pytest.mark.parametrize("method", [CrowdMKT, STLALM, PGM])
@pytest.mark.parametrize("value", [-1, float("nan"), float("inf"), "2", None, True])
def test_bad_options_are_named(method, value):
    for option in ["tau"] if method is PGM else ["k", "gamma", "tau"]:
        with pytest.raises(crowdloom.InputError, match=f"^{option} must be"):
            method(**{option: value})


@pytest.mark.parametrize("options", [{"k": 0}, {"k": 2.5}, {"tau": 0}])
def test_options_just_out_of_range_are_refused(options):
    with pytest.raises(crowdloom.InputError):
        CrowdMKT(**options)


def test_the_papers_crowd_follows_table_3(digits):
    truth = digits[1]
    answers = paper_crowd(truth, 5, seed=0).join(truth, on="task")
    assert answers["worker"].n_unique() == 50
    assert set(answers.group_by("task").agg(pl.col("worker").n_unique())["worker"]) == {5}
    assert (answers["label"] == answers["label_right"]).mean() == pytest.approx(0.6, abs=0.04)


@pytest.mark.parametrize(
    ("spammers", "counts"),
    [(0.1, [10, 10, 70, 10]), (0.55, [55, 5, 35, 5]), (1, [100, 0, 0, 0])],
)
def test_spammers_displace_the_other_types_in_proportion(spammers, counts):
    types = simulate_crowd(Design(10, 100, 4, 1, "paper", 1, 0, spammers))["workers"]["type"]
    assert [(types == name).sum() for name in ("spammer", "random", "normal", "expert")] == counts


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


def test_gaps_constants_gold_and_missing_tasks(digits, write):
    answers, truth, tasks, _ = digits
    untidy = tasks[5:].with_columns(pl.col("column_20").replace(0, None), note=pl.lit("some words"))
    gold = truth[:1].with_columns(label=2)
    result = crowdloom.aggregate(
        answers, tasks=write("t.csv", untidy.write_csv()), gold=gold, method="crowdmkt"
    )
    assert "lacks 5 answered tasks" in result.summary
    assert "never vary" in result.summary
    assert row(result.labels, task=0)["label"] == 2
    assert accuracy(result, truth) > 0.85


@pytest.mark.parametrize(
    ("tasks", "source", "message"),
    [
        (None, None, "needs a tasks table"),
        ("task,x\n0,1\n1,1\n", None, "no column that can be used"),
        ("task,x\n0,1\n1,2\n2,oops\n", None, "row 4: column 'x' holds 'oops'"),
        ("task,x\n0,1\n1,inf\n2,3\n", None, "column 'x' holds 'inf'"),
        ("task,x\n0,1\n0,2\n", None, "row 3: task '0' has other content in row 2"),
        ("task,x\nq,1\nr,2\n", None, "none of its tasks has an answer"),
        ("task,x\n0,1\n1,2\n", "task,y\n0,1\n", r"source.csv: lacks .* 'x'"),
    ],
)
def test_unusable_content_is_named(digits, write, tasks, source, message):
    tasks, sources = tasks and write("tasks.csv", tasks), source and write("source.csv", source)
    with pytest.raises(crowdloom.InputError, match=message):
        crowdloom.aggregate(digits[0], tasks=tasks, sources=sources, method="crowdmkt")
