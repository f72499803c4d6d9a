"""Finding a crack's exact course in another photograph, whether or not the crack is in it."""

import cv2
import numpy as np
from scipy.spatial import KDTree

from ..imaging.homographies import jacobians
from ..measuring.profiles import SPACING
from ..registration.grain import best_shift, grain_of
from ..registration.overlaps import Overlap, inside

# Lengths are in pixels of the coarser photograph.
STEP = 30  # between the places that are aligned
HALF, HALF_PER_WIDTH = 32, 2  # half the side of the patch around each
COARSENESSES = (1, 2.5)  # smooth or blurred concrete shows only a coarser grain
LEAST_LIKENESS = 0.33


def _patch(grey: np.ndarray, centre: np.ndarray, steps: np.ndarray, half: int) -> np.ndarray:
    """A square around `centre`, in which one pixel's step is a column of `steps` in `grey`."""
    finer = max(round(np.linalg.det(steps) ** 0.5), 1)  # so that a finer photograph is averaged
    side = (2 * half + 1) * finer
    way = np.column_stack([steps / finer, centre - steps.sum(1) * (side - 1) / 2 / finer])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    fine = cv2.warpAffine(grey, way, (side, side), None, flags, cv2.BORDER_REPLICATE)
    return cv2.resize(fine, (2 * half + 1,) * 2, interpolation=cv2.INTER_AREA)


def _correction(
    own: np.ndarray, other: np.ndarray, way: Overlap, point: np.ndarray, width: float
) -> np.ndarray | None:
    """What to add to `way.across` at a point; None if the surface there is not the same."""
    if not inside(guess := way.across(point[None]), other.shape)[0]:
        return None
    steps = jacobians(way.matrix, point[None])[0]
    if not np.linalg.det(steps) > 0.01:
        return None
    unit = max(np.linalg.det(steps) ** -0.5, 1)
    search = int(np.clip(way.slack / max(way.zoom, 1), 6, 40)) + 2
    for coarseness in COARSENESSES:
        zoom = unit * max(coarseness, HALF_PER_WIDTH * width / unit / HALF)
        ours = grain_of(_patch(own, point, zoom * np.eye(2), HALF))[0]
        theirs = grain_of(_patch(other, guess[0], zoom * steps, HALF + search))[0]
        likeness, shift = best_shift(ours, theirs)
        if likeness > LEAST_LIKENESS:
            return zoom * steps @ shift
    return None


def course_in(
    own: np.ndarray, other: np.ndarray, way: Overlap, points: np.ndarray, widths: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """A line's points (x, y) in the other grey photograph, and which of them are seen there.

    A place is not seen if it is out of the picture, or hidden, painted over or blurred.
    """
    course, stride = way.across(points), STEP * max(1 / way.zoom, 1) / SPACING
    count = int(np.ceil(len(points) / stride))
    rows = ((np.arange(count) + 0.5) * len(points) / count).astype(int)
    found = [_correction(own, other, way, points[row], widths[row]) for row in rows]
    known = np.array([correction is not None for correction in found])
    if not known.any():
        return course, np.zeros(len(points), bool)
    corrections = np.array([correction for correction in found if correction is not None])
    for axis in (0, 1):
        course[:, axis] += np.interp(np.arange(len(points)), rows[known], corrections[:, axis])
    is_aligned = known[KDTree(rows[:, None]).query(np.arange(len(points))[:, None])[1]]
    return course, is_aligned & inside(course, other.shape, 3)
