"""Outlines from masks: PNG files of their photograph's size, with cracks pale on black."""

import io
from pathlib import Path

import numpy as np
from PIL import Image

from ..errors import UnreadableImage
from ..imaging.reading import strictly
from ..imaging.sources import read_bytes
from .lessons import CRACK, IGNORED, Outline, Shape, check_size

MOST_HUE_SPREAD = 0.2  # between the marked pixels, in any colour's share of the brightest one


def _levels(picture: Image.Image) -> np.ndarray:
    """The grey or RGB values. Of a mask painted on a clear layer, they are its opacity."""
    if picture.has_transparency_data:
        opacity = np.asarray(picture.convert("RGBA").getchannel("A"))
        if opacity.min() < opacity.max():
            return opacity
    return np.asarray(picture if picture.mode in ("1", "L", "I;16") else picture.convert("RGB"))


def _marked(path: Path, shape: Shape) -> np.ndarray:
    """True for the pixels above half of the brightest, so 0 and 1 do as well as 0 and 255."""
    what = f"its mask {path.name}"
    try:
        picture = Image.open(io.BytesIO(read_bytes(path)))
        check_size(what, picture.size[::-1], shape)
        with strictly():
            levels = _levels(picture)
    except (OSError, SyntaxError, Image.DecompressionBombError) as error:
        raise UnreadableImage(f"{what} is damaged, or is no picture") from error
    if levels.ndim == 2:
        return np.asarray(levels > levels.max() // 2) if levels.dtype != bool else levels
    brightness = np.maximum.reduce(levels.transpose(2, 0, 1))
    hues = levels[brightness > brightness.max() // 4][::7].astype(np.float32)
    if len(hues) and np.ptp(hues / hues.max(1, keepdims=True), axis=0).max() > MOST_HUE_SPREAD:
        raise UnreadableImage(f"{what} has several colours, so it is unclear which marks cracks")
    return np.asarray(brightness > brightness.max() // 2)


def read_masks(cracks: Path, ignored: Path | None, shape: Shape) -> Outline:
    """The outline of a photograph of this height and width. `ignored` marks what is unknown."""
    marked = _marked(cracks, shape)
    if np.count_nonzero(marked) > marked.size / 2:
        raise UnreadableImage(f"its mask {cracks.name} is mostly pale; cracks must be on black")
    labels = marked * np.uint8(CRACK)
    if ignored:
        labels[_marked(ignored, shape) & ~marked] = IGNORED
    return Outline(labels)
