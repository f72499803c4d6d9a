"""What another photograph shows along a crack: no line, the same line, or a narrower one."""

from collections.abc import Sequence

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from ..imaging.homographies import jacobians
from ..measuring.cracks import Crack
from ..measuring.lines import evenly
from ..measuring.profiles import brightness, crack_normals, smooth
from ..measuring.widths import ERROR_SHARE, LEAST_ERROR, dips_along, widths_along
from ..registration.overlaps import Overlap
from .aligning import course_in

UNSEEN, ABSENT, PRESENT = range(3)  # of several photographs, the greatest holds
# For each station: one of those, and by how many of its own pixels the crack is wider than in the
# other photograph, with the error of that. The error is infinite where nothing was measured.
LOOK = np.dtype([("state", "u1"), ("wider", "f4"), ("error", "f4")])

# Lengths are in pixels of the coarser photograph.
SHORTEST_LINE = 8
ALONG, SOFTENING = 5, 1.2  # the sigmas with which profiles are averaged along the line, and across
BLUR, FLANK = 2.5, 5  # how far a line's darkness reaches beyond its edge; the concrete beyond that
ACROSS = np.linspace(-1, 1, 41)
FAINTEST = 0.1  # of the light; of a fainter line it cannot be said that it was not there
TRACE_OF_IT = 0.3  # of the line's darkness; so much in the other photograph is the same line
PLAIN_LINE = 0.15  # of the light; so deep a line is there, however much darker it is now
ON_A_LINE = 3
# A width's range allows for a pale crack. Along a dark one, the median is more exact than that.
DARK, DARK_ERROR = (0.35, 0.5), 0.75  # shares of the light; the share of the error that is left
IN_SHADOW = 0.3  # of the light; a place that lacks so much could hide a line
STEADY = 15  # profiles in the running median of a size
BROAD = 5  # blur adds little to the apparent width of so broad a crack
LENIENCE = 1.25  # each of three noisy signs of widening need confirm only most of it


def unseen(count: int) -> np.ndarray:
    """The look at so many stations, where no photograph shows any."""
    return np.array([(UNSEEN, 0, np.inf)] * count, LOOK)


def combined(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Two photographs' looks at the same stations, as one."""
    both = np.where(other["error"] < one["error"], other, one)
    both["state"] = np.maximum(one["state"], other["state"])
    return both


def _darkness(light: np.ndarray, offsets: np.ndarray, half: np.ndarray, unit: float) -> np.ndarray:
    """As shares of the light: each profile's depth, its mean across the line, and its shadow."""
    samples = SOFTENING * unit / float(np.median(np.diff(offsets)))
    light = ndimage.gaussian_filter1d(smooth(light, ALONG * unit), samples, 1) + 1
    beyond = np.abs(offsets) > half[:, None] + BLUR * unit
    # The darker side is taken for the concrete, so that a shadow's edge is no line.
    sides = [np.average(light, 1, beyond & (way * offsets > 0)) for way in (-1, 1)]
    dark = 1 - light / np.minimum(*sides)[:, None]
    on_line = np.abs(offsets) <= half[:, None] + unit / 2
    shadow = 1 - np.where(on_line, light, np.inf).min(1) / np.maximum(*sides)
    return np.array([np.where(on_line, dark, -1).max(1), np.average(dark, 1, ~beyond), shadow])


def _sizes(grey: np.ndarray, points: np.ndarray, half: np.ndarray) -> np.ndarray:
    """Along a line, in pixels: its width, the error, its dip's area and its apparent width."""
    dips = dips_along(grey, points, half + 0.5)
    sizes = widths_along(dips)[0], dips.area, dips.apparent, dips.peak
    width, area, apparent, depth = ndimage.median_filter(sizes, STEADY, axes=1)
    breadth = np.where(apparent > BROAD, np.maximum(apparent, width), width)  # if it is pale
    error = np.where(dips.seen, np.maximum(LEAST_ERROR, ERROR_SHARE * breadth), np.inf)
    error *= np.interp(depth, DARK, (1, DARK_ERROR))
    return np.array([width, error, area, apparent])


def _widening(own: np.ndarray, other: np.ndarray, unit: float) -> np.ndarray:
    """The difference in width between two `_sizes`, as far as area and edges agree with it.

    Other light can change a crack's darkness, and blur its apparent width; growth changes both.
    """
    (width, _, area, apparent), (then, _, then_area, then_apparent) = own, other
    by_area = np.maximum(width, then) * (area - then_area) / (np.maximum(area, then_area) + 1e-6)
    has_edges = np.minimum(apparent, then_apparent) > BROAD * unit
    by_edges = np.where(has_edges, apparent - then_apparent, by_area)
    hints = np.array([width - then, by_area, by_edges])
    way = np.sign(mean := hints.mean(0))
    return way * np.clip(LENIENCE * (way * hints).min(0), 0, abs(mean))


def _along_line(
    own: np.ndarray, other: np.ndarray, way: Overlap, line: np.ndarray, known: KDTree
) -> np.ndarray:
    """The look along rows of (x, y, half-width), which are evenly spaced."""
    points, half, look = line[:, :2], np.maximum(smooth(line[:, 2], 5), 0.5), unseen(len(line))
    course, is_seen = course_in(own, other, way, points, 2 * half)
    if not is_seen.any():
        return look
    course = np.clip(course, 0, other.shape[::-1])
    unit, normals = max(1 / way.zoom, 1), crack_normals(points, half)
    steps = jacobians(way.matrix, points)
    offsets = ACROSS * (1.3 * half + (BLUR + FLANK) * unit)[:, None]
    their_normals = np.einsum("pij,pj->pi", steps, normals)
    ours = _darkness(brightness(own, points, normals, offsets), offsets, half, unit)
    theirs = _darkness(brightness(other, course, their_normals, offsets), offsets, half, unit)
    is_there = (theirs > TRACE_OF_IT * ours)[:2].any(0) | (theirs[0] > PLAIN_LINE)
    is_there |= known.query(course)[0] < (ON_A_LINE * unit + half) * way.zoom
    would_show = (ours[0] > FAINTEST) & (theirs[2] < IN_SHADOW)
    states = np.where(is_there, PRESENT, np.where(would_show, ABSENT, UNSEEN))
    look["state"] = states * is_seen
    along = np.linalg.norm(np.einsum("pij,pj->pi", steps, normals[:, ::-1] * (1, -1)), axis=1)
    zoom = np.clip(np.abs(np.linalg.det(steps)) / along, 0.05, 20)  # across the line
    now, then = _sizes(own, points, half), _sizes(other, course, half * zoom) / zoom
    look["wider"] = _widening(now, then, unit)
    look["error"] = np.where(look["state"] == PRESENT, np.hypot(now[1], then[1]), np.inf)
    return look


def look_along(
    crack: Crack, own: np.ndarray, other: np.ndarray, way: Overlap, known: Sequence[Crack]
) -> np.ndarray:
    """A `LOOK` for each station of a crack in the grey photograph `own`.

    `known` are the lines that were found or traced in the other photograph.
    """
    tree = KDTree(np.vstack([np.empty((0, 2)), *(p for c in known for p in map(evenly, c.lines))]))
    looks, start = [], 0
    for points in crack.lines:
        widths = crack.stations["width"][start : (start := start + len(points))]
        if np.ptp(points, axis=0).max() < SHORTEST_LINE:
            looks.append(unseen(len(points)))
            continue
        line = evenly(np.column_stack([points, widths / 2]).astype(float))
        looks.append(_along_line(own, other, way, line, tree)[KDTree(line[:, :2]).query(points)[1]])
    return np.concatenate(looks)
