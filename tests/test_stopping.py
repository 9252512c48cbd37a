"""When tasks are done, and whether the promise holds."""

import numpy as np
import polars as pl
import pytest
from crowds import coded, described, table
from markets import NO_ANSWERS, World, counts, equals
from scipy.sparse import csr_array

import crowdloom
from crowdloom.consensus.auto.adaptive import adaptivity, chance_of_hard_tasks
from crowdloom.consensus.auto.readings import plain_reading
from crowdloom.consensus.grid import Crowd
from crowdloom.routing.spot_checks import borne_out


def to_the_end(world, answers=NO_ANSWERS, **request):
    request = {"workers": world.workers, "tasks": world.tasks, "budget": 150} | request
    while len((plan := crowdloom.plan(answers, **request)).batch):
        answers = pl.concat([answers, world.answer(plan.batch)])
    return plan, answers


@pytest.mark.parametrize("target", [0.9, 0.95])
def test_the_promise_is_kept_with_fewer_answers(target):
    world = World({f"w{n}": a for n, a in enumerate(np.linspace(0.4, 0.95, 15))}, 2000, 3)
    plan, answers = to_the_end(world, target_accuracy=target, budget=600)
    done = plan.status.filter(status="done")
    assert len(done) > 0.85 * 2000
    assert done["confidence"].min() >= target
    assert world.right(done) >= target
    assert len(answers) < 4.5 * 2000
    assert plan.answers_needed == 0
    assert "done" in plan.shortfall


def test_the_status_has_the_labels_of_aggregate():
    world = World(equals(6, 0.8), 200, 6)
    answers = world.answers(3)
    plan = crowdloom.plan(answers, workers=[*world.workers, "new"], budget=5)
    labels = crowdloom.aggregate(answers).labels
    assert plan.status.select("task", "label").equals(labels.select("task", "label"))
    assert plan.status["confidence"].to_list() == pytest.approx(labels["confidence"].to_list())
    assert plan.status["asked"].sum() == 5


def test_the_estimates_come_true():
    world = World(equals(20, 0.8), 3000, 3)
    answers = pl.concat([world.answers(9, slice(2000)), world.answers(1, slice(2000, 3000))])
    first = crowdloom.plan(answers, workers=world.workers, budget=100)
    assert first.accuracy == pytest.approx(world.right(first.status), abs=0.03)
    _, finally_ = to_the_end(world, answers, budget=400)
    assert len(finally_) - len(answers) == pytest.approx(first.answers_needed, rel=0.25)


def test_a_batch_holds_no_more_than_the_open_tasks_need():
    world = World(equals(30, 0.9))
    plan = crowdloom.plan(world.answers(5), workers=world.workers, budget=5000)
    assert 0 < len(plan.batch) <= 3 * counts(plan.status, "status")["open"]
    assert "should settle" in plan.shortfall


def test_a_task_that_splits_the_crowd_needs_review():
    world = World(equals(12, 0.9))
    split = table([("x", f"w{n}", f"c{n % 2}") for n in range(8)])
    answers = pl.concat([world.answers(5), split])

    def verdict(**request):
        plan = crowdloom.plan(answers, workers=world.workers, budget=2000, **request)
        return (
            *plan.status.filter(task="x").select("status", "reason").row(0),
            "x" in plan.batch["task"],
        )

    assert verdict() == ("needs review", "contested", False)
    assert verdict(max_answers=8) == ("needs review", "most answers reached", False)
    assert verdict(max_answers=10) == ("open", "not sure yet", True)
    assert verdict(target_accuracy=1, max_answers=8) == ("done", "most answers reached", False)
    assert verdict(target_accuracy=1) == ("open", "not sure yet", True)


def test_a_task_that_everybody_has_had_needs_review_until_somebody_joins():
    answers = World(equals(2, 0.8)).answers(2)
    alone, joined = (crowdloom.plan(answers, workers=[w], budget=9) for w in ("w0", "new"))
    assert "nobody left to ask" in alone.status["reason"]
    assert "open" not in alone.status["status"]
    assert "This crowd cannot bring" in alone.summary
    assert joined.answers_needed == counts(joined.status, "status")["open"]
    assert "needs review" not in joined.status["status"]


def test_the_least_and_the_most_answers_hold():
    world = World(equals(10, 0.9), 100)
    _, answers = to_the_end(world, min_answers=3, max_answers=4, budget=60)
    assert set(counts(answers, "task").values()) == {3, 4}
    assert answers["task"].n_unique() == 100


def test_a_common_class_does_not_settle_a_task_that_has_no_answer():
    rows = [(f"t{t}", f"w{w}", "yes" if t < 3 else "no") for t in range(500) for w in range(4)]
    tasks = pl.DataFrame({"task": ["t0", "new"]})
    plan = crowdloom.plan(table(rows), tasks=tasks, workers=["w0"], budget=5, target_accuracy=0.9)
    assert plan.batch.rows() == [("w0", "new")]


def test_tasks_that_content_settles_are_spot_checked():
    world = World(equals(8, 0.9), 1000)
    request = {"tasks": described(world.truth, 2), "workers": world.workers, "budget": 1000}
    answers = world.answers(4, slice(200))
    plan = crowdloom.plan(answers, **request)
    checks, settled = (plan.status.filter(reason=r) for r in ("spot check", "content alone"))
    assert 40 < len(checks) < 120
    assert checks["asked"].min() == 1
    assert len(settled) > 600
    assert settled["asked"].max() == 0
    assert world.right(settled) >= 0.95
    after = crowdloom.plan(pl.concat([answers, world.answer(plan.batch)]), **request)
    assert "spot check" not in after.status["reason"]
    assert "content alone" not in crowdloom.plan(answers, min_answers=1, **request).status["reason"]


@pytest.mark.parametrize(
    ("accuracy", "n_tasks", "trusted"), [(0.98, 200, True), (0.8, 200, False), (1, 5, False)]
)
def test_content_is_trusted_only_if_answers_bear_it_out(accuracy, n_tasks, trusted):
    world = World(equals(5, 0.9), n_tasks)
    answers = coded(world.answers(2))
    said = np.where(np.arange(n_tasks) < accuracy * n_tasks, world.classes, 1 - world.classes)
    opinion = csr_array(0.01 + 0.98 * np.eye(2)[said])
    assert borne_out(opinion, answers, np.full(len(answers), 0.8), np.full(2, 0.5), 0.95) == trusted


@pytest.mark.parametrize("shared", [False, True])
def test_buying_until_answers_agree_is_not_taken_for_shared_errors(shared):
    accuracy = (lambda task: 0.95 if task % 5 else 0.4) if shared else 0.85
    answers = World(equals(20, accuracy), 3000, 3).answers(9)
    lead = pl.max_horizontal((pl.col("label") == f"c{k}").cum_sum() for k in range(3))
    wanted = (lead.shift(1, fill_value=0) < 3).over("task")
    fixed, adaptive = (Crowd.of(coded(rows)) for rows in (answers, answers.filter(wanted)))
    assert (adaptivity(fixed), adaptivity(adaptive)) == (0, 1)
    assert chance_of_hard_tasks(adaptive, plain_reading(adaptive)) == pytest.approx(
        int(shared), abs=0.05
    )
