"""Recommending from Python. What all six methods promise is tested on all six."""

import json
from dataclasses import fields
from functools import cache, partial

import numpy as np
import pandas as pd
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import crowdloom
from crowdloom import InputError, fit_recommender, load_recommender
from crowdloom.pipeline.recommending.methods import RECOMMENDERS
from crowdloom.pipeline.recommending.saved import STORED

METHODS = list(RECOMMENDERS)
PERSONAL = [name for name in METHODS if name != "popularity"]
WITH_FEATURES = ["nnls", "ifts", "feature-reg"]
TOPICS = ("bird", "fern", "moth")
COLUMNS = ["worker", "task", "rank", "score"]


def rows(columns, *values):
    return pl.DataFrame(values, schema=columns.split(), orient="row")


def clubs():
    """Each topic has eight tasks and six fans, such as birdfan0, who did five of them."""
    random = np.random.default_rng(0)
    done = [
        (f"{topic}fan{fan}", f"{topic}{task}", int(random.integers(2, 6)))
        for topic in TOPICS
        for fan in range(6)
        for task in random.permutation(8)[:5]
    ]
    return rows("worker task count", *done)


HISTORY = clubs()
IDS = [f"{topic}{number}" for topic in TOPICS for number in range(8)]
TASKS = rows("task feature", *((task, f) for task in IDS for f in (task[:4], f"size{task[4]}")))
NEWCOMER = rows("worker task count", *(("newcomer", f"moth{task}", 3) for task in range(4)))
NEW_TASKS = rows("task feature", *((f"{topic}new", topic) for topic in TOPICS))


@cache
def fitted(method):
    return fit_recommender(HISTORY, tasks=TASKS, method=method)


@pytest.fixture(params=METHODS)
def recommender(request):
    return fitted(request.param)


def by_worker(lists):
    return dict(lists.group_by("worker", maintain_order=True).agg("task").iter_rows())


def pairs(table):
    return set(zip(table["worker"], table["task"], strict=True))


def on_topic(lists):
    return (lists["worker"].str.head(4) == lists["task"].str.head(4)).mean()


def assert_same_scores(left, right):
    left, right = (table.drop("rank").sort("worker", "task") for table in (left, right))
    assert_frame_equal(left, right, rel_tol=1e-3, abs_tol=1e-5)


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


# Answers as a history


def answers(worker, right, wrong=(), tasks=range(6)):
    """The right label is yes for even tasks."""
    said = [
        (f"{topic}{task}", worker, "yes" if (task % 2 == 0) == (topic in right) else "no")
        for topic in (*right, *wrong)
        for task in tasks
    ]
    return rows("task worker label", *said)


ANSWERS = pl.concat(
    [
        *(answers(f"sage{number}", TOPICS) for number in range(4)),
        answers("birder", ["bird"], ["moth"]),
        answers("mother", ["moth"], ["bird"]),
    ]
)


@pytest.mark.parametrize("method", ["auto", "nnls", "feature-reg", "ifts"])
def test_workers_get_the_topic_that_they_get_right(method):
    marked = fit_recommender(ANSWERS, tasks=TASKS, method=method)
    assert "chance that it is right" in marked.summary
    lists = marked.recommend(["birder", "mother"], n=2, allow=["bird6", "bird7", "moth6", "moth7"])
    assert on_topic(lists) == 1
    assert not pairs(marked.recommend(n="all")) & pairs(ANSWERS)  # the wrong ones are done too


def favourite(recommender, worker):
    return recommender.preferences.filter(worker=worker)[0, "feature"]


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


# Cold start and updates


def test_a_stranger_gets_the_most_popular_tasks(recommender):
    lists = recommender.recommend(["stranger", "birdfan0"], n="all")
    popular = fitted("popularity").recommend("stranger", n="all")
    assert len(popular) == 24
    assert_frame_equal(lists.filter(worker="stranger"), popular)
    assert_frame_equal(lists.filter(worker="birdfan0"), recommender.recommend("birdfan0", n="all"))


@pytest.mark.parametrize("method", PERSONAL)
def test_a_few_tasks_make_a_list_personal_with_no_refit(method, monkeypatch):
    first = fitted(method)
    before = first.recommend(["newcomer", "birdfan0"])
    if method != "feature-reg":  # whose fit learns nothing of workers
        monkeypatch.setattr(RECOMMENDERS[method], "fit", None)
    tasks = first.update(NEWCOMER).recommend("newcomer", n=3)["task"]
    assert set(tasks) <= {"moth4", "moth5", "moth6", "moth7"}
    assert_frame_equal(first.recommend(["newcomer", "birdfan0"]), before)


def test_a_task_done_since_leaves_the_list(recommender):
    best = recommender.recommend(n=1).select("worker", "task")
    grown = recommender.update(best).update(rows("worker task", ("birdfan0", "unheard of")))
    lists = grown.recommend(n="all", reasons=True)
    assert not pairs(lists) & pairs(best)
    assert len(lists.filter(task="unheard of")) == 17
    assert lists["score"].is_finite().all()


@pytest.mark.parametrize("method", ["nnls", "feature-reg", "popularity"])
def test_where_workers_are_solved_alone_an_update_equals_a_refit(method):
    later = [NEWCOMER, HISTORY.head(7)]
    refit = fit_recommender([HISTORY, *later], tasks=TASKS, method=method)
    assert_same_scores(fitted(method).update(later).recommend(n="all"), refit.recommend(n="all"))


@pytest.mark.parametrize("method", ["auto", *WITH_FEATURES])
def test_a_new_task_is_placed_by_its_features(method):
    from_the_start = fit_recommender(HISTORY, tasks=pl.concat([TASKS, NEW_TASKS]), method=method)
    for knowing in (from_the_start, fitted(method).update(tasks=NEW_TASKS)):
        assert on_topic(knowing.recommend(n=1, allow=NEW_TASKS["task"])) == 1
        assert "Nobody has done 3 of the tasks" in knowing.summary


def test_a_known_task_can_be_described_anew():
    changed = fitted("nnls").update(tasks=rows("task feature", ("moth0", "bird")))
    assert changed.explain("birdfan0", "moth0")["name"].to_list() == ["bird"]


@pytest.mark.parametrize("method", METHODS)
def test_places_may_first_come_with_an_update(method):
    seen = NEWCOMER.with_columns(place=pl.lit("lamp"), date=pl.lit("2021-06-01"))
    grown = fitted(method).update(seen, tasks=NEW_TASKS)
    lists = grown.recommend(n="all", reasons=True)
    assert "at 1 place" in grown.summary
    assert len(lists) == 18 * 22 + 23
    assert lists["score"].is_finite().all()


# Saving


def test_a_saved_recommender_loads_and_goes_on(recommender, tmp_path):
    recommender.save(tmp_path / "saved")
    loaded = load_recommender(tmp_path / "saved")
    assert loaded.summary == recommender.summary
    grown = [r.update(NEWCOMER, tasks=NEW_TASKS) for r in (loaded, recommender)]
    grown[0].save(tmp_path / "saved")
    for left, right in ((loaded, recommender), (load_recommender(tmp_path / "saved"), grown[1])):
        lists = (r.recommend(n="all", reasons=True) for r in (left, right))
        assert_frame_equal(*lists, check_exact=True)


def test_files_that_are_no_recommender(tmp_path, write):
    saved = tmp_path / "r.npz"
    fitted("nnls").save(saved)
    with np.load(saved) as archive:
        arrays = dict(archive)

    def altered(name, changes):
        np.savez(tmp_path / name, **arrays | changes)
        return tmp_path / name

    about = json.loads(arrays["about"].tobytes()) | {"format_version": 99}
    newer = {"about": np.frombuffer(json.dumps(about).encode(), np.uint8)}
    codes = "recommender.ledger.history.records.task"
    locked = bytearray(saved.read_bytes())
    locked[locked.index(b"PK\1\2") + 8] |= 1  # the flag of an encrypted entry
    large = altered("large.npz", {codes: np.zeros(9000)})  # parsed before its checksum is known
    crowdloom.aggregate(ANSWERS, method="majority").save(tmp_path / "labels")
    for path, cause in [
        (tmp_path / "absent.npz", "No such file"),
        (write("text.npz", "worker,task\n"), "damaged"),
        (write("cut.npz", saved.read_bytes()[:-100]), "damaged"),
        (write("locked.npz", bytes(locked)), "damaged"),
        (write("header.npz", large.read_bytes().replace(b"(9000,)", b"(9000, ")), "damaged"),
        (altered("codes.npz", {codes: arrays[codes] + 1}), "damaged"),
        (altered("newer.npz", newer), "newer Crowdloom"),
        (tmp_path / "labels/model.npz", "a model of labels, not a recommender"),
    ]:
        with pytest.raises(InputError, match=f"{path.name}: .*{cause}"):
            load_recommender(path)
    with pytest.raises(InputError, match="a recommender, not a model of labels"):
        crowdloom.load(saved)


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


def test_the_long_form_may_give_each_task_one_rare_feature():
    tasks = rows("task feature", *zip(IDS, "abcdefghijklmnopqrstuuuu", strict=True))
    assert "Yes/no features" in fit_recommender(HISTORY, tasks=tasks, method="nnls").summary


def test_the_long_form_with_another_column_is_told_what_to_drop():
    with pytest.raises(InputError, match="no columns but task and feature"):
        fit_recommender(HISTORY, tasks=TASKS.with_columns(weight=1))


@pytest.mark.parametrize("method", ["auto", "nnls"])
def test_a_category_is_a_reason_only_where_the_task_has_that_level(method):
    tasks = rows("task kind", *((task, task[:4]) for task in IDS))
    why = fit_recommender(HISTORY, tasks=tasks, method=method).explain("mothfan0", "moth0")
    assert why.filter(kind="feature")["name"].to_list() == ["kind = moth"]


def test_ids_of_the_tasks_table_that_look_like_others_are_pointed_out():
    tasks = pl.concat([TASKS, rows("task feature", ("Moth0", "moth"))])
    summary = fit_recommender(HISTORY, tasks=tasks, method="nnls").summary
    assert summary.count("look alike") == 1


def test_new_tasks_with_only_unknown_features_are_pointed_out():
    new = rows("task feature", ("a", "fish"), ("b", "moth"), ("c", None))
    assert "has 1 task with no feature that the fit" in fitted("nnls").update(tasks=new).summary


def test_the_fence_below_a_pasted_table_is_no_task(tmp_path):
    (path := tmp_path / "tasks.csv").write_text(f"```csv\n{TASKS.write_csv()}```\n")
    lists = fit_recommender(HISTORY, tasks=path, method="popularity").recommend("newcomer", "all")
    assert sorted(lists["task"]) == IDS


@pytest.mark.parametrize("method", METHODS)
def test_minute_counts_give_finite_scores(method):
    history = HISTORY.with_columns(pl.col("count") * 1e-25)
    lists = fit_recommender(history, tasks=TASKS, method=method).recommend(reasons=True)
    assert lists["score"].is_finite().all()


def test_gold_alone_cannot_update_a_recommender():
    simulation = crowdloom.simulate(n_tasks=20, n_workers=8)
    with pytest.raises(InputError, match="weigh only the answers that come with them"):
        fit_recommender(simulation.answers, method="popularity").update(gold=simulation.truth)


def test_the_stored_types_are_those_of_format_1(request):
    """A type or field that changes its name needs a new format version and a migration."""
    stored = {kind.__name__: [field.name for field in fields(kind)] for kind in STORED}
    listed = request.path.with_name("format-1-recommenders") / "types.json"
    assert stored == json.loads(listed.read_text())


@pytest.mark.parametrize("method", METHODS)
def test_a_recommender_of_format_1_still_opens_and_goes_on(request, method):
    saved = load_recommender(request.path.with_name("format-1-recommenders") / f"{method}.npz")
    assert saved.summary.startswith("90 pairs of 18 workers and 24 tasks.")
    best = saved.update(NEWCOMER).recommend("newcomer", 1)["task"][0]
    assert best.startswith("moth") or method == "popularity"


def test_a_place_is_one_however_it_is_typed():
    spellings = pl.Series(["north wood", " North Wood ", "north\u00a0wood", "hill", None] * 18)
    recommender = fit_recommender(HISTORY.with_columns(place=spellings), method="nnls")
    assert set(recommender.preferences["feature"]) == {"north wood", "hill"}
