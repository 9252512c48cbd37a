"""How a tasks table becomes views."""

import dataclasses
import datetime

import numpy as np
import pandas as pd
import polars as pl
import pytest
from encoding import SENTENCES, assert_same, content, dense, fit
from scipy.sparse import csr_array
from sklearn.feature_extraction.text import TfidfVectorizer

from crowdloom.encoders.flat import FlatEncoder
from crowdloom.encoders.models import Models
from crowdloom.encoders.table import STORED, Encoder
from crowdloom.errors import InputError
from crowdloom.formats.options import TableOptions
from crowdloom.formats.survey import read_survey


@pytest.fixture
def mixed():
    """Its last row has nothing but gaps."""
    random = np.random.default_rng(0)
    chance = random.random(12).round(3)
    columns = {
        "size": random.normal(size=12).round(3),
        "colour": ["red", "blue", "none"] * 4,
        "tame": [True, False, False] * 4,
        "seen": [datetime.date(2026, 1 + month, 5) for month in random.permutation(12)],
        "note": [f"{a} and {b}" for a in SENTENCES for b in ("so on", "that is it", "the rest")],
        "vector": random.normal(size=(12, 3)).round(3).tolist(),
        "p_dog": 1 - chance,
        "p_cat": chance,
    }
    rows = pl.concat([pl.DataFrame(columns), pl.DataFrame(columns).clear(1)])
    return rows.with_columns(task=pl.Series(list("abcdefghijklm")))


def test_each_kind_of_column_gets_its_view(mixed):
    encoder, views = fit(mixed)
    assert [(view.kind, view.values.shape[1]) for view in views[:3]] == [
        ("columns", 6),
        ("probabilities", 2),
        ("embedding", 3),
    ]
    assert encoder.names(0)[:4] == ("size", "tame", "seen", "colour = blue")
    assert "kitten" in encoder.names(3)
    assert encoder.names(2) is None
    np.testing.assert_allclose(views[1].values[:-1, 0], mixed["p_cat"][:-1], atol=1e-6)
    for view in views:
        assert view.values.dtype == np.float32
        assert view.known.tolist() == [True] * 12 + [False]
        assert not dense(view)[-1].any()
        if view.kind != "probabilities":
            assert (dense(view)[:-1] ** 2).sum(axis=1).mean() == pytest.approx(1, abs=0.3)
    assert all(repr(name) in " ".join(encoder.notes) for name in mixed.drop("task").columns)


def test_the_format_and_the_order_of_rows_change_nothing(mixed, write):
    encoder, views = fit(mixed)
    as_text = mixed.with_columns(
        vector=pl.Series([v and str(v) for v in mixed["vector"].to_list()])
    )
    clean = as_text.write_csv()
    tables = [
        write("clean.csv", clean),
        write(
            "gaps.csv",
            as_text.with_columns(pl.col("colour").fill_null(" ")).write_csv(null_value="NA"),
        ),
        write("comma.csv", as_text.write_csv(separator=";", decimal_comma=True)),
        write("lines.jsonl", mixed.write_ndjson()),
        mixed.to_pandas(),
        pd.DataFrame(mixed.to_dict(as_series=False)),
        mixed.rename(str.upper),
    ]
    for table in tables:
        assert_same(fit(table)[1], views)
        assert_same(encoder.encode(content(table)), views)
    assert_same(fit(mixed.reverse())[0].encode(content(mixed)), views)


def test_a_row_is_encoded_alike_on_its_own(mixed):
    encoder, views = fit(mixed)
    for row in (0, 12):
        for alone, view in zip(encoder.encode(content(mixed[row])), views, strict=True):
            np.testing.assert_allclose(dense(alone)[0], dense(view)[row], atol=1e-6)


def test_a_fitted_encoder_holds_only_what_can_be_saved(mixed):
    def storable(value):
        if isinstance(value, STORED):
            return all(storable(getattr(value, f.name)) for f in dataclasses.fields(value))
        if isinstance(value, tuple):
            return all(map(storable, value))
        if isinstance(value, np.ndarray | csr_array):
            return value.dtype.kind in "biuf"
        return value is None or type(value) in (bool, int, float, str)

    assert storable(fit(mixed, Models())[0])
    assert storable(FlatEncoder.fit(content(mixed), [], Models())[0])


def test_an_outlier_does_not_flatten_its_column():
    values = np.random.default_rng(0).normal(size=200)
    clean = fit({"x": values})[1][0].values
    values[0] = 1e300
    spoiled = fit({"x": values})[1][0].values
    np.testing.assert_allclose(spoiled[1:], clean[1:], atol=0.1)
    assert spoiled[0] == 5


def test_a_rare_flag_and_a_large_offset_survive():
    random = np.random.default_rng(0)
    small = random.normal(size=200)
    view = fit({"flag": np.arange(200) == 7, "small": small, "offset": small + 1e9})[1][0]
    assert view.values[:, 0].argmax() == 7
    np.testing.assert_allclose(view.values[:, 1], view.values[:, 2], atol=1e-5)


@pytest.mark.parametrize(
    "text",
    [
        "task;x;n\na;1.200,5;1.500\nb;3,125;7\nc;2.000;900\n",
        "task;x;n\na;1 200,5;1 500\nb;3,125;7\nc;2 000;900\n",
        "task;x;n\na;1200.5;1500\nb;3.125;7\nc;2000;900\n",
        'task,x,n\na,"$1,200.5",1500%\nb,$3.125,7%\nc,"$2,000",900%\n',
    ],
)
def test_numbers_may_have_thousands_marks_and_signs(write, text):
    assert_same(
        fit(write("t.csv", text))[1], fit({"x": [1200.5, 3.125, 2000], "n": [1500, 7, 900]})[1]
    )


@pytest.mark.parametrize(
    "column",
    [
        [f"t{n}" for n in (3, 1, 4, 15, 9, 26)],
        [f"https://example.org/t/t{n}.jpg" for n in (3, 1, 4, 15, 9, 26)],
        [f"This is task T{n} of the project" for n in (3, 1, 4, 15, 9, 26)],
        [f"https://example.org/{n:04}" for n in (3, 1, 4, 15, 9, 26)],
        [3, 1, 4, 15, 9, 26],
        [1003.0, 1001.0, 1004.0, 1015.0, 1009.0, 1026.0],
        [1, 2, 3, 4, 5, 6],
        ["9f3a", "07bc", "e41d", "77aa", "c0de", "b1b2"],
        [f"1.{n}.0" for n in (4, 8, 5, 0, 2, 7)],
        ["01.02.2026", "03/04/2026"] * 3,
        ["same"] * 6,
        [0.1] * 6,
        [None] * 6,
        [float("nan")] * 6,
        ["NA", "", "n/a", "NA", "", "?"],
        [b"bytes"] * 6,
    ],
)
def test_ids_and_constants_add_nothing(column):
    table = {"task": [f"t{n}" for n in (3, 1, 4, 15, 9, 26)], "extra": column}
    encoder, views = fit(table, Models())
    assert views == ()
    assert encoder.notes[0].startswith("Left out")
    assert "'extra'" in encoder.notes[0]
    assert encoder.encode(content({"other": [1]})) == ()
    with pytest.raises(InputError, match="no column that can be used"):
        FlatEncoder.fit(content(table), [], Models())


@pytest.mark.parametrize(
    ("classes", "columns", "expected"),
    [
        (["cat", "dog"], {"dog": [0.3, 0.9], "Cat": [0.7, 0.1]}, [[0.7, 0.3]]),
        (["cat", "dog"], {"prob[dog]": [0.3, 0.9]}, [[0.7, 0.3]]),
        (["cat", "dog"], {"catScore": [70, 10], "dogScore": [30, 90]}, [[0.7, 0.3]]),
        (["cat", "dog"], {"a_cat": [0.2, 0.5], "b_dog": [0.4, 0.9]}, [[0.2, 0.8], [0.6, 0.4]]),
        (["cat", "dog"], {"p": [{"cat": 0.7, "dog": 0.3}, {"cat": 0.0, "dog": 1.0}]}, [[0.7, 0.3]]),
        (["spam", "not spam"], {"p_not_spam": [0.3, 0.9], "p_spam": [0.7, 0.1]}, [[0.7, 0.3]]),
        (["-1", "1"], {"p_1": [0.3, 0.9], "p_-1": [0.7, 0.1]}, [[0.7, 0.3]]),
        (["0.0", "1.0"], {"p0": [0.7, 0.1], "p1": [0.3, 0.9]}, [[0.7, 0.3]]),
        (list("abc"), {"a": [0.6, 0.1], "b": [None, 0.2], "c": [None, 0.7]}, [[0.6, 0.2, 0.2]]),
        (["cat", "dog"], {"category": [0.3, 0.9], "has_dog": [0, 1], "cat_age": [1, 4]}, []),
        (["0", "1"], {"f0": [0.7, 0.1], "f1": [0.3, 0.9], "f2": [0.1, 0.2]}, []),
        (["0", "1"], {"f0": [0.1, 0.2], "f1": [0.3, 0.1]}, []),
        (list("abc"), {"p_a": [0.6, 0.1], "p_b": [0.4, 0.9]}, []),
    ],
)
def test_class_probabilities_are_found_by_name(classes, columns, expected):
    views = fit(columns, classes=classes)[1]
    found = [view.values[0] for view in views if view.kind == "probabilities"]
    np.testing.assert_allclose(found, expected, atol=1e-6)
    assert any(view.kind == "columns" for view in views) == (not expected)


def test_a_source_needs_no_probabilities(mixed):
    encoder, _ = fit(mixed)
    source = content(mixed.drop("p_cat", "p_dog"))
    assert encoder.misfit(source) is None
    assert not encoder.encode(source)[1].known.any()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (pl.exclude("note", "size"), "tasks: lacks the project's columns 'size', 'note'; it has"),
        (pl.exclude("p_dog"), "lacks the project's columns 'p_dog'"),
        (pl.col("vector").list.head(2), "row 1: column 'vector' holds 2 numbers, but .* have 3"),
        (pl.lit("[1, 2, x]").alias("vector"), "row 1: column 'vector' holds no vector"),
        (pl.col("size").alias("vector"), "'vector' should hold vectors"),
        (pl.col("vector").alias("size"), "'size' should hold numbers"),
        (pl.col("size").alias("note"), "'note' should hold text"),
        (pl.col("colour").alias("size"), "row 1: column 'size' holds 'red'"),
        (pl.lit("2026-02-31").alias("seen"), "holds '2026-02-31', which is not a date"),
        (pl.lit(1.5).alias("p_cat"), "row 1: column 'p_cat' should hold a probability"),
    ],
)
def test_a_table_that_does_not_fit_is_named(mixed, change, message):
    encoder, _ = fit(mixed)
    other = content(mixed.select(change) if "lacks" in message else mixed.with_columns(change))
    with pytest.raises(InputError, match=message) as refused:
        encoder.encode(other)
    assert encoder.misfit(other) == str(refused.value)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("task,x\n0,1\n1,2\n2,oops\n", "t.csv, row 4: column 'x' holds 'oops'"),
        ("task,x\n0,1\n1,inf\n2,3\n", "row 3: column 'x' holds 'inf'"),
        ('task,x\n0,"1,500"\n1,"2,500"\n', "row 2: .* with a decimal point"),
        ("task,x\n0,[1 2]\n1,[3]\n2,[5 6]\n", "row 3: column 'x' holds 1 number"),
        ("task,x\n0,1\n0,2\n", "row 3: task '0' has other content in row 2"),
    ],
)
def test_a_stray_cell_is_named(write, text, message):
    with pytest.raises(InputError, match=message):
        fit(write("t.csv", text))


def test_tfidf_matches_scikit_learn():
    texts = [*SENTENCES, "the cat, the CAT and the other cat"]
    encoder, (view,) = fit({"text": texts})
    peer = TfidfVectorizer(sublinear_tf=True, token_pattern=r"\w+", vocabulary=encoder.names(0))
    np.testing.assert_allclose(dense(view), peer.fit_transform(texts).toarray(), atol=1e-6)


def test_unseen_words_weaken_the_familiar_ones():
    encoder, _ = fit({"text": SENTENCES})
    (view,) = encoder.encode(content({"text": ["kitten", "kitten among three zebras", "zebras"]}))
    np.testing.assert_allclose(np.linalg.norm(dense(view), axis=1), [1, 0.5, 0], atol=1e-6)
    assert view.known.all()


@pytest.mark.parametrize(
    "texts",
    [
        ["Кошками полон дом", "Видели кошку", "Банк поднял ставки"],
        ["Kissanpennut nukkuvat", "Ostimme kissalle ruokaa", "Pankki nosti korkoja"],
        ["小猫在沙发上睡觉", "我家有两只小猫", "银行提高了利率"],
        ["ลูกแมวนอนหลับ", "ฉันรักลูกแมว", "ธนาคารปิด"],
    ],
)
def test_related_text_shares_terms_in_any_language(texts):
    rows = dense(fit({"text": texts})[1][0])
    assert rows[0] @ rows[1] > rows[0] @ rows[2] + 0.05


def test_the_long_form_serves_tasks_sources_and_new_tasks(write):
    answers = pl.DataFrame({"task": ["a", "b"], "worker": "w", "label": ["x", "y"]})
    tasks = write("t.csv", "task,Feature,\na,Blue sky,\nb,7,\na,7,\na,7,\nc,,\n")
    source = pl.DataFrame({"task": [1, 1, 2], "feature": [7, 8, 9]})
    project = read_survey([answers], tasks, [source], None, TableOptions()).project
    encoder, (view,) = Encoder.fit(project.content, Models(), ["x", "y"])
    assert encoder.names(0) == ("7", "blue sky")
    assert (dense(view) > 0).tolist() == [[True, True], [True, False], [False, False]]
    assert view.known.tolist() == [True, True, False]
    for other in (project.sources[0], content({"feature": [7, 9]})):
        assert (dense(encoder.encode(other)[0]) > 0).tolist() == [[True, False], [False, False]]


def test_a_source_needs_no_ids_but_may_not_contradict_itself(write):
    answers = pl.DataFrame({"task": ["a", "b"], "worker": "w", "label": ["x", "y"]})
    tasks = pl.DataFrame({"task": ["a", "b"], "x": [1.0, 3.0]})

    def source(text):
        return read_survey(
            [answers], tasks, [write("s.csv", text)], None, TableOptions()
        ).project.sources

    (view,) = fit(tasks)[0].encode(*source("X\n3\n3\n2\n"))
    assert view.values[:, 0].tolist() == [1, 1, 0]
    with pytest.raises(InputError, match=r"s\.csv, row 3: task 'q' has other content in row 2"):
        source("task,x\nq,1\nq,2\n")


def test_the_papers_matrix_has_the_sources_terms_and_no_stop_words():
    source = content({"text": [f"the word{n} is common" for n in range(1500)]})
    encoder, rows, (others,) = FlatEncoder.fit(content({"text": SENTENCES}), [source], Models())
    assert rows.shape == (4, 1000)
    assert encoder.parts[0].names[0] == "common"
    assert "the" not in encoder.parts[0].names
    np.testing.assert_allclose(np.linalg.norm(others, axis=1), 1, atol=1e-6)
    np.testing.assert_array_equal(encoder.encode(source), others)
    with pytest.raises(InputError, match="lacks the project's columns 'text'; it has 'body'"):
        FlatEncoder.fit(content({"text": SENTENCES}), [content({"body": SENTENCES})], Models())
