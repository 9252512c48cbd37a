"""The router's arithmetic and its single steps."""

import numpy as np
import polars as pl
import pytest
from crowds import coded, matrix, table
from hypothesis import given
from hypothesis import strategies as st
from markets import World, equals, router_of
from scipy.sparse import csr_array

import crowdloom
from crowdloom.consensus.auto.cross_check import Checks, cross_check
from crowdloom.consensus.auto.model import Auto, Knowledge
from crowdloom.routing.beliefs import Beliefs
from crowdloom.routing.expertise import SKILLS, evidence_of
from crowdloom.routing.queue import Queue
from crowdloom.routing.stopping import DONE, OPEN
from crowdloom.routing.value import Value


def drawn_beliefs(n_classes, seed=0):
    random = np.random.default_rng(seed)
    rows, shares = random.dirichlet([0.5] * n_classes, 30), random.dirichlet([5] * n_classes)
    return rows, shares, Beliefs.of(csr_array(rows), shares, np.ones(30), 0.0)


def joint(row, shares, skill):
    """P(class, label)."""
    return row[:, None] * (skill * np.eye(len(row)) + (1 - skill) * shares)


@pytest.mark.parametrize("n_classes", [2, 3, 4])
def test_the_gain_is_the_expected_fall_in_doubt(n_classes):
    rows, shares, beliefs = drawn_beliefs(n_classes)
    skills = np.linspace(0.05, 0.95, len(rows))
    expected = [
        ((both := joint(row, shares, skill)) ** 2 / both.sum(axis=0)).sum() - row @ row
        for row, skill in zip(rows, skills, strict=True)
    ]
    assert beliefs.gain(np.arange(len(rows)), skills) == pytest.approx(expected)


@pytest.mark.parametrize("n_classes", [2, 4])
def test_an_answer_is_absorbed_by_bayes_rule(n_classes):
    rows, shares, beliefs = drawn_beliefs(n_classes)
    tasks, labels = np.arange(len(rows)), np.arange(len(rows)) % n_classes
    beliefs.absorb(tasks, labels, np.full(len(rows), 0.7))
    after = np.array([joint(row, shares, 0.7)[:, k] for row, k in zip(rows, labels, strict=True)])
    for k in range(n_classes):
        chances = beliefs.chance(tasks, np.full(len(rows), k))
        assert chances == pytest.approx(after[:, k] / after.sum(axis=1))


def test_a_class_without_a_slot_can_still_win():
    rows, _, beliefs = drawn_beliefs(12)
    tasks, unlikeliest = np.arange(len(rows)), rows.argmin(axis=1)
    for _ in range(3):
        beliefs.absorb(tasks, unlikeliest, np.full(len(rows), 0.9))
    assert (beliefs.best(tasks)[0] == unlikeliest).all()
    assert beliefs.chances.sum(axis=0) == pytest.approx(1)


def test_the_evidence_is_the_likelihood_of_each_skill():
    voice, label = np.array([0, 0, 0, 1]), np.array([1, 1, 0, 0])
    checks = Checks(
        voice, label, np.array([0.9, 0.6, 0.2, 0.7]), np.array([1.0, 1, 1, 0]), np.full(4, -1)
    )
    evidence, checked = evidence_of(checks, np.array([0.5, 0.5]), 2)
    habits = np.array([11, 11, 10]) / 22
    by_hand = [np.log(s * checks.support[:3] / habits + 1 - s).sum() for s in SKILLS]
    assert evidence[:, 0] == pytest.approx(by_hand, abs=1e-5)
    assert not evidence[:, 1].any()
    assert checked.tolist() == [3, 0]


def test_two_workers_alone_cannot_show_each_other_up():
    router, _ = router_of(World({"good": 0.9, "blind": 0.25}, 500, 4).answers(2))
    assert not router.joint.parts[0].skills.guessing.any()


@pytest.mark.parametrize("n_classes", [3, 40])
def test_an_answer_does_not_vouch_for_itself(n_classes):
    world = World(equals(6, 0.9), 600, n_classes)
    split = table([("x", "w0", "c0"), ("x", "w1", "c1"), ("y", "w0", "c0")])
    answers = coded(pl.concat([world.answers(3), split]))
    checks = cross_check(Auto().study(answers, Knowledge()).verdict)
    assert checks.support[answers.task == 0].max() < 0.15
    assert checks.weight[answers.task == 1] == 0
    assert np.median(checks.support) > 0.9


def test_skills_are_recovered():
    accuracy = dict(zip("abcdef", np.linspace(0.35, 0.95, 6), strict=True))
    router, _ = router_of(World(accuracy, 1500, 4).answers(4))
    skills = (np.array(list(accuracy.values())) - 0.25) / 0.75
    assert router.joint.parts[0].skills.mean == pytest.approx(skills, abs=0.07)


@given(st.lists(st.lists(st.integers(0, 99), max_size=30), max_size=8), st.integers(1, 120))
def test_the_queue_gives_the_best_tasks_whatever_changed(changes, count):
    random = np.random.default_rng(0)
    values = random.random(100)
    queue = Queue(lambda t: values[t], lambda t: values[t] > 0.2, np.zeros(100, int))
    for tasks in [[], *changes]:
        values[tasks] = random.random(len(tasks))
        queue.touch(np.array(tasks, int))
        heads, whole = queue.heads(count)
        admitted = np.argsort(-values)[: np.count_nonzero(values > 0.2)]
        assert heads[0].tolist() == admitted[:count].tolist()
        assert not whole or count >= len(admitted)


def test_single_answers_keep_up_with_a_refit():
    world = World(dict(zip("abcdefgh", np.linspace(0.6, 0.95, 8), strict=True)), 400, 3)
    answers = world.answers(6).with_row_index()
    late = pl.col("index") % 6 >= 4
    router, project = router_of(answers.filter(~late))
    vocabularies = {"task": project.tasks, "worker": project.workers, "label": project.classes}
    codes = [ids.codes(answers.filter(late)[role]).tolist() for role, ids in vocabularies.items()]
    refit = matrix(crowdloom.aggregate(answers))

    def distance():
        chances = [
            router.joint.boards[0].beliefs.chance(np.arange(400), np.full(400, k)) for k in range(3)
        ]
        return np.abs(np.array(chances).T - refit).mean()

    before = distance()
    for answer in zip(*codes, strict=True):
        router.record(*answer)
    assert distance() < min(before / 3, 0.02)


def test_one_pick_scores_few_tasks(monkeypatch):
    router, _ = router_of(crowdloom.simulate(n_tasks=30_000, answers_per_task=2).answers)
    worker = np.flatnonzero(router.room)[:1]
    router.pick(1, worker)  # the first one sorts the tasks
    scored, work = [], Value.work
    monkeypatch.setattr(Value, "work", lambda *given: scored.append(len(given[1])) or work(*given))
    for _ in range(20):
        pairs = router.pick(1, worker)
        assert pairs.worker.tolist() == worker.tolist()
        router.record(int(pairs.task[0]), int(worker[0]), 0)
    assert 0 < max(scored) < 1000


def test_a_worker_gets_every_task_once_and_then_nothing():
    world = World(equals(5, 0.8), 700)
    answers = world.answers(2)
    router, project = router_of(answers)
    got = []
    while (pairs := router.pick(1, np.array([0]))).size:
        got.append(project.tasks.values[int(pairs.task[0])])
    assert sorted([*got, *answers.filter(worker="w0")["task"]]) == sorted(world.tasks["task"])


def test_a_released_pair_is_as_if_never_picked():
    router, _ = router_of(World(equals(5, 0.8)).answers(2), capacity=1)
    first = router.pick(1, np.array([2]))
    assert router.pick(1, np.array([2])).size == 0
    router.release(int(first.task[0]), 2)
    assert not router.joint.boards[0].asked.any()
    assert router.pick(1, np.array([2])).task == first.task


def test_answers_settle_a_task_and_a_repeat_counts_once():
    world = World(equals(8, 0.9), 300)
    router, _ = router_of(pl.concat([world.answers(5), table([("x", "w0", "c0")])]), target=0.97)
    assert router.statuses()[0, 0] == OPEN
    for worker in (0, 1, 1, 2):
        router.record(0, worker, 0)
    assert router.joint.boards[0].answers[0] == 3
    assert router.statuses()[0, 0] == DONE
    assert 0 not in router.pick(1000).task


def test_a_worker_who_starts_guessing_is_dropped_without_a_refit():
    world = World(equals(6, 0.9), 300, 3)
    router, _ = router_of(pl.concat([world.answers(4), table([("t0", "zed", "c0")])]))
    given = 0
    while (pairs := router.pick(1, np.array([6]))).size:
        router.record(int(pairs.task[0]), 6, int(world.random.integers(3)))
        given += 1
    assert 9 <= given < 80
    assert router.joint.parts[0].skills.guessing.tolist() == [False] * 6 + [True]
