"""What each column of a tasks table holds."""

from enum import Enum

import polars as pl

from crowdloom.data.numerals import without_gaps
from crowdloom.data.project import Content
from crowdloom.data.vocabulary import fold, is_plain
from crowdloom.encoders.cells import folded
from crowdloom.encoders.columns import MOST_LEVELS
from crowdloom.encoders.embedded import image_path, is_file
from crowdloom.encoders.identifiers import text_repeats_id
from crowdloom.encoders.image_model import ENDINGS
from crowdloom.encoders.numerals import DATE, NUMBER
from crowdloom.encoders.vectors import VECTOR, as_lists, is_list

SAMPLE = 1000  # cells, spread evenly, that decide a column's kind
LONGEST_LEVEL = (4, 40)  # mean words and characters
_CODE = r"^[[:alnum:]_:/.+=-]*[0-9][[:alnum:]_:/.+=-]*$"
_OTHER_DATE = r"^\d\d?[./-]\d\d?[./-]\d{4}\b[\d:. APMapm]*$"  # day or month may come first
_ADDRESS = r"^[a-zA-Z][a-zA-Z0-9]+://"


class Kind(Enum):
    """The values are as the summary has them. Those from ID on are left out."""

    NUMBER = "Numbers"
    DATE = "Dates, read as numbers"
    CATEGORY = "Categories"
    TEXT = "Text"
    FEATURES = "Yes/no features"
    VECTOR = "Vectors"
    IMAGE = "Images"
    ID = "Left out, as they only repeat the id or count the rows"
    CODE = "Left out, as they hold codes that hardly repeat"
    OTHER_DATE = "Left out, as dates must be written as in 2026-01-31"
    CONSTANT = "Left out, as they are empty or never vary"
    ADDRESS = "Left out, as images are read from files and never downloaded"
    LOST = "Left out, as none of their image files was found"
    OTHER = "Left out, as they are nested or binary"


def survey(content: Content) -> dict[str, Kind]:
    """Columns of numbers are looked at more closely once they are parsed."""
    return {column.name: _kind(content, column) for column in content.columns}


def _kind(content: Content, column: pl.Series) -> Kind:
    kind = column.dtype
    if kind.is_float():
        return Kind.NUMBER
    if column.null_count() == len(column):
        return Kind.CONSTANT
    if isinstance(kind, pl.Object | pl.Binary | pl.Struct | pl.BaseExtension):
        return Kind.OTHER
    if is_list(column):
        return _list_kind(column)
    if isinstance(kind, pl.Date | pl.Datetime):
        return Kind.DATE
    is_long_form = content.columns.width == 1 and fold(column.name) == "feature"
    if not is_long_form and (kind.is_numeric() or kind.is_temporal() or kind == pl.Boolean):
        return Kind.NUMBER
    found = _text_kind(content, column.cast(pl.String))
    # The long form, where no task happens to have a second feature.
    return Kind.FEATURES if is_long_form and _are_names(found, column) else found


def _are_names(found: Kind, column: pl.Series) -> bool:
    sample = _sample(column).cast(pl.String)
    if found == Kind.NUMBER:
        return sample.str.contains(r"^\s*\d+\s*$").all()
    return found in (Kind.CATEGORY, Kind.CODE) or (found == Kind.TEXT and _is_short(sample))


def _is_short(sample: pl.Series) -> bool:
    words, characters = sample.str.count_matches(r"\S+").sum(), sample.str.len_chars().sum()
    return words <= LONGEST_LEVEL[0] * len(sample) and characters <= LONGEST_LEVEL[1] * len(sample)


def _list_kind(column: pl.Series) -> Kind:
    lists = as_lists(_sample(column))
    if not is_plain(cells := lists.explode()):
        return Kind.OTHER
    inner, lengths = cells.dtype, lists.list.len()
    if not lengths.sum() or lists.n_unique() == 1 == column.drop_nulls().n_unique():
        return Kind.CONSTANT
    # Whole numbers in lists of many lengths are the ids of features.
    even = lengths.filter(lengths > 0).n_unique() == 1
    is_vector = inner.is_float() or (even and (inner.is_numeric() or inner == pl.Boolean))
    return Kind.VECTOR if is_vector else Kind.FEATURES


def _text_kind(content: Content, column: pl.Series) -> Kind:
    """Most cells decide, so that a stray one is reported and does not change the kind."""
    sample = _sample(column)
    if sample.cast(pl.Float64, strict=False).null_count() == 0:
        return Kind.NUMBER
    if (sample := without_gaps(sample).drop_nulls()).is_empty():
        sample = _sample(without_gaps(column))

    def mostly(pattern: str) -> bool:
        return sample.str.contains(pattern).sum() > len(sample) / 2

    for kind, pattern in ((Kind.NUMBER, NUMBER), (Kind.DATE, DATE), (Kind.OTHER_DATE, _OTHER_DATE)):
        if mostly(pattern):
            return Kind.CATEGORY if kind == Kind.NUMBER and _has_named_levels(sample) else kind
    cells = without_gaps(column)
    if mostly(ENDINGS) and not mostly(_ADDRESS):
        found = any(is_file(image_path(content, cell)) for cell in sample)
        if found or not mostly(r"(\s\S+){4}"):  # a sentence may end in a file's name
            return Kind.IMAGE if found else Kind.LOST
    levels = folded(column).drop_nulls()
    if sample.is_empty() or (n_levels := levels.n_unique()) == 1:
        return Kind.CONSTANT
    if mostly(VECTOR):
        return Kind.VECTOR
    if text_repeats_id(cells, content.ids):
        return Kind.ID
    if mostly(ENDINGS) and mostly(_ADDRESS):
        return Kind.ADDRESS
    numbered = sample.str.replace_all(r"\d+", "0").n_unique() == 1 < sample.n_unique()
    codes = numbered or (mostly(_CODE) and not mostly(_ADDRESS))
    if _is_short(sample) and n_levels <= len(levels) / 2 and (codes or n_levels <= MOST_LEVELS):
        return Kind.CATEGORY
    return Kind.CODE if codes else Kind.TEXT


def _has_named_levels(sample: pl.Series) -> bool:
    """Sizes such as 38, 40 and XL: few values, of which the words are too common to be slips."""
    words = len(sample.filter(~sample.str.contains(NUMBER)))
    return words >= max(3, len(sample) / 20) and sample.n_unique() <= min(30, len(sample) / 4)


def _sample(column: pl.Series) -> pl.Series:
    filled = column.drop_nulls()
    return filled.gather_every(1 + len(filled) // SAMPLE)
