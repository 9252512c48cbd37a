"""The worker table, confusion matrices and the saved model."""

import json
from dataclasses import fields
from datetime import date

import numpy as np
import polars as pl
import pytest
from crowds import faultless, row, table
from scipy.stats import binomtest

import crowdloom
from crowdloom.pipeline.fitted import Fitted
from crowdloom.pipeline.saved import STORED
from crowdloom.pipeline.skills import wilson

TABLES = ("labels", "workers", "probabilities", "worker_classes", "confusions")
TABLES += ("topics", "worker_topics", "sources")
FOREIGN_TYPE = {"format_version": 1, "model": {"fit": {"type": "print", "fields": {}}}}


def test_with_gold_everywhere_the_worker_tables_are_plain_counts():
    given = {"a": "aaab", "b": "bbaaaa"}
    rows = [(f"{truth}{n}", "w", label) for truth in given for n, label in enumerate(given[truth])]
    gold = pl.DataFrame({"task": [r[0] for r in rows], "label": [r[0][0] for r in rows]})
    result = crowdloom.aggregate(table(rows), gold=gold)
    interval = binomtest(5, 10).proportion_ci(method="wilson")
    expected = {"worker": "w", "answers": 10, "accuracy": 0.5}
    expected |= {"accuracy_low": interval.low, "accuracy_high": interval.high, "guessing": False}
    expected |= {"accuracy[a]": 0.75, "answers[a]": 4, "accuracy[b]": 1 / 3, "answers[b]": 6}
    assert result.workers.columns == list(expected)
    assert row(result.workers, worker="w") == pytest.approx(expected, abs=1e-4)
    assert result.worker_classes["accuracy"].to_list() == pytest.approx([0.75, 1 / 3])
    np.testing.assert_allclose(result.confusion_matrix("w"), [[0.75, 0.25], [2 / 3, 1 / 3]])
    assert row(result.confusions, truth="b", label="a")["count"] == pytest.approx(4)
    with pytest.raises(crowdloom.InputError, match="nobody"):
        result.confusion_matrix("nobody")


def test_no_evidence_gives_the_whole_interval():
    np.testing.assert_allclose(wilson(np.array([0.8]), np.array([0.0])), [[0], [1]], atol=1e-12)


@pytest.mark.parametrize("n_classes", [2, 4, 30])
def test_intervals_cover_the_true_accuracy(n_classes):
    simulation = crowdloom.simulate(n_tasks=6000, n_workers=200, n_classes=n_classes)
    both = crowdloom.aggregate(simulation.answers).workers.join(simulation.workers, on="worker")
    assert (
        both["accuracy_right"].is_between(both["accuracy_low"], both["accuracy_high"]).mean() > 0.9
    )
    assert (both["accuracy_high"] - both["accuracy_low"]).mean() < 0.3
    assert np.corrcoef(both["accuracy"], both["accuracy_right"])[0, 1] > 0.93


@pytest.mark.parametrize("labels", ["ab", "aaaaaaaaab", "abcd"])
def test_guessers_are_flagged_and_newcomers_are_not(labels):
    random = np.random.default_rng(0)
    classes = sorted(set(labels))
    rows = [
        (task, worker, label if random.random() < 0.9 else str(random.choice(classes)))
        for task, worker, label in faultless(600, 4, labels)
    ]
    rows += [(f"t{n}", "guesser", str(random.choice(classes))) for n in range(600)]
    rows += [(f"t{n}", "always a", "a") for n in range(600)]
    rows += [("t0", "newcomer", "b")]
    flagged = crowdloom.aggregate(table(rows)).workers.filter("guessing")
    assert set(flagged["worker"]) == {"guesser", "always a"}


@pytest.mark.parametrize("method", ["majority", "auto", "pgm", "stl-alm", "crowdmkt"])
def test_a_saved_model_loads_whole(tmp_path, method):
    simulation = crowdloom.simulate(n_tasks=150, n_workers=8, crowd="topics")
    result = crowdloom.aggregate(simulation.answers, tasks=simulation.tasks, method=method)
    result.save(tmp_path)
    loaded = crowdloom.load(tmp_path)
    assert all(getattr(loaded, name).equals(getattr(result, name)) for name in TABLES)
    assert (loaded.summary, loaded.method) == (result.summary, method)
    if method == "majority":
        with pytest.raises(crowdloom.InputError, match="a fit that read a tasks table"):
            loaded.predict(simulation.tasks)
    else:
        assert loaded.predict(simulation.tasks).equals(result.predict(simulation.tasks))


def test_a_saved_model_keeps_the_types_of_ids(tmp_path):
    result = crowdloom.aggregate(table([(date(2026, 1, 2), 7, True), (date(2026, 1, 3), 7, False)]))
    result.save(tmp_path)
    assert crowdloom.load(tmp_path / "model.npz").confusions.schema == result.confusions.schema
    assert crowdloom.load(tmp_path).labels["task"][0] == date(2026, 1, 2)


def test_the_stored_types_are_those_of_format_1(request):
    """A type or field that changes its name needs a new format version and a migration."""
    stored = {kind.__name__: [field.name for field in fields(kind)] for kind in (Fitted, *STORED)}
    assert stored == json.loads(request.path.with_name("format-1.json").read_text())


def test_a_model_of_format_1_still_opens(request):
    result = crowdloom.load(request.path.with_name("format-1.npz"))
    assert result.labels["label"].head(3).to_list() == ["dog", "cat", "cat"]
    assert result.workers["answers"].sum() == 120
    assert result.topics["topic"].to_list() == ["naps, meows, purrs", "howls, barks, digs"]
    assert result.sources["weight"].to_list() == [0, 1, 1]
    new = {"task": ["u", "v"], "size": [1.0, 9.0], "coat": "long", "note": ["purrs", "barks"]}
    new = pl.DataFrame(new)
    assert result.predict(new)["label"].to_list() == ["cat", "dog"]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"about": np.frombuffer(json.dumps({"format_version": 99}).encode(), np.uint8)}, "newer"),
        ({"answers.task": np.array([print], object)}, "damaged"),
        ({"about": np.frombuffer(json.dumps(FOREIGN_TYPE).encode(), np.uint8)}, "damaged"),
        ({"fit.probabilities.1": np.full(8, 10**6)}, "damaged"),
        ({"answers.worker": np.full(20, 10**6)}, "damaged"),
        (None, "damaged"),
    ],
    ids=["newer", "pickled", "foreign type", "wild class", "wild worker", "cut off"],
)
def test_a_model_that_cannot_be_trusted_is_refused(tmp_path, changes, message):
    crowdloom.aggregate(table(faultless(4))).save(tmp_path)
    path = tmp_path / "model.npz"
    with np.load(path) as archive:
        arrays = dict(archive)
    if changes is None:
        path.write_bytes(path.read_bytes()[:-30])
    else:
        np.savez(path, **arrays | changes)
    with pytest.raises(crowdloom.InputError, match=message):
        crowdloom.load(tmp_path)
