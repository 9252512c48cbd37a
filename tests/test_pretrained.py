"""Pretrained models of text and images: fetching, caching and what they embed."""

import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import Mock

import numpy as np
import pytest
from encoding import SENTENCES, assert_same, content, fit
from PIL import Image

from crowdloom.encoders import cache, embedded, hub
from crowdloom.encoders.flat import FlatEncoder
from crowdloom.encoders.models import TEXT_MODEL, Models
from crowdloom.errors import InputError


def test_sentences_that_mean_the_same_lie_together():
    encoder, (_, view) = fit({"text": SENTENCES}, Models())
    assert (view.values @ view.values.T - np.eye(4)).argmax(axis=1).tolist() == [1, 0, 3, 2]
    assert TEXT_MODEL in encoder.notes[0]
    rows = FlatEncoder.fit(content({"text": SENTENCES}), [], Models(text=TEXT_MODEL))[1]
    np.testing.assert_array_equal(rows, view.values)


def test_a_second_run_loads_no_model(monkeypatch, tmp_path):
    monkeypatch.setenv("CROWDLOOM_CACHE", str(tmp_path))
    _, views = fit({"text": SENTENCES}, Models())
    monkeypatch.setattr(embedded, "_loaded", None)
    assert_same(fit({"text": SENTENCES}, Models())[1], views)


@pytest.mark.parametrize("obstacle", ["cache", "cache/embeddings-1.sqlite"])
def test_an_unusable_cache_changes_nothing(monkeypatch, tmp_path, obstacle):
    _, views = fit({"text": [*SENTENCES, "A further text in the batch"]}, Models())
    (tmp_path / obstacle).parent.mkdir(exist_ok=True)
    (tmp_path / obstacle).write_text("neither a folder nor a database " * 10)
    monkeypatch.setenv("CROWDLOOM_CACHE", str(tmp_path / "cache"))
    _, again = fit({"text": SENTENCES}, Models())
    np.testing.assert_array_equal(again[1].values, views[1].values[:4])


def test_writers_share_the_cache(monkeypatch, tmp_path):
    monkeypatch.setenv("CROWDLOOM_CACHE", str(tmp_path))
    batches = [{bytes([n]): np.full(3, n), b"shared": np.ones(3)} for n in range(16)]
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(cache.remember, batches))
    found = cache.recall([bytes([n]) for n in range(16)])
    assert sorted(vector[0] for vector in found.values()) == list(range(16))


def in_new_process(code, **environment):
    """The hub's settings are read at import, and so is what this process has imported."""
    start = (
        "import sys, polars as pl;"
        "from crowdloom.data.project import Content;"
        "from crowdloom.encoders.table import Encoder, Models;"
        "fit = lambda x: Encoder.fit("
        "    Content('tasks', pl.DataFrame({'x': x}), pl.Series([1, 2])), Models(), 'ab');"
    )
    command = [sys.executable, "-c", start + code]
    return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)


def test_offline_a_downloaded_model_works_and_another_names_the_choice(tmp_path):
    fit({"text": SENTENCES}, Models())
    code = "print(fit(['one text', 'and the other'])[1][1].values.shape)"
    assert in_new_process(code, HF_HUB_OFFLINE="1").stdout == "(2, 384)\n"
    empty = {"HF_HUB_CACHE": str(tmp_path), "CROWDLOOM_CACHE": str(tmp_path)}
    error = in_new_process(code, HF_HUB_OFFLINE="1", **empty).stderr.splitlines()[-1]
    assert "cannot be fetched" in error
    assert "--encoder tfidf" in error


def test_a_busy_hub_is_left_to_the_download_s_retries(monkeypatch, tmp_path):
    from huggingface_hub.errors import HfHubHTTPError

    busy = HfHubHTTPError("503", response=Mock(status_code=503, headers={}))
    monkeypatch.setattr("huggingface_hub.get_hf_file_metadata", Mock(side_effect=busy))
    not_yet_then_there = Mock(side_effect=[FileNotFoundError(), tmp_path])
    monkeypatch.setattr("huggingface_hub.hf_hub_download", not_yet_then_there)
    assert hub.fetch("some/model", ["config.json"]) == tmp_path


def test_numbers_import_no_model_library():
    heavy = {"sklearn", "torch", "onnxruntime", "huggingface_hub", "tokenizers", "PIL"}
    assert in_new_process(f"fit([1.5, 2.5]); print({heavy} & set(sys.modules))").stdout == "set()\n"


def test_a_model_may_be_a_folder(tmp_path):
    _, views = fit({"text": SENTENCES}, Models())
    shutil.copy(hub.on_disk(TEXT_MODEL, ["tokenizer.json"]), tmp_path)
    models = Models(text=str(tmp_path))
    with pytest.raises(InputError, match=r"has no .*model\.onnx"):
        fit({"text": SENTENCES}, models)
    shutil.copy(hub.on_disk(TEXT_MODEL, ["onnx/model_quantized.onnx"]), tmp_path / "model.onnx")
    assert_same(fit({"text": SENTENCES}, models)[1], views)
    (tmp_path / "model.onnx").write_text("changed, so the cache no longer holds")
    with pytest.raises(InputError, match="cannot be used"):
        fit({"text": SENTENCES}, models)


def test_a_text_model_in_safetensors_ignores_padding(tmp_path, monkeypatch):
    from transformers import BertConfig, BertModel

    sizes = {"num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 8}
    BertModel(BertConfig(hidden_size=8, **sizes)).save_pretrained(tmp_path / "model")
    shutil.copy(hub.fetch(TEXT_MODEL, ["tokenizer.json"]), tmp_path / "model")
    texts = {"text": [*SENTENCES, "It is short"]}
    encoder, views = fit(texts, Models(text=str(tmp_path / "model")))
    monkeypatch.setenv("CROWDLOOM_CACHE", str(tmp_path / "cache"))
    alone = encoder.encode(content({"text": ["It is short"]}))
    np.testing.assert_allclose(alone[1].values[0], views[1].values[-1], atol=1e-5)


@pytest.fixture
def pictures(tmp_path):
    """Two pictures of upright stripes, two of rings, and a gap."""
    (tmp_path / "img").mkdir()
    y, x = np.mgrid[-40:40, -50:50]
    for name, phase in zip(
        "abcd", (x / 3, x / 4, np.hypot(x, y) / 3, np.hypot(x, y) / 4), strict=True
    ):
        Image.fromarray(np.uint8(127 + 127 * np.sin(phase))).save(tmp_path / f"img/{name}.png")
    table = tmp_path / "tasks.csv"
    table.write_text("task,photo\na,img/a.png\nb,img\\b.png\nc,img/c.png\nd,img/d.png\ne,\n")
    return table


def test_images_that_look_alike_lie_together(pictures):
    encoder, (view,) = fit(pictures)
    rows = view.values[:4]
    assert (rows @ rows.T - np.eye(4)).argmax(axis=1).tolist() == [1, 0, 3, 2]
    assert view.known.tolist() == [True] * 4 + [False]
    # The cache goes by content. The copy has 16 bits a pixel.
    first, other = (pictures.parent / f"img/{name}.png" for name in "ac")
    Image.fromarray(np.asarray(Image.open(other), np.uint16) * 257).save(first)
    assert encoder.encode(content(pictures))[0].values[0] @ rows[2] > 0.99


def test_a_model_loads_quietly_and_runs_none_of_its_own_code(pictures, tmp_path, capfd):
    from transformers import ResNetConfig, ResNetForImageClassification

    folder = tmp_path / "model"
    config = ResNetConfig(embedding_size=4, hidden_sizes=[8], depths=[1])
    ResNetForImageClassification(config).save_pretrained(folder)
    colours = {"image_mean": [0.5] * 3, "image_std": [0.5] * 3}
    (folder / "preprocessor_config.json").write_text(json.dumps(colours))
    capfd.readouterr()
    assert FlatEncoder.fit(content(pictures), [], Models(image=str(folder)))[1].shape == (5, 8)
    assert capfd.readouterr() == ("", "")
    own = {"model_type": "own", "auto_map": {"AutoConfig": "own.A", "AutoModel": "own.B"}}
    (folder / "config.json").write_text(json.dumps(own))
    (folder / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    with pytest.raises(InputError, match="cannot be used"):
        fit(pictures, Models(image=str(folder)))
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("kept", [None, 0, 200])
def test_an_unreadable_image_is_named(pictures, kept):
    path = pictures.parent / "img/c.png"
    if kept is None:
        path.unlink()
    else:
        path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(InputError, match=r"tasks\.csv, row 4: column 'photo' .*c\.png"):
        fit(pictures)


def test_names_of_absent_images_are_left_out_unless_they_are_all_there_is():
    assert "none of their image" in fit({"x": [1, 5], "file": ["a.jpg", "b.jpg"]})[0].notes[1]
    with pytest.raises(InputError, match=r"row 1: .*'a\.jpg'.* no such file"):
        fit({"file": ["a.jpg", "b.jpg"]})


def test_images_without_the_extra_name_it(pictures, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(InputError, match=r"crowdloom\[images\]"):
        fit(pictures, Models(image=str(pictures.parent)))
