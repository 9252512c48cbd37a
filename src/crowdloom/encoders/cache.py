"""Embeddings kept by model and content, so that nothing is embedded twice."""

import os
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import numpy as np

from crowdloom.data.arrays import Floats

KEYS_A_QUERY = 500
WAIT_SECONDS = 10  # for another process's write

# The cache only saves time: if it is unwritable, locked or damaged, the run goes on without it.
_UNUSABLE = (OSError, sqlite3.Error)


def cache_folder() -> Path:
    chosen = os.environ.get("CROWDLOOM_CACHE")
    return Path(chosen or Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "crowdloom"))


def recall(keys: Sequence[bytes]) -> dict[bytes, Floats]:
    found: dict[bytes, Floats] = {}
    with suppress(*_UNUSABLE), _database() as database:
        for start in range(0, len(keys), KEYS_A_QUERY):
            some = keys[start : start + KEYS_A_QUERY]
            query = f"SELECT key, vector FROM embeddings WHERE key IN ({','.join('?' * len(some))})"
            for key, vector in database.execute(query, some):
                found[key] = np.frombuffer(vector, "<f4")
    return found


def remember(vectors: Mapping[bytes, Floats]) -> None:
    rows = [(key, vector.astype("<f4").tobytes()) for key, vector in vectors.items()]
    with suppress(*_UNUSABLE), _database() as database, database:
        database.executemany("INSERT OR IGNORE INTO embeddings VALUES (?, ?)", rows)


@contextmanager
def _database() -> Iterator[sqlite3.Connection]:
    folder = cache_folder().expanduser()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with closing(sqlite3.connect(folder / "embeddings-1.sqlite", timeout=WAIT_SECONDS)) as database:
        database.execute(
            "CREATE TABLE IF NOT EXISTS embeddings (key BLOB PRIMARY KEY, vector BLOB NOT NULL)"
        )
        yield database
