"""Small pieces of the messages that users read."""

from collections.abc import Sequence


def counted(number: int, noun: str, plural: str | None = None) -> str:
    """For instance "1 task" and "1,200 tasks"."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def quoted(value: object) -> str:
    """A user's text, shortened, with control characters escaped so a terminal only shows them."""
    text = str(value)
    return repr(text if len(text) <= 40 else text[:39] + "…")


def some(values: Sequence[object], most: int = 8) -> str:
    """The first few values, quoted, and how many more there are."""
    shown = ", ".join(map(quoted, values[:most]))
    return shown if len(values) <= most else f"{shown} and {len(values) - most:,} more"
