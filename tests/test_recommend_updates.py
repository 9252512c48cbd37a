"""A recommender after its fit: newcomers, new rows and tasks, saving and loading."""

import json
from dataclasses import fields

import numpy as np
import polars as pl
import pytest
from clubs import (
    ANSWERS,
    HISTORY,
    METHODS,
    NEW_TASKS,
    NEWCOMER,
    PERSONAL,
    TASKS,
    WITH_FEATURES,
    assert_same_scores,
    fitted,
    on_topic,
    pairs,
    rows,
)
from polars.testing import assert_frame_equal

import crowdloom
from crowdloom import InputError, fit_recommender, load_recommender
from crowdloom.pipeline.recommending.methods import RECOMMENDERS
from crowdloom.pipeline.recommending.saved import STORED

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


def test_new_tasks_with_only_unknown_features_are_pointed_out():
    new = rows("task feature", ("a", "fish"), ("b", "moth"), ("c", None))
    assert "has 1 task with no feature that the fit" in fitted("nnls").update(tasks=new).summary


def test_gold_alone_cannot_update_a_recommender():
    simulation = crowdloom.simulate(n_tasks=20, n_workers=8)
    with pytest.raises(InputError, match="weigh only the answers that come with them"):
        fit_recommender(simulation.answers, method="popularity").update(gold=simulation.truth)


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
