"""Brightness profiles across a line, and the dark dip that a crack makes in each.

Points are rows of (x, y) in pixels. `half` is half the crack's expected width, in pixels.
"""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

SPACING = 1.5  # pixels along the line from one profile to the next
SAMPLES = 41  # in each profile
ACROSS = np.linspace(-1, 1, SAMPLES)  # the samples' offsets, as shares of the profile's reach
REACH_HALF_WIDTHS = 2.2  # a profile reaches this many half-widths to each side of the line
REACH_MARGIN = 5  # pixels added to that reach

NORMAL_SMOOTHING = 2  # points; the least Gaussian sigma that smooths a crack's direction
NORMAL_SMOOTHING_DIVISOR = 3  # the half-width divided by this is added to that sigma

FLANK = 12  # samples at each end of a profile that give the concrete's own brightness
PLAIN_RANK = 3  # a flank's third brightest sample stands for plain concrete, ignoring glints
PIT_DEPTH_DIVISOR = 4  # a flank's sample is a pit if it lacks over 1/4 of the dip's depth
PIT_LIGHT_DIVISOR = 10  # a pit must also lack over 1/10 of the concrete's brightness

BOTTOM_MARGIN = 1  # pixels beyond the half-width within which a dip's bottom is looked for
RUBBLE_SHARE = 0.6  # of the half-width; no edge is looked for nearer to the line than this
RUBBLE_MARGIN = 1.5  # pixels taken off that distance, so that thin cracks are not affected
FOOT = 0.2  # of a dip's depth; what is shallower is the concrete's grain
LEAST_PEAK = 1e-3  # share of the light; gives a flat profile a depth to take shares of
FAINTEST = 0.03  # share of the light that a dip must take to count as seen
LEAST_RISE = 0.15  # a dip's lower side must rise this share of its higher one, or it is a step


def distances_along(points: np.ndarray) -> np.ndarray:
    """Each point's distance from the first, in pixels along the line."""
    return np.r_[0, np.linalg.norm(np.diff(points[:, :2], axis=0), axis=1).cumsum()]


def smooth(values: np.ndarray, pixels: float) -> np.ndarray:
    """`values`, one row for each profile, smoothed along the line with a sigma of `pixels`."""
    return ndimage.gaussian_filter1d(values, pixels / SPACING, 0, mode="nearest")


def normals_of(points: np.ndarray, smoothing: float) -> np.ndarray:
    """Unit vectors (x, y) at right angles to a line, smoothed with a sigma counted in points."""
    steps = ndimage.gaussian_filter1d(np.gradient(points, axis=0), smoothing, 0, mode="nearest")
    return steps[:, ::-1] * (-1, 1) / np.maximum(np.linalg.norm(steps, axis=1), 1e-9)[:, None]


def crack_normals(points: np.ndarray, half: np.ndarray) -> np.ndarray:
    """A crack's unit normals (x, y), smoothed more if the crack is wide."""
    return normals_of(points, NORMAL_SMOOTHING + np.median(half) / NORMAL_SMOOTHING_DIVISOR)


def brightness(
    grey: np.ndarray, points: np.ndarray, normals: np.ndarray, offsets: np.ndarray
) -> np.ndarray:
    """Grey levels as (point, offset), sampled `offsets` pixels along each point's normal."""
    x, y = (points[:, axis, None] + normals[:, axis, None] * offsets for axis in (0, 1))
    return ndimage.map_coordinates(grey, [y, x], np.float32, order=1, mode="nearest")


def _concrete(flank: np.ndarray, darkest: np.ndarray) -> np.ndarray:
    """The mean grey level of each profile's flank, leaving out any pit or other crack in it."""
    plain = np.sort(flank, 1)[:, [-PLAIN_RANK]]
    pit_depth = np.maximum((plain - darkest) / PIT_DEPTH_DIVISOR, plain / PIT_LIGHT_DIVISOR)
    return np.average(flank, 1, flank >= plain - pit_depth, keepdims=True)


def _darkness(light: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The share of the concrete's light that each sample lacks, and which profiles are steps.

    A step is bright on one side only, as the edge of a shadow is.
    """
    darkest = light[:, FLANK:-FLANK].min(1, keepdims=True)
    left, right = _concrete(light[:, :FLANK], darkest), _concrete(light[:, -FLANK:], darkest)
    # The concrete's brightness is interpolated between the middles of the two flanks.
    flanks = left + (right - left) * np.clip(ACROSS / ACROSS[-FLANK:].mean() + 1, 0, 2) / 2
    steps = np.minimum(left, right) - darkest < LEAST_RISE * (np.maximum(left, right) - darkest)
    return 1 - (light + 1) / (flanks + 1), steps[:, 0]


@dataclass(frozen=True)
class Dips:
    """The dark dips across a line. Each field has one value for each profile."""

    peak: np.ndarray  # the depth: the share of the concrete's light that the bottom lacks
    centre: np.ndarray  # pixels from the line to the dip's middle, along the normal
    apparent: np.ndarray  # the width at half the depth, in pixels
    slope: np.ndarray  # pixels by which the dip is wider at 20 % of its depth than at 80 %
    area: np.ndarray  # darkness summed across the dip: the width of a black line, in pixels
    seen: np.ndarray  # true if the dip is deep enough and has concrete on both sides

    @classmethod
    def along(cls, grey: np.ndarray, points: np.ndarray, half: np.ndarray, pixels: float) -> "Dips":
        """The dip that lies within `half` pixels of each of a line's points.

        The profiles are first smoothed along the line, with a sigma of `pixels`.
        """
        offsets = ACROSS * (REACH_HALF_WIDTHS * half[:, None] + REACH_MARGIN)
        normals = crack_normals(points, half)
        dark, steps = _darkness(smooth(brightness(grey, points, normals, offsets), pixels))
        rows, columns, step = np.arange(len(dark)), np.arange(SAMPLES), np.diff(offsets)[:, 0]
        near = np.abs(offsets) <= half[:, None] + BOTTOM_MARGIN
        deepest = np.where(near, dark, -np.inf).argmax(1)[:, None]
        peak = np.maximum(dark[rows, deepest[:, 0]], LEAST_PEAK)
        # Pale rubble inside a wide crack must not be taken for the crack's edge.
        beyond = np.abs(offsets) > half[:, None] * RUBBLE_SHARE - RUBBLE_MARGIN

        def edges(share: float) -> tuple[np.ndarray, np.ndarray]:
            """The offsets, on each side, at which the darkness falls to `share` of the peak."""
            above = dark - peak[:, None] * share
            outside = (above < 0) & beyond
            first = np.where(outside & (columns < deepest), columns, 0).max(1)
            last = np.where(outside & (columns > deepest), columns, SAMPLES - 1).min(1)

            def edge(out: np.ndarray, inwards: int) -> np.ndarray:
                a, b = above[rows, out], above[rows, out + inwards]
                part = np.clip(-a / np.maximum(b - a, 1e-6), 0, 1)
                return offsets[rows, out] + inwards * step * part

            return edge(first, 1), edge(last, -1)

        (left, right), (start, end), core = edges(0.5), edges(FOOT), edges(1 - FOOT)
        inside = np.minimum(offsets - start[:, None], end[:, None] - offsets) / step[:, None] + 0.5
        area = np.maximum((dark * np.clip(inside, 0, 1)).sum(1) * step, 0)
        slope = (end - start) - (core[1] - core[0])
        seen = (peak > FAINTEST) & ~steps
        return cls(peak, (left + right) / 2, np.maximum(right - left, 0), slope, area, seen)
