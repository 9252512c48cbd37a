"""The pretrained models that the user chose."""

from dataclasses import dataclass

TFIDF = "tfidf"


@dataclass(frozen=True)
class Models:
    """Each is a hub model's name or a folder, and `text` may be "tfidf". None is the default."""

    text: str | None = None
    image: str | None = None
