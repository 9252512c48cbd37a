import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import nnls as scipy_nnls
from scipy.sparse import csr_array
from scipy.special import expit

from crowdloom.data.history import NO_PLACE, History, Records
from crowdloom.data.views import View
from crowdloom.driver import blocks
from crowdloom.driver.rounds import iterate
from crowdloom.errors import InputError
from crowdloom.evaluation.simulated_history import simulate_observations
from crowdloom.pipeline.packing import pack, unpack
from crowdloom.recommend import als, feature_reg, nnls, similarity
from crowdloom.recommend import top as top_module
from crowdloom.recommend.als_neg import ALSNeg
from crowdloom.recommend.feature_reg import FeatureReg
from crowdloom.recommend.ifts import IFTS
from crowdloom.recommend.model import Method
from crowdloom.recommend.nnls import NNLS
from crowdloom.recommend.popularity import Popularity
from crowdloom.recommend.top import best, precedence_of, top

SMALL = {"factors": 5, "alpha": 3, "regularization": 2}
SETTLED = SMALL | {"rounds": 600, "tolerance": 0}
PERSONAL = [
    NNLS(regularization=2),
    NNLS(regularization=2, form="paper"),
    IFTS(**SMALL, similarity=10),
    ALSNeg(**SMALL),
    FeatureReg(2),
]
DEFAULTS = [Popularity(), NNLS(), NNLS(form="paper"), IFTS(), ALSNeg(), FeatureReg()]


def each(methods):
    return pytest.mark.parametrize("method", methods, ids=lambda method: method.name)


def history_of(counts, features):
    worker, task = np.nonzero(counts)
    nothing = np.full(len(task), NO_PLACE), np.full(len(task), np.nan)
    records = Records(worker, task, counts[worker, task], *nothing)
    known = features.any(axis=1)
    if np.isin(features, (0, 1)).all():
        view = View("tags", "terms", csr_array(features.astype(np.float32)), known)
    else:
        view = View("vectors", "embedding", features.astype(np.float32), known)
    return History(records, *counts.shape, content=(view,))


def tables(dense=False):
    """Worker 0 did nothing, nobody did task 0, task 1 has no features, and two features agree."""
    random = np.random.default_rng(0)
    counts = random.choice([0, 0.5, 1, 2, 9], (25, 30), p=[0.75, 0.02, 0.13, 0.06, 0.04])
    features = random.normal(0, 0.4, (30, 8)) if dense else 1.0 * (random.random((30, 16)) < 0.3)
    counts[0] = counts[:, 0] = features[1] = 0
    features[:, 3] = features[:, 2]
    return counts, features


def dense_parts(history, alpha, undone=1):
    counts = history.counts.toarray().astype(float)
    q = np.where(counts > 0, 1 + alpha * counts, undone)
    return np.minimum(counts, 1), q, history.features.toarray().astype(float)


def ridge_rows(p, q, others, ridge):
    eye = ridge * np.eye(others.shape[1])
    return np.array(
        [
            np.linalg.solve(others.T * weights @ others + eye, others.T @ (weights * wanted))
            for wanted, weights in zip(p, q, strict=True)
        ]
    )


def all_scores(model, history):
    return model.scores(history, np.arange(history.n_workers))


def close(actual, expected, tolerance=2e-5):
    np.testing.assert_allclose(actual, expected, atol=tolerance * np.abs(expected).max())


def scipy_preferences(history, method):
    p, q, y = dense_parts(history, method.alpha)
    eye = np.eye(y.shape[1])
    for wanted, weights in zip(p, q, strict=True):
        if method.form == "paper":
            problem = y.T * weights @ y + method.regularization * eye, y.T @ (weights * wanted)
        else:
            root = np.sqrt(weights)
            design = np.vstack([root[:, None] * y, method.regularization**0.5 * eye])
            problem = design, np.pad(root * wanted, (0, len(eye)))
        yield scipy_nnls(*problem)[0]


@pytest.mark.parametrize("form", ["objective", "paper"])
@pytest.mark.parametrize("dense", [False, True])
@pytest.mark.parametrize("gram_size", [nnls.GRAM_SIZE, 80], ids=["kept", "computed"])
def test_nnls_agrees_with_scipy(monkeypatch, form, dense, gram_size):
    monkeypatch.setattr(nnls, "GRAM_SIZE", gram_size)
    history, method = history_of(*tables(dense)), NNLS(regularization=0.5, form=form)
    model = method.fit(history)
    close(model.preferences.toarray(), list(scipy_preferences(history, method)), 1e-6)
    assert not model.notes


@pytest.mark.parametrize("form", ["objective", "paper"])
def test_nnls_comes_close_and_says_so_where_a_worker_is_too_large(monkeypatch, form):
    monkeypatch.setattr(nnls, "ROOM", 60)
    history, method = history_of(*tables()), NNLS(alpha=3, regularization=5, form=form)
    model = method.fit(history)
    close(model.preferences.toarray(), list(scipy_preferences(history, method)), 1e-3)
    assert "approximate" in model.notes[0]


@pytest.mark.parametrize("inverted", [1500, 4], ids=["direct", "gradients"])
@pytest.mark.parametrize("dense", [False, True])
def test_feature_reg_is_ridge_regression(monkeypatch, inverted, dense):
    monkeypatch.setattr(feature_reg, "MOST_INVERTED", inverted)
    counts, features = tables(dense)
    history = history_of(counts, features)
    y = history.features.toarray().astype(float)
    expected = ridge_rows(counts, np.ones_like(counts), y, 2) @ y.T
    close(all_scores(FeatureReg(2).fit(history), history), expected)


@pytest.mark.parametrize("dense", [False, True])
def test_ifts_solves_its_objective_with_the_dense_similarity(dense):
    history = history_of(*tables(dense))
    model = IFTS(**SETTLED, similarity=15).fit(history)
    p, q, y = dense_parts(history, 3)
    u, s = model.workers.astype(float), expit(y @ y.T)
    close(u, ridge_rows(p, q, model.tasks.astype(float), 2))
    # All tasks at once: one linear system in tasks × factors unknowns.
    system = np.kron(15 / 30 * (np.diag(s.sum(axis=1)) - s) + 2 * np.eye(30), np.eye(5))
    for task in range(30):
        system[5 * task : 5 * task + 5, 5 * task : 5 * task + 5] += u.T * q[:, task] @ u
    close(model.tasks.ravel(), np.linalg.solve(system, ((q * p).T @ u).ravel()), 1e-3)
    assert np.abs(model.tasks[0]).max() > 0.01


def test_als_neg_solves_its_objective():
    counts, features = tables()
    history = history_of(counts, features)
    model = ALSNeg(**SETTLED, negative=2).fit(history)
    totals = counts.sum(axis=0)
    p, q, _ = dense_parts(history, 3, 2 * totals / totals[totals > 0].mean())
    close(model.workers, ridge_rows(p, q, model.tasks.astype(float), 2))
    close(model.tasks, ridge_rows(p.T, q.T, model.workers.astype(float), 2), 1e-3)


def test_sampled_similarity_is_unbiased_and_reported(monkeypatch):
    monkeypatch.setattr(similarity, "MOST_PAIRS", 350)
    history = history_of(*tables(dense=True))
    y = history.features.toarray()
    eye = np.eye(30, dtype=np.float32)
    draws = [similarity.Similarity.of(history.features, seed).times(eye) for seed in range(200)]
    error = np.mean(draws, axis=0) - expit(y @ y.T) * (1 - eye)
    assert abs(error.mean()) < 1e-3
    assert np.abs(error).max() < 0.1
    assert "random 9 of the others" in IFTS(**SMALL).fit(history).notes[-1]


@each([IFTS(**SMALL), ALSNeg(**SMALL)])
def test_the_round_cap_is_reported(method):
    history = history_of(*tables())
    assert "limit of 2 rounds" in replace(method, rounds=2).fit(history).notes[0]
    assert not replace(method, rounds=500).fit(history).notes


@each([IFTS(**SMALL, similarity=50), ALSNeg(**SMALL)])
def test_the_objective_never_rises(monkeypatch, method):
    runs = []
    monkeypatch.setattr(als, "iterate", lambda *given: runs.append(iterate(*given)) or runs[-1])
    replace(method, tolerance=0).fit(history_of(*tables()))
    assert np.diff(runs[0].objectives).max() < 1e-5


def grown(method):
    """Fit on a corner, then add workers, tasks and features. Gives the two models and the rest."""
    counts, features = tables()
    counts[:10, 26:] = features[:26, 14:] = 0
    before = method.fit(history_of(counts[:20, :26], features[:26, :14]))
    counts[12, 5] += 1
    history, changed = history_of(counts, features), np.arange(10, 25)
    return before, before.extended(history, changed), history, changed


@each(PERSONAL)
def test_reasons_add_up_to_the_score_even_after_growth(method):
    _, model, history, _ = grown(method)
    workers, tasks = np.divmod(np.random.default_rng(0).permutation(25 * 30), 30)
    reasons = model.reasons(history, workers, tasks)
    parts, possible = reasons.tasks, history.counts[workers]
    if parts is None:
        parts, possible = reasons.features, history.features[tasks]
    close(parts.sum(axis=1), all_scores(model, history)[workers, tasks])
    assert not parts.toarray()[possible.toarray() == 0].any()


@each([method for method in PERSONAL if not hasattr(method, "factors")] + [Popularity()])
def test_an_extended_worker_is_as_in_a_fresh_fit(method):
    _, model, history, changed = grown(method)
    close(model.scores(history, changed), method.fit(history).scores(history, changed))


@each([method for method in PERSONAL if hasattr(method, "factors")])
def test_extended_factors_solve_the_new_rows_and_keep_the_old(method):
    before, model, history, changed = grown(method)
    p, q, y = dense_parts(history, 3, model.undone)
    close(model.workers[changed], ridge_rows(p, q, model.tasks.astype(float), 2)[changed])
    np.testing.assert_array_equal(model.workers[:10], before.workers[:10])
    np.testing.assert_array_equal(model.tasks[:26], before.tasks)
    # For a new task, each old one is like a worker for each factor.
    s = getattr(model, "beta", 0) * expit(y[26:] @ y[:26].T)
    others = np.vstack([before.workers, np.tile(np.eye(5), (26, 1))])
    wanted = np.hstack([p[:20, 26:].T, np.tile(before.tasks.ravel(), (4, 1))])
    weights = np.hstack([q[:20, 26:].T, np.repeat(s, 5, axis=1)])
    close(model.tasks[26:], ridge_rows(wanted, weights, others, 2))


@each(DEFAULTS)
@pytest.mark.parametrize("count", [1, 1e-9, 1e15])
@pytest.mark.parametrize("features", [np.eye(3, 2), np.zeros((3, 0))], ids=["some", "none"])
def test_three_rows_are_enough(method, count, features):
    history = history_of(np.array([[1, count, 0], [0, 2, 0], [0, 0, 0]]), features)
    nobody = np.arange(0)
    model = method.fit(history).extended(history, nobody)
    scores = all_scores(model, history)
    assert isinstance(method, Method)
    assert (scores.shape, scores.dtype) == ((3, 3), np.float32)
    assert np.isfinite(scores).all()
    assert model.scores(history, nobody).shape == (0, 3)
    model.reasons(history, nobody, nobody)


@each(DEFAULTS)
def test_a_packed_model_scores_the_same(method):
    history = history_of(*tables())
    model, arrays = method.fit(history), {}
    packed = json.loads(json.dumps(pack(model, "model", arrays)))
    loaded = unpack(packed, arrays, [type(model)])
    np.testing.assert_array_equal(all_scores(loaded, history), all_scores(model, history))


@each(PERSONAL)
def test_blocks_and_threads_change_nothing(monkeypatch, method):
    history = history_of(*tables())
    whole = all_scores(method.fit(history), history)
    monkeypatch.setattr(blocks, "BLOCK_SIZE", 128)
    threaded = all_scores(method.fit(history), history)
    close(threaded, whole, 1e-3)
    monkeypatch.setattr(blocks.Blocks, "_apply", lambda self, work: map(work, self.parts))
    np.testing.assert_array_equal(all_scores(method.fit(history), history), threaded)


@pytest.mark.parametrize(
    ("kind", "name", "value"),
    [
        (NNLS, "alpha", -1),
        (NNLS, "regularization", 0),
        (NNLS, "form", "exact"),
        (IFTS, "factors", 2.5),
        (IFTS, "similarity", np.nan),
        (IFTS, "seed", -1),
        (ALSNeg, "rounds", 0),
        (ALSNeg, "negative", np.inf),
        (FeatureReg, "regularization", "1"),
    ],
)
def test_bad_settings_are_named(kind, name, value):
    with pytest.raises(InputError, match=name):
        kind(**{name: value})


def test_settings_do_not_import_numba():
    modules = ", ".join(("als_neg", "feature_reg", "ifts", "nnls", "popularity", "top"))
    code = f"import sys; from crowdloom.recommend import {modules}; exit('numba' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def plain_lists(scores, n, barred, precedence):
    worst = np.where(np.isnan(scores), -np.inf, scores)
    return [
        (row, task)
        for row in range(len(scores))
        for task in sorted(
            np.flatnonzero(~barred[row]), key=lambda task: (-worst[row, task], precedence[task])
        )[:n]
    ]


@pytest.mark.parametrize("few_scores", [0, 10**9], ids=["scan", "sort"])
@pytest.mark.parametrize("n", [0, 1, 7, 40, 1000])
@pytest.mark.parametrize("limited", [False, True])
def test_top_is_a_plain_sort(monkeypatch, few_scores, n, limited):
    monkeypatch.setattr(top_module, "FEW_SCORES", few_scores)
    random = np.random.default_rng(0)
    values = np.float32([-np.inf, -3e38, -2, -1, -0.0, 0, 1e-30, 1, 2, np.inf, np.nan])
    scores = random.choice(values, (30, 40))
    precedence = random.permutation(40)
    # From a row that skips nothing to one that skips everything.
    skipped = random.random(scores.shape) < np.linspace(0, limited, 30)[:, None]
    allowed = random.random(40) >= 0.2 * limited
    limits = (csr_array(skipped), allowed) if limited else (None, None)
    row, task, score = top(scores, n, *limits, precedence)
    assert list(zip(row, task, strict=True)) == plain_lists(
        scores, n, skipped | ~allowed, precedence
    )
    np.testing.assert_array_equal(score, scores[row, task])


def test_best_lists_the_workers_in_their_order_chunk_by_chunk(monkeypatch):
    monkeypatch.setattr(top_module, "CHUNK_WORKERS", 2)
    history = simulate_observations(60, 30, 8, 900)
    model, workers = Popularity().fit(history), np.arange(60)[::-1]
    chunks = list(best(model, history, workers, 5, history.counts))
    done = history.counts.toarray()[workers] > 0
    expected = plain_lists(model.scores(history, workers), 5, done, precedence_of(history))
    assert len(chunks) == 30
    listed = [pair for chunk in chunks for pair in zip(chunk.row, chunk.task, strict=True)]
    assert listed == [(workers[row], task) for row, task in expected]


def test_a_model_may_use_blocks_while_lists_are_made_in_blocks():
    many = blocks.Blocks(range(4 * blocks.THREADS))
    assert many.collect(lambda _: many.collect(abs)) == [list(many.parts)] * len(many.parts)
