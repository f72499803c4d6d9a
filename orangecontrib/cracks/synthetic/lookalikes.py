"""Marks on uncracked concrete that are easily taken for cracks.

Each mark's function takes 8-bit RGB pixels, (height, width, 3), and returns a changed copy.
"""

import numpy as np
from numpy.random import Generator

from .strokes import blur, clouds, log_uniform, shade, stroke, wobble


def across_line(rng: Generator, shape: tuple[int, int]) -> np.ndarray:
    """Each pixel's signed distance from a random straight line, in pixels, as (height, width)."""
    angle = rng.uniform(0, 2 * np.pi)
    rows, columns = (np.arange(n, dtype=np.float32) - rng.uniform(0, n) for n in shape)
    return rows[:, None] * np.float32(np.cos(angle)) + columns * np.float32(np.sin(angle))


def joint(image: np.ndarray, rng: Generator) -> np.ndarray:
    """Draw a straight groove or formwork seam."""
    shape = image.shape[:2]
    distance, half = across_line(rng, shape), log_uniform(rng, 1, 12)
    groove = np.clip((half - np.abs(distance)) / rng.uniform(1, 3) + 0.5, 0, 1)
    depth = rng.uniform(0.08, 0.5) * (1 + 0.15 * clouds(rng, shape, 20))
    return shade(image, -groove * depth + (distance > 0) * rng.normal(0, 0.04))


def shadow(image: np.ndarray, rng: Generator) -> np.ndarray:
    """Darken the image on one side of a soft, slightly wavy edge."""
    shape = image.shape[:2]
    distance = across_line(rng, shape) + clouds(rng, shape, 60) * rng.uniform(0, 15)
    side = np.clip(distance / log_uniform(rng, 2, 30) + 0.5, 0, 1)
    return shade(image, -side * rng.uniform(0.15, 0.6), np.array([1.05, 1, 0.88]))


def stain(image: np.ndarray, rng: Generator) -> np.ndarray:
    """Draw irregular patches that are darker or slightly paler than the surface."""
    shape = image.shape[:2]
    field = sum(
        clouds(rng, shape, size) * weight for size, weight in ((90, 1), (22, 0.3), (6, 0.1))
    )
    patch = np.clip((field - rng.uniform(0.3, 1.2)) * log_uniform(rng, 1, 8), 0, 1)
    return shade(
        image, patch * rng.uniform(-0.35, 0.12), 1 + rng.uniform(0, 0.4) * np.array([-1, 0, 1])
    )


def holes(image: np.ndarray, rng: Generator) -> np.ndarray:
    """Draw one to eight air pockets or pits."""
    shape = image.shape[:2]
    cover = np.zeros(shape, np.float32)
    for _ in range(rng.integers(1, 9)):
        size = log_uniform(rng, 2, 16)
        drift = np.stack([wobble(rng, 12, 5), wobble(rng, 12, 5)], axis=1) * size * 0.35
        path = rng.uniform(0, 1, 2) * shape[::-1] + drift
        hole = stroke(shape, path, size * np.exp(0.2 * wobble(rng, 12, 3)))
        cover = np.maximum(cover, hole * rng.uniform(0.25, 0.8))
    dark = blur(cover, rng.uniform(0.6, 1.3))
    lip = np.maximum(np.roll(dark, rng.integers(-2, 3, 2).tolist(), (0, 1)) - dark, 0)
    return shade(image, 0.3 * lip - dark)


def scratch(image: np.ndarray, rng: Generator) -> np.ndarray:
    """Draw a thin, smooth, pale line, as a trowel or the formwork leaves."""
    shape, angle = image.shape[:2], rng.uniform(0, np.pi)
    along = np.arange(-1, 1, 0.6 / (half := rng.uniform(30, 200)))
    turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    path = np.stack([along, rng.normal(0, 0.08) * along**2], axis=1) * half @ turn
    widths = log_uniform(rng, 1, 3) * np.exp(0.3 * wobble(rng, len(path), 30))
    line = blur(stroke(shape, path + rng.uniform(0, 1, 2) * shape[::-1], widths), 0.8)
    side = np.roll(line, rng.integers(-2, 3, 2).tolist(), (0, 1)) * rng.uniform(0, 0.5)
    return shade(image, (line - side) * rng.uniform(0.05, 0.25))


MARKS = (joint, shadow, stain, holes, scratch)


def draw_lookalikes(image: np.ndarray, rng: Generator) -> np.ndarray:
    """A copy of `image` with one of `MARKS`, chosen at random."""
    return MARKS[rng.integers(len(MARKS))](image, rng)
