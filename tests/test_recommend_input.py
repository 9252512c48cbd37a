"""What a recommender makes of each kind of history and tasks table, good or bad."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from clubs import (
    ANSWERS,
    HISTORY,
    IDS,
    METHODS,
    NEW_TASKS,
    NEWCOMER,
    TASKS,
    TOPICS,
    WITH_FEATURES,
    answers,
    assert_same_scores,
    by_worker,
    favourite,
    fitted,
    on_topic,
    pairs,
    rows,
)
from polars.testing import assert_frame_equal

import crowdloom
from crowdloom import InputError, fit_recommender, load_recommender

# Input


@pytest.mark.parametrize("method", METHODS)
def test_row_order_repeated_rows_and_several_tables_change_nothing(method):
    once = pl.col("count").clip(upper_bound=1)
    parts = [HISTORY.with_columns(once), HISTORY.with_columns(pl.col("count") - once)]
    *parts, tasks = (table.sample(fraction=1, shuffle=True, seed=1) for table in (*parts, TASKS))
    again = fit_recommender(parts, tasks=tasks, method=method)
    assert_frame_equal(
        again.recommend(n="all"), fitted(method).recommend(n="all"), check_exact=True
    )


@pytest.mark.parametrize("method", METHODS)
def test_pandas_and_whole_numbers_come_back_as_they_came(method):
    workers = {name: 100 + place for place, name in enumerate(HISTORY["worker"].unique().sort())}
    tasks = {name: place for place, name in enumerate(IDS)}

    def renamed(table):
        ids = {"worker": workers, "task": tasks}
        return table.with_columns(table[c].replace_strict(ids[c]) for c in ids if c in table)

    history, features = (
        pd.DataFrame(renamed(t).to_dict(as_series=False)) for t in (HISTORY, TASKS)
    )
    lists = fit_recommender(history, tasks=features, method=method).recommend()
    assert isinstance(lists, pd.DataFrame)
    assert lists["worker"].dtype == lists["task"].dtype == np.int64
    assert lists.to_dict("list") == renamed(fitted(method).recommend()).to_dict(as_series=False)


@pytest.mark.parametrize("method", ["nnls", "feature-reg", "popularity"])
def test_names_that_sort_otherwise_change_no_score(method):
    backwards = pl.col(pl.String).str.reverse()
    history, tasks = HISTORY.with_columns(backwards), TASKS.with_columns(backwards)
    lists = fit_recommender(history, tasks=tasks, method=method).recommend(n="all")
    assert_same_scores(lists.with_columns(backwards), fitted(method).recommend(n="all"))


def test_leading_zeros_stay(write):
    history = write("h.csv", "worker,task\n007,01\n7,01\n7,1\n")
    assert pairs(fit_recommender(history).recommend()) == {("007", "1")}


def test_ids_of_other_types_name_the_same_worker_and_task():
    numbered = fit_recommender(rows("worker task", (1, 10), (1, 20), (1, 30), (2, 10)))
    assert pairs(numbered.recommend(np.array([2]), block=["20"])) == {(2, 30)}
    assert pairs(numbered.recommend(["2"], allow=pd.Series([20.0]))) == {("2", 20)}
    assert pairs(numbered.update(rows("worker task", ("2", "20"))).recommend()) == {(2, 30)}
    assert pairs(numbered.update(rows("worker task", (2, "x"))).recommend(1)) == {(1, "x")}


def test_categorical_ids():
    history = pd.DataFrame({"worker": ["a", "a", "b"], "task": ["x", "y", "x"]}, dtype="category")
    grown = fit_recommender(history).update(rows("worker task", ("c", "y")))
    assert pairs(grown.recommend(reasons=True)) == {("b", "y"), ("c", "x")}


def test_a_count_of_zero_names_a_task_but_does_not_do_it():
    history = rows("worker task count", ("ann", "a", 1), ("ann", "b", 0), ("bob", "b", 0))
    assert by_worker(fit_recommender(history).recommend()) == {"ann": ["b"], "bob": ["a", "b"]}


@pytest.mark.parametrize("method", WITH_FEATURES)
def test_observations_give_the_papers_place_features(method):
    seen = HISTORY.with_columns(
        place=pl.col("worker").str.head(4) + " wood", date=pl.lit("2020-05-01")
    )
    single = seen.select(pl.exclude("count").repeat_by("count").explode())
    derived = fit_recommender(single, method=method)
    by_hand = fit_recommender(HISTORY, tasks=seen.select("task", feature="place"), method=method)
    assert "at 3 places" in derived.summary
    assert_same_scores(derived.recommend(n="all"), by_hand.recommend(n="all"))


DESCRIPTIONS = {
    "one feature a task": lambda task: {"feature": task[:4]},
    "category": lambda task: {"kingdom": task[:4]},
    "numbers": lambda task: {f"{t}ness": (t in task) + len(task) / 100 for t in TOPICS},
    "vectors": lambda task: {"vector": [float(topic in task) for topic in TOPICS]},
    "text": lambda task: {"about": f"Please look closely at {task} and say which {task[:4]} it is"},
}


def described(form, ids):
    return pl.DataFrame([{"task": task, **DESCRIPTIONS[form](task)} for task in ids])


@pytest.mark.parametrize("form", DESCRIPTIONS)
def test_every_form_of_content_places_new_tasks(form, tmp_path):
    first = fit_recommender(HISTORY, tasks=described(form, IDS), method="nnls", encoder="tfidf")
    assert on_topic(first.recommend(n=3)) == 1
    first.save(tmp_path / "r.npz")
    grown = load_recommender(tmp_path / "r.npz").update(tasks=described(form, NEW_TASKS["task"]))
    lists = grown.recommend(n=1, allow=NEW_TASKS["task"], reasons=True)
    assert on_topic(lists) == 1
    assert ("similar vector" if form == "vectors" else "bird") in lists[0, "reason"]


def test_one_feature_a_task_is_still_the_long_form():
    first = fit_recommender(HISTORY, tasks=described("one feature a task", IDS), method="nnls")
    assert set(first.preferences["feature"]) == set(TOPICS)
    grown = first.update(tasks=rows("task feature", ("both", "bird"), ("both", "moth")))
    assert set(grown.explain("mothfan0", "both")["name"]) == {"moth"}


def test_a_table_of_ids_alone_adds_tasks_but_no_features():
    ids = pl.DataFrame({"task": [*IDS[1:], "fresh"]})
    listed = fit_recommender(HISTORY, tasks=ids, method="popularity")
    assert "lacks 1 task" in listed.summary
    grown = listed.update(tasks=pl.DataFrame({"task": ["fresher"]}))
    assert grown.recommend("birdfan0", n="all")["task"][-2:].to_list() == ["fresh", "fresher"]
    with pytest.raises(InputError, match="nnls needs task features"):
        fit_recommender(HISTORY, tasks=ids, method="nnls")
    for plain in (listed, fit_recommender(HISTORY, method="popularity")):
        with pytest.raises(InputError, match="Fit it anew"):
            plain.update(tasks=NEW_TASKS)


def test_the_long_form_may_give_each_task_one_rare_feature():
    tasks = rows("task feature", *zip(IDS, "abcdefghijklmnopqrstuuuu", strict=True))
    assert "Yes/no features" in fit_recommender(HISTORY, tasks=tasks, method="nnls").summary


def test_the_long_form_with_another_column_is_told_what_to_drop():
    with pytest.raises(InputError, match="no columns but task and feature"):
        fit_recommender(HISTORY, tasks=TASKS.with_columns(weight=1))


def test_ids_of_the_tasks_table_that_look_like_others_are_pointed_out():
    tasks = pl.concat([TASKS, rows("task feature", ("Moth0", "moth"))])
    summary = fit_recommender(HISTORY, tasks=tasks, method="nnls").summary
    assert summary.count("look alike") == 1


def test_the_fence_below_a_pasted_table_is_no_task(tmp_path):
    (path := tmp_path / "tasks.csv").write_text(f"```csv\n{TASKS.write_csv()}```\n")
    lists = fit_recommender(HISTORY, tasks=path, method="popularity").recommend("newcomer", "all")
    assert sorted(lists["task"]) == IDS


@pytest.mark.parametrize("method", METHODS)
def test_minute_counts_give_finite_scores(method):
    history = HISTORY.with_columns(pl.col("count") * 1e-25)
    lists = fit_recommender(history, tasks=TASKS, method=method).recommend(reasons=True)
    assert lists["score"].is_finite().all()


def test_a_place_is_one_however_it_is_typed():
    spellings = pl.Series(["north wood", " North Wood ", "north\u00a0wood", "hill", None] * 18)
    recommender = fit_recommender(HISTORY.with_columns(place=spellings), method="nnls")
    assert set(recommender.preferences["feature"]) == {"north wood", "hill"}


# Answers as a history


@pytest.mark.parametrize("method", ["auto", "nnls", "feature-reg", "ifts"])
def test_workers_get_the_topic_that_they_get_right(method):
    marked = fit_recommender(ANSWERS, tasks=TASKS, method=method)
    assert "chance that it is right" in marked.summary
    lists = marked.recommend(["birder", "mother"], n=2, allow=["bird6", "bird7", "moth6", "moth7"])
    assert on_topic(lists) == 1
    assert not pairs(marked.recommend(n="all")) & pairs(ANSWERS)  # the wrong ones are done too


def test_gold_overrules_the_crowd():
    gold = answers("", ["moth"], ["bird"]).drop("worker").filter(pl.col("task") < "c")
    gold = pl.concat([gold, answers("", [], ["moth"]).drop("worker")])
    marked = fit_recommender(ANSWERS, tasks=TASKS, gold=gold, method="nnls")
    assert favourite(marked, "birder") == "moth"
    assert favourite(marked.update(answers("late", ["bird"], ["moth"])), "late") == "moth"
    with pytest.raises(InputError, match="need a history of answers"):
        fit_recommender(HISTORY, gold=gold)


def test_later_answers_are_judged_beside_the_earlier_ones(tmp_path):
    names = {"task_column": "item", "worker_column": "who", "label_column": "said"}
    header = {"task": "item", "worker": "who", "label": "said"}
    first = fit_recommender(ANSWERS.rename(header), tasks=TASKS, method="nnls", **names)
    first.save(tmp_path / "r.npz")
    for going_on in (first, load_recommender(tmp_path / "r.npz", **names)):
        for right, wrong in (("fern", "moth"), ("moth", "fern")):
            grown = going_on.update(answers("late", [right], [wrong]).rename(header))
            assert favourite(grown, "late") == right


# Bad input


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: fit_recommender([]), "no history"),
        (lambda: fit_recommender(HISTORY.clear()), "the history is empty"),
        (lambda: fit_recommender(HISTORY.with_columns(count=0)), "every count is 0"),
        (lambda: fit_recommender(HISTORY.with_columns(count=-1)), "row 1: .* is negative"),
        (lambda: fit_recommender(HISTORY, method="bwa"), "unknown method .* als-neg"),
        (lambda: fit_recommender(HISTORY, method=crowdloom.BWA()), "unknown method"),
        (lambda: fit_recommender(HISTORY, tasks=NEW_TASKS), "none of its tasks is in the history"),
        (lambda: fitted("nnls").update(NEWCOMER.with_columns(count=-1)), "is negative"),
        (lambda: fitted("nnls").update(tasks=NEW_TASKS.rename({"feature": "x"})), "feature"),
        (lambda: fitted("nnls").recommend(n=0), "whole number above 0"),
        (lambda: fitted("nnls").recommend(n=2.5), "whole number above 0"),
        (lambda: fitted("nnls").recommend(allow=["gone"]), "none of its tasks"),
        (lambda: fitted("nnls").recommend(block=["Bird0"]), "Spell an id the same way"),
        (lambda: fitted("nnls").explain("stranger", "bird0"), "knows no worker"),
        (lambda: fitted("nnls").explain("birdfan0", "gone"), "knows no task"),
        (lambda: fitted("ifts").preferences, "come from the method nnls"),
    ],
)
def test_bad_input_names_its_cause(call, cause):
    with pytest.raises(InputError, match=cause):
        call()
