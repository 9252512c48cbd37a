"""A platform's column names, after a spreadsheet has changed their case or added spaces."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Spelling:
    """A name that ends in * is the start of several, and one that starts with * their end."""

    names: Mapping[str, str]

    @classmethod
    def of(cls, names: Iterable[str]) -> Spelling:
        return cls({name.lower(): name for name in names})

    def __call__(self, given: str) -> str:
        given = given.strip()
        lower = given.lower()
        if lower in self.names:
            return self.names[lower]
        for key, name in self.names.items():
            if key.endswith("*") and lower.startswith(key[:-1]):
                return name[:-1] + given[len(key) - 1 :]
            if key.startswith("*") and lower.endswith(key[1:]):
                return given[: 1 - len(key)] + name[1:]
        return given
