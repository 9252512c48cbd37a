"""Tables to files. Output appears whole or not at all."""

import tempfile
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import IO

import polars as pl

from crowdloom.errors import InputError, require
from crowdloom.formats.formulas import guard

Writer = Callable[[Path], None]


def write_csv(
    frame: pl.DataFrame, target: Path | IO[bytes], raw_csv: bool = False, separator: str = ","
) -> None:
    def cells(column: pl.Series) -> pl.Series:
        return guard(column) if column.dtype == pl.String and not raw_csv else column

    pl.DataFrame(map(cells, frame)).write_csv(target, separator=separator)


def table_writer(frame: pl.DataFrame, raw_csv: bool = False) -> Writer:
    """Writes Parquet, TSV or CSV, by the ending of the path that it is given."""

    def write(path: Path) -> None:
        with path.open("wb") as file:
            if path.suffix.lower() == ".parquet":
                frame.write_parquet(file)
            else:
                write_csv(frame, file, raw_csv, "\t" if path.suffix.lower() == ".tsv" else ",")

    return write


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


def write_files(folder: Path, writers: Mapping[str, Writer]) -> None:
    """Write every file aside, then move them all in. Other files in the folder stay."""
    check_target(folder, writers)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder, prefix=".writing-") as aside:
            for name, write in writers.items():
                write(Path(aside, name))
            for name in writers:
                Path(aside, name).replace(folder / name)
    except OSError as error:
        raise InputError(f"{folder}: cannot write there: {error.strerror or error}") from None
