"""Keep users' text from running as a formula when a CSV file is opened in a spreadsheet."""

import polars as pl

# Apostrophes already there are part of the pattern, so that stripping undoes guarding exactly.
_FORMULA = r"^'*(\s*[=+\-@]|[\t\r])"
_NUMBER = r"^'*[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"


def guard(cells: pl.Series) -> pl.Series:
    risky = _risky(cells)
    return ("'" + cells).zip_with(risky, cells).rename(cells.name) if risky.any() else cells


def unguard(cells: pl.Series) -> pl.Series:
    marked = cells.str.starts_with("'")
    if not marked.any():
        return cells
    return cells.str.slice(1).zip_with(marked.fill_null(False) & _risky(cells), cells)


def _risky(cells: pl.Series) -> pl.Series:
    risky = cells.str.contains(_FORMULA).fill_null(False)
    return risky & ~cells.str.contains(_NUMBER) if risky.any() else risky
