"""Cracks of known length and width. Shares no drawing code with the training."""

import io

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

FINE = 6  # drawn this many times larger, then averaged down


def render(ground, rng, width, angle, gap=None):
    """A JPEG of `ground` with one wavy crack of even width, and the crack's length.

    With `gap`, a second one runs beside it, beyond that many pixels of concrete.
    """
    side = ground.shape[0]
    along = np.arange(-1, 1, 1 / side) * rng.uniform(0.3, 0.42) * side
    periods = rng.uniform(0.8, 1.25, 3) * np.array([260, 95, 36]) * (1 + width / 25)
    across = sum(
        period * rng.uniform(0.02, 0.05) * np.sin(2 * np.pi * (along / period + rng.random()))
        for period in periods
    )
    path = (along + 1j * across) * np.exp(-1j * np.radians(angle)) + side / 2 * (1 + 1j)
    heading = np.gradient(path) / np.abs(np.gradient(path))
    outline = np.r_[path + 0.5j * width * heading, (path - 0.5j * width * heading)[::-1]]
    # Pillow's polygons include their edge, which adds up to one fine pixel.
    outline -= np.r_[1j * heading, -1j * heading[::-1]] * 0.4 / FINE
    fine = Image.new("L", (side * FINE, side * FINE))
    for aside in (0,) if gap is None else (0, width + gap):
        moved = outline + 1j * aside * np.exp(-1j * np.radians(angle))
        ImageDraw.Draw(fine).polygon((moved * FINE).view(float).tolist(), 255)
    blurred = fine.reduce(FINE // 2).filter(ImageFilter.GaussianBlur(2 * rng.uniform(0.2, 0.9)))
    cover = np.asarray(blurred.reduce(2))[..., None] / 255
    pixels = ground * (1 - cover * rng.uniform(0.55, 0.9)) + rng.normal(0, 2, ground.shape)
    file = io.BytesIO()
    Image.fromarray(pixels.clip(0, 255).round().astype(np.uint8)).save(file, "JPEG", quality=90)
    return file.getvalue(), float(np.abs(np.diff(path)).sum())


def is_within(crack, length, width):
    """Whether the length, the mean width and the greatest width are as exact as we promise."""
    allowed = max(0.4, 0.1 * width)
    return (
        abs(crack.length / length - 1) <= 0.03,
        abs(crack.mean_width - width) <= allowed,
        abs(crack.max_width - width) <= allowed,
    )
