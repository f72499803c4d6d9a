"""From a crack's exact course to its stations: places along it, each with a width and a length.

A profile is *clear* if its width can be trusted: it shows a dip, lies on the mask, and is away
from forks, blowholes and the line's ends.
"""

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from .cracks import STATION
from .profiles import distances_along
from .widths import STRETCHES, dips_along, holes_in, sustained, widths_along

PROFILES_PER_STATION = 3  # so stations are about 4.5 pixels apart
END_MARGIN = 2  # pixels, plus a half-width, at each end of a line that are not clear
FORK_HALF_WIDTHS = 2  # profiles within this many half-widths of a fork are not clear
FORK_MARGIN = 3  # pixels added to that distance
UNCLEAR_SHARE = 0.99  # of the crack's usual width; a line with no clear profile is never widest
FAINTEST_SHOWN = 0.3  # of the line's median dip area; off the mask, less is a gap in the crack
LEAST_SEEN = 0.25  # the share of a crack's profiles that must show a dip for it to have a width


def _line_stations(
    points: np.ndarray, widths: np.ndarray, clear: np.ndarray, usual: np.ndarray
) -> np.ndarray:
    """One line's stations, with widths interpolated between its clear profiles."""
    starts = np.arange(0, len(points), PROFILES_PER_STATION)
    stations = np.zeros(len(starts), STATION)
    middles = np.minimum(starts + 1, len(points) - 1)
    stations["x"], stations["y"] = points[middles].T
    stations["step"] = np.add.reduceat(np.gradient(distances_along(points)), starts)
    stations["step"] *= (len(points) - 1) / len(points)  # n points span only n - 1 steps
    for name, values, typical in zip(STRETCHES, widths, usual, strict=True):
        stations[name] = UNCLEAR_SHARE * typical
        if clear.any():
            steady = sustained(values[clear], typical, STRETCHES[name])
            stations[name] = np.interp(middles, np.flatnonzero(clear), steady)
    stations["low"] = np.minimum(stations["low"], stations["width"])
    stations["high"] = np.maximum(stations["high"], stations["width"])
    return stations


def _near_end_or_fork(points: np.ndarray, half: np.ndarray, forks: np.ndarray) -> np.ndarray:
    along = distances_along(points)
    near = np.minimum(along, along[-1] - along) < half + END_MARGIN
    if len(forks):
        distance, nearest = KDTree(forks[:, :2]).query(points)
        near |= distance < FORK_HALF_WIDTHS * forks[nearest, 2] + FORK_MARGIN
    return near


def _on_mask(points: np.ndarray, mask: np.ndarray | None) -> np.ndarray:
    if mask is None:
        return np.ones(len(points), bool)
    return ndimage.map_coordinates(mask, points.T[::-1], order=0, mode="nearest")


def stations_of(
    grey: np.ndarray, courses: list[np.ndarray], forks: np.ndarray, mask: np.ndarray | None
) -> np.ndarray:
    """One crack's stations, as an array of `STATION`, in pixels.

    Each course, and `forks`, has rows of (x, y, half-width); a course has one for each profile.
    Where the mask has a gap and no crack shows, there are no stations and so no length.
    """
    lines, widths, seen, clear, shown = [], [], [], [], []
    for course in courses:
        points, half = course[:, :2], course[:, 2]
        dips = dips_along(grey, points, half)
        lines.append(points)
        widths.append(widths_along(dips))
        seen.append(dips.seen)
        masked, holes = _on_mask(points, mask), holes_in(widths[-1][0])
        clear.append(dips.seen & masked & ~holes & ~_near_end_or_fork(points, half, forks))
        shown.append(masked | (dips.area >= FAINTEST_SHOWN * np.median(dips.area)))
    if np.concatenate(seen).mean() < LEAST_SEEN:  # it may be one edge of something far wider
        clear = [np.zeros_like(places) for places in seen]
    elif not any(map(np.any, clear)):
        clear = seen
    known = np.hstack(widths)[:, np.concatenate(clear)]
    usual = np.median(known, 1) if known.size else np.array([0, 0, np.inf])
    parts = [_line_stations(*part, usual) for part in zip(lines, widths, clear, strict=True)]
    for number, part in enumerate(parts):
        part["line"] = number
    kept = [np.logical_or.reduceat(s, np.arange(0, len(s), PROFILES_PER_STATION)) for s in shown]
    return np.concatenate(parts)[np.concatenate(kept)]
