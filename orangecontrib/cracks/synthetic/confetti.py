"""Confetti: the artificial anomalies with which Gao et al. train their detector."""

import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw

OPACITY = 0.4
_CORNERS = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) / 2


def draw_confetti(image: np.ndarray, rng: Generator) -> tuple[np.ndarray, np.ndarray]:
    """A copy of `image` with 1 to 15 translucent rectangles, and their boolean mask.

    The rectangles' sides are 5 to 20 pixels long.
    """
    picture = Image.fromarray(image)
    mask = Image.new("1", picture.size)
    for _ in range(rng.integers(1, 16)):
        angle = rng.uniform(0, np.pi)
        turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
        corners = (_CORNERS * rng.uniform(5, 20, 2)) @ turn + rng.uniform(0, 1, 2) * picture.size
        outline = corners.ravel().tolist()
        colour = (*rng.integers(0, 256, 3).tolist(), round(OPACITY * 255))
        ImageDraw.Draw(picture, "RGBA").polygon(outline, fill=colour)
        ImageDraw.Draw(mask).polygon(outline, fill=1)
    return np.asarray(picture), np.asarray(mask)
