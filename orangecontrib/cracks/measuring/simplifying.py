"""A line of many points as a few corners."""

import numpy as np


def distances_to_segments(points: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """From each point (x, y) to the straight piece between its start and its end."""
    spans, offsets = ends - starts, points - starts
    shares = np.clip((offsets * spans).sum(1) / np.maximum((spans**2).sum(1), 1e-9), 0, 1)
    return np.asarray(np.linalg.norm(offsets - shares[:, None] * spans, axis=1))


def simplified(points: np.ndarray, tolerance: float) -> list[list[int]]:
    """Whole-pixel corners (x, y) of a line that stays within `tolerance` pixels of the points.

    This is Douglas and Peucker's method, with all pieces divided at once. scikit-image's takes
    four times as long, and half a second to import, which the first edit would have to wait for.
    """
    corners, places = np.unique([0, len(points) - 1]), np.arange(len(points) - 1)
    while len(corners) < len(points):
        piece = corners.searchsorted(places, "right") - 1
        away = distances_to_segments(
            points[:-1], points[corners[piece]], points[corners[piece + 1]]
        )
        farthest = np.lexsort((away, piece))[corners[1:] - 1]
        if not (farthest := farthest[away[farthest] > tolerance]).size:
            break
        corners = np.union1d(corners, farthest)
    return np.rint(points[corners]).astype(int).tolist()
