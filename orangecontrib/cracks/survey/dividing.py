"""Which part of a crack comes away when it is broken at a point."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from scipy.sparse import coo_array, csgraph
from scipy.spatial import KDTree

from ..measuring.cracks import Crack
from ..measuring.simplifying import distances_to_segments


def _graph(links: np.ndarray, weights: np.ndarray, size: int) -> coo_array:
    return coo_array((weights, tuple(links.T.astype(np.int32))), (size, size))


@lru_cache(maxsize=4)  # the pointer asks again as it moves along a crack
def _links(crack: Crack) -> np.ndarray:
    """Pairs of stations that make one tree of the crack, across its forks and gaps."""
    points, stops = crack.points, np.cumsum([len(line) for line in crack.lines])
    starts = np.r_[0, stops[:-1]]
    inner = np.setdiff1d(np.arange(len(points)), starts)
    ends, links = np.union1d(starts, stops - 1), [np.column_stack([inner - 1, inner])]
    for start, stop in zip(starts, stops, strict=True):
        others = ends[(ends < start) | (ends >= stop)]
        nearest = KDTree(points[start:stop]).query(points[others])[1]
        links.append(np.column_stack([others, start + nearest]))
    pairs = np.vstack(links)
    weights = 2 + np.linalg.norm(points[pairs[:, 0]] - points[pairs[:, 1]], axis=1)
    weights[: len(inner)] = 1  # so a loop is opened between two lines, never within one
    return np.column_stack(
        csgraph.minimum_spanning_tree(_graph(pairs, weights, len(points))).nonzero()
    )


def shorter_side(crack: Crack, point: Sequence[float]) -> np.ndarray:
    """Which stations lie on the shorter side of a break at the place nearest to `point` (x, y)."""
    links, count = _links(crack), len(crack.stations)
    if not len(links):
        return np.zeros(count, bool)
    broken = distances_to_segments(np.asarray(point), *crack.points[links.T]).argmin()
    left = np.delete(links, broken, 0)
    sides = csgraph.connected_components(_graph(left, np.ones(len(left)), count), False)[1]
    return np.asarray(sides == np.bincount(sides, crack.stations["step"]).argmin())
