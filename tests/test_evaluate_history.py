"""Recommenders side by side, on held-out parts of a history."""

import io
from datetime import date, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import crowdloom
from crowdloom import InputError, evaluate_recommenders
from crowdloom.pipeline.recommending.methods import RECOMMENDERS


def observations():
    """100 pairs, one a day. Workers keep to one of two places, and each has ten tasks."""
    random = np.random.default_rng(0)
    seen = [
        (f"w{worker}", f"t{worker % 2 * 10 + task}", int(random.integers(1, 5)), f"p{worker % 2}")
        for worker in range(20)
        for task in random.permutation(10)[:5]
    ]
    days = [date(2020, 1, 1) + timedelta(int(day)) for day in random.permutation(100)]
    frame = pl.DataFrame(seen, schema=["worker", "task", "count", "place"], orient="row")
    return frame.with_columns(date=pl.Series(days)).sort("date")


SEEN = observations()
COUNTS = SEEN.select("worker", "task", "count")
EARLY, LATE = SEEN.head(90), SEEN.tail(10)


class Spy:
    """Popularity, which keeps the histories that it was shown."""

    name, needs_features = "spy", False

    def __init__(self):
        self.shown = []

    def fit(self, history):
        self.shown.append(history)
        return crowdloom.Popularity().fit(history)


def scores_of(history, **options):
    return evaluate_recommenders(history, **options).scores.drop("seconds")


def test_the_papers_protocol():
    spy = Spy()
    scores = scores_of(COUNTS, methods=[spy])
    assert scores.select("split", "runs", "pairs").rows() == [("random", 3, 30)]
    assert [history.counts.nnz for history in spy.shown] == [90] * 3
    assert len({history.counts.toarray().tobytes() for history in spy.shown}) == 3
    assert scores_of(COUNTS, methods=[spy], runs=2)["runs"].to_list() == [2]
    assert_frame_equal(scores_of(COUNTS.reverse(), methods=[spy]), scores)


def test_by_default_every_method_that_can_run_is_tried():
    scores = scores_of(SEEN, split="random", runs=1)
    mpr = dict(scores.select("method", "mpr").rows())
    assert list(mpr) == list(RECOMMENDERS)
    assert all(mpr[name] < 0.7 * mpr["popularity"] for name in ("auto", "nnls", "ifts"))
    assert scores_of(COUNTS, runs=1)["method"].to_list() == ["auto", "als-neg", "popularity"]


@pytest.mark.parametrize("method", ["nnls", "als-neg", "popularity"])
def test_the_figures_are_those_of_the_lists_that_a_user_would_get(method):
    lists = crowdloom.fit_recommender(EARLY, method=method).recommend(n="all")
    percentiles, gains = [], {}
    for worker, task in LATE.select("worker", "task").rows():
        own = dict(lists.filter(worker=worker).select("task", "score").rows())
        rank = np.mean([r for r, score in enumerate(own.values()) if score == own[task]])
        percentiles.append(100 * rank / (len(own) - 1))
        gains.setdefault(worker, []).append((rank < 10) / np.log2(rank + 2))
    ndcg = [sum(own) / sum(1 / np.log2(np.arange(len(own)) + 2)) for own in gains.values()]
    offered = lists.filter(pl.col("worker").is_in(list(gains)), pl.col("rank") <= 10)

    scores = scores_of(EARLY, test=LATE, methods=[method]).row(0, named=True)
    assert scores["mpr"] == pytest.approx(np.average(percentiles, weights=LATE["count"]))
    assert scores["ndcg_at_10"] == pytest.approx(np.mean(ndcg))
    assert scores["coverage"] == offered["task"].n_unique() / 20


def test_a_split_by_date_holds_out_the_last_tenth():
    scores = scores_of(SEEN, methods=["nnls"])
    assert scores.select("split", "runs").rows() == [("random", 3), ("date", 1)]
    by_hand = scores_of(EARLY, test=LATE, methods=["nnls"])
    assert_frame_equal(scores[1].drop("split"), by_hand.drop("split"))


@pytest.mark.parametrize("how", [{"split": "random"}, {"split": "date"}, {"test": "late"}])
def test_no_place_of_a_held_out_pair_reaches_the_training(how):
    """Each pair has a place of its own, so there must be as many features as pairs."""
    seen, spy = SEEN.with_columns(place=pl.format("{} {}", "worker", "task")), Spy()
    if "test" in how:
        seen, how = seen.head(90), {"test": seen.tail(10)}
    evaluate_recommenders(seen, methods=[spy], **how)
    assert {(history.counts.nnz, history.features.nnz) for history in spy.shown} == {(90, 90)}


def test_only_pairs_that_could_be_recommended_are_scored():
    unfair = pl.DataFrame({"worker": ["stranger", "w0"], "task": ["t0", "fresh"], "count": 1})
    test = pl.concat([COUNTS.tail(10), COUNTS.head(3), unfair], how="vertical_relaxed")
    compared = evaluate_recommenders(EARLY, test=test, methods=["popularity"])
    assert compared.scores["pairs"].to_list() == [10]
    assert "10 of the 15 pairs" in compared.summary
    tasks = pl.DataFrame({"task": ["t0", "fresh"]})
    assert scores_of(EARLY, test=test, tasks=tasks, methods=["popularity"])[0, "pairs"] == 11


def test_a_large_crowd_is_sampled_and_the_summary_says_so(monkeypatch):
    for module in ("api", "evaluation"):
        monkeypatch.setattr(f"crowdloom.{module}.rankings.MOST_WORKERS", 2)
    test = LATE.unique("worker", keep="first", maintain_order=True)
    compared = evaluate_recommenders(EARLY, test=test, methods=["popularity"])
    assert compared.scores["pairs"].to_list() == [2]
    assert "at most 2 workers" in compared.summary


def test_settings_of_one_method_side_by_side_in_pandas():
    history = pd.DataFrame(SEEN.drop("date").to_dict(as_series=False))
    methods = [crowdloom.NNLS(form=form) for form in ("objective", "paper")]
    compared = evaluate_recommenders(history, methods=methods, runs=1)
    assert isinstance(compared.scores, pd.DataFrame)
    assert compared.scores["method"].tolist() == list(map(repr, methods))
    for _, curve in compared.curves.groupby("method"):
        assert curve["top_percent"].tolist() == list(range(1, 101))
        assert curve["recall"].is_monotonic_increasing
        assert curve["recall"].iloc[0] < curve["recall"].iloc[-1] == 1
    assert len(compared.chart.data) == 200


def test_dates_of_one_day_allow_only_the_random_split():
    one_day = SEEN.with_columns(date=date(2020, 1, 1))
    assert scores_of(one_day, methods=["popularity"])["split"].to_list() == ["random"]
    with pytest.raises(InputError, match="two days"):
        evaluate_recommenders(one_day, split="date")


def test_the_command_prints_scores_and_draws_the_chart(run, tmp_path):
    SEEN.write_csv("seen.csv")
    words = ["evaluate", "seen.csv", "--method", "nnls", "--method", "popularity", "--alpha", 5]
    shown = run(*words, "--runs", 2, "--chart", "curve.svg")
    scores = pl.read_csv(io.StringIO(shown.out))
    assert scores.columns[:5] == ["method", "split", "mpr", "ndcg_at_10", "coverage"]
    expected = scores_of(SEEN, methods=[crowdloom.NNLS(alpha=5), "popularity"], runs=2)
    assert_frame_equal(scores.drop("seconds"), expected, check_dtypes=False, abs_tol=1e-4)
    assert "100 pairs of 20 workers" in shown.err
    chart = (tmp_path / "curve.svg").read_text()
    assert chart.startswith("<svg")
    assert all(f">{name}<" in chart for name in ("nnls", "popularity"))


def test_the_command_takes_a_test_history(run):
    EARLY.write_csv("train.csv")
    LATE.write_parquet("test.parquet")
    shown = run(
        "evaluate", "train.csv", "--test", "test.parquet", "--method", "nnls", "-o", "s.csv"
    )
    assert (shown.code, shown.out) == (0, "")
    assert pl.read_csv("s.csv").select("split", "pairs", "runs").rows() == [("test", 10, 1)]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("h.csv --split date", "needs a date column"),
        ("undated.csv --split date", "undated.csv, row 2"),
        ("h.csv --split week", "split must be random or date"),
        ("h.csv --runs 0", "runs must be a whole number"),
        ("h.csv --split random --test lone.csv", "not both"),
        ("h.csv --test h.csv", "nothing can be scored"),
        ("lone.csv", "nothing can be scored"),
        ("h.csv --method nnls", "nnls needs task features"),
        ("h.csv --method bwa", "--method bwa needs --truth"),
        ("h.csv --chart c.png", "a chart ends in .svg"),
        ("h.csv --source h.csv", "--source needs --truth"),
        ("h.csv --truth h.csv --runs 2", "--runs is for a history"),
        ("h.csv --test lone.csv -o lone.csv", "would replace this input"),
    ],
)
def test_bad_input_exits_with_its_cause(run, write, tmp_path, words, cause):
    COUNTS.write_csv("h.csv")
    write("lone.csv", "worker,task\nann,a\n")
    write("undated.csv", "worker,task,date\nann,a,soon\n")
    shown = run("evaluate", "-o", "s.csv", *words.split())
    assert (shown.code, shown.out) == (2, "")
    assert cause in shown.err
    assert not (tmp_path / "s.csv").exists()
