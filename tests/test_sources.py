"""Related domains and earlier projects as sources."""

import numpy as np
import polars as pl
import pytest
from crowds import accuracy, described, row, texts

import crowdloom


def halves(n_new=80, answers_per_task=2, **design):
    """One simulated crowd's large earlier project and small new one, as (answers, truth)."""
    crowd = crowdloom.simulate(**{"n_tasks": 1500, "n_workers": 30} | design)
    new = crowd.truth.head(n_new)
    few = crowd.answers.join(new, on="task", how="semi")
    few = few.group_by("task", maintain_order=True).head(answers_per_task)
    return (crowd.answers.join(new, on="task", how="anti"), crowd.truth.tail(-n_new)), (few, new)


def test_a_related_source_gets_weight_and_a_foreign_one_none():
    (_, others), (answers, truth) = halves(100)
    foreign = texts(others).with_columns(pl.col("text").str.replace_all(r"\b", "z"))
    inputs = {"tasks": texts(truth, seed=1), "encoder": "tfidf"}
    result = crowdloom.aggregate(answers, sources=[texts(others), foreign], **inputs)
    related, useless = result.sources.iter_rows(named=True)
    assert (related["weight"] > 0.3, useless["weight"]) == (True, 0)
    assert "no more than luck" in useless["reason"]
    assert useless["reason"] in result.summary
    assert accuracy(result, truth) > accuracy(crowdloom.aggregate(answers, **inputs), truth) + 0.1


def test_a_source_whose_columns_do_not_fit_is_named(tmp_path):
    (_, others), (answers, truth) = halves()
    described(others, prefix="g").write_csv(tmp_path / "birds.csv")
    with pytest.raises(crowdloom.InputError, match=r"birds\.csv.*f0"):
        crowdloom.aggregate(answers, tasks=described(truth), sources=[tmp_path / "birds.csv"])
    with pytest.raises(crowdloom.InputError, match=r"no model\.npz here"):
        crowdloom.aggregate(answers, sources=[tmp_path])


@pytest.mark.parametrize(("renamed", "n_classes"), [(False, 4), (True, 4), (False, 25)])
def test_returning_workers_do_not_start_from_nothing(renamed, n_classes):
    (old, _), (answers, truth) = halves(900, n_workers=450, n_tasks=9000, n_classes=n_classes)
    if renamed:
        old = old.with_columns(label="old " + pl.col("label"))
    result = crowdloom.aggregate(answers, sources=[crowdloom.aggregate(old)])
    assert row(result.sources, carries="workers")["weight"] > 0
    assert accuracy(result, truth) > accuracy(crowdloom.aggregate(answers), truth) + 0.03


def test_other_people_under_the_same_ids_get_no_weight():
    (old, _), _ = halves(seed=1)
    _, (answers, _) = halves(500, 3)
    result = crowdloom.aggregate(answers, sources=[crowdloom.aggregate(old)])
    assert result.sources["weight"].to_list() == [0, 0]
    assert result.labels.equals(crowdloom.aggregate(answers).labels)


@pytest.mark.parametrize("method", ["auto", "crowdmkt"])
@pytest.mark.parametrize("merged", [False, True], ids=["same classes", "other classes"])
def test_an_earlier_folder_carries_the_content_and_is_then_not_needed(tmp_path, merged, method):
    (old, others), (answers, truth) = halves()
    tasks = described(pl.concat([truth, others]), signal=0.2, width=150)
    if merged:
        answers, truth = (
            frame.with_columns(
                pl.col("label").replace({"c0": "x", "c1": "x", "c2": "y", "c3": "z"})
            )
            for frame in (answers, truth)
        )
    strangers = old.with_columns(worker="old " + pl.col("worker"))
    crowdloom.aggregate(strangers, tasks=tasks.tail(-80), method=method).save(tmp_path / "old")
    result = crowdloom.aggregate(answers, tasks=tasks.head(80), sources=[tmp_path / "old"])
    assert row(result.sources, carries="content")["weight"] > 0.5
    assert "none of its workers" in row(result.sources, carries="workers")["reason"]
    alone = crowdloom.aggregate(answers, tasks=tasks.head(80))
    assert accuracy(result, truth) > accuracy(alone, truth) + 0.05
    result.save(tmp_path / "new")
    (tmp_path / "old/model.npz").unlink()
    assert crowdloom.load(tmp_path / "new").predict(tasks).equals(result.predict(tasks))


def test_an_earlier_project_with_other_columns_still_lends_its_workers():
    (old, others), (answers, truth) = halves(200)
    earlier = crowdloom.aggregate(old, tasks=described(others, prefix="g"))
    result = crowdloom.aggregate(answers, tasks=described(truth, 0.3), sources=[earlier])
    assert "g0" in row(result.sources, carries="content", weight=0)["reason"]
    assert row(result.sources, carries="workers")["weight"] > 0


def test_a_projects_own_answers_do_not_count_twice(run, tmp_path):
    _, (answers, truth) = halves(200)
    answers.write_csv(tmp_path / "answers.csv")
    described(truth, 0.3).write_csv(tmp_path / "tasks.csv")
    words = ("aggregate", "answers.csv", "--tasks", "tasks.csv")
    run(*words, "-o", "out")
    again = run(*words, "--source", "out")
    assert "must not count twice" in again.err
    assert again.out == (tmp_path / "out/labels.csv").read_text()
    assert "would replace this input" in run(*words, "--source", "out", "-o", "out").err


@pytest.mark.parametrize("names", [{"c0": "zero"}, {"c0": "c1"}], ids=["renamed", "merged"])
def test_own_answers_are_known_under_other_class_names(names):
    _, (answers, _) = halves(200)
    relabelled = answers.with_columns(pl.col("label").replace(names))
    for now, then in ((answers, relabelled), (relabelled, answers)):
        assert (
            "count twice" in crowdloom.aggregate(now, sources=[crowdloom.aggregate(then)]).summary
        )


def test_another_question_on_the_same_tasks_is_no_repeat_but_a_second_copy_is():
    (old, _), _ = halves()
    first, second = (
        old.with_columns(label=np.random.default_rng(seed).random(len(old)) < 0.007)
        for seed in (0, 1)
    )
    result = crowdloom.aggregate(second, sources=[crowdloom.aggregate(first)] * 2)
    assert "count twice" not in result.summary
    assert ["source before" in reason for reason in result.sources["reason"]] == [0, 0, 1, 1]


def test_methods_say_what_they_leave_unused():
    (old, _), (answers, _) = halves()
    result = crowdloom.aggregate(answers, sources=[crowdloom.aggregate(old)], method="majority")
    assert "majority does not use earlier projects" in result.summary
    assert np.isclose(result.labels["confidence"].min(), 0.5)
