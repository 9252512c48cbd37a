"""`auto` with a tasks table: gains, no harm, and tasks that nobody answered."""

import numpy as np
import polars as pl
import pytest
from crowds import accuracy, described, faultless, matrix, table, texts
from scipy.sparse import csr_array, random_array
from sklearn.linear_model import Ridge as SklearnRidge

import crowdloom
from crowdloom.consensus.content.stacking import Stack
from crowdloom.consensus.content.witnesses import PENALTIES, RareTerms, witnesses_of
from crowdloom.data.views import View
from crowdloom.metrics.labels import calibration_error


def crowd(**design):
    return crowdloom.simulate(**{"n_tasks": 600, "n_workers": 20, "answers_per_task": 2} | design)


def gain(simulation, tasks):
    alone, informed = (crowdloom.aggregate(simulation.answers, tasks=t) for t in (None, tasks))
    return accuracy(informed, simulation.truth) - accuracy(alone, simulation.truth)


@pytest.mark.parametrize("shape", [(40, 5), (12, 30)], ids=["tall", "wide"])
def test_held_out_scores_are_those_of_a_ridge_fit_without_the_task(shape):
    random = np.random.default_rng(0)
    values, beliefs = random.standard_normal(shape), random.dirichlet(np.ones(3), shape[0])
    known = np.arange(shape[0]) != 3
    view = View("x", "columns", (values * known[:, None]).astype(np.float32), known)
    scores = next(witnesses_of(0, view)).learn(csr_array(beliefs)).scores(slice(None), beliefs.T)
    for penalty, ours in zip(PENALTIES, scores, strict=False):
        for task in np.flatnonzero(known):
            others = known & (np.arange(shape[0]) != task)
            ridge = SklearnRidge(penalty * values[known].var(axis=0).sum())
            theirs = ridge.fit(values[others], beliefs[others]).predict(values[[task]])[0]
            np.testing.assert_allclose(ours[:, task], theirs - beliefs[others].mean(0), atol=1e-3)
    assert not scores[:, :, 3].any()


def test_no_witness_sees_a_tasks_own_answers():
    random = np.random.default_rng(0)
    terms = random_array((900, 2000), density=0.01, rng=random, dtype=np.float32).tocsr()
    dense = random.standard_normal((900, 8), np.float32)
    views = [
        View("x", kind, v, np.ones(900, bool)) for kind, v in [("terms", terms), ("columns", dense)]
    ]
    witnesses = [witness for view in views for witness in witnesses_of(0, view)]
    assert any(isinstance(witness, RareTerms) for witness in witnesses)
    before = random.dirichlet(np.ones(3), 900)
    after = np.vstack([[1, 0, 0], before[1:]])
    for witness in witnesses:
        one, other = (witness.learn(csr_array(b)).scores(slice(None), b.T) for b in (before, after))
        assert np.abs(one - other)[:, :, 0].max() < 0.01 * np.abs(one - other).max()


def test_stacking_recovers_the_weights_that_made_the_classes():
    random = np.random.default_rng(0)
    scores = random.standard_normal((3, 4, 8000), np.float32)
    classes = (1.5 * scores[0] + 0.5 * scores[1] + random.gumbel(size=(4, 8000))).argmax(axis=0)
    labels = np.where(random.random(8000) < 0.7, classes, random.integers(4, size=8000))
    ratios = 0.3 + 0.7 * 4 * np.eye(4)[:, labels]
    stack = Stack(scores, ratios, np.zeros(8000, bool), np.log(np.full(4, 0.25)))
    np.testing.assert_allclose(stack.fit(np.ones(3, bool)).weights, [1.5, 0.5, 0], atol=0.1)


@pytest.mark.parametrize(
    "design",
    [{}, {"answers_per_task": 1}, {"n_classes": 2}, {"n_classes": 40, "n_tasks": 2000}],
    ids=str,
)
def test_content_stands_in_for_answers(design):
    simulation = crowd(**design)
    assert gain(simulation, described(simulation.truth)) > 0.15


def test_text_gains_without_a_network():
    simulation = crowd()
    result = crowdloom.aggregate(simulation.answers, tasks=texts(simulation.truth), encoder="tfidf")
    assert accuracy(result, simulation.truth) > 0.95


def test_rare_classes_are_not_swallowed():
    labels = np.random.default_rng(0).choice(list("abcd"), 1500, p=[0.8, 0.12, 0.05, 0.03])
    simulation = crowd(truth=pl.DataFrame({"task": range(1500), "label": labels}))
    tables = simulation.answers, simulation.truth
    alone, informed = (
        crowdloom.evaluate(*tables, methods=["auto"], tasks=tasks)["macro_f1"][0]
        for tasks in (None, described(simulation.truth))
    )
    assert informed > max(alone, 0.8)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("answers_per_task", [1, 3])
def test_noise_changes_no_label(answers_per_task, seed):
    simulation = crowd(answers_per_task=answers_per_task, seed=seed)
    noise = described(simulation.truth, signal=0, width=100, seed=seed)
    result = crowdloom.aggregate(simulation.answers, tasks=noise)
    assert result.labels["label"].equals(crowdloom.aggregate(simulation.answers).labels["label"])


@pytest.mark.parametrize("n_workers", [1, 3])
def test_fair_content_does_not_overrule_a_faultless_crowd(n_workers):
    answers = table(faultless(600, n_workers, "abc"))
    truth = answers.select("task", "label").unique(maintain_order=True)
    assert accuracy(crowdloom.aggregate(answers, tasks=described(truth, 0.5)), truth) >= 0.995


@pytest.mark.parametrize("form", ["category", "probabilities"])
@pytest.mark.parametrize(("workers", "guess"), [(1, 0.6), (0.95, 0.8), (1, 0.9)])
def test_a_sharp_but_poor_guess_does_not_overrule_lone_answers(form, workers, guess):
    random = np.random.default_rng(0)
    classes = random.integers(4, size=1000)
    labels, guesses = (
        (classes + (random.random(1000) > right) * random.integers(1, 4, 1000)) % 4
        for right in (workers, guess)
    )
    truth = pl.DataFrame({"task": range(1000), "label": classes})
    answers = truth.with_columns(worker=random.integers(20, size=1000), label=labels)
    tasks = truth.select("task", old=pl.Series(np.array(list("wxyz"))[guesses]))
    if form == "probabilities":
        chances = pl.DataFrame(0.01 + 0.96 * np.eye(4)[guesses], [f"p_{n}" for n in range(4)])
        tasks = truth.select("task").hstack(chances)
    result = crowdloom.aggregate(answers, tasks=tasks)
    assert accuracy(result, truth) >= (labels == classes).mean() - 0.005
    assert result.predict(tasks)["confidence"].mean() == pytest.approx(guess, abs=0.12)


def test_numbers_beside_named_levels_are_a_category():
    simulation = crowd()
    sizes = pl.col("label").replace({"c0": "38", "c1": "40", "c2": "42", "c3": "XL"})
    assert gain(simulation, simulation.truth.select("task", size=sizes)) > 0.15


def test_gold_outranks_the_content():
    simulation = crowd()
    gold = simulation.truth.head(5).with_columns(label=pl.lit("c0"))
    result = crowdloom.aggregate(simulation.answers, tasks=described(simulation.truth), gold=gold)
    assert result.labels.head(5).select("label", "confidence").unique().rows() == [("c0", 1)]


@pytest.mark.parametrize(("signal", "n_classes"), [(0, 4), (0.4, 4), (1, 4), (1, 30)])
def test_unanswered_tasks_get_an_honest_confidence(signal, n_classes):
    simulation = crowd(n_tasks=3000, answers_per_task=3, n_classes=n_classes)
    tasks, truth = described(simulation.truth, signal), simulation.truth.tail(1500)
    result = crowdloom.aggregate(simulation.answers.join(truth, on="task", how="anti"), tasks=tasks)
    labels = result.labels.tail(1500)
    assert (labels["answers"] == 0).all()
    columns = (truth["label"], labels["label"], labels["confidence"])
    assert calibration_error(*(column.to_numpy() for column in columns)) < 0.1
    later = result.predict(tasks.tail(1500))
    assert later["label"].equals(labels["label"])
    np.testing.assert_allclose(later["confidence"], labels["confidence"], atol=1e-5)
    np.testing.assert_allclose(matrix(result).sum(axis=1), 1, atol=1e-3)


def test_answered_tasks_without_content_keep_their_answers():
    simulation = crowd(answers_per_task=5)
    result = crowdloom.aggregate(simulation.answers, tasks=described(simulation.truth).head(400))
    assert "lacks 200 answered tasks" in result.summary
    alone = crowdloom.aggregate(simulation.answers)
    rest = simulation.truth.tail(200)
    assert accuracy(result, rest) >= accuracy(alone, rest) - 0.01
    assert accuracy(result, simulation.truth.head(400)) > 0.96


@pytest.mark.parametrize("misnamed", [False, True])
def test_a_models_probabilities_count_as_far_as_they_are_right(misnamed):
    simulation = crowd(n_tasks=80, n_workers=8)
    truth = simulation.truth["label"].rank("dense").to_numpy() - 1
    scores = np.exp(3 * np.eye(4)[truth] + np.random.default_rng(0).normal(size=(80, 4)))
    names = [f"p_c{(n + misnamed) % 4}" for n in range(4)]
    chances = pl.DataFrame(scores / scores.sum(axis=1, keepdims=True), names)
    tasks = simulation.truth.select("task").hstack(chances)
    assert gain(simulation, tasks) > 0.1
    with pytest.raises(crowdloom.InputError, match="p_c0"):
        crowdloom.aggregate(simulation.answers, tasks=tasks.with_columns(x=truth % 2)).predict(
            tasks.select("task", x=truth % 2)
        )


def test_the_order_of_rows_changes_nothing():
    simulation = crowd()
    tables = simulation.answers, described(simulation.truth, 0.5)
    shuffled = [frame.sample(fraction=1, shuffle=True, seed=0) for frame in tables]
    one, other = (
        crowdloom.aggregate(answers, tasks=tasks) for answers, tasks in (tables, shuffled)
    )
    np.testing.assert_allclose(matrix(one), matrix(other), atol=1e-3)
    assert one.topics.equals(other.topics)


@pytest.mark.parametrize("n_tasks", [2, 5, 6, 20, 60])
@pytest.mark.parametrize("kind", ["ids", "constant", "twins", "gaps", "words"])
def test_thin_content_is_harmless(tmp_path, n_tasks, kind):
    answers = table(faultless(n_tasks, 3))
    number = pl.int_range(pl.len())
    column = {
        "ids": pl.col("task"),
        "constant": pl.lit(1),
        "twins": number // 2 % 2 * 1.5,
        "gaps": pl.when(number < 2).then(number * 0.5),
        "words": pl.format("the same old words and {}", number % 3),
    }[kind]
    tasks = answers.select("task").unique(maintain_order=True).with_columns(x=column)
    result = crowdloom.aggregate(answers, tasks=tasks, sources=[tasks], encoder="tfidf")
    assert result.labels["label"].equals(crowdloom.aggregate(answers).labels["label"])
    result.save(tmp_path)
    assert crowdloom.load(tmp_path).predict(tasks)["confidence"].is_between(0.5, 0.8).all()


def test_predict_from_the_command_line(run, tmp_path):
    simulation = crowd()
    simulation.save(tmp_path)
    tasks = described(simulation.truth)
    tasks.write_csv(tmp_path / "tasks.csv")
    tasks.head(50).drop("f3").write_csv(tmp_path / "other.csv")
    assert run("aggregate", "answers.csv", "--tasks", "tasks.csv", "-o", "out").code == 0
    assert run("predict", "out", "tasks.csv", "-o", "new.parquet").code == 0
    labels = pl.read_parquet(tmp_path / "new.parquet")
    assert labels.columns == ["task", "label", "confidence", "answers"]
    assert (labels["label"] == simulation.truth["label"]).mean() > 0.9
    refused = run("predict", "out", "other.csv")
    assert (refused.code, refused.out) == (2, "")
    assert "other.csv" in refused.err
    assert "f3" in refused.err
    assert "would replace" in run("predict", "out", "tasks.csv", "-o", "out/labels.csv").err


def test_the_papers_settings_reach_the_method(run, tmp_path):
    crowd(crowd="topics", n_tasks=100).save(tmp_path)
    words = ("aggregate", "answers.csv", "--tasks", "tasks.csv", "--k", 3, "--tau", 2)
    assert "3 atoms" in run(*words, "--method", "stl-alm").err
    assert "--k is for the methods" in run(*words).err
