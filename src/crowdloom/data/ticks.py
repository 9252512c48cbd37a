"""The ticked options of an answer, as the text of a JSON list."""

import json
import re
from collections.abc import Iterable

_QUOTED = r"'([^']*)'|\"([^\"]*)\""
_PYTHON_LIST = re.compile(rf"\[(?:(?:{_QUOTED})[,\s]*)+\]")


def ticks_text(options: Iterable[str]) -> str:
    return json.dumps(list(options), ensure_ascii=False)


def ticks_of(text: str) -> list[str] | None:
    """None if the text is no list of plain values, as JSON or Python spells it."""
    if not text.lstrip().startswith("[") or text.count("[") > 100:
        return None
    try:
        values = json.loads(text, parse_int=str, parse_float=str)
    except ValueError:
        if not _PYTHON_LIST.fullmatch(text.strip()):
            return None
        return [single or double for single, double in re.findall(_QUOTED, text)]
    if any(isinstance(value, list | dict) for value in values):
        return None
    return [v if isinstance(v, str) else json.dumps(v) for v in values if v is not None]
