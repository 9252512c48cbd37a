"""Tables to files. Output appears whole or not at all."""

import json
import tempfile
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import IO

import polars as pl

from crowdloom.data.vocabulary import is_plain
from crowdloom.errors import InputError, require
from crowdloom.formats.formulas import guard

Writer = Callable[[Path], None]


def write_csv(
    frames: pl.DataFrame | Iterable[pl.DataFrame],
    target: IO[bytes],
    raw_csv: bool = False,
    separator: str = ",",
) -> None:
    """One frame, or the chunks of a table that is too large to hold. Lists become JSON."""

    def cells(column: pl.Series) -> pl.Series:
        if not is_plain(column):
            texts = (None if c is None else json.dumps(c, default=str) for c in column.to_list())
            column = pl.Series(column.name, texts, pl.String)
        if raw_csv:
            return column
        column = column.rename(guard(pl.Series([column.name]))[0])
        textual = column.dtype in (pl.String, pl.Categorical, pl.Enum)
        return guard(column.cast(pl.String)) if textual else column

    for number, frame in enumerate([frames] if isinstance(frames, pl.DataFrame) else frames):
        guarded = pl.DataFrame(map(cells, frame))
        guarded.write_csv(target, separator=separator, include_header=number == 0)


def table_writer(frames: pl.DataFrame | Iterable[pl.DataFrame], raw_csv: bool = False) -> Writer:
    """Writes Parquet, TSV or CSV, by the ending of the path that it is given."""

    def write(path: Path) -> None:
        with path.open("wb") as file:
            if path.suffix.lower() != ".parquet":
                write_csv(frames, file, raw_csv, "\t" if path.suffix.lower() == ".tsv" else ",")
            elif isinstance(frames, pl.DataFrame):
                frames.write_parquet(file)
            else:
                _join_parquet(frames, file, path.parent)

    return write


def _join_parquet(frames: Iterable[pl.DataFrame], file: IO[bytes], folder: Path) -> None:
    """Polars cannot append to a Parquet file, but it can stream several into one."""
    with tempfile.TemporaryDirectory(dir=folder) as aside:
        parts = []
        for number, frame in enumerate(frames):
            parts.append(Path(aside, str(number)))
            frame.write_parquet(parts[-1], compression="lz4")
        pl.scan_parquet(parts, glob=False).sink_parquet(file)


def check_target(folder: Path, names: Iterable[str], inputs: Iterable[Path] = ()) -> None:
    """Refuse, before any work is done, output that cannot be placed or would replace an input."""
    require(folder.is_dir() or not folder.exists(), f"{folder}: this is a file, not a folder")
    existing = [path for path in inputs if path.exists()]
    for path in (folder / name for name in names):
        require(not path.is_dir(), f"{path}: this is a folder, not a file")
        require(
            not (path.exists() and any(path.samefile(given) for given in existing)),
            f"{path}: the output would replace this input. Write it somewhere else.",
        )


def refuse_existing(folder: Path, names: Iterable[str]) -> None:
    for path in (folder / name for name in names):
        require(
            not path.exists(),
            f"{path}: this file exists. Pick another folder, or replace it with --overwrite.",
        )


def write_files(folder: Path, writers: Mapping[str, Writer]) -> None:
    """Other files in the folder stay."""
    write_paths({folder / name: write for name, write in writers.items()})


def write_paths(writers: Mapping[Path, Writer]) -> None:
    """Write every file aside, then move them all in."""
    for path in writers:
        check_target(path.parent, [path.name])
    try:
        with ExitStack() as folders:
            drafts = {}
            for path, write in writers.items():
                path.parent.mkdir(parents=True, exist_ok=True)
                aside = tempfile.TemporaryDirectory(dir=path.parent, prefix=".writing-")
                drafts[path] = Path(folders.enter_context(aside), path.name)
                write(drafts[path])
            for path, draft in drafts.items():
                draft.replace(path)
    except OSError as error:
        raise InputError(f"{path.parent}: cannot write there: {error.strerror or error}") from None
