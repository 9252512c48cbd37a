"""Fitted objects as JSON and arrays. Only the listed dataclasses can come back, so no code runs."""

import io
from collections.abc import Mapping, MutableMapping, Sequence
from dataclasses import fields
from typing import Any

import numpy as np
import polars as pl
from scipy.sparse import csr_array


def pack(value: Any, name: str, arrays: MutableMapping[str, Any]) -> Any:
    """The value as JSON. Its arrays go into `arrays`, under names that start with `name`."""
    if isinstance(value, np.generic):
        return value.item()
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, tuple):
        return [pack(part, f"{name}.{place}", arrays) for place, part in enumerate(value)]
    if isinstance(value, np.ndarray):
        arrays[name] = value
        return {"array": name}
    if isinstance(value, pl.Series):
        return {"column": pack(value.to_frame("id"), name, arrays)}
    if isinstance(value, pl.DataFrame):
        return {"table": pack(to_parquet(value), name, arrays)}
    if isinstance(value, csr_array):
        return {
            "sparse": pack((value.data, value.indices, value.indptr, value.shape), name, arrays)
        }
    given = (
        value
        if isinstance(value, dict)
        else {f.name: getattr(value, f.name) for f in fields(value)}
    )
    packed = {key: pack(part, f"{name}.{key}", arrays) for key, part in given.items()}
    return {"type": type(value).__name__, "fields": packed}


def unpack(packed: Any, arrays: Mapping[str, Any], types: Sequence[type]) -> Any:
    if isinstance(packed, list):
        return tuple(unpack(part, arrays, types) for part in packed)
    if not isinstance(packed, dict):
        return packed
    if "array" in packed:
        return arrays[packed["array"]]
    if "column" in packed:
        return unpack(packed["column"], arrays, types)["id"]
    if "table" in packed:
        return from_parquet(unpack(packed["table"], arrays, types))
    if "sparse" in packed:
        *parts, shape = unpack(packed["sparse"], arrays, types)
        matrix = csr_array(tuple(parts), shape=shape)
        matrix.check_format()  # SciPy's kernels trust the indices
        return matrix
    kind = {known.__name__: known for known in (dict, *types)}[packed["type"]]
    return kind(**{key: unpack(part, arrays, types) for key, part in packed["fields"].items()})


def to_parquet(frame: pl.DataFrame) -> Any:
    """An array of Parquet bytes, which keep the ids' type, be it text, number or date."""
    buffer = io.BytesIO()
    frame.write_parquet(buffer)
    return np.frombuffer(buffer.getvalue(), np.uint8)


def from_parquet(array: Any) -> pl.DataFrame:
    return pl.read_parquet(array.tobytes())
