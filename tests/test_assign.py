"""Who gets which task."""

import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest
from crowds import described, table
from hypothesis import given
from hypothesis import strategies as st
from markets import NO_ANSWERS, World, counts, equals

import crowdloom
from crowdloom import assign

PAIR = ["worker", "task"]


def grouped(world, n_groups=2):
    """Content that shows a task's number modulo `n_groups`, and nothing of its class."""
    groups = pl.Series([f"g{n % n_groups}" for n in range(len(world.tasks))])
    return described(world.tasks.with_columns(label=groups), signal=3)


def group_of(batch, n_groups=2):
    return batch["task"].str.slice(1).cast(int) % n_groups


@pytest.mark.parametrize(("budget", "a_task"), [(60, {1}), (200, {1}), (500, {2, 3})])
def test_the_first_batch_is_spread_evenly(budget, a_task):
    world = World(equals(20, 0.8))
    batch = assign(NO_ANSWERS, workers=world.workers, tasks=world.tasks, budget=budget)
    assert batch.columns == PAIR
    assert set(counts(batch, "task").values()) == a_task
    loads = counts(batch, "worker")
    assert len(loads) == 20
    assert max(loads.values()) - min(loads.values()) <= 2


def test_the_first_batch_covers_all_kinds_of_content():
    world = World(equals(3, 0.8), 320)
    batch = assign(NO_ANSWERS, workers=world.workers, tasks=grouped(world, 10), budget=100)
    assert np.bincount(group_of(batch, 10)).std() < 1.8  # at random it is about 2.5


def test_contested_tasks_come_first_and_no_batch_piles_up():
    world = World(equals(12, 0.9))
    split = table([(f"x{n}", f"w{(n + k) % 12}", f"c{k}") for n in range(10) for k in (0, 1)])
    answers = pl.concat([world.answers(7), split])
    batch = assign(answers, workers=world.workers, budget=10, target_accuracy=1)
    assert batch["task"].str.starts_with("x").sum() >= 7
    assert max(counts(batch, "task").values()) == 1


def test_pending_answers_count():
    world = World(equals(10, 0.85))
    answers, request = world.answers(3), {"workers": world.workers, "budget": 30}
    first = assign(answers, **request)
    second = assign(answers, pending=first, **request)
    assert second.join(first, on=PAIR).is_empty()
    assert second["task"].is_in(first["task"].implode()).mean() < 0.5
    answered = pl.concat([answers, world.answer(first)])
    assert assign(answered, pending=first, **request).equals(assign(answered, **request))


def test_the_better_worker_is_asked_unless_they_cost_too_much():
    world = World({"expert": 0.97} | equals(5, 0.75), 500)
    answers = pl.concat(
        [world.answers(4, slice(300)), world.answers(2, slice(300, 500), ["w0", "w1"])]
    )

    def share(cost):
        workers = pl.DataFrame({"worker": world.workers, "cost": [cost, 1, 1, 1, 1, 1]})
        return (assign(answers, workers=workers, budget=60)["worker"] == "expert").mean()

    assert share(1) > 0.9
    assert share(30) == 0


@pytest.mark.parametrize("habit", ["random", "constant"])
def test_a_guesser_is_not_asked_even_for_free(habit):
    world = World(equals(5, 0.85) | {"lazy": 0.5})
    answers = world.answers(4)
    if habit == "constant":
        lazy = pl.col("worker") == "lazy"
        answers = answers.with_columns(label=pl.when(lazy).then(pl.lit("c0")).otherwise("label"))
    workers = pl.DataFrame({"worker": world.workers, "cost": [1, 1, 1, 1, 1, 0]})
    plan = crowdloom.plan(answers, workers=workers, budget=1000, target_accuracy=1)
    assert set(plan.batch["worker"]) == set(world.workers[:5])
    assert "no better than guesses: 'lazy'" in plan.summary


@pytest.mark.parametrize("with_gold", [True, False])
def test_a_newcomer_is_tried_on_gold_or_settled_tasks(with_gold):
    world = World(equals(8, 0.9))
    gold = world.truth[:5] if with_gold else None
    plan = crowdloom.plan(world.answers(3), workers=[*world.workers, "new"], gold=gold, budget=40)
    trials = plan.batch.filter(worker="new").join(plan.status, on="task").filter(status="done")
    assert len(trials) >= 3
    assert set(trials["reason"][:3]) == {"gold" if with_gold else "confident"}
    veterans = plan.batch.filter(pl.col("worker") != "new").join(plan.status, on="task")
    assert set(veterans["status"]) == {"open"}


def test_workers_get_the_topics_that_they_are_good_at():
    def specialist(topic):
        return lambda task: 0.95 if task % 2 == topic else 0.5

    world = World({f"w{n}": specialist(n % 2) for n in range(12)}, 900, 3)
    answers = world.answers(5, slice(600))
    batch = assign(answers, workers=world.workers, tasks=grouped(world), budget=200)
    assert (group_of(batch) == batch["worker"].str.slice(1).cast(int) % 2).mean() > 0.9


@pytest.mark.parametrize("saved", [False, True])
def test_among_equals_workers_get_what_they_like(saved, tmp_path):
    world = World(equals(10, 0.85), 400)
    likes = [(f"w{w}", f"t{t}") for w in range(10) for t in range(w % 2, 200, 2) if (t + w) % 3]
    history, tasks = pl.DataFrame(likes, PAIR, orient="row"), grouped(world)
    if saved:  # it knows only earlier tasks
        crowdloom.fit_recommender(history, tasks=tasks[:200]).save(tmp_path / "likes.npz")
        history, tasks = tmp_path / "likes.npz", tasks[200:]

    def liked(**history):
        batch = assign(NO_ANSWERS, workers=world.workers, tasks=tasks, budget=100, **history)
        return (group_of(batch) == batch["worker"].str.slice(1).cast(int) % 2).mean()

    assert liked() < 0.7
    assert liked(history=history) > 0.85


def test_interest_does_not_outweigh_value():
    world = World(equals(8, 0.9))
    answers = pl.concat([world.answers(6, slice(100)), world.answers(1, slice(100, 200))])
    batch = assign(
        answers, workers=world.workers, budget=30, history=answers[:600], target_accuracy=1
    )
    labels = crowdloom.aggregate(answers).labels
    assert batch.join(labels, on="task")["confidence"].max() < 0.95


def test_an_earlier_project_tells_whom_to_ask_first():
    world = World({"good": 0.95, "poor": 0.55} | equals(3, 0.8), 400)
    tasks = described(world.truth)
    earlier = crowdloom.aggregate(world.answers(4), tasks=tasks)
    batch = assign(NO_ANSWERS, workers=["good", "poor"], tasks=tasks, sources=[earlier], budget=60)
    assert counts(batch, "worker")["good"] > 2 * counts(batch, "worker")["poor"]


def test_a_group_gets_a_task_once():
    world = World(equals(4, 0.8), 30)
    workers = pl.DataFrame({"worker": world.workers, "group": ["llm", "LLM", "llm", None]})
    batch = assign(NO_ANSWERS, workers=workers, tasks=world.tasks, budget=500)
    assert set(counts(batch, "task").values()) == {2}
    assert counts(batch, "worker")["w3"] == 30


def test_each_member_of_a_group_has_their_own_pending_and_skipped_tasks():
    answers = table([("t0", "a", "x"), ("t1", "a", "y"), ("t2", "a", None)])
    workers = pl.DataFrame({"worker": ["a", "b"], "group": "g", "capacity": 1})
    assert assign(answers, workers=workers, budget=5).rows() == [("b", "t2")]
    assert assign(answers, workers=workers, budget=5, pending=[("a", "x"), ("b", "x")]).is_empty()


def test_money_as_the_only_limit_is_not_wasted():
    world = World(equals(30, 0.8), 100)
    request = {"tasks": world.tasks, "budget": 10_000}
    batch = assign(NO_ANSWERS, workers=world.workers, gold=world.truth[:5], spend=30, **request)
    assert 3 <= batch["task"].is_in(world.tasks["task"][:5].implode()).sum() <= 10
    workers = pl.DataFrame({"worker": ["cheap", "dear"], "cost": [1, 10]})
    assert len(assign(NO_ANSWERS, workers=workers, spend=100, **request)) > 80


def test_a_skipped_task_does_not_come_back():
    answers = table([("a", "ann", "x"), ("b", "bo", "y"), ("c", "ann", None), ("a", "bo", " ")])
    batch = assign(answers, workers=["ann", "bo"], budget=9, target_accuracy=1)
    assert sorted(batch.rows()) == [("ann", "b"), ("bo", "c")]


@given(st.integers(0, 10_000))
def test_no_limit_is_passed_and_no_pair_is_missed(seed):
    random = np.random.default_rng(seed)
    world = World(
        equals(int(random.integers(3, 15)), 0.9), 40, int(random.choice([2, 5, 30])), seed
    )
    answers = world.answers(2, slice(int(random.integers(0, 30))))
    size, most = len(world.workers), int(random.integers(2, 6))
    workers = pl.DataFrame(
        {
            "worker": world.workers,
            "cost": random.choice([0, 0.1, 3], size),
            "capacity": random.integers(0, 30, size),
        }
    )
    pairs = workers.join(world.tasks, how="cross").select(PAIR)
    listed = pairs.filter(random.random(len(pairs)) < 0.5) if seed % 2 else None
    budget, spend = int(random.integers(1, 300)), float(random.choice([0.3, 20, 1e6]))
    plan = crowdloom.plan(
        answers,
        workers=workers,
        available=listed,
        tasks=world.tasks,
        gold=world.truth[:2] if seed % 3 == 0 else None,
        classes=[f"c{k}" for k in range(world.n_classes)],
        budget=budget,
        spend=spend,
        max_answers=most,
        target_accuracy=1,
    )
    allowed = (pairs if listed is None else listed).join(answers, on=PAIR, how="anti")
    batch = plan.batch
    assert len(batch.unique().join(allowed, on=PAIR)) == len(batch) <= budget
    left = spend - batch.join(workers, on="worker")["cost"].sum()
    assert left > -1e-6
    loads, overlaps = counts(batch, "worker"), counts(pl.concat([answers[PAIR], batch]), "task")
    room = {worker: capacity - loads.get(worker, 0) for worker, _, capacity in workers.rows()}
    assert min(room.values()) >= 0
    assert max(overlaps.values(), default=0) <= most
    if len(batch) < budget and seed % 3 and "guesses" not in plan.summary:
        for worker, task, cost, _ in (
            allowed.join(batch, on=PAIR, how="anti").join(workers, on="worker").rows()
        ):
            assert room[worker] == 0 or cost > left + 1e-6 or overlaps[task] == most


def test_the_order_of_rows_changes_nothing():
    world = World(equals(8, 0.8))
    tables = {
        "answers": world.answers(2, slice(150)),
        "workers": pl.DataFrame({"worker": world.workers}),
        "tasks": described(world.truth),
    }
    shuffled = {name: t.sample(fraction=1, shuffle=True, seed=1) for name, t in tables.items()}
    assert assign(**shuffled, budget=50).equals(assign(**tables, budget=50))


def test_ids_and_frames_come_back_as_given():
    answers = pd.DataFrame({"task": [7, 7, 8], "worker": ["007", "b", "b"], "label": [0, 1, 1]})
    batch = assign(answers, available=[("007", 8), ("b", 9), ("b", 8)], budget=5)
    assert sorted(batch.itertuples(index=False, name=None)) == [("007", 8), ("b", 9)]
    empty = assign(answers[:0], available=[(1, 2)], budget=5)
    assert empty.to_dict("records") == [{"worker": 1, "task": 2}]


def test_no_array_is_tasks_by_workers():
    crowd = crowdloom.simulate(n_tasks=20_000, n_workers=10_000, answers_per_task=2)
    tracemalloc.start()
    batch = assign(crowd.answers, workers=crowd.workers, budget=2000)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(batch) == 2000
    assert peak < 20_000 * 10_000 / 4
