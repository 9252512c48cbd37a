"""Scores of ranked lists, and splits of a history."""

import math

import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.stats import rankdata

from crowdloom.data.history import NO_PLACE, Records
from crowdloom.metrics.ranking import coverage, held_out_ranks, mpr, ndcg, precision_recall
from crowdloom.metrics.splits import date_split, folds, random_split


def records(worker, task, day=None):
    n = len(worker)
    day = np.full(n, np.nan) if day is None else np.array(day, float)
    return Records(np.array(worker), np.array(task), np.ones(n), np.full(n, NO_PLACE), day)


def pairs_of(rows, mask):
    return set(zip(rows.worker[mask], rows.task[mask], strict=True))


@pytest.mark.parametrize("levels", [3, 1000])
def test_ranks_and_scores_agree_with_plain_versions(levels):
    rng = np.random.default_rng(0)
    scores = rng.integers(levels, size=(30, 150)).astype(np.float32)
    scores[:, :3] = -np.inf
    draw = rng.random(scores.shape)
    done, held = draw > 0.8, draw < np.linspace(0, 0.3, 30)[:, None]
    held_out = csr_array(held * rng.integers(1, 9, scores.shape))
    before = scores.copy()
    ranks, candidates = held_out_ranks(scores, csr_array(done), held_out)
    assert np.array_equal(scores, before)

    lists = [
        ((rankdata(-row[~skip]) - 1)[own[~skip]], (~skip).sum())
        for row, skip, own in zip(scores, done, held, strict=True)
        if own.any()
    ]
    assert ranks.tolist() == [r for own, _ in lists for r in own]
    assert candidates.tolist() == [n for own, n in lists for _ in own]

    workers, counts = held_out.nonzero()[0], held_out.data
    percentiles = [r / (n - 1) for own, n in lists for r in own]
    assert mpr(ranks, candidates, counts) == pytest.approx(counts @ percentiles / counts.sum())

    def gain(ranks):
        return sum(1 / math.log2(r + 2) for r in ranks if r < 10)

    expected = np.mean([gain(own) / gain(range(len(own))) for own, _ in lists])
    assert ndcg(ranks, workers) == pytest.approx(expected)

    precision, recall = precision_recall(ranks, candidates, workers)
    for t in (1, 7, 50, 100):
        hits = sum((own < math.ceil(n * t / 100)).sum() for own, n in lists)
        assert precision[t - 1] == hits / sum(math.ceil(n * t / 100) for _, n in lists)
        assert recall[t - 1] == hits / len(ranks)
    assert recall[-1] == 1


def test_nan_is_last_and_a_held_out_task_is_always_a_candidate():
    scores = np.array([[np.nan, 1, 2, 3], [np.nan, 1, 2, 3]], np.float32)
    skip, held = csr_array([[0, 0, 0, 1], [0, 0, 1, 1]]), csr_array([[1, 0, 0, 0], [0, 0, 1, 0]])
    ranks, candidates = held_out_ranks(scores, skip, held)
    assert (ranks.tolist(), candidates.tolist()) == ([2, 0], [3, 3])


def test_a_lone_candidate_ranks_best():
    assert mpr(np.zeros(1), np.ones(1, int), np.ones(1)) == 0


def test_coverage_counts_each_task_once():
    assert coverage(np.array([[0, 3], [3, -1]]), 8) == 0.25


def test_folds_hold_out_whole_pairs_whatever_the_order_of_rows():
    rng = np.random.default_rng(0)
    rows = records(rng.integers(20, size=2000), rng.integers(30, size=2000))
    masks = folds(rows, 3, seed=1)
    everything = pairs_of(rows, slice(None))
    for mask in masks:
        assert len(pairs_of(rows, mask)) == round(len(everything) / 10)
        assert not pairs_of(rows, mask) & pairs_of(rows, ~mask)
    assert np.sum(masks, axis=0).max() == 1
    order = rng.permutation(2000)
    assert np.array_equal(random_split(rows.where(order), 1), masks[0][order])
    assert not np.array_equal(random_split(rows, 2), masks[0])


def test_tiny_histories_split():
    assert [mask.sum() for mask in folds(records([0, 0, 1], [0, 1, 0]), 5)] == [1, 1, 1]
    assert not random_split(records([0, 0], [0, 0])).any()


def test_the_date_split_keeps_days_whole_and_the_future_out():
    days = [*range(18), 20.1, 20.9]
    # Then a repeat of an early pair, a repeat of a late one, and a pair that is partly undated.
    rows = records([0] * 24, [*range(20), 0, 19, 30, 30], [*days, 21, 22, np.nan, 23])
    train, held = date_split(rows)
    assert np.flatnonzero(held).tolist() == [18, 19, 21]
    assert np.flatnonzero(train).tolist() == [*range(18), 22]


@pytest.mark.parametrize("days", [None, [5.1, 5.9]])
def test_the_date_split_needs_two_days(days):
    train, held = date_split(records([0, 1], [0, 0], days))
    assert train.all()
    assert not held.any()
