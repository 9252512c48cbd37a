"""Sentence embeddings: a pretrained model's token vectors, pooled."""

import json
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

from crowdloom.data.arrays import Floats
from crowdloom.encoders.hub import fetch, on_disk, required
from crowdloom.encoders.torch_models import load_network, require_extra, unusable

MOST_TOKENS = 256
MOST_THREADS = 8
# In order of choice. Quantized weights are twice as fast, and give nearly the same vectors.
WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model.onnx", "model.safetensors")
POOLING = "1_Pooling/config.json"
ADVICE = "With --encoder tfidf, text needs no model and no network."

# From the tokenizer's encodings to each text's tokens × width.
Network = Callable[[Sequence[Any]], list[Floats]]


def load_text_model(model: str) -> Callable[[Sequence[str]], Floats]:
    from tokenizers import Tokenizer

    vocabulary = required(model, ["tokenizer.json"], ADVICE)
    if not on_disk(model, WEIGHTS):  # Only then, or a model without this file would ask every time.
        fetch(model, [POOLING])
    weights = required(model, WEIGHTS, ADVICE)
    network = _onnx(model, weights) if weights.suffix == ".onnx" else _torch(model, weights)
    try:
        tokenizer = Tokenizer.from_file(str(vocabulary))
        pooling = json.loads(path.read_bytes()) if (path := on_disk(model, [POOLING])) else {}
    except Exception as error:
        raise unusable(model, error) from None
    tokenizer.no_padding()
    tokenizer.enable_truncation(MOST_TOKENS)
    pooled = slice(1 if pooling.get("pooling_mode_cls_token") else None)

    def embed(texts: Sequence[str]) -> Floats:
        try:
            outputs = network([tokenizer.encode(text) for text in texts])
        except Exception as error:
            raise unusable(model, error) from None
        return np.stack([tokens[pooled].mean(axis=0) for tokens in outputs])

    return embed


def _onnx(model: str, weights: Path) -> Network:
    """One text a run, one run a thread: there is no padding, and no text affects another's."""
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    try:
        session = onnxruntime.InferenceSession(weights, options, ["CPUExecutionProvider"])
    except Exception as error:
        raise unusable(model, error) from None
    wanted = {entry.name for entry in session.get_inputs()}

    def run(encoding: Any) -> Floats:
        ids = np.array([encoding.ids], np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": 0 * ids}
        return np.atleast_2d(session.run(None, {name: inputs[name] for name in wanted})[0][0])

    def run_all(encodings: Sequence[Any]) -> list[Floats]:
        with ThreadPoolExecutor(min(os.cpu_count() or 1, MOST_THREADS)) as threads:
            return list(threads.map(run, encodings))

    return run_all


def _torch(model: str, weights: Path) -> Network:
    require_extra(f"the model {model!r} has no ONNX file, so it")
    import torch

    required(model, ["config.json"], ADVICE)
    network, _ = load_network(model, weights.parent)

    def run_all(encodings: Sequence[Any]) -> list[Floats]:
        rows = [torch.tensor(encoding.ids, device=network.device) for encoding in encodings]
        pad, padding = torch.nn.utils.rnn.pad_sequence, network.config.pad_token_id or 0
        ids = pad(rows, batch_first=True, padding_value=padding)
        mask = pad([torch.ones_like(row) for row in rows], batch_first=True)
        states = network(input_ids=ids, attention_mask=mask).last_hidden_state.cpu().numpy()
        return [tokens[: len(row)] for tokens, row in zip(states, rows, strict=True)]

    return run_all
