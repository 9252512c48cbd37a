"""Ids, labels and figures as the page shows them."""

import numpy as np
import polars as pl

from crowdloom.data.arrays import Ints
from crowdloom.data.vocabulary import as_text
from crowdloom.pipeline.outcome import Outcome

LONGEST_NAME = 60
TICKS = ("not ticked", "ticked")


def short(text: str, most: int = LONGEST_NAME) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def ends(name: str, most: int = LONGEST_NAME) -> str:
    """A long id loses its middle: addresses and paths tend to differ only at the end."""
    return name if len(name) <= most else f"{name[: most // 2 - 1]}…{name[-(most // 2) :]}"


def names(values: pl.Series) -> list[str]:
    return [ends(name) for name in as_text(values).fill_null("")]


def class_names(outcome: Outcome, codes: Ints | None = None) -> list[str]:
    """By default, of all classes."""
    classes = pl.Series(TICKS) if outcome.multi else outcome.first.classes.values
    return names(classes if codes is None else classes.gather(codes))


def percent(share: float | None, places: int = 0) -> str:
    """What is short of certain is not rounded up to it."""
    if share is None:
        return "–"
    nearly = 1 - 10.0 ** -(places + 2)
    return f"{nearly if nearly < share < 1 - 1e-12 else share:.{places}%}"


def signed(number: float, places: int = 0) -> str:
    return f"{number:+.{places}f}".replace("-", "−") if round(number, places) else "0"


def about(number: float) -> int:
    """To two significant digits, for a forecast."""
    return int(round(number, min(0, 1 - int(np.log10(max(number, 1))))))


def seconds_text(seconds: float) -> str:
    return f"{seconds:.1f} s" if seconds < 10 else f"{seconds:,.0f} s"
