"""Cracks drawn into photographs of uncracked concrete, with their exact masks."""

import numpy as np
from numpy.random import Generator
from scipy import ndimage

from .strokes import blur, clouds, log_uniform, shade, stroke, wobble

STEP = 0.6  # pixels between points of a path
WIDE_SHARE = 0.18  # the probability that `draw_crack` draws a wide crack
OPEN_WIDTH = 4  # pixels; a wider crack gets broken edges and rubble


def crack_path(
    rng: Generator, centre: np.ndarray, angle: float, length: float, scale: float = 1
) -> np.ndarray:
    """An (n, 2) array of (x, y) points on a random line that is jagged like a fracture.

    The line passes through `centre` (x, y) at `angle` radians from the x axis, and spans `length`
    pixels. A larger `scale` makes its bends larger.
    """
    count = max(int(length / STEP), 8)
    along = (np.arange(count) - count / 2) * STEP
    roughness = rng.uniform(0.08, 0.35)
    waves = [
        wobble(rng, count, period / STEP) * period**0.85
        for period in np.array([3, 8, 22, 70]) * scale
    ]
    across = np.sum(waves, axis=0) * roughness * scale**0.4
    across = across - across[count // 2]
    cos, sin = np.cos(angle), np.sin(angle)
    return centre + np.stack([along * cos - across * sin, along * sin + across * cos], axis=1)


def _placement(rng: Generator, shape: tuple[int, int]) -> tuple[np.ndarray, float, float]:
    """A random crack's centre (x, y), angle in radians and length in pixels."""
    size = np.array(shape[::-1], float)
    centre, angle = rng.uniform(0.05, 0.95, 2) * size, rng.uniform(0, np.pi)
    if rng.random() < 0.2:  # tiles cut many cracks so that only a sliver is left
        axis, gap = rng.integers(2), rng.uniform(0, 14)
        centre[axis] = gap if rng.random() < 0.5 else size[axis] - 1 - gap
        angle = (1 - axis) * np.pi / 2 + rng.normal(0, 0.35)
    length = rng.uniform(50, 160) if rng.random() < 0.4 else 2 * size.max()
    return centre, angle, length


def _widths(rng: Generator, count: int, width: float) -> np.ndarray:
    """The width in pixels at each of `count` points: varying about `width`, tapered at the tips."""
    change = wobble(rng, count, 6 + 2 * width) + wobble(rng, count, 60 + 4 * width)
    widths = width * np.exp(np.clip(change * rng.uniform(0.2, 0.7) / (1 + width / 12), -2, 1))
    if rng.random() < 0.4 and width < 6:  # chipped edges
        widths += np.maximum(wobble(rng, count, 10) - 1.3, 0) * rng.uniform(2, 6) * min(width, 1.5)
    to_tip = np.minimum(np.arange(count), np.arange(count)[::-1])
    return widths * np.clip(to_tip / (20 + 4 * width), 0.3, 1)


def crack_cover(
    rng: Generator, shape: tuple[int, int], width: float
) -> tuple[np.ndarray, np.ndarray]:
    """Place a random crack about `width` pixels wide, sometimes with a branch.

    Returns the share of each pixel that it covers, from 0 to 1, and its boolean mask. Both have
    `shape`, which is (height, width).
    """
    centre, angle, length = _placement(rng, shape)
    scale = rng.uniform(1, 2.5) if width > OPEN_WIDTH else 1  # as if seen from nearer
    lines = [(crack_path(rng, centre, angle, length, scale), width)]
    if rng.random() < 0.25:
        branch = crack_path(rng, centre, angle + rng.uniform(0.4, 2.7), rng.uniform(80, 400))
        lines.append((branch[len(branch) // 2 :], width * rng.uniform(0.5, 1)))
    cover = np.maximum.reduce(
        [stroke(shape, path, _widths(rng, len(path), w)) for path, w in lines]
    )
    return cover, cover > 0.25 * min(width, 1)


def _grain(image: np.ndarray) -> float:
    """The texture's contrast, as a share of its brightness."""
    green = image[..., 1].astype(np.float32)
    return float(np.abs(green[3:, 3:] - green[:-3, :-3]).mean() / (green.mean() + 1))


def _broken_edges(cover: np.ndarray, rng: Generator, width: float) -> np.ndarray:
    """`cover` with irregular edges, as an open crack's two sides crumble independently."""
    soft = blur(cover, width / 4)
    crumbs = clouds(rng, cover.shape, width * 1.5) + 0.6 * clouds(rng, cover.shape, 2 + width / 3)
    level = np.clip(0.5 + crumbs * rng.uniform(0.05, 0.2), 0.08, 0.85)
    return np.clip((soft - level) * 14 + 0.5, 0, 1)


def _lip(dark: np.ndarray, towards: np.ndarray, inside: bool) -> np.ndarray:
    """A band along one side of the crack, found by shifting it by `towards` (rows, columns)."""
    change = ndimage.shift(dark, towards, order=0, mode="nearest") - dark
    return np.maximum(-change if inside else change, 0)


def add_crack(
    image: np.ndarray, rng: Generator, width: float, depth: float
) -> tuple[np.ndarray, np.ndarray]:
    """A copy of `image` with one crack about `width` pixels wide, and the crack's boolean mask.

    `depth` is the share of the brightness that the crack takes away, from 0 to 1.
    """
    shape = image.shape[:2]
    cover, mask = crack_cover(rng, shape, width)
    softness = rng.uniform(0.45, 1.0)
    if width > OPEN_WIDTH:
        softness *= rng.uniform(1, 2.5)
        cover = _broken_edges(cover, rng, width)
        mask = cover > 0.25
    dark = blur(cover, softness)
    gain = -dark * depth
    if width > OPEN_WIDTH:  # an open crack holds rubble, and light falls on one of its walls
        rubble = rng.uniform(0, 0.15) * clouds(rng, shape, rng.uniform(4, 25))
        wall = _lip(dark, rng.uniform(-0.5, 0.5, 2) * width, inside=True) * rng.uniform(0, 0.6)
        gain *= np.clip(1 + rubble - wall, 0, 1 / depth)
    if rng.random() < 0.5:  # one lip catches the light
        lip = _lip(dark, rng.uniform(-1, 1, 2) * (2.4 + min(width / 4, 3)), inside=False)
        gain += lip * depth * rng.uniform(0.1, 0.5 + min(width / 15, 0.6))
    if rng.random() < 0.25:  # dirt gathers along the crack
        gain -= np.minimum(blur(cover, rng.uniform(2, 5)) * rng.uniform(0.2, 0.8), 0.2) * depth
    return shade(image, gain, 1 + rng.normal(-0.02, 0.05) * np.array([1, 0, -1])), mask


def draw_crack(image: np.ndarray, rng: Generator) -> tuple[np.ndarray, np.ndarray]:
    """A copy of `image` with a random crack, from barely visible to wide, and its boolean mask."""
    if rng.random() < WIDE_SHARE:
        return add_crack(image, rng, log_uniform(rng, 3, 36), rng.uniform(0.5, 0.92))
    # The crack must stand out from the texture: an invisible one would teach the network noise.
    width_times_depth = max(_grain(image), 0.012) * log_uniform(rng, 2.7, 18)
    width = max(log_uniform(rng, 0.6, 2.5), min(width_times_depth / 0.85, 6))
    return add_crack(image, rng, width, min(width_times_depth / width, 0.85))
