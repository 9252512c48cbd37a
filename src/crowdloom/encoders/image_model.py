"""Image embeddings: a pretrained network's pooled output."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from crowdloom.data.arrays import Floats
from crowdloom.encoders.hub import required
from crowdloom.encoders.torch_models import load_network, require_extra, unusable

ENDINGS = r"(?i)\.(jpe?g|png|gif|bmp|webp|tiff?)$"
# Pillow reads more, but hands some of those to other programs.
FORMATS = ("JPEG", "PNG", "GIF", "BMP", "WEBP", "TIFF")
SIDE = 224
CROP = 0.875  # of the shorter side, as in the models' own evaluation
ADVICE = "--image-encoder takes a folder with a model that was downloaded elsewhere."


class UnreadableImageError(Exception):
    """Its arguments are the path and the reason."""


def load_image_model(model: str) -> Callable[[Sequence[str]], Floats]:
    require_extra("a column of images")
    import torch

    settings = required(model, ["preprocessor_config.json"], ADVICE)
    required(model, ["config.json"], ADVICE)
    network, untrained = load_network(model, required(model, ["model.safetensors"], ADVICE).parent)
    try:
        colours = json.loads(settings.read_bytes())
        mean, spread = (np.array(colours[key], np.float32) for key in ("image_mean", "image_std"))
    except (ValueError, KeyError) as error:
        raise unusable(model, error) from None
    # A classifier's file may have no pooling layer, which would then be random.
    has_pooler = not any(name.startswith("pooler.") for name in untrained)

    def embed(paths: Sequence[str]) -> Floats:
        pixels = (np.stack([_pixels(path) for path in paths]) / 255 - mean) / spread
        batch = torch.from_numpy(pixels).permute(0, 3, 1, 2).to(network.device)
        try:
            output = network(pixel_values=batch)
            vectors = output.pooler_output if has_pooler else output.last_hidden_state[:, 0]
            return vectors.flatten(1).cpu().numpy()
        except Exception as error:
            raise unusable(model, error) from None

    return embed


def _pixels(path: str) -> Floats:
    """The upright picture's central square, as SIDE × SIDE × 3 values from 0 to 255."""
    from PIL import Image, UnidentifiedImageError

    try:
        image = upright(Path(path), 2 * SIDE)
    except UnidentifiedImageError:
        raise UnreadableImageError(path, f"it is none of {', '.join(FORMATS)}") from None
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise UnreadableImageError(path, str(error)) from None
    x, y, half = image.width / 2, image.height / 2, min(image.size) * CROP / 2
    box = (x - half, y - half, x + half, y + half)
    return np.asarray(image.resize((SIDE, SIDE), Image.Resampling.BICUBIC, box), np.float32)


def upright(path: Path, side: int) -> Any:
    """The picture in colour, turned as its file says. A large JPEG is decoded at about `side`."""
    from PIL import Image, ImageOps

    with Image.open(path, formats=FORMATS) as file:
        file.draft("RGB", (side, side))
        return _in_colour(ImageOps.exif_transpose(file))


def _in_colour(image: Any) -> Any:
    """Pillow's own conversion turns 16-bit pictures white, and drawings on clear ground black."""
    from PIL import Image

    if image.mode.startswith(("I", "F")):
        levels = np.nan_to_num(np.asarray(image, float)).clip(0)
        image = Image.fromarray((levels * (255 / (levels.max() or 1))).astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("RGB")
