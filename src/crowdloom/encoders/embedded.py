"""A column of text or images, as a pretrained model's vectors."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Literal

import numpy as np

from crowdloom.data.arrays import Floats, unit_rows
from crowdloom.data.project import Content
from crowdloom.data.views import View
from crowdloom.driver.progress import track
from crowdloom.encoders.cache import recall, remember
from crowdloom.encoders.cells import cell_error, text_cells
from crowdloom.encoders.hub import full_name, version
from crowdloom.encoders.image_model import UnreadableImageError, load_image_model
from crowdloom.encoders.text_model import load_text_model
from crowdloom.encoders.vectors import embedding_view
from crowdloom.errors import InputError, require

Medium = Literal["text", "images"]

BATCH = 32
LONGEST_TEXT = 4000  # characters, which is more than a model's tokens cover
LARGEST_IMAGE = 256 << 20


@dataclass(frozen=True, eq=False)
class Embedded:
    column: str
    medium: Medium
    model: str
    width: int
    names = None

    @classmethod
    def fit(
        cls, content: Content, column: str, medium: Medium, model: str
    ) -> tuple[Embedded, View]:
        unsized = cls(column, medium, full_name(model), 0)
        view = unsized.encode(content)
        return replace(unsized, width=view.values.shape[1]), view

    @property
    def columns(self) -> tuple[str, ...]:
        return (self.column,)

    def check(self, content: Content) -> None:
        self._items(content)

    def encode(self, content: Content) -> View:
        items = self._items(content)
        try:
            vectors = self._vectors(sorted({item for item in items if item is not None}))
        except UnreadableImageError as error:
            path, reason = error.args
            raise self._unreadable(content, items.index(path), path, reason) from None
        width = len(next(iter(vectors.values()))) if vectors else self.width
        require(self.width in (0, width), f"the model {self.model!r} has changed since the fit")
        values = np.zeros((len(items), width), np.float32)
        for index, item in enumerate(items):
            if item is not None:
                values[index] = vectors[item]
        return embedding_view(self.column, values)

    def _items(self, content: Content) -> list[str | None]:
        """Each row's text, or the path of its image."""
        cells = text_cells(content, self.column, self.medium)
        if self.medium == "text":
            return cells.str.slice(0, LONGEST_TEXT).to_list()
        paths = [cell and str(image_path(content, cell)) for cell in cells]
        for index, path in enumerate(paths):
            if path and not is_file(Path(path)):
                raise self._unreadable(content, index, path, "there is no such file")
            if path and Path(path).stat().st_size > LARGEST_IMAGE:
                raise self._unreadable(content, index, path, "it is over the limit of 256 MiB")
        return paths

    def _vectors(self, items: list[str]) -> dict[str, Floats]:
        """The model is loaded only if the cache lacks something."""
        model = version(self.model)
        salt = hashlib.sha256(f"{self.medium} {model}".encode()).digest()
        read = str.encode if self.medium == "text" else _file_bytes
        keys = {item: hashlib.sha256(salt + read(item)).digest() for item in items}
        vectors = recall(list(keys.values()))
        # By length, so that a batch needs little padding.
        new = sorted((item for item in items if keys[item] not in vectors), key=len)
        with track(f"Embedding {self.medium}", len(new)) as advance:
            for start in range(0, len(new), BATCH):
                batch = new[start : start + BATCH]
                rows = unit_rows(_loaded(self.medium, self.model, model)(batch))
                made = {keys[item]: row for item, row in zip(batch, rows, strict=True)}
                remember(made)  # at once, so that an interrupted run loses little
                vectors |= made
                for _ in batch:
                    advance()
        return {item: vectors[key] for item, key in keys.items()}

    def _unreadable(self, content: Content, index: int, path: str, reason: str) -> InputError:
        cause = f"names the image {path[-300:]!r}, which cannot be read: {reason}"
        return cell_error(content, self.column, index, cause)


def image_path(content: Content, cell: str) -> Path:
    """A table made on Windows has backslashes."""
    return content.folder / cell.replace("\\", "/")


def is_file(path: Path) -> bool:
    try:
        return path.is_file()
    except OSError:  # such as a name that is too long
        return False


def _file_bytes(path: str) -> bytes:
    try:
        return Path(path).read_bytes()
    except OSError as error:
        raise UnreadableImageError(path, error.strerror) from None


@lru_cache(maxsize=2)
def _loaded(medium: Medium, model: str, _version: str) -> Callable[[Sequence[str]], Floats]:
    return load_text_model(model) if medium == "text" else load_image_model(model)
