"""The figures that must not fall. These need the real benchmark data."""

import polars as pl
import pytest

import crowdloom
from benchmarks.accuracy import PUBLISHED
from benchmarks.routing.sets import Hidden


@pytest.fixture(scope="module")
def scores(data):
    methods = ["auto", "majority", "bwa"]
    return pl.concat(
        crowdloom.evaluate(
            folder / "answers.csv", folder / "truth.csv", methods=methods
        ).with_columns(set=pl.lit(folder.name))
        for folder in sorted((data / "answers").iterdir())
    )


def test_auto_on_the_published_sets(scores):
    published = scores.filter(pl.col("set").is_in(PUBLISHED), method="auto")
    assert len(published) == 17
    assert published["accuracy"].mean() >= 0.846
    assert published["calibration_error"].mean() <= 0.05


def test_auto_on_all_sets_and_never_far_under_voting(scores):
    auto, majority = scores.filter(method="auto"), scores.filter(method="majority")
    assert auto["accuracy"].mean() >= 0.805
    allowed = (2 / auto["tasks"]).clip(lower_bound=0.02)
    assert (auto["accuracy"] >= majority["accuracy"] - allowed).all()


def test_typos_do_not_let_one_class_swallow_another(data):
    answers = pl.read_csv(data / "answers/bird/answers.csv", infer_schema=False)
    typos = answers[:25].with_columns(worker=pl.lit("typist"), label=pl.format("x{}", "task"))
    scores = crowdloom.evaluate([answers, typos], data / "answers/bird/truth.csv", methods=["auto"])
    assert scores["accuracy"][0] > 0.85


def test_bwa_matches_its_published_mean(scores):
    published = scores.filter(pl.col("set").is_in(PUBLISHED), method="bwa")
    assert published["accuracy"].mean() == pytest.approx(0.8289, abs=0.003)


def test_crowdmkt_beats_voting_on_labelme(data):
    folder = data / "features/labelme"
    majority, crowdmkt = crowdloom.evaluate(
        folder / "answers.csv",
        folder / "truth.csv",
        methods=["majority", "crowdmkt"],
        tasks=folder / "tasks.parquet",
        sources=[folder / "unlabelled.parquet"],
    )["accuracy"]
    assert crowdmkt > majority + 0.03


@pytest.mark.parametrize(("file", "floor"), [("answers.csv", 0.86), ("answers-2.csv", 0.795)])
def test_content_helps_and_never_harms(data, file, floor):
    """With TF-IDF, since embedding every text would take minutes."""

    def scores(folder, **inputs):
        tables = (folder / file, folder / "truth.csv")
        return crowdloom.evaluate(*tables, methods=["auto"], encoder="tfidf", **inputs)

    folders = sorted((data / "features").iterdir())
    alone = pl.concat(map(scores, folders))
    informed = pl.concat(scores(folder, tasks=folder / "tasks.parquet") for folder in folders)
    assert informed["accuracy"].mean() >= floor
    allowed = (2 / alone["tasks"]).clip(lower_bound=0.005)
    assert (informed["accuracy"] >= alone["accuracy"] - allowed).all()


@pytest.mark.parametrize(
    ("name", "mpr", "ndcg"),
    [("brc_uk", 8.1, 0.42), ("inat_uruguay", 13, 0.095), ("lastfm_2k", 1.6, 0.23)],
)
def test_auto_recommends_well_on_real_histories(data, name, mpr, ndcg):
    train, tasks, test = (
        data / "history" / name / f"{file}.csv" for file in ("train", "task_features", "test")
    )
    scores = crowdloom.evaluate_recommenders(train, tasks=tasks, test=test, methods="auto").scores
    assert scores[0, "mpr"] < mpr
    assert scores[0, "ndcg_at_10"] > ndcg


@pytest.mark.parametrize(
    ("folder", "share", "least"), [("answers/possent", 0.5, 0.903), ("features/music", 0.3, 0.771)]
)
def test_routing_matches_five_answers_a_task_with_part_of_them(data, folder, share, least):
    """`least` is what crowd-kit's Dawid-Skene gets from all five."""
    hidden = Hidden(data / folder)
    stage = hidden.stage(0)
    bought = hidden.buy(stage, int(share * hidden.full))
    assert hidden.right(stage.top(bought)[0]).mean() >= least
