import io
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from markets import World, inputs_of

import crowdloom
from crowdloom.evaluation.policies import Visits, routing
from crowdloom.evaluation.replay import (
    AUTO_STOPPING,
    FIXED,
    OURS,
    STOPPING,
    VOTING,
    Script,
    answers_for,
)
from crowdloom.routing.router import Router
from crowdloom.routing.stopping import Rules


def finished(n_tasks=300):
    world = World({f"w{n}": a for n, a in enumerate(np.linspace(0.35, 0.95, 12))}, n_tasks, 3)
    return world, world.answers(6)


def stage_of(answers):
    inputs = inputs_of(answers)
    return Script(Rules(1)).stage(inputs.prepared(), Visits.of(inputs.survey), 0)


def test_routing_saves_most():
    world, answers = finished()
    replayed = crowdloom.replay(answers, world.truth, orders=2)
    goal = replayed.savings.filter(pl.col("goal").str.starts_with("majority"))
    needed = dict(goal.select("policy", "answers").rows())
    assert needed[OURS] < needed[AUTO_STOPPING] < needed[FIXED] < needed[VOTING] <= len(answers)
    assert needed[OURS] < needed[STOPPING] < needed[VOTING]
    last = replayed.curves.filter(policy=FIXED).row(-1, named=True)
    assert last["answers"] == len(answers)
    assert last["accuracy"] == pytest.approx(world.right(crowdloom.aggregate(answers).labels))


def test_truth_only_scores():
    world, answers = finished(60)
    other = world.truth.with_columns(pl.col("label").reverse())[:30]
    one, two = (crowdloom.replay(answers, truth, orders=1).runs for truth in (world.truth, other))
    assert one.drop("accuracy").equals(two.drop("accuracy"))
    assert not one.equals(two)


def test_the_router_sees_no_answer_that_it_has_not_bought():
    stage = stage_of(finished(60)[1])
    bought = stage.place < 2
    ((answers, _),) = stage.hidden
    changed = replace(answers, label=np.where(bought, answers.label, 0))
    other = replace(stage, briefing=stage.briefing.with_answers([changed]))
    one, two = (s.router(bought, Rules(1)).pick(40) for s in (stage, other))
    assert np.array_equal(one, two)
    assert not bought[stage.visits.find(one)].any()


def test_arriving_workers_are_not_chosen(monkeypatch):
    stage, served, record = stage_of(finished(60)[1]), [], Router.record
    monkeypatch.setattr(Router, "record", lambda *given: served.append(given[2]) or record(*given))
    points = list(routing(stage, Rules(1), arrivals=True))
    assert served[:90] == stage.visits.worker[stage.order[:90]].tolist()
    assert points[-1].answers == len(served)


def test_in_file_order_the_first_answers_are_the_first_rows():
    world, answers = finished(60)
    runs = crowdloom.replay(answers, world.truth, orders=1, arrivals="file").runs
    first = answers.unique("task", keep="first")
    assert runs.filter(policy=VOTING).row(0)[-2:] == (60, world.right(first))


def test_a_target_stops_the_router():
    world, answers = finished(100)
    curves = crowdloom.replay(answers, world.truth, orders=1, target_accuracy=0.8).curves
    assert curves.filter(policy=OURS)["answers"].max() < len(answers) * 0.7


def test_a_goal_is_read_off_the_curve():
    answers, accuracies = np.array([10.0, 20, 30, 40]), np.array([0.5, 0.8, 0.7, 0.9])
    needed = [answers_for(goal, answers, accuracies) for goal in (0.4, 0.65, 0.85, 0.95)]
    assert needed == [10, pytest.approx(15), pytest.approx(37.5), None]


def test_the_command_writes_tables_and_a_chart(run, tmp_path):
    world, answers = finished(40)
    answers.write_csv(tmp_path / "answers.csv")
    world.truth.write_csv(tmp_path / "truth.csv")
    words = ["replay", "answers.csv", "--truth", "truth.csv", "--orders", 1]
    shown = run(*words)
    assert pl.read_csv(io.StringIO(shown.out))["policy"].n_unique() == 5
    assert "saved" in shown.err
    assert run(*words, "-o", "out").out == ""
    assert (tmp_path / "out/curves.csv").read_text() == shown.out
    assert STOPPING in (tmp_path / "out/chart.svg").read_text()
    for bad in (["--arrivals", "late"], ["--orders", 0], ["--target-accuracy", 2]):
        assert run(*words, *bad).code == 2
