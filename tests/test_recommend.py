"""The lists and their reasons. What all six methods promise is tested on all six."""

from functools import partial

import polars as pl
import pytest
from clubs import (
    COLUMNS,
    HISTORY,
    IDS,
    METHODS,
    PERSONAL,
    TASKS,
    assert_same_scores,
    by_worker,
    favourite,
    fitted,
    on_topic,
    pairs,
    rows,
)
from polars.testing import assert_frame_equal

from crowdloom import fit_recommender

# Lists


def test_lists_are_ranked_and_hold_no_done_task(recommender):
    lists = recommender.recommend()
    assert lists.columns == COLUMNS
    assert set(lists["worker"]) == set(HISTORY["worker"])
    for own in lists.partition_by("worker"):
        assert own["rank"].to_list() == list(range(1, 11))
        assert own["score"].is_finite().all()
        assert own["score"].is_sorted(descending=True)
    assert not pairs(lists) & pairs(HISTORY)


@pytest.mark.parametrize("method", PERSONAL)
def test_fans_get_their_own_topic(method):
    assert on_topic(fitted(method).recommend(n=2)) > 0.75  # by chance, 3 in 19


def test_popularity_counts_workers():
    doers = dict(HISTORY["task"].value_counts().iter_rows())
    lists = fitted("popularity").recommend(n="all")
    assert lists["score"].to_list() == [doers[task] for task in lists["task"]]


@pytest.mark.parametrize("n", ["all", 20, 10**30])
def test_asking_for_more_gives_what_there_is(recommender, n):
    lists = recommender.recommend(n=n)
    assert len(lists) == len(pairs(lists)) == 18 * 19
    assert not pairs(lists) & pairs(HISTORY)
    assert_frame_equal(lists.filter(pl.col("rank") <= 3), recommender.recommend(n=3))


def test_done_tasks_come_back_on_request(recommender):
    lists = recommender.recommend(n="all", include_done=True)
    assert len(pairs(lists)) == 18 * 24
    undone = lists.join(HISTORY, on=["worker", "task"], how="anti")
    assert_same_scores(undone, recommender.recommend(n="all"))


def test_workers_come_once_and_in_the_order_asked(recommender):
    everyone = by_worker(recommender.recommend(n=2))
    asked = by_worker(recommender.recommend(["mothfan1", "birdfan2", "mothfan1"], n=2))
    assert list(asked.items()) == [(name, everyone[name]) for name in ("mothfan1", "birdfan2")]
    assert recommender.recommend("mothfan1", n=2)["task"].to_list() == everyone["mothfan1"]
    assert recommender.recommend([], reasons=True).columns == [*COLUMNS, "reason"]


def test_allow_and_block_for_everybody(recommender):
    whole, some = recommender.recommend(n="all"), ["bird1", "fern2", "moth3"]
    among = pl.col("task").is_in(some)
    assert_same_scores(recommender.recommend(allow=[*some, "gone"]), whole.filter(among))
    assert_same_scores(recommender.recommend(n="all", block=[*some, "gone"]), whole.filter(~among))
    assert set(recommender.recommend(allow=some, block="fern2")["task"]) == {"bird1", "moth3"}
    assert recommender.recommend(allow=[]).is_empty()
    assert_frame_equal(recommender.recommend(n="all", block=[]), whole)


def test_allow_and_block_for_one_worker(recommender):
    allow = rows(
        "worker task",
        (None, "moth0"),
        (None, "moth1"),
        ("birdfan0", "fern0"),
        ("birdfan0", "fern1"),
        ("birdfan0", "fern2"),
        ("birdfan0", HISTORY[0, "task"]),  # done
        ("stranger", "fern3"),
        ("absent", "fern4"),
    )
    block = rows(
        "worker task",
        (None, "fern1"),
        ("birdfan0", "fern2"),
        ("birdfan1", "moth0"),
        ("stranger", "moth1"),
        ("absent", "moth0"),
    )
    lists = recommender.recommend(["birdfan0", "birdfan1", "stranger"], allow=allow, block=block)
    assert {worker: sorted(tasks) for worker, tasks in by_worker(lists).items()} == {
        "birdfan0": ["fern0", "moth0", "moth1"],
        "birdfan1": ["moth1"],
        "stranger": ["fern3", "moth0"],
    }


def test_spreading_sends_fewer_to_the_same_task(recommender):
    crowd = [f"visitor{number}" for number in range(24)]
    plain, spread = (recommender.recommend(crowd, n=2, spread=on) for on in (False, True))
    assert plain["task"].n_unique() == 2
    assert spread["task"].unique_counts().max() < 12
    assert spread["rank"].to_list() == [1, 2] * 24

    lists = recommender.recommend(n=3, spread=True, block=["bird0"])
    assert len(lists) == 18 * 3
    assert pairs(lists) <= pairs(recommender.recommend(n="all", block=["bird0"]))
    assert all(own["score"].is_sorted(descending=True) for own in lists.partition_by("worker"))
    assert_frame_equal(recommender.recommend(n="all", spread=True), recommender.recommend(n="all"))


@pytest.mark.parametrize("method", METHODS)
def test_three_rows_and_a_worker_who_did_everything(method):
    history = rows("worker task place", ("ann", "a", "x"), ("ann", "b", "y"), ("bob", "a", "x"))
    small = fit_recommender(history, method=method)
    for spread in (False, True):
        assert pairs(small.recommend(reasons=True, spread=spread)) == {("bob", "b")}
        nothing = small.recommend("ann", reasons=True, spread=spread)
        assert nothing.is_empty()
        assert nothing.schema == small.recommend(reasons=True).schema


# Reasons


def test_reasons_change_no_list_and_are_never_blank(recommender):
    ask = partial(recommender.recommend, ["stranger", "fernfan0", "birdfan0"], n="all")
    lists = ask(reasons=True)
    assert_frame_equal(lists.drop("reason"), ask())
    assert lists["reason"].str.contains(r"^(Features:|Past tasks:|Done by) .+\.$").sum() == len(
        lists
    )
    assert lists[0, "reason"] == f"Done by {lists[0, 'score']:.0f} workers."


@pytest.mark.parametrize("method", PERSONAL)
def test_reasons_name_the_workers_own_topic_and_tasks(method):
    lists = fitted(method).recommend(["stranger", "mothfan3", "birdfan0"], n=1, reasons=True)
    for worker, task, _, _, reason in lists[1:].iter_rows():
        parts = fitted(method).explain(worker, task)
        assert parts.columns == ["kind", "name", "weight"]
        assert parts["weight"].is_sorted(descending=True)
        assert parts[0, "name"].startswith(worker[:4])
        assert parts[0, "name"] in reason
        past = parts.filter(kind="past task")["name"]
        assert set(past) <= set(HISTORY.filter(worker=worker)["task"])


def test_a_score_of_nnls_is_the_sum_of_the_preferences_for_the_tasks_features():
    nnls = fitted("nnls")
    preferences, lists = nnls.preferences, nnls.recommend(n=3)
    assert preferences.columns == ["worker", "feature", "preference"]
    assert (preferences["preference"] > 0).all()
    assert all(favourite(nnls, worker) == worker[:4] for worker in lists["worker"])
    parts = lists.join(TASKS, on="task").join(preferences, on=["worker", "feature"])
    sums = parts.group_by("worker", "task", "rank").agg(score=pl.col("preference").sum())
    assert_same_scores(sums, lists)
    worker, task, _, score = lists.row(0)
    assert nnls.explain(worker, task)["weight"].sum() == pytest.approx(score)


def test_a_preference_can_be_for_low_values():
    sizes = pl.DataFrame({"task": IDS, "grams": [500.5 - 20 * place for place in range(24)]})
    nnls = fit_recommender(HISTORY, tasks=sizes, method="nnls")
    assert (favourite(nnls, "birdfan0"), favourite(nnls, "mothfan0")) == ("high grams", "low grams")


@pytest.mark.parametrize("method", ["auto", "nnls"])
def test_a_category_is_a_reason_only_where_the_task_has_that_level(method):
    tasks = rows("task kind", *((task, task[:4]) for task in IDS))
    why = fit_recommender(HISTORY, tasks=tasks, method=method).explain("mothfan0", "moth0")
    assert why.filter(kind="feature")["name"].to_list() == ["kind = moth"]
