"""Topics, and who is good at which."""

import numpy as np
import polars as pl
import pytest
from crowds import accuracy, described, row, table

import crowdloom

WORDS = {
    "birds": "heron finch warbler plover nest feather beak",
    "cars": "engine clutch gearbox piston tyre brake sedan",
    "food": "pasta garlic butter oven basil dough spice",
}


@pytest.fixture(scope="module")
def specialists():
    """Each simulated worker knows one subject and is poor at the next. The text hides the class."""
    random, subjects = np.random.default_rng(0), list(WORDS)
    tasks, answers = [], []
    for task in range(900):
        subject, label = task % 3, random.integers(3)
        words = random.choice(WORDS[subjects[subject]].split(), 6)
        tasks.append((task, "the " + " and the ".join(words), "abc"[label]))
        for worker in random.choice(12, 3, replace=False):
            right = random.random() < (0.97, 0.35, 0.65)[(subject - worker) % 3]
            answers.append(
                (task, f"w{worker}", "abc"[(label + (not right) * random.integers(1, 3)) % 3])
            )
    tasks = pl.DataFrame(tasks, ["task", "text", "label"], orient="row")
    result = crowdloom.aggregate(table(answers), tasks=tasks.drop("label"), encoder="tfidf")
    return table(answers), tasks, result


def subject_of(name):
    (subject,) = (s for s, words in WORDS.items() if set(name.split(", ")) <= set(words.split()))
    return subject


def test_topics_are_named_by_their_terms(specialists):
    topics = specialists[2].topics
    assert sorted(map(subject_of, topics["topic"])) == list(WORDS)
    for name, count, typical in topics.iter_rows():
        assert {list(WORDS)[int(task) % 3] for task in typical.split("; ")} == {subject_of(name)}
        assert count == 300


def test_each_workers_strong_and_weak_topics_are_shown(specialists):
    subjects = list(WORDS)
    for worker in range(12):
        found = row(specialists[2].workers, worker=f"w{worker}")
        assert subject_of(found["strong_topics"].split("; ")[0]) == subjects[worker % 3]
        assert subject_of(found["weak_topics"].split("; ")[0]) == subjects[(worker + 1) % 3]


def test_votes_are_weighed_by_topic(specialists):
    answers, tasks, result = specialists
    assert accuracy(result, tasks) > accuracy(crowdloom.aggregate(answers), tasks) + 0.05


@pytest.mark.parametrize("seed", range(3))
def test_workers_who_do_not_differ_get_no_standing(seed):
    crowd = crowdloom.simulate(n_tasks=1000, n_workers=20, seed=seed)
    result = crowdloom.aggregate(crowd.answers, tasks=described(crowd.truth, 0.3, seed=seed))
    assert "do not support weighing votes by topic" in result.summary
    assert result.worker_topics["standing"].is_null().all()
    assert result.worker_topics["answers"].sum() == len(crowd.answers)


@pytest.mark.parametrize(("width", "start"), [(8, ("high f", "low f")), (150, "like t")])
def test_without_text_topics_are_named_by_columns_or_typical_tasks(width, start):
    crowd = crowdloom.simulate(n_tasks=200)
    result = crowdloom.aggregate(crowd.answers, tasks=described(crowd.truth, width=width))
    assert all(name.startswith(start) for name in result.topics["topic"])
    assert set(result.labels["topic"]) == set(result.topics["topic"])
