"""A crack's width at one point, with the brightness profile that it was read from."""

from dataclasses import dataclass

import numpy as np

from .cracks import STATION, Crack
from .lines import FIRST_HALF_WIDTH, evenly, is_pale, settled_half_width
from .profiles import (
    ACROSS,
    REACH_HALF_WIDTHS,
    REACH_MARGIN,
    SPACING,
    brightness,
    crack_normals,
    smooth,
)
from .widths import MOST_WIDENING, PROFILE_SMOOTHING, dips_along, widths_along

STATIONS_BESIDE = 12  # to each side of the point; they give the crack's direction there
PROFILES_BESIDE = 3  # to each side of the point; they give the width of a hole there
LEAST_WIDTH = 0.01  # pixels
MARGIN = 400  # pixels around those stations, beyond which no profile reaches


@dataclass(frozen=True, eq=False)
class Spot:
    """Sizes are in pixels. Offsets run along `normal`, from the middle of the crack."""

    point: tuple[float, float]  # (x, y), on the crack's centre line
    normal: np.ndarray  # the unit vector (x, y) across the crack
    widths: tuple[float, float, float]  # the likeliest, then the low and high end of its range
    is_seen: bool  # without a dip that has concrete on both sides, the widths mean nothing
    offsets: np.ndarray
    brightness: np.ndarray  # the grey level at each offset, from 0 to 255
    middle: np.ndarray  # (x, y), halfway between the edges

    @property
    def edges(self) -> np.ndarray:
        """The two places (x, y) between which the width was taken."""
        return self.middle + np.outer((-0.5, 0.5), self.normal) * self.widths[0]

    def share_wider(self, crack: Crack) -> float:
        """The share of a crack's length, from 0 to 1, whose whole range lies above this width."""
        stations = crack.stations
        return float(np.average(stations["low"] > self.widths[0], weights=stations["step"]))

    @property
    def as_crack(self) -> Crack:
        """A stub of crack with these widths, which a scale can convert like any other."""
        stations = np.zeros(2, STATION)
        stations["x"], stations["y"] = (
            self.point + np.outer((0, 1), self.normal[::-1] * (1, -1))
        ).T
        stations["step"] = 1
        widths = self.widths if self.is_seen else (0, 0, np.inf)
        stations["width"], stations["low"], stations["high"] = widths
        return Crack(stations, np.nan)


def _course_around(crack: Crack, point: np.ndarray) -> np.ndarray:
    line = min(crack.lines, key=lambda line: np.linalg.norm(line - point, axis=1).min())
    there = int(np.linalg.norm(line - point, axis=1).argmin())
    return line[max(there - STATIONS_BESIDE, 0) : there + STATIONS_BESIDE + 1].astype(float)


def spot_on(grey: np.ndarray, crack: Crack, point: np.ndarray) -> Spot | None:
    """The width of a crack where it is nearest to `point` (x, y); None on a speck.

    It is measured as a station is, but a chip or a blowhole there is not evened out.
    """
    course = _course_around(crack, point)
    if np.ptp(course, axis=0).max() < SPACING:
        return None
    left, top = corner = np.maximum(course.min(0) - MARGIN, 0).astype(int)
    right, bottom = (course.max(0) + MARGIN).astype(int)
    shown, points = grey[top:bottom, left:right], evenly(course - corner)
    there = int(np.linalg.norm(points + corner - point, axis=1).argmin())
    own = crack.stations["width"][np.linalg.norm(crack.points - point, axis=1).argmin()]
    guess = max(float(own) / 2, FIRST_HALF_WIDTH)
    is_light = is_pale(shown, np.column_stack([points, np.full(len(points), guess)]))
    dark = ~shown if is_light else shown
    half = np.full(len(points), guess)
    dips = dips_along(dark, points, half)
    if not dips.seen[there] or dips.apparent[there] > MOST_WIDENING * 2 * guess:  # as in a hole
        near = points[max(there - PROFILES_BESIDE, 0) : there + PROFILES_BESIDE + 1]
        half[:] = settled_half_width(dark, near, guess)
        dips = dips_along(dark, points, half)
    normals, (width, low, high) = crack_normals(points, half), widths_along(dips)[:, there].tolist()
    middles = points + normals * dips.centre[there]
    offsets = ACROSS * (REACH_HALF_WIDTHS * max(half[0], width / 2) + REACH_MARGIN)
    light = smooth(brightness(shown, middles, normals, offsets), PROFILE_SMOOTHING)[there]
    x, y = (points[there] + corner).tolist()
    is_seen = bool(dips.seen[there] and width >= LEAST_WIDTH)
    middle = middles[there] + corner
    return Spot((x, y), normals[there], (width, low, high), is_seen, offsets, light, middle)
