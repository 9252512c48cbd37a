"""Small copies of local images, to embed in a page."""

import re
from base64 import b64encode
from io import BytesIO

from crowdloom.data.project import Content
from crowdloom.encoders.embedded import LARGEST_IMAGE, image_path, is_file
from crowdloom.encoders.image_model import ENDINGS, upright

SIDE = 200
ADDRESS = re.compile(r"[a-zA-Z][a-zA-Z0-9+.-]+:|[/\\]{2}")  # two slashes name another machine


def thumbnail(content: Content, cell: str) -> str | None:
    """A data URI, if the cell names an image file that can be read and Pillow is installed."""
    if not re.search(ENDINGS, cell[-8:]) or ADDRESS.match(cell):
        return None
    try:
        from PIL import Image
    except ImportError:
        return None
    path, small = image_path(content, cell), BytesIO()
    try:
        if not is_file(path) or path.stat().st_size > LARGEST_IMAGE:
            return None
        image = upright(path, SIDE)
        image.thumbnail((SIDE, SIDE))
        image.info.clear()  # a comment in the file would travel with the report
        image.save(small, "JPEG", quality=70)
    except OSError, ValueError, SyntaxError, Image.DecompressionBombError:
        return None
    return "data:image/jpeg;base64," + b64encode(small.getvalue()).decode()
