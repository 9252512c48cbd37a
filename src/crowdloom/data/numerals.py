"""Numbers as people write them, and the marks that stand for none."""

import polars as pl

GAPS = ["", "na", "n/a", "#n/a", "nan", "null", "none", "?", "-"]
_GAP = rf"(?i)^\s*({'|'.join(GAPS).replace('?', '[?]')})\s*$"


def without_gaps(text: pl.Series) -> pl.Series:
    return text.str.strip_chars().set(text.str.contains(_GAP).fill_null(False), None)


def in_thousands(text: pl.Series, group: str) -> pl.Series:
    """Of the cells that hold the mark `group`, which have it just where thousands would."""
    marked = text.filter(text.str.contains(group, literal=True))
    point = "," if group == "." else "."
    return marked.str.contains(rf"^[+-]?[1-9]\d{{0,2}}([{group}]\d{{3}})+([{point}]\d+)?$")


def parse_numbers(text: pl.Series, decimal_comma: bool, whole: bool = False) -> pl.Series:
    """Floats, and null for a cell that is no number.

    Without `decimal_comma`, 1,234 is read only if another cell shows that the comma marks
    thousands, or if the numbers are expected to be `whole`.
    """
    text = text.str.replace_all(r"\s(\d{3})", "$1")
    group, point = (".", ",") if decimal_comma else (",", ".")
    if in_thousands(text, group).all() and (
        decimal_comma or whole or text.str.contains(r",\d{3}[.,]").any()
    ):
        text = text.str.replace_all(group, "", literal=True)
    return text.str.replace(point, ".", literal=True).cast(pl.Float64, strict=False)
