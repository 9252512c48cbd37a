"""The pretrained models that the user chose."""

from dataclasses import dataclass

TFIDF = "tfidf"
TEXT_MODEL = "Xenova/all-MiniLM-L6-v2"
MULTILINGUAL_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
IMAGE_MODEL = "facebook/dinov2-small"
PAPER_IMAGE_MODEL = "microsoft/resnet-50"  # in place of the paper's VGG-19


@dataclass(frozen=True)
class Models:
    """Each is a hub model's name or a folder, and `text` may be "tfidf". None is the default."""

    text: str | None = None
    image: str | None = None
