"""`auto` on ordered scales."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.sparse import csr_array
from scipy.special import log_softmax

from benchmarks.ordered import real, scores, shuffled, simulated, thinned
from crowdloom.consensus.auto import curves
from crowdloom.consensus.auto.cross_check import cross_check
from crowdloom.consensus.auto.memory import Record
from crowdloom.consensus.auto.model import Auto, Knowledge
from crowdloom.consensus.content.panel import Panel
from crowdloom.consensus.content.witnesses import witnesses_of
from crowdloom.consensus.fit import top_classes
from crowdloom.data.answers import NO_GOLD, Answers
from crowdloom.data.views import View

USED = "The classes are ordered"


def study(answers, **known):
    return Auto().study(answers, Knowledge(ordered=True, **known))


def rows(found):
    return found.fit.probabilities.toarray()


def error(found, truth):
    return abs(top_classes(found.fit.probabilities)[0] - truth).mean()


@pytest.mark.parametrize("levels", [4, 5, 11, 30])
def test_the_order_lowers_the_error_and_costs_no_accuracy(levels):
    cases = [simulated(levels, 0.6, seed) for seed in range(3)]
    without, within = (np.mean([scores(c, order) for c in cases], 0) for order in (False, True))
    assert within[0] >= without[0]
    assert within[1] < without[1]


def test_three_levels_can_bear_out_an_order():
    assert study(simulated(3, 0.15, 0)[0]).fit.notes[-1].startswith(USED)


def test_a_long_scale_can_give_a_level_that_nobody_chose():
    answers, truth = simulated(30, 0.6, 0)
    labels, _ = top_classes(study(answers).fit.probabilities)
    unvoted = answers.votes()[np.arange(answers.n_tasks), labels] == 0
    assert (labels == truth)[unvoted].any()


@pytest.mark.parametrize("levels", [5, 30])
def test_a_wrong_order_loses_little(levels):
    cases = [shuffled(simulated(levels, 0.6, seed), seed) for seed in range(3)]
    without, within = (np.mean([scores(c, order)[0] for c in cases]) for order in (False, True))
    assert within > without - 0.01


def test_an_order_that_the_answers_refute_changes_nothing_and_says_so():
    answers, _ = simulated(5, 0.15, 0)
    zigzag = replace(answers, label=np.array([2, 4, 0, 3, 1])[answers.label])
    found = study(zigzag)
    assert found.fit.notes[-1].startswith("The order is not used")
    assert np.array_equal(rows(found), Auto().fit(zigzag).probabilities.toarray())


def test_two_classes_have_no_order_to_use():
    answers, _ = simulated(2, 0.6, 0)
    found, plain = study(answers), Auto().fit(answers)
    assert np.array_equal(rows(found), plain.probabilities.toarray())
    assert found.fit.notes == plain.notes


def test_a_scale_can_be_too_long():
    assert "over 256 levels" in study(simulated(300, 0.6, 0, 100)[0]).fit.notes[-1]


def test_reversing_the_scale_reverses_the_probabilities():
    answers, _ = simulated(9, 0.6, 0, 300)
    mirrored = replace(answers, label=8 - answers.label)
    assert rows(study(mirrored))[:, ::-1] == pytest.approx(rows(study(answers)), abs=1e-5)


@pytest.mark.parametrize("levels", [5, 30])
def test_gold_groups_records_and_topics_go_with_the_order(levels):
    answers, truth = simulated(levels, 0.6, 1, 400)
    answers = replace(answers, gold=np.where(np.arange(400) < 40, truth, NO_GOLD))
    right = answers.label == truth[answers.task]
    places = answers.worker * levels + answers.label, truth[answers.task]
    confusions = csr_array((answers.weight, places), (40 * levels, levels))
    hits, seen = (np.bincount(answers.worker, answers.weight * part) for part in (right, 1))
    record = Record(hits, seen, right.mean(), confusions)
    found = study(answers, groups=np.arange(40).clip(1) - 1, records=[record], topics=truth % 2)
    assert found.fit.notes[-1].startswith(USED)
    assert found.recalled[0].weight > 0
    assert rows(found)[np.arange(40), truth[:40]] == pytest.approx(1)
    assert rows(found).sum(axis=1) == pytest.approx(1, abs=1e-3)
    assert sum(weight for weight, _ in found.verdict.blend.readings) == pytest.approx(1)
    support = cross_check(found.verdict).support
    assert ((support >= 0) & (support < 1 + 1e-5)).all()


@pytest.mark.parametrize("levels", [5, 24])
def test_content_goes_with_the_order(levels):
    answers, truth = thinned(simulated(levels, 0.6, 2), 3, 0)
    random = np.random.default_rng(0)
    values = random.normal(size=(levels, 12))[truth] + random.normal(0, 0.7, (len(truth), 12))
    view = View("numbers", "columns", (values / 4).astype(np.float32), np.ones(len(truth), bool))
    panel = Panel([[*witnesses_of(0, view)]], np.arange(len(truth)), ~answers.checkable, False)
    found = study(answers, panel=panel)
    assert found.uses_content
    assert found.fit.notes[-1].startswith(USED)
    assert error(found, truth) < error(study(answers), truth)


@pytest.mark.parametrize("levels", [4, 25])
@pytest.mark.parametrize(
    "answered",
    [
        [(0, 0, 1)],
        [(0, 0, 1), (1, 1, 3)],
        [(0, 0, 1), (0, 1, 1)],
        [(0, 0, 0), (0, 1, 3)],
        [(task, worker, task) for task in range(3) for worker in range(3)],
    ],
)
def test_tiny_projects_keep_the_labels_that_nobody_disputes(answered, levels):
    answers = Answers.from_rows(*np.array(answered).T, shape=(4, 3, levels))
    found, votes = rows(study(answers)), answers.votes().toarray()
    assert found.sum(axis=1) == pytest.approx(1, abs=1e-3)
    agreed = (votes > 0).sum(axis=1) == 1
    assert (found.argmax(axis=1) == votes.argmax(axis=1))[agreed].all()


def test_workers_share_a_curve_when_there_is_no_room(monkeypatch):
    monkeypatch.setattr(curves, "ROOM", 0)
    answers, _ = simulated(5, 0.6, 0)
    assert rows(study(answers)) == pytest.approx(Auto().fit(answers).probabilities.toarray())


def test_newton_finds_what_a_general_optimiser_finds():
    plain = study(simulated(5, 0.6, 0, 200, 6)[0]).verdict.blend.plain.profiles
    grid, counts, fitted = plain.grid, plain.entries[0], curves.Curves.of(plain)
    for _ in range(300):
        fitted = fitted.improved(counts)
    seen, own = plain.seen[0], grid.worker == 0
    centre = np.average(fitted.theta, 0, seen / (seen + curves.HALF_A_SAY)) * (np.arange(8) < 3)
    spreads = np.array([*curves.SPREADS, *[curves.HABIT_SPREAD] * 5])

    def log_chances(theta):
        return log_softmax(fitted.features @ theta, axis=0)[grid.label[own], grid.truth[own]]

    def loss(theta):
        return (((theta - centre) / spreads) ** 2).sum() / 2 - counts[own] @ log_chances(theta)

    best = minimize(loss, np.zeros(8)).x
    assert fitted.table()[own] == pytest.approx(np.exp(log_chances(best)), abs=1e-4)


@pytest.mark.parametrize("name", ["age", "valence5", "web"])
def test_real_scales(data, name):
    case = real(data / "answers" / name)
    without, within = scores(case, False), scores(case, True)
    assert within[0] >= without[0]
    assert within[1] < without[1]
