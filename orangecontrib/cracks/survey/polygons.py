"""Closed outlines, as corners (x, y). Where one crosses itself, the doubled part is outside."""

from collections.abc import Iterable, Sequence

import numpy as np

from ..measuring.cracks import Line
from ..measuring.simplifying import simplified

MOST_CORNERS = 300
STRIPS = 500  # into which a polygon is sliced for its area, besides one at each corner


def closed(corners: Line) -> Line:
    """The corners as a line that ends where it began."""
    return [*corners, corners[0]]


def box_corners(box: Sequence[float]) -> list[list[float]]:
    """The corners of a box of left, top, right and bottom."""
    left, top, right, bottom = box
    return [[left, top], [right, top], [right, bottom], [left, bottom]]


def corners_of(points: Sequence[Sequence[float]], tolerance: float) -> Line:
    """A freehand loop as whole-pixel corners that stay within `tolerance` pixels of it."""
    while len(corners := simplified(np.array(points), tolerance)) > MOST_CORNERS:
        tolerance *= 2
    return corners


def in_polygons(points: np.ndarray, polygons: Iterable[Line]) -> np.ndarray:
    """Which points (x, y) lie in any of the polygons."""
    from skimage.measure import points_in_poly

    inside = np.zeros(len(points), bool)
    for corners in map(np.array, polygons):
        near = ((points >= corners.min(0)) & (points <= corners.max(0))).all(1) & ~inside
        inside[near] = points_in_poly(points[near], corners)
    return inside


def polygon_area(corners: Line | np.ndarray) -> float:
    """The area inside, in the corners' unit squared.

    It is summed in strips, because the shoelace formula gives a figure of eight no area.
    """
    (x, y), (next_x, next_y) = np.array(corners, float).T, np.roll(corners, -1, 0).T
    edges = np.union1d(y, np.linspace(y.min(), y.max(), STRIPS))
    middles = (edges[1:, None] + edges[:-1, None]) / 2
    crossed = (y < middles) != (next_y < middles)
    shares = (middles - y) / np.where(next_y == y, 1, next_y - y)
    crossings = np.sort(np.where(crossed, x + shares * (next_x - x), np.nan), axis=1)
    return float(np.nansum(np.diff(crossings)[:, ::2], 1) @ np.diff(edges))
