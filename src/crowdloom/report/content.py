"""A task's content, cut down to what a person can read at a glance."""

import re
from dataclasses import dataclass, field
from itertools import islice

import numpy as np

from crowdloom.data.arrays import Ints
from crowdloom.data.project import Content
from crowdloom.report.text import short
from crowdloom.report.thumbnails import thumbnail

MOST_FIELDS, MOST_IMAGES = 6, 2  # of a task
MOST_THUMBNAILS = 120  # of a page
LONGEST_TEXT, LONGEST_FIELD = 500, 160  # the longest field, and each of the others
MOST_NUMBERS = 12  # more are a machine's features, which tell a reader nothing
MOST_COLUMNS, MOST_ITEMS = 2000, 20
NUMBER = re.compile(r"[-+]?\d*[.,]?\d{1,20}(?:[eE][-+]?\d+)?")


@dataclass(frozen=True)
class Shown:
    """`fields` has names with their texts, and `images` names with data URIs."""

    fields: list[tuple[str, str]] = field(default_factory=list)
    images: list[tuple[str, str]] = field(default_factory=list)
    unshown: int = 0


class Gallery:
    """`tasks` has the task code of each row of the `content`."""

    def __init__(self, content: Content | None, tasks: Ints | None) -> None:
        self._content, self._tasks = content, tasks
        self._thumbnails_left = MOST_THUMBNAILS

    def of(self, task: int) -> Shown:
        content = self._content
        if content is None or self._tasks is None or not content.columns.width:
            return Shown()
        if not len(rows := np.flatnonzero(self._tasks == task)):
            return Shown()
        cells = islice(content.columns.row(int(rows[0]), named=True).items(), MOST_COLUMNS)
        texts = {name: text for name, cell in cells if (text := _text(cell))}
        unshown = len(texts) + max(content.columns.width - MOST_COLUMNS, 0)
        numbers = {name: text for name, text in texts.items() if NUMBER.fullmatch(text[:50])}
        words = [name for name in texts if name not in numbers]
        images: list[tuple[str, str]] = []
        for name in words:
            room = self._thumbnails_left and len(images) < MOST_IMAGES
            if room and (uri := thumbnail(content, texts[name])):
                images.append((short(texts[name]), uri))
                self._thumbnails_left -= 1
        longest = sorted(words, key=lambda name: -len(texts[name]))[:1]
        ranked = dict.fromkeys(
            [*longest, *words, *(numbers if len(numbers) <= MOST_NUMBERS else ())]
        )
        kept = set(islice(ranked, MOST_FIELDS))
        fields = [
            (short(name), short(text, LONGEST_TEXT if name in longest else LONGEST_FIELD))
            for name, text in texts.items()
            if name in kept
        ]
        return Shown(fields, images, unshown - len(fields))


def _text(cell: object) -> str:
    """Empty for what cannot be read."""
    if isinstance(cell, list):
        if len(cell) > MOST_NUMBERS and isinstance(cell[0], int | float):
            return f"{len(cell):,} numbers"
        return ", ".join(map(_text, cell[:MOST_ITEMS])) + ", …" * (len(cell) > MOST_ITEMS)
    if isinstance(cell, float):
        return f"{cell:.6g}" if cell % 1 else f"{cell:.15g}"
    return "" if cell is None or isinstance(cell, bytes) else str(cell).strip()
