"""Text to terms, in any language."""

import polars as pl

LONGEST_TEXT = 20_000  # characters; the rest is not read
PIECE = 4
PIECE_MARK = "…"

# Scripts that leave no spaces between words. Korean has spaces, but glues its endings on.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_WORD = rf"[\w--[_{_UNSPACED}]]{{1,60}}|\p{{Extended_Pictographic}}"

_FUNCTION_WORDS = """
    a about above after again against all also am an and any are aren as at be because been before
    being below between both but by can cannot could couldn d did didn do does doesn doing don down
    during each else even ever few for from further had has hasn have haven having he her here hers
    herself him himself his how however i if in into is isn it its itself just ll m may me might
    more most much must my myself no nor not now of off on once one only or other our ours out over
    own re s same shall she should shouldn since so some such t than that the their theirs them
    themselves then there these they this those though through thus to too under until up upon us ve
    very was wasn we were weren what when where whether which while who whom whose why will with
    within without won would wouldn yet you your yours yourself
"""
STOP_WORDS = _FUNCTION_WORDS.split()
# Those that are common in English and rare in other languages.
_ENGLISH = r"(?i)\b(the|and|of|to|that|with|this|for|you|it|are|is|not|be)\b"


def is_english(texts: pl.Series) -> bool:
    """Those few words are a fifth of English prose. Titles and keywords have fewer."""
    marks = texts.str.count_matches(_ENGLISH).sum()
    return float(marks) >= 0.008 * float(texts.str.len_chars().sum())


def terms_of(texts: pl.Series, pieces: bool) -> pl.DataFrame:
    """A `row` and `term` for each word, and for each character and pair in an unspaced script.

    With `pieces`, a word also gives its runs of four characters, which its inflections and
    compounds share. Those terms start with PIECE_MARK.
    """
    text = texts.str.slice(0, LONGEST_TEXT).str.normalize("NFKC").str.to_lowercase()
    frame = text.to_frame("term").with_row_index("row")
    term = pl.col("term")
    words, runs = (_found(frame, pattern) for pattern in (_WORD, f"[{_UNSPACED}]+"))
    terms = [words, _pieces(runs, 1), _pieces(runs, 2)]
    if pieces:
        spaced = words.filter(term.str.len_chars() > 2).with_columns(term=" " + term + " ")
        terms.append(_pieces(spaced, PIECE).with_columns(term=PIECE_MARK + term))
    return pl.concat(terms)


def _found(frame: pl.DataFrame, pattern: str) -> pl.DataFrame:
    return frame.with_columns(pl.col("term").str.extract_all(pattern)).explode("term").drop_nulls()


def _pieces(frame: pl.DataFrame, size: int) -> pl.DataFrame:
    """Every run of `size` characters in each term."""
    term = pl.col("term")
    starts = pl.int_ranges(0, term.str.len_chars().cast(pl.Int64) - size + 1)
    frame = frame.with_columns(start=starts).explode("start").drop_nulls()
    return frame.select("row", term.str.slice(pl.col("start"), size))
