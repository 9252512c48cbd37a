"""Any layout to the plain tables."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import polars as pl

from crowdloom.formats.frames import FrameKind
from crowdloom.formats.options import TableOptions
from crowdloom.formats.plain import PLAIN_TABLES, plain_tables
from crowdloom.formats.reading import TableLike, as_list
from crowdloom.formats.writing import refuse_existing, table_writer, write_files

CONVERTED_FILES = tuple(f"{name}.csv" for name in PLAIN_TABLES)


@dataclass(frozen=True, eq=False, repr=False)
class Conversion:
    """The plain tables, as the caller's kind of frame. One that the files do not hold is None."""

    _tables: dict[str, pl.DataFrame]
    summary: str
    _kind: FrameKind = field(default_factory=FrameKind)
    _raw_csv: bool = False

    @property
    def answers(self) -> Any:
        """task, worker, label; and question, question_type and seconds, where they apply."""
        return self._table("answers")

    @property
    def gold(self) -> Any:
        return self._table("gold")

    @property
    def tasks(self) -> Any:
        return self._table("tasks")

    @property
    def skipped(self) -> Any:
        """task and worker of the work that is no vote, with a blank label."""
        return self._table("skipped")

    @property
    def history(self) -> Any:
        """worker, task; and place and date, where they apply."""
        return self._table("history")

    @property
    def files(self) -> list[str]:
        return [f"{name}.csv" for name in self._tables]

    def save(self, folder: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """People's own tables often have these names, so none is replaced unless asked."""
        if not overwrite:
            refuse_existing(Path(folder), self.files)
        writers = (table_writer(table, self._raw_csv) for table in self._tables.values())
        write_files(Path(folder), dict(zip(self.files, writers, strict=True)))

    def __repr__(self) -> str:
        return self.summary

    def _table(self, name: str) -> Any:
        return self._kind.convert(self._tables[name]) if name in self._tables else None


def convert(files: TableLike | Sequence[TableLike], **reading: Any) -> Conversion:
    """Read exports, wide tables or workbooks, and give their plain tables.

    `reading` takes the keywords of `TableOptions`. Raises InputError for input that cannot be used.
    """
    options, given = TableOptions(**reading), as_list(files)
    tables, notes = plain_tables(given, options)
    return Conversion(tables, "\n".join(notes), FrameKind.of(given[0]), options.raw_csv)
