"""The default recommender: its parts against plain versions, and what it learns."""

from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.sparse import csr_array

from crowdloom.data.history import NO_PLACE, History, Records
from crowdloom.data.views import View
from crowdloom.evaluation.rankings import Outcome, Split
from crowdloom.evaluation.simulated_history import simulate_observations
from crowdloom.metrics.splits import random_split
from crowdloom.recommend.auto import ease, peers, training, trials
from crowdloom.recommend.auto.blend import Batch, Inputs
from crowdloom.recommend.auto.loyalty import FLOOR, by_loyalty
from crowdloom.recommend.auto.model import AutoRecommender
from crowdloom.recommend.auto.signals import TOGETHER, Name, Signals, offered
from crowdloom.recommend.auto.skill import IMAGINED, Skill
from crowdloom.recommend.popularity import Popularity
from crowdloom.recommend.traces import Traces

N_TOPICS = 6


def history_of(counts, features=None):
    pairs = csr_array(counts).tocoo()
    nowhere = np.full(pairs.nnz, NO_PLACE), np.full(pairs.nnz, np.nan)
    records = Records(pairs.row, pairs.col, pairs.data.astype(float), *nowhere)
    return History(records, *pairs.shape, content=() if features is None else terms(features))


def terms(features):
    values = csr_array(features, dtype=np.float32)
    return (View("tag", "terms", values, np.diff(values.indptr) > 0),)


def topical(n_workers=300, n_tasks=180, each=8, seed=0):
    """Workers keep mostly to one topic, which is each task's one feature."""
    random = np.random.default_rng(seed)
    topics = np.eye(N_TOPICS)[np.arange(n_tasks) % N_TOPICS]
    liking = (0.02 + topics.T[np.arange(n_workers) % N_TOPICS]) * random.gamma(3, 1, n_tasks)
    done = random.random(liking.shape) < each * liking / liking.sum(axis=1, keepdims=True)
    return history_of(done, topics)


def split_of(history):
    held = random_split(history.records, seed=7)
    everything = np.ones(history.n_tasks, bool)
    return Split.of("test", history.where(~held), history.where(held).counts, everything)


def mpr(method, split):
    return Outcome.of(method.fit(split.train), split).scores(split)["mpr"]


@pytest.mark.parametrize("n_predictors", [30, 12])
def test_ease_is_a_ridge_regression_of_each_task_on_the_others(monkeypatch, n_predictors):
    monkeypatch.setattr(ease, "FEWEST_PREDICTORS", 1)
    monkeypatch.setattr(ease, "MOST_PREDICTORS", n_predictors)
    history = topical(80, 30)
    model, done = ease.Ease.fit(history), history.preferences.toarray().astype(float)
    scores = next(model.scores(history.preferences, *model.sides(history)))
    for task in range(30):
        others = done[:, model.predictors[model.predictors != task]]
        ridge = ease.RIDGES[0] * history.counts.nnz**0.5 * np.eye(others.shape[1])
        weights = np.linalg.solve(others.T @ others + ridge, others.T @ done[:, task])
        np.testing.assert_allclose(scores[task], others @ weights, atol=1e-5)


def test_neighbours_are_the_likest_others_among_the_most_active(monkeypatch):
    monkeypatch.setattr(peers, "MOST_PEERS", 4)
    monkeypatch.setattr(peers, "NEIGHBOURS", 2)
    pool = peers.Peers(np.array([5, 1, 5, 5, 5]))
    near = pool.nearest(np.array([[1.0], [0.2], [0.1], [0.4]], np.float32), np.array([0]))
    np.testing.assert_allclose(near.toarray(), [[0, 0, 1 / 9, 0, 8 / 9]], rtol=1e-6)


def test_sampled_rivals_stand_for_all_that_are_undone():
    history = topical(60, 600)
    signals, workers = Signals(history, ease.Ease.fit(history)), np.arange(60)
    batch, undone = Batch.of(signals, offered(history), workers), history.counts.toarray() == 0
    draws = [trials._sample(batch, undone, np.random.default_rng(seed)) for seed in range(20)]
    assert all(np.take_along_axis(undone, rivals, 1).all() for rivals, _ in draws)
    estimate = np.mean([(rivals * weights).sum() for rivals, weights in draws])
    assert estimate == pytest.approx(undone.nonzero()[1].sum(), rel=0.01)


@pytest.fixture(scope="module")
def tried():
    history = topical(40, 24, each=5)
    return trials.run_trials(history, offered(history))


def test_the_gradient_is_the_slope_of_the_loss(tried):
    contest = training.Trainer(tried.lists, tried.layout)._contests.parts[0]
    weights = np.random.default_rng(0).normal(0, 0.2, (3, len(contest.inputs) + 1))

    def loss(flat):
        return training._gradient(contest, flat.reshape(weights.shape))[0]

    ahead, behind = (approx_fprime(weights.ravel(), loss, step) for step in (1e-3, -1e-3))
    slope = training._gradient(contest, weights)[1].ravel()
    np.testing.assert_allclose(slope, (ahead + behind) / 2, atol=0.01 * np.abs(slope).max())


def test_the_blend_scores_as_the_network_that_was_trained(tried, monkeypatch):
    trainer, layout = training.Trainer(tried.lists, tried.layout), tried.layout
    weights = np.random.default_rng(0).normal(0, 0.5, (4, len(layout.source) + 2))
    monkeypatch.setattr(trainer, "_descend", lambda *_: (weights, None))
    held = tried.lists.held
    inputs = Inputs(*np.split(held, [layout.n_pairs, len(held) - 2]))
    trained = training._forward(trainer._standardised(held), weights)[0]
    np.testing.assert_allclose(trainer.blend(np.ones(2, bool)).scores(inputs), trained, atol=1e-3)


@pytest.mark.parametrize("source", [TOGETHER, Name("described", 0)])
def test_a_reason_s_parts_add_up_to_the_signal(source):
    history = topical(60, 30)
    signals = Signals(history, ease.Ease.fit(history))
    undone = np.flatnonzero(history.counts[[3]].toarray()[0] == 0)
    signal = signals[source].pairs(np.array([3]))[0][undone, 0]
    np.testing.assert_allclose(signals[source].parts(3, undone).sum(axis=1), signal, rtol=1e-4)


@pytest.mark.parametrize(
    "shape", [(200, 60, 8), (400, 300, 4), (300, 6000, 6)], ids=["dense", "sparse", "mostly new"]
)
def test_auto_finds_each_worker_s_topic(shape):
    split = split_of(topical(*shape))
    # A task of the right topic is at 8% on average, and one in ten is of another.
    assert mpr(AutoRecommender(), split) < 17 < 30 < mpr(Popularity(), split)


def test_random_features_do_no_harm_and_are_named():
    split = split_of(replace(topical(500), content=()))
    noise = terms(np.random.default_rng(1).random((split.train.n_tasks, 40)) < 0.1)
    noisy = replace(split, train=replace(split.train, content=noise))
    model = AutoRecommender().fit(noisy.train)
    assert model.notes[-1] == "Left out, as they say nothing of who does what: the tasks' 'tag'."
    assert Outcome.of(model, noisy).scores(noisy)["mpr"] < mpr(AutoRecommender(), split) + 0.3


def test_a_new_task_is_placed_by_features_that_the_blend_had_no_need_of():
    history = topical(each=15)
    model = AutoRecommender().fit(history)
    topics = np.eye(N_TOPICS)[np.arange(history.n_tasks + N_TOPICS) % N_TOPICS]
    grown = replace(history, n_tasks=len(topics), content=terms(topics))
    scores = model.extended(grown, np.zeros(0, int)).scores(grown, np.arange(60))
    new, own = scores[:, -N_TOPICS:], np.arange(60) % N_TOPICS
    assert np.mean(new.argmax(axis=1) == own) > 0.95
    assert np.mean(scores > new[np.arange(60), own][:, None]) < 0.15


def test_a_mass_of_fresh_tasks_is_not_ranked_below_all_the_old_ones():
    history = topical(300, 400)
    topics = np.eye(N_TOPICS)[np.arange(1000) % N_TOPICS]
    history = replace(history, n_tasks=len(topics), content=terms(topics))
    scores = AutoRecommender().fit(history).scores(history, np.array([0]))[0]
    own = topics[:, 0] > 0
    assert scores[400:][own[400:]].min() > np.quantile(scores[:400][~own[:400]], 0.9)


def test_where_a_task_is_done_once_new_tasks_come_first():
    done = np.eye(60)[np.arange(1200) % 60].T
    topics = np.eye(N_TOPICS)[np.arange(1200 + N_TOPICS) % N_TOPICS]
    history = history_of(np.pad(done, [(0, 0), (0, N_TOPICS)]), topics)
    scores = AutoRecommender().fit(history).scores(history, np.arange(60))
    assert (scores.argmax(axis=1) == 1200 + np.arange(60) % N_TOPICS).all()


def test_a_newcomer_is_served_though_everyone_in_the_fit_was_busy():
    random = np.random.default_rng(1)
    taste = random.normal(size=(600, 4)) @ random.normal(size=(4, 300)) / 2
    liking = taste + random.normal(0, 1.5, 300) + random.gumbel(size=taste.shape)
    done = liking > np.sort(liking, axis=1)[:, [-61]]
    late = done & (np.arange(600) >= 500)[:, None]
    late[np.arange(600), (late * random.random(late.shape)).argmax(axis=1)] = False
    split = Split.of("test", history_of(done & ~late), csr_array(late * 1.0), np.ones(300, bool))
    model = AutoRecommender().fit(history_of(done[:500])).extended(split.train, np.arange(500, 600))
    assert Outcome.of(model, split).scores(split)["mpr"] < mpr(Popularity(), split) + 1


def with_columns(history, values):
    view = View("columns", "columns", np.float32(values), np.ones(len(values), bool))
    return replace(history, content=(view,))


def test_a_column_s_weight_is_its_correlation_within_workers():
    history = topical(40, 30)
    values = np.c_[np.arange(30) % N_TOPICS + 1, np.random.default_rng(0).random(30)]
    centred = values - np.average(values, axis=0, weights=history.popularity)
    products = squares = 0
    for done in history.counts.toarray():
        for one, other in permutations(np.flatnonzero(done), 2):
            products += centred[one] * centred[other] / done.sum()
            squares += centred[one] ** 2 / done.sum()
    scaled = by_loyalty(with_columns(history, values), 0).toarray()[:, :2]
    np.testing.assert_allclose(scaled, values * ((products / squares).clip(0) + FLOOR), rtol=1e-3)


def test_useless_columns_do_not_drown_a_useful_one():
    history = topical(400, 1500, 5)
    useful, useless = history.features.toarray(), np.random.default_rng(0).normal(size=(1500, 15))
    alone, mixed = (with_columns(history, v) for v in (useful, np.c_[useful, useless]))
    assert mpr(AutoRecommender(), split_of(mixed)) < mpr(AutoRecommender(), split_of(alone)) + 1


def handed_out(accuracy_on_own):
    """Tasks go to workers at random. A wrong answer counts for next to nothing."""
    random, topics = np.random.default_rng(0), np.eye(N_TOPICS)[np.arange(600) % N_TOPICS]
    accuracy = np.where(topics.T[np.arange(80) % N_TOPICS], accuracy_on_own, 0.6)
    marks = np.where(random.random(accuracy.shape) < accuracy, 1, 0.01)
    return history_of(marks * (random.random(marks.shape) < 0.15), topics)


def test_workers_who_were_handed_tasks_get_those_that_they_are_good_at():
    history = handed_out(0.95)
    scores = AutoRecommender().fit(history).scores(history, np.arange(80))
    assert np.mean(scores.argmax(axis=1) % N_TOPICS == np.arange(80) % N_TOPICS) > 0.7


def test_no_skill_is_seen_where_there_is_none():
    history = handed_out(0.6)
    assert Skill.fit(Signals(history, ease.Ease.fit(history))) is None


def test_an_edge_is_the_mean_mark_on_a_topic_less_that_on_all():
    history = handed_out(0.95)
    signals, skill = Signals(history, ease.Ease.fit(history)), Skill(view=0, slope=1)
    own = signals.marks.values[[3]]
    on_topics = [own.data[own.indices % N_TOPICS == topic] for topic in range(N_TOPICS)]
    edges = [(marks - own.data.mean()).sum() / (len(marks) + IMAGINED) for marks in on_topics]
    np.testing.assert_allclose(skill.scores(signals, np.array([3]))[:N_TOPICS, 0], edges, atol=1e-5)
    parts = skill.parts(signals, 3, np.arange(N_TOPICS)).toarray()
    np.testing.assert_allclose(parts, np.diag(edges), atol=1e-5)


def test_places_help_where_workers_keep_to_them():
    split = split_of(simulate_observations(400, 150, 30, 4000))
    blind = replace(split, train=history_of(split.train.counts))
    assert mpr(AutoRecommender(), split) < mpr(AutoRecommender(), blind)


def test_only_features_that_the_history_left_behind_count_as_traces():
    observed = simulate_observations(300, 400, 40, 3000)
    assert list(Traces.find(history_of(observed.counts, observed.features)).by_view) == [0]
    assert not Traces.find(topical()).by_view


def test_a_split_forgets_mostly_the_places_that_only_held_out_pairs_saw():
    observed = simulate_observations(300, 400, 40, 3000)
    given = history_of(observed.counts, observed.features)
    held = observed.records.worker % 10 == observed.records.task % 10
    kept = given.where(given.records.worker % 10 != given.records.task % 10)
    before = given.features.toarray() > 0
    gone = before & (observed.where(~held).features.toarray() == 0)
    guessed = Traces.find(given).forget(kept, np.random.default_rng(0)).features.toarray() == 0
    assert guessed[gone].mean() > 5 * guessed[before & ~gone].mean()
    assert (guessed & before).sum() == pytest.approx(gone.sum(), rel=0.3)
