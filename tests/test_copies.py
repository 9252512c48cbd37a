"""Workers who copy each other, and the table that declares them."""

import tracemalloc
from collections import Counter, defaultdict
from dataclasses import replace

import numpy as np
import pandas as pd
import polars as pl
import pytest

from crowdloom.consensus.auto.copies import find_groups, merged
from crowdloom.consensus.auto.model import Auto
from crowdloom.data.answers import NO_GOLD, Answers
from crowdloom.data.vocabulary import Vocabulary
from crowdloom.errors import InputError
from crowdloom.formats.options import TableOptions
from crowdloom.formats.workers import read_groups
from crowdloom.metrics.labels import accuracy, calibration_error

WORKERS = Vocabulary(pl.Series(["007", "ann", "bob", "cy", "dee"]))


@pytest.mark.parametrize(
    "text",
    [
        "worker,group\n007,gpt\nann,gpt\nbob,lab\ncy,\n",
        "cost,Group,Worker\n1,lab,bob\n1, GPT ,ann\n2,gpt,007\n3,gpt,007\n,,\n4, ,cy\n5,,ann\n",
        "Our team\nworker;group\r\n007;gpt\r\nann;gpt\r\nworker;group\r\nbob;lab\r\nzoe;art\r\n",
    ],
)
def test_groups_are_read_however_the_table_is_typed(write, text):
    groups, notes = read_groups(write("w.csv", text), WORKERS, TableOptions())
    assert groups.tolist() == [0, 0, 1, -1, -1]
    assert notes[0].endswith("w.csv puts 3 workers in 2 groups.")


def test_groups_are_read_from_a_frame_of_numbers_with_gaps():
    frame = pd.DataFrame({"rater": [1, 2, 3, 9], "group": [5, None, 5, 5]})
    workers = Vocabulary(pl.Series(["1", "2", "3"]))
    groups, notes = read_groups(frame, workers, TableOptions(worker_column="rater"))
    assert groups.tolist() == [0, -1, 0]
    assert notes[1] == "In a group, but with no answers: '9'."


def test_the_group_column_is_optional(write):
    groups, notes = read_groups(write("w.csv", "worker\nann\n"), WORKERS, TableOptions())
    assert groups.tolist() == [-1] * 5
    assert "no worker in a group" in notes[0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("worker,group\nann,a\nbob,a\nann,b\n", "row 4: worker 'ann' is in group 'b' .* row 2"),
        ("worker,group\n7,a\n", "look like '7', those of the answers like '007'"),
        ("worker,group\nann,a\n,a\n", "row 3: there is a group, but the worker is blank"),
        ("name,group\nann,a\n", "no column 'worker'"),
        ("worker,group\n", "no rows below the header"),
    ],
)
def test_a_bad_workers_table_is_refused(write, text, message):
    with pytest.raises(InputError, match=message):
        read_groups(write("w.csv", text), WORKERS, TableOptions())


def garbled(labels, rate, n_classes, rng):
    other = (labels + rng.integers(1, n_classes, len(labels))) % n_classes
    return np.where(rng.random(len(labels)) < rate, other, labels)


def simulated(skills, n_tasks, per_task, n_classes=3, seed=0):
    """Independent workers with the given accuracies, and the truth."""
    rng, skills = np.random.default_rng(seed), np.asarray(skills)
    truth = rng.integers(n_classes, size=n_tasks)
    task = np.arange(n_tasks).repeat(per_task)
    worker = np.concatenate([rng.choice(len(skills), per_task, replace=False) for _ in truth])
    label = garbled(truth[task], 1 - skills[worker], n_classes, rng)
    return Answers.from_rows(task, worker, label, shape=(n_tasks, len(skills), n_classes)), truth


def with_copies(answers, task, label, noise, cover=1.0):
    """Add five workers who each repeat `label` on a share of `task`."""
    rng, rows = np.random.default_rng(1), [(answers.task, answers.worker, answers.label)]
    for worker in range(answers.n_workers, answers.n_workers + 5):
        own = rng.random(len(task)) < cover
        copy = garbled(label[own], noise, answers.n_classes, rng)
        rows.append((task[own], np.full(len(copy), worker), copy))
    shape = (answers.n_tasks, answers.n_workers + 5, answers.n_classes)
    return Answers.from_rows(*map(np.concatenate, zip(*rows, strict=True)), shape=shape)


def with_clones(answers, worker, noise, cover=1.0):
    own = answers.worker == worker
    return with_copies(answers, answers.task[own], answers.label[own], noise, cover)


def with_model(answers, truth):
    """Five prompts of a simulated language model, which is right on 70% of all tasks."""
    labels = garbled(truth, 0.3, answers.n_classes, np.random.default_rng(2))
    return with_copies(answers, np.arange(len(truth)), labels, noise=0.05)


def members(groups):
    """The groups of more than one, as lists of workers."""
    several = np.flatnonzero(np.bincount(groups) > 1)
    return sorted(np.flatnonzero(groups == group).tolist() for group in several)


def scores(answers, truth):
    chances = Auto().fit(answers).probabilities.toarray()
    labels = chances.argmax(axis=1)
    return accuracy(truth, labels), calibration_error(truth, labels, chances.max(axis=1))


@pytest.mark.parametrize("n_classes", [2, 5, 1000])
@pytest.mark.parametrize(("noise", "cover"), [(0, 1), (0.15, 1), (0.05, 0.5)])
def test_clones_are_grouped_with_their_original(n_classes, noise, cover):
    answers, _ = simulated(np.linspace(0.6, 0.9, 20), 1000, 4, n_classes)
    groups = find_groups(with_clones(answers, 7, noise, cover), None)
    assert members(groups) == [[7, 20, 21, 22, 23, 24]]


@pytest.mark.parametrize(("n_workers", "per_task"), [(3, 3), (40, 2), (5000, 3)])
def test_prompts_that_outvote_the_crowd_are_grouped(n_workers, per_task):
    answers = with_model(*simulated([0.8] * n_workers, 1000, per_task))
    assert members(find_groups(answers, None)) == [list(range(n_workers, n_workers + 5))]


@pytest.mark.parametrize("n_classes", [2, 5])
@pytest.mark.parametrize(
    ("others", "per_task"), [([0.65] * 7, 10), ([0.65] * 27, 5), ([0.6], 4), ([], 3), (None, 15)]
)
@pytest.mark.parametrize("expertise", [0.9, 1.0])
def test_independent_experts_stay_apart(n_classes, others, per_task, expertise):
    others = [1 / n_classes] * 12 if others is None else others
    for seed in range(3):
        answers, _ = simulated([expertise] * 3 + others, 400, per_task, n_classes, seed)
        assert merged(answers, find_groups(answers, None)) is answers


def test_two_groups_are_told_apart_whatever_the_codes():
    answers, _ = simulated(np.linspace(0.6, 0.9, 20), 600, 5)
    answers = with_clones(with_clones(answers, 2, noise=0), 9, noise=0.1)
    groups = find_groups(answers, None)
    assert members(groups) == [[2, *range(20, 25)], [9, *range(25, 30)]]
    rng, shape = np.random.default_rng(0), (600, 30, 3)
    task, worker, label = map(rng.permutation, shape)
    renamed = Answers.from_rows(
        task[answers.task], worker[answers.worker], label[answers.label], shape=shape
    )
    assert members(find_groups(renamed, None)[worker]) == members(groups)


def test_declared_groups_are_final_and_the_rest_are_still_searched():
    answers, _ = simulated([0.75] * 20, 600, 5)
    declared = np.full(25, -1)
    declared[[0, 1]], declared[20] = 7, 0
    groups = find_groups(with_clones(answers, 4, noise=0.05), declared)
    assert members(groups) == [[0, 1], [4, 21, 22, 23, 24]]


def test_gold_tells_experts_in_a_misled_crowd_from_copies():
    answers, believed = simulated([0.85] * 20, 600, 4)
    other = garbled(believed, 0.25, 3, np.random.default_rng(3))
    answers = with_copies(answers, np.arange(600), other, noise=0.1)
    for truth, expected in ((believed, [list(range(20, 25))]), (other, [])):
        gold = np.where(np.arange(600) < 40, truth, NO_GOLD)
        assert members(find_groups(replace(answers, gold=gold), None)) == expected


def test_merging_matches_a_plain_vote_in_each_group():
    rng = np.random.default_rng(0)
    rows = [rng.integers(bound, size=400) for bound in (40, 8, 3)]
    answers = replace(Answers.from_rows(*rows, shape=(41, 8, 3)), gold=np.arange(41) % 3)
    groups = np.array([2, 0, 2, 1, 0, 2, 3, 2])
    votes, expected = defaultdict(Counter), {}
    for row, weight in enumerate(answers.weight):
        votes[answers.task[row], groups[answers.worker[row]]][answers.label[row]] += weight
    for (task, group), tally in votes.items():
        best = [label for label in tally if np.isclose(tally[label], max(tally.values()))]
        voice = tally if group in (1, 3) else dict.fromkeys(best, 1 / len(best))
        expected |= {(task, group, label): weight for label, weight in voice.items()}

    result = merged(answers, groups)
    assert list(zip(result.task, result.worker, result.label, strict=True)) == sorted(expected)
    assert result.weight == pytest.approx([expected[row] for row in sorted(expected)])
    assert result.n_workers == 4
    assert result.gold is answers.gold


@pytest.mark.parametrize("per_task", [1, 2, 6])
@pytest.mark.parametrize("n_classes", [1, 2])
def test_unanimous_or_lone_answers_make_no_group(per_task, n_classes):
    task, worker = np.divmod(np.arange(50 * per_task), per_task)
    answers = Answers.from_rows(task, worker, task * 0, shape=(50, per_task, n_classes))
    assert members(find_groups(answers, None)) == []


def test_a_worker_who_repeats_a_task_is_no_copy_of_themself():
    rng = np.random.default_rng(0)
    rows = [rng.integers(bound, size=400) for bound in (40, 4, 3)]
    answers = Answers.from_rows(*rows, shape=(40, 4, 3), share_voice=False)
    assert members(find_groups(answers, None)) == []


def test_a_huge_crowd_with_a_crowded_task_needs_little_memory():
    rng, n = np.random.default_rng(0), 100_000
    truth = rng.integers(3, size=n)
    task = np.append(np.arange(n).repeat(3), np.zeros(20_000, int))
    worker, label = rng.integers(n, size=len(task)), garbled(truth[task], 0.2, 3, rng)
    answers = with_model(Answers.from_rows(task, worker, label, shape=(n, n, 3)), truth)
    tracemalloc.start()
    groups = find_groups(answers, None)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert members(groups) == [list(range(n, n + 5))]
    assert peak < 30e6


def real(path):
    """The coded answers and truth of a set whose truth covers every task."""
    table = pl.read_csv(path).join(pl.read_csv(path.with_name("truth.csv")), on="task")
    task, worker = (table[name].rank("dense").to_numpy() - 1 for name in ("task", "worker"))
    classes, labels = np.unique(table.select("label", "label_right"), return_inverse=True)
    truth = np.zeros(task.max() + 1, int)
    truth[task] = labels[:, 1]
    shape = (len(truth), int(worker.max()) + 1, len(classes))
    return Answers.from_rows(task, worker, labels[:, 0], shape=shape), truth


@pytest.mark.parametrize("noise", [0, 0.05, 0.15])
@pytest.mark.parametrize(
    "name",
    [
        "answers/dog/answers.csv",
        "answers/face/answers.csv",
        "features/music/answers.csv",
        "features/rte/answers-2.csv",
        "features/sentiment_polarity/answers-2.csv",
    ],
)
def test_cloning_a_real_worker_changes_next_to_nothing(data, name, noise):
    answers, truth = real(data / name)
    cloned = with_clones(answers, np.bincount(answers.worker).argmax(), noise)
    before, after = scores(answers, truth), scores(merged(cloned, find_groups(cloned, None)), truth)
    assert after[0] > before[0] - 0.01
    assert after[1] < before[1] + 0.01


@pytest.mark.parametrize("name", ["bird", "ms", "quiz-medicine", "quiz-pokemon", "web"])
def test_real_experts_in_a_weak_crowd_stay_apart(data, name):
    answers, _ = real(data / "answers" / name / "answers.csv")
    assert members(find_groups(answers, None)) == []
