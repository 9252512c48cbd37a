"""Finding a table's columns, and reading their cells as text."""

from collections.abc import Sequence

import polars as pl

from crowdloom.data.numerals import without_gaps
from crowdloom.data.project import Content
from crowdloom.data.vocabulary import as_text, fold, is_plain
from crowdloom.errors import InputError, require
from crowdloom.wording import quoted, some


def lacking(content: Content, names: Sequence[str]) -> list[str]:
    spelled = _spellings(content)
    return [name for name in names if fold(name) not in spelled]


def require_columns(content: Content, names: Sequence[str]) -> None:
    if absent := lacking(content, names):
        raise InputError(
            f"{content.name}: lacks the project's columns {some(absent)}; "
            f"it has {some(content.columns.columns) or 'no other than the task'}"
        )


def columns_of(content: Content, names: Sequence[str]) -> list[pl.Series]:
    """The columns with these names, whatever their case or outer spaces."""
    exact = dict(zip(content.columns.columns, content.columns.get_columns(), strict=True))
    loose = _spellings(content)
    return [exact[name if name in exact else loose[fold(name)]] for name in names]


def column_of(content: Content, name: str) -> pl.Series:
    """With nulls for NaN, which is how pandas reads an empty column of any kind."""
    (column,) = columns_of(content, [name])
    return column.fill_nan(None) if column.dtype.is_float() else column


def require_kind(content: Content, column: pl.Series, fits: bool, kind: str) -> None:
    require(
        fits or column.null_count() == len(column),
        f"{content.name}: column {quoted(column.name)} should hold {kind}, not {column.dtype}",
    )


def text_cells(content: Content, name: str, kind: str) -> pl.Series:
    """A column of text, in which each gap is null."""
    column = column_of(content, name)
    require_kind(content, column, is_plain(column) and not column.dtype.is_float(), kind)
    return without_gaps(as_text(column))


def folded(column: pl.Series) -> pl.Series:
    """What spellings of a category or feature share. Only a blank is a gap: "none" is a level."""
    text = as_text(column).str.normalize("NFKC").str.strip_chars().str.to_lowercase()
    return text.replace("", None)


def cell_error(content: Content, name: str, index: int, cause: str) -> InputError:
    return InputError(f"{content.name}, row {content.rows[index]}: column {quoted(name)} {cause}")


def _spellings(content: Content) -> dict[str, str]:
    return {fold(name): name for name in content.columns.columns}
