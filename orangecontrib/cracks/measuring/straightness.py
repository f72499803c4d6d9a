"""How straight a line runs: a seam follows a ruler, and a crack seldom does for long."""

import numpy as np
from scipy import ndimage

RULER, SHORTEST_RULER = 700, 150  # pixels


def waver(points: np.ndarray, ruler: int) -> np.ndarray:
    """For each point, how far the straightest stretch through it strays from a ruler."""
    size = min(len(points), ruler)
    if size < SHORTEST_RULER:
        return np.full(len(points), np.inf)
    x, y = (points - points.mean(0)).T
    sums = np.pad(np.cumsum([x, y, x * x, y * y, x * y], 1), ((0, 0), (1, 0)))
    x, y, xx, yy, xy = (sums[:, size:] - sums[:, :-size]) / size
    xx, yy, xy = xx - x * x, yy - y * y, xy - x * y
    across = np.maximum((xx + yy) / 2 - np.hypot((xx - yy) / 2, xy), 0) ** 0.5
    across *= (RULER / size) ** 0.5  # a crack strays as a random walk does
    padded = np.pad(across, size - 1, constant_values=np.inf)
    return ndimage.minimum_filter1d(padded, size)[size // 2 :][: len(points)]
