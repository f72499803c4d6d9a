"""Maps as pictures, on the one colour scale that a detector carries."""

import functools
from collections.abc import Sequence

import numpy as np
from PIL import Image

from ..execution.runner import CACHED, Computed, RunOptions
from ..files import PathLike
from ..imaging.picture_files import PictureFiles
from ..progress import Progress, silent
from .detector import Detector
from .scoring import Scores, score

OPACITY = 0.6
Box = tuple[float, float, float, float]
"""Left, top, right and bottom, in pixels."""


@functools.cache
def palette() -> np.ndarray:
    """The heatmap's colours as RGBA bytes with shape (256, 4), from cold to hot.

    Lightness rises all the way, so that the scale can be read without telling hues apart.
    """
    from matplotlib import colormaps

    colours = colormaps["plasma"](np.arange(256), bytes=True)
    colours[:, 3] = np.minimum(np.arange(256) * 3, 255)  # cold concrete shows through
    return colours


def resampled(
    detector: Detector, cells: np.ndarray, image_shape: Sequence[int], shape: Sequence[int]
) -> np.ndarray:
    """A map interpolated to `shape`, so that it lines up with an upright image of `image_shape`.

    Both shapes are (rows, columns).
    """
    backbone, sizing = detector.backbone, detector.sizing
    seen = [
        sizing.side if sizing.rule == "shrink" else n * sizing.scales[0] for n in image_shape[:2]
    ]
    # The image's corner, in cells of the map once that has a border of one cell.
    start = 1.5 - backbone.offset / backbone.stride
    box = (start, start, start + seen[1] / backbone.stride, start + seen[0] / backbone.stride)
    bordered = Image.fromarray(np.pad(cells, 1, mode="edge"))
    return np.asarray(bordered.resize((shape[1], shape[0]), Image.Resampling.BILINEAR, box))


def heat_levels(
    detector: Detector, heat: np.ndarray, image_shape: Sequence[int], shape: Sequence[int]
) -> np.ndarray:
    """The heat as indices into the palette (0 to 255), resampled to `shape` (rows, columns)."""
    levels = (detector.colours.position(heat / detector.threshold) * 255).astype(np.uint8)
    return resampled(detector, levels, image_shape, shape)


def hot_spots(detector: Detector, heat: np.ndarray, image_shape: Sequence[int]) -> list[Box]:
    """A box around each region with heat above the threshold, the greatest total heat first."""
    from scipy import ndimage

    spots, count = ndimage.label(ndimage.maximum_filter(heat > detector.threshold, 3))
    sums = np.bincount(spots.ravel(), heat.ravel())[1:]
    tall, wide = np.divide(image_shape[:2], heat.shape).tolist()
    boxes = [
        (x.start * wide, y.start * tall, x.stop * wide, y.stop * tall)
        for y, x in ndimage.find_objects(spots, count)
    ]
    return [boxes[spot] for spot in np.argsort(-sums)]


def overlay(image: np.ndarray, levels: np.ndarray, opacity: float = OPACITY) -> np.ndarray:
    """An RGB image with the heatmap on top. `levels` is from `heat_levels`; `opacity` is 0 to 1."""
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
    run_options: RunOptions = CACHED,
) -> Scores:
    """Score the images, and write each with its heatmap as `folder/<path below root>.jpg`."""
    files = PictureFiles(folder, root, paths, ".jpg")

    def save(found: Computed) -> None:
        path, image = paths[found.index], found.source.original
        levels = heat_levels(detector, found.value, image.shape, image.shape)
        files.save(path, Image.fromarray(overlay(image, levels, opacity)), quality=92)

    return score(detector, paths, progress, run_options, save)
