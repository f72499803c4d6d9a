"""How straight a line runs. A formwork seam is straight, and a crack seldom is for long."""

import numpy as np
from scipy import ndimage

STRAIGHT_RUN = 700  # pixels; a line that is straight for this long is taken for a seam
SHORTEST_RUN = 150  # pixels; a shorter line is never called straight


def deviation_from_straight(points: np.ndarray, run: int) -> np.ndarray:
    """For each point (x, y), how far the straightest stretch through it is from straight.

    A stretch is `run` points, about a pixel apart. The result is their root mean square distance
    from the best straight line, in pixels, scaled to a stretch of `STRAIGHT_RUN`. It is infinite
    for a line that is too short to tell.
    """
    size = min(len(points), run)
    if size < SHORTEST_RUN:
        return np.full(len(points), np.inf)
    x, y = (points - points.mean(0)).T
    sums = np.pad(np.cumsum([x, y, x * x, y * y, x * y], 1), ((0, 0), (1, 0)))
    x, y, xx, yy, xy = (sums[:, size:] - sums[:, :-size]) / size
    xx, yy, xy = xx - x * x, yy - y * y, xy - x * y
    # The smaller eigenvalue of a stretch's covariance is its variance across the best line.
    across = np.maximum((xx + yy) / 2 - np.hypot((xx - yy) / 2, xy), 0) ** 0.5
    across *= (STRAIGHT_RUN / size) ** 0.5  # a crack wanders as a random walk does
    padded = np.pad(across, size - 1, constant_values=np.inf)
    return ndimage.minimum_filter1d(padded, size)[size // 2 :][: len(points)]
