"""What the name of a column or a sheet says of it."""

import re

from crowdloom.data.vocabulary import fold

IDS = ("task", "item", "id", "task_id", "task id", "item_id", "item id")


def _words(words: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![a-z])({'|'.join(words.split())})(?![a-z])")


_GOLD = _words(r"gold golden (ground)?truth gt true[\s_]?label expected correct solution key")
_DERIVED = _words(
    "mean average avg median mode var variance sd std stdev sum totals? count range votes "
    "agree[a-z]* disagree[a-z]* consensus majority final adjudicat[a-z]* resolved result summary "
    "notes? comments? remarks? kappa alpha confidence certainty seconds time"
)
_DESIGN = re.compile(
    r"condition|batch|group|session|block|set|round|split|fold|version|order|index"
)


def is_gold(name: str) -> bool:
    return _GOLD.search(fold(name)) is not None


def is_derived(name: str) -> bool:
    """A sum of the answers, or a remark on them."""
    return _DERIVED.search(fold(name)) is not None


def is_no_rater(name: str) -> bool:
    return is_gold(name) or is_derived(name) or _DESIGN.fullmatch(fold(name)) is not None


def stem(name: str) -> str:
    """What rater1, Rater 2 and rater C share."""
    return re.sub(r"[\d\W_]+|\b[a-z]$", "", fold(name))
