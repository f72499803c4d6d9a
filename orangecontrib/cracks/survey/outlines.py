"""A crack's course as a few corners, which reviews keep, and what lies along such lines."""

from collections.abc import Iterable, Sequence

import numpy as np
from scipy.spatial import KDTree

from ..measuring.cracks import Crack, Line
from ..measuring.lines import evenly

NEAR = 8  # pixels beside a crack's own edge
SHORTEST_REST = 48  # what is left of a crack at another threshold is the same crack
LONGEST_CROSSING = 3 * NEAR


def outline(crack: Crack) -> list[Line]:
    """Each line has two corners at least, which for a speck are the same."""
    from skimage.measure import approximate_polygon

    lines = (np.rint(approximate_polygon(line, 1.5)).astype(int).tolist() for line in crack.lines)
    return [line if line[1:] else line * 2 for line in lines]


def points_along(lines: Iterable[Line | np.ndarray]) -> np.ndarray:
    return np.vstack([np.empty((0, 2)), *(evenly(np.array(line, float), 2) for line in lines)])


def covered(
    cracks: Sequence[Crack], lines: Iterable[Line | np.ndarray], near: float = NEAR
) -> list[np.ndarray]:
    """For each crack, which stations lie along the lines.

    A line speaks only for the crack nearest to it, and not for one that runs close beside.
    """
    points = points_along(lines)
    if not len(points) or not cracks:
        return [np.zeros(len(crack.stations), bool) for crack in cracks]
    counts = [len(crack.stations) for crack in cracks]
    places = np.vstack([crack.points for crack in cracks])
    halves = np.concatenate([crack.stations["width"] / 2 for crack in cracks])
    numbers = np.repeat(np.arange(len(cracks)), counts)
    owners = numbers[KDTree(places).query(points)[1]]
    distances, nearest = KDTree(points).query(places)
    along = (distances < near + halves) & ((owners[nearest] == numbers) | (distances < 2.5))
    return np.split(along, np.cumsum(counts)[:-1])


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
