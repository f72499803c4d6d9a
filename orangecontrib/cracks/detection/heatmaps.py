"""Maps as pictures, on the one colour scale that a detector carries."""

import functools
import os
from collections.abc import Sequence

import numpy as np
from PIL import Image

from ..files import PathLike, picture_folder, replacing
from ..imaging.reading import read_image
from ..networks.cache import Computed
from ..progress import Progress, silent
from .detector import Detector
from .scoring import Scores, score

OPACITY = 0.6


@functools.cache
def palette() -> np.ndarray:
    """256 RGBA colours that grow lighter all the way, so that no hue needs telling apart."""
    from matplotlib import colormaps

    colours = colormaps["plasma"](np.arange(256), bytes=True)
    colours[:, 3] = np.minimum(np.arange(256) * 3, 255)  # cold concrete shows through
    return colours


def heat_levels(
    detector: Detector, heat: np.ndarray, image_shape: Sequence[int], shape: Sequence[int]
) -> np.ndarray:
    """Indices into the palette, `shape` pixels of them, for an upright image of `image_shape`."""
    backbone, sizing = detector.backbone, detector.sizing
    seen = [
        sizing.side if sizing.rule == "shrink" else n * sizing.scales[0] for n in image_shape[:2]
    ]
    levels = (detector.colours.position(heat / detector.threshold) * 255).astype(np.float32)
    # The image's corner, in cells of the map once that has a border of one cell.
    start = 1.5 - backbone.offset / backbone.stride
    box = (start, start, start + seen[1] / backbone.stride, start + seen[0] / backbone.stride)
    bordered = Image.fromarray(np.pad(levels, 1, mode="edge"))
    resized = bordered.resize((shape[1], shape[0]), Image.Resampling.BILINEAR, box)
    return np.asarray(resized.convert("L"))


def overlay(image: np.ndarray, levels: np.ndarray, opacity: float = OPACITY) -> np.ndarray:
    colours = (palette() * (1, 1, 1, opacity)).astype(np.uint8)
    picture, layer = Image.fromarray(image), Image.fromarray(colours[levels])
    picture.paste(layer, mask=layer)
    return np.asarray(picture)


def export_overlays(
    detector: Detector,
    paths: Sequence[PathLike],
    folder: PathLike,
    root: PathLike,
    opacity: float = OPACITY,
    progress: Progress = silent,
    use_cache: bool = True,
) -> Scores:
    """Score the images, and write each with its heatmap as `folder/<path below root>.jpg`."""
    claimed = picture_folder(folder)

    def save(found: Computed) -> None:
        path = paths[found.index]
        image = read_image(path)
        levels = heat_levels(detector, found.value, image.shape, image.shape)
        with replacing(claimed / f"{os.path.relpath(path, root)}.jpg") as scratch:
            Image.fromarray(overlay(image, levels, opacity)).save(scratch, quality=92)

    return score(detector, paths, progress, use_cache, save)
