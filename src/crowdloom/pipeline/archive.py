"""Saved models: each is one NumPy archive of arrays and JSON. Nothing in it is pickled or run."""

import json
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np
import polars as pl

from crowdloom.errors import InputError, require

FORMAT_VERSION = 1


def write_archive(path: Path, about: Mapping[str, Any], arrays: Mapping[str, Any]) -> None:
    text = json.dumps({"format_version": FORMAT_VERSION, **about})
    with path.open("wb") as file:
        np.savez(file, allow_pickle=False, about=np.frombuffer(text.encode(), np.uint8), **arrays)


@contextmanager
def opened(path: Path) -> Iterator[tuple[Mapping[str, Any], Mapping[str, Any]]]:
    """The JSON and the arrays. Whatever goes wrong in using them is reported as damage."""
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as arrays:
            about = json.loads(arrays["about"].tobytes())
            require(
                about["format_version"] <= FORMAT_VERSION,
                f"{path}: saved by a newer Crowdloom; upgrade to open it",
            )
            yield about, arrays
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}") from None
    except (
        zipfile.BadZipFile,
        AttributeError,
        LookupError,
        TypeError,
        ValueError,
        EOFError,
        RuntimeError,  # a flipped bit can make a zip file look encrypted
        TokenError,
        pl.exceptions.PolarsError,
    ):
        raise InputError(f"{path}: not a Crowdloom model, or a damaged one") from None
