import numpy as np
import pytest
from scipy.sparse import csr_array

from crowdloom.evaluation.simulated_history import simulate_observations
from crowdloom.recommend import top as top_module
from crowdloom.recommend.popularity import Popularity
from crowdloom.recommend.top import best, precedence_of, top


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
