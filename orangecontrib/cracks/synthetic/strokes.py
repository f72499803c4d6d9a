"""Noise and anti-aliased strokes, from which the synthetic cracks and marks are built."""

import numpy as np
from numpy.random import Generator
from PIL import Image
from scipy import ndimage


def log_uniform(rng: Generator, low: float, high: float) -> float:
    """A random number between `low` and `high` whose logarithm is uniformly distributed."""
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def wobble(rng: Generator, count: int, period: float) -> np.ndarray:
    """`count` values of piecewise linear noise, with knots about `period` samples apart."""
    knots = np.cumsum(rng.uniform(0.3, 1.7, int(count / period / 0.3) + 8)) * period - 2 * period
    return np.interp(np.arange(count), knots, rng.standard_normal(len(knots)))


def clouds(rng: Generator, shape: tuple[int, int], size: float) -> np.ndarray:
    """Smooth noise of `shape` (height, width), with blobs about `size` pixels wide.

    Its mean is about 0 and its standard deviation a little under 1.
    """
    height, width = shape
    coarse = rng.standard_normal((int(height / size) + 2, int(width / size) + 2), dtype=np.float32)
    return np.asarray(Image.fromarray(coarse).resize((width, height), Image.Resampling.BICUBIC))


def stroke(shape: tuple[int, int], path: np.ndarray, widths: np.ndarray) -> np.ndarray:
    """The share of each pixel, from 0 to 1, that a line covers, as an array (height, width).

    `path` holds closely spaced (x, y) points, and `widths` the width at each in pixels. Widths
    below one pixel give a fainter line.
    """
    height, width = shape
    reach = int(widths.max() / 2 + 1.5)
    keep = np.all((path > -reach) & (path < (width + reach, height + reach)), axis=1)
    step = max(1, reach // 3)  # wide discs overlap enough at a longer step
    path, widths = path[keep][::step], widths[keep][::step, None, None]
    around = np.arange(-reach, reach + 1)
    x, y = path[:, 0, None, None], path[:, 1, None, None]
    columns, rows = np.broadcast_arrays(
        np.rint(x).astype(int) + around, np.rint(y).astype(int) + around[:, None]
    )
    inside = np.maximum(widths, 1) / 2 + 0.5 - np.hypot(columns - x, rows - y)
    cover = (np.clip(inside, 0, 1) * np.minimum(widths, 1)).astype(np.float32)
    hit = (cover > 0) & (columns >= 0) & (columns < width) & (rows >= 0) & (rows < height)
    canvas = np.zeros(height * width, np.float32)
    np.maximum.at(canvas, rows[hit] * width + columns[hit], cover[hit])
    return canvas.reshape(shape)


def blur(plane: np.ndarray, sigma: float) -> np.ndarray:
    """Gaussian blur of a 2-D array, with `sigma` in pixels."""
    return ndimage.gaussian_filter(plane, sigma, truncate=3)


def shade(image: np.ndarray, gain: np.ndarray, tint: np.ndarray | float = 1.0) -> np.ndarray:
    """An 8-bit copy of the RGB `image` with its brightness multiplied by 1 + `gain` * `tint`.

    `gain` is (height, width), and darkens where negative. `tint` is one number, or one per channel.
    """
    factor = 1 + gain.astype(np.float32)[..., None] * np.float32(tint)
    return np.clip(image * factor + 0.5, 0, 255).astype(np.uint8)
