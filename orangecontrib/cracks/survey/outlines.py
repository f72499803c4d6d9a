"""A crack's course as a few corners, which reviews keep, and what lies along such lines."""

from collections.abc import Iterable, Sequence

import numpy as np
from scipy.spatial import KDTree

from ..measuring.cracks import STATION, Crack, Line
from ..measuring.lines import evenly
from ..measuring.profiles import distances_along
from ..measuring.simplifying import simplified

NEAR = 8  # pixels beside a crack's own edge
SAME_COURSE = 4  # pixels beside a crack's edge, between two measurements of it
SHORTEST_REST = 48  # pixels; less that is left of a rejected crack goes with it
LONGEST_CROSSING = 3 * NEAR  # pixels that two lines share by only crossing
TOLERANCE = 1.5  # pixels between a crack and its outline
POINT_SPACING = 2  # pixels
ON_THE_LINE = 2.5  # pixels; so near a line, a station lies along it whichever crack is nearer


def outline(crack: Crack) -> list[Line]:
    """The crack's lines as a few corners (x, y) each. A speck has the same corner twice."""
    lines = (simplified(line, TOLERANCE) for line in crack.lines)
    return [line if line[1:] else line * 2 for line in lines]


def points_along(lines: Iterable[Line | np.ndarray]) -> np.ndarray:
    """Rows (x, y) at even steps along the lines."""
    points = (evenly(np.array(line, float), POINT_SPACING) for line in lines)
    return np.vstack([np.empty((0, 2)), *points])


def near_lines(points: np.ndarray, lines: Iterable[Line], reach: float) -> np.ndarray:
    """Which points (x, y) lie within `reach` pixels of the lines."""
    return np.asarray(KDTree(points_along(lines)).query(points)[0] < reach)


def unmeasured(lines: list[Line]) -> Crack:
    """A drawn crack that runs exactly along the lines, and has no width."""
    parts = []
    for number, line in enumerate(lines):
        points = points_along([line])
        stations = np.zeros(len(points), STATION)
        stations["x"], stations["y"] = points.T
        stations["step"] = distances_along(points)[-1] / len(points)
        stations["high"], stations["line"] = np.inf, number
        parts.append(stations)
    return Crack(np.concatenate(parts), np.nan, lines)


def covered(
    cracks: Sequence[Crack], lines: Iterable[Line | np.ndarray], near: float = NEAR
) -> list[np.ndarray]:
    """For each crack, which stations lie along the lines.

    A line covers only the crack nearest to it, and not one that runs close beside.
    """
    points = points_along(lines)
    if not len(points) or not cracks:
        return [np.zeros(len(crack.stations), bool) for crack in cracks]
    counts = [len(crack.stations) for crack in cracks]
    places = np.vstack([crack.points for crack in cracks])
    halves = np.concatenate([crack.stations["width"] / 2 for crack in cracks])
    numbers = np.repeat(np.arange(len(cracks)), counts)
    distances, nearest = KDTree(points).query(places, distance_upper_bound=near + halves.max())
    along = distances < near + halves
    if (beside := np.flatnonzero(along & (distances >= ON_THE_LINE))).size:
        owners = numbers[KDTree(places).query(points[nearest[beside]])[1]]
        along[beside] = owners == numbers[beside]
    return np.split(along, np.cumsum(counts)[:-1])


def nearest_crack(cracks: Sequence[Crack], point: Sequence[float], near: float) -> int | None:
    """The place in `cracks` of the nearest one, if `point` (x, y) is that near to its edge."""
    away = [np.linalg.norm(crack.points - point, axis=1) for crack in cracks]
    if not away:
        return None
    nearest = int(np.argmin([distances.min() for distances in away]))
    return nearest if (away[nearest] < near + cracks[nearest].stations["width"] / 2).any() else None


def stretches(crack: Crack, stations: np.ndarray, shortest: float) -> np.ndarray:
    """Those of `stations` in runs of some length: many crossings do not add up to a stretch."""
    runs = np.cumsum(~stations)
    lengths = np.bincount(runs, crack.stations["step"] * stations)
    return stations & (lengths[runs] >= min(shortest, crack.length / 2))


def rest_of(crack: Crack, taken: np.ndarray) -> Crack | None:
    """What is left without the stations `taken`. A line that only meets or crosses takes none."""
    if not taken.any():
        return crack
    rest = crack.only(~taken)
    if taken.all() or rest.length < min(SHORTEST_REST, crack.length / 2):
        return None
    return crack if crack.length - rest.length < LONGEST_CROSSING else rest


def runs_along(crack: Crack, stations: np.ndarray) -> bool:
    """Whether a line that covers these stations does more than meet or cross the crack."""
    return rest_of(crack, stations) is not crack
