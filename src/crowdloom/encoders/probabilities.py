"""Columns that hold a model's class probabilities, such as p_cat and p_dog."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from crowdloom.data.arrays import Floats, Ints
from crowdloom.data.project import Content
from crowdloom.data.views import View
from crowdloom.encoders.cells import cell_error, lacking
from crowdloom.encoders.numerals import number_matrix

ROUNDING = 0.05  # how far from 1 a row may sum
LONGEST_NAME = 200
_PIECE = re.compile(r"\d+|[A-Z]?[^\W\d_A-Z]+|[A-Z]+(?![a-z])|.", re.DOTALL)


@dataclass(frozen=True, eq=False)
class Probabilities:
    """`classes` has each column's class. `whole` is 1, or 100 for percentages."""

    name: str
    columns: tuple[str, ...]
    classes: Ints
    n_classes: int
    whole: float
    names = None

    def check(self, content: Content) -> None:
        self.encode(content)

    def encode(self, content: Content) -> View:
        """Classes without a value share what is left. A table without the columns has only gaps."""
        values = np.full((self.n_classes, len(content.rows)), np.nan)
        if not lacking(content, self.columns):
            given = number_matrix(content, self.columns) / self.whole
            if len(outside := np.argwhere((given < 0) | (given > 1 + 1e-6))):
                place, index = map(int, outside[0])
                cause = f"should hold a probability, from 0 to {self.whole:g}"
                raise cell_error(content, self.columns[place], index, cause)
            values[self.classes] = given
        gaps = np.isnan(values)
        left = (1 - np.nansum(values, axis=0)).clip(0) / gaps.sum(axis=0).clip(1)
        values = np.where(gaps, left, values)
        mass = values.sum(axis=0)
        known = ~gaps.all(axis=0) & (mass > 0)
        values *= known / np.where(known, mass, 1)
        return View(self.name, "probabilities", np.ascontiguousarray(values.T, np.float32), known)


def find_probabilities(
    content: Content, numbers: Sequence[str], classes: Sequence[str]
) -> list[Probabilities]:
    """One for each prefix and suffix that goes with all the classes, or with one of two."""
    codes = {_key(re.sub(r"(?<=\d)\.0+$", "", name)): code for code, name in enumerate(classes)}
    families: dict[tuple[str, str], dict[int, str]] = defaultdict(dict)
    for name in numbers if len(classes) > 1 else ():
        for prefix, middle, suffix in _splits(name):
            if (code := codes.get(_key(middle))) is not None:
                families[prefix, suffix][code] = name
    numbered = all(key.lstrip("-").isdigit() for key in codes)
    found, free = [], set(numbers)
    for (prefix, suffix), family in sorted(families.items(), key=lambda f: (-len(f[1]), f[0])):
        columns = tuple(family[code] for code in sorted(family))
        if not free.issuperset(columns) or len(classes) not in (len(family), 2):
            continue
        # With numbered classes, f0 and f1 may be no more than the first of many features.
        sibling = re.compile(rf"{re.escape(prefix)}\d+{re.escape(suffix)}").fullmatch
        if numbered and any(sibling(name.strip()) for name in set(numbers).difference(columns)):
            continue
        if whole := _whole(number_matrix(content, columns), must_sum=numbered):
            free.difference_update(columns)
            name = columns[0] if len(columns) == 1 else f"{prefix}*{suffix}"
            name = "probabilities" if name == "*" else name
            places = np.array(sorted(family))
            found.append(Probabilities(name, columns, places, len(classes), whole))
    return found


def _whole(values: Floats, must_sum: bool) -> float | None:
    """What stands for certainty among columns × tasks, if these are probabilities at all."""
    present = values[~np.isnan(values)]
    if len(present) == 0 or present.min() < 0 or present.min() == present.max():
        return None
    if len(values) == 1:  # a yes/no column, such as has_cat, is no model
        return 1.0 if present.max() <= 1 and (present % 1).any() else None
    sums = np.nansum(values, axis=0)
    for whole in (1.0, 100.0):
        summing = np.mean(np.abs(sums[sums > 0] / whole - 1) <= ROUNDING) > 0.5
        if present.max() <= whole * (1 + 1e-6) and (summing or (whole == 1 and not must_sum)):
            return whole
    return None


def _splits(name: str) -> Iterator[tuple[str, str, str]]:
    """Each way to cut a name in three without cutting a word or a number."""
    name = name.strip()[:LONGEST_NAME]
    cuts = [0, *(piece.end() for piece in _PIECE.finditer(name))]
    return ((name[:start], name[start:stop], name[stop:]) for start, stop in combinations(cuts, 2))


def _key(name: str) -> str:
    """Headers often spell "not spam" as not_spam. A minus sign is kept."""
    key = name.casefold()
    return key[:1] + key[1:].replace(" ", "_").replace("-", "_")
