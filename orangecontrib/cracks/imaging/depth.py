"""Converting 16-bit images to 8 bits.

Industrial cameras often use only the lowest 10 or 12 bits, so keeping the high byte gives black.
"""

import io
import sys
from typing import Any

import numpy as np
import tifffile
from PIL import Image
from PIL.ExifTags import Base

from ..errors import UnreadableImage

WHITE = 2**16 - 1
_OTHER_ORDER = {"16B": "16L", "16L": "16B", "16N": "16B" if sys.byteorder == "little" else "16L"}


def eight_bits(deep: np.ndarray) -> np.ndarray:
    """Convert 16-bit values to uint8 by keeping the highest eight of the bits in use.

    Pure white is ignored when the bits are counted, because it may be a no-data border.
    """
    brightest = deep.max(initial=0, where=deep < WHITE)
    bits = next(bits for bits in (8, 10, 12, 14, 16) if brightest < 2**bits)
    if bits < 16 and not (deep % 257).any():  # a dark 8-bit picture, saved with 16
        bits = 16
    return np.minimum(deep >> (bits - 8), 255).astype(np.uint8)


def _raw_mode(image: Any) -> str:
    """Pillow's name for how the file holds a pixel, such as "RGB;16B"."""
    args = image.tile[0].args if image.tile else ""
    return str(args[0] if isinstance(args, tuple) else args)


def _read_as(content: bytes, raw_mode: str) -> np.ndarray:
    image: Any = Image.open(io.BytesIO(content))
    image.tile = [
        tile._replace(args=(raw_mode, *tile.args[1:]) if type(tile.args) is tuple else raw_mode)
        for tile in image.tile
    ]
    return np.asarray(image)


def _planes(content: bytes, bands: int) -> np.ndarray:
    with tifffile.TiffFile(io.BytesIO(content)) as file:
        if file.pages.first.compression not in tifffile.TIFF.DECOMPRESSORS:
            raise UnreadableImage("its 16-bit bands are compressed apart; save it with 8 bits")
        return np.moveaxis(file.pages.first.asarray()[:bands], 0, -1)


def _is_dark(image: Image.Image) -> bool:
    counts = np.reshape(image.histogram(), (-1, 256))
    return not counts[:3, 64:255].any()


def _samples(image: Any, content: bytes) -> np.ndarray | None:
    """The full 16-bit values as (height, width, band); None if Pillow's 8 bits are good enough."""
    raw_mode, tags = _raw_mode(image), getattr(image, "tag_v2", {})
    bands, _, order = raw_mode.partition(";")
    if image.format == "PPM" and image.tile[0][::3] == ("ppm", ("RGB", WHITE)):
        shape = image.height, image.width, 3
        return np.ndarray(shape, ">u2", content, image.tile[0].offset)
    if tags.get(Base.PlanarConfiguration) == 2 and 16 in tags.get(Base.BitsPerSample, ()):
        garbled = not order  # Pillow takes uncompressed planes for 8-bit ones
        return _planes(content, len(image.mode)) if garbled or _is_dark(image) else None
    if order not in _OTHER_ORDER or not _is_dark(image):
        return None
    if bands == "LA":
        return _read_as(content, "RGBA").view(">u2")[..., [0, 0, 0, 1]]
    # Pillow keeps only the high byte. Naming the opposite byte order makes it keep the low one.
    high, low = (_read_as(content, f"{bands.upper()};{o}") for o in (order, _OTHER_ORDER[order]))
    return high.astype(np.uint16) << 8 | low


def deep_colour(image: Image.Image, content: bytes) -> Image.Image | None:
    """An 8-bit version of a 16-bit colour image that Pillow would read too dark or garbled.

    Returns None for any other image. `image` must be opened from `content` and not yet loaded.
    """
    if image.mode not in ("RGB", "RGBA") or image.format not in ("PNG", "TIFF", "PPM"):
        return None
    if (samples := _samples(image, content)) is None:
        return None
    seen = (samples[..., 3:] > 0) * np.uint8(255)
    return Image.fromarray(np.dstack([eight_bits(samples[..., :3]), seen]))
