"""From a rough centre line, or a user's clicks, to the exact course of a crack.

A line is an array with rows of (x, y) or (x, y, half-width), in pixels.
"""

import numpy as np
from scipy import ndimage

from .cracks import Crack
from .profiles import (
    ACROSS,
    SPACING,
    Dips,
    brightness,
    crack_normals,
    distances_along,
    normals_of,
    smooth,
)
from .stations import stations_of
from .tips import band_darkness, band_reach, overrun, tip_beyond
from .widths import HALF_WIDTH_SMOOTHING, PROFILE_SMOOTHING

# Every SMOOTHING is a Gaussian's sigma along the line.
GAUSSIAN_REACH = 4  # sigmas; where SciPy cuts its Gaussian off
FEWEST_STEPS = 3  # in a resampled line, however short it is

ROUGH_NORMAL_SMOOTHING = 3  # points; for the direction of a line that is not yet centred
DARKNESS_SMOOTHING = 1.2  # pixels; slight, so that bends and abrupt ends still show
END_PROFILES = 12  # the greatest half-width among these last profiles is trimmed off an end
TRIM_RESERVE = 4  # points that trimming always leaves
TRIM_DIVISOR = 3  # each end loses at most 1/3 of the other points

ROUGH_SMOOTHING = 1.5  # pixels; removes the pixel staircase before centring
ROUGH_SMOOTHING_DIVISOR = 4  # the half-width divided by this is added to that sigma
SHIFT_MEDIAN = 3  # profiles in the running median that removes single wrong shifts
SHIFT_PERCENTILE = 80  # of a line's half-widths; stands for its wider parts
SHIFT_SMOOTHING = 0.6  # of that half-width; for the shifts towards the dips' middles
CENTRED_SMOOTHING = 1.3  # pixels; for the line after centring
CENTRED_SMOOTHING_DIVISOR = 8  # the half-width divided by this is added to that sigma

PALE = 0.1  # a pale line is lighter than the concrete by over this share of its light
PALE_TO_DARK = 3  # it must also be this many times as much lighter as it is darker
PALE_STRIDE = 4  # every fourth point is checked
PALE_NORMAL_SMOOTHING = 4  # points; for the direction of the line that is checked

ROOM_DIVISOR = 5  # a route may swerve to each side by 1/5 of the distance between two clicks
LEAST_ROOM = 3  # pixels that it may always swerve
WIDEST_TRACED = 40  # pixels; the limit of that swerve, and of a traced crack's half-width
ROUTE_BLUR = 1  # pixels; the sigma that keeps a route from following the grain
COST_POWER = 6  # a pixel costs its relative brightness to this power, so dark ones are cheap
LEAST_COST = 0.01  # added for each pixel, so that a route takes no detour inside a dark crack
ROUTE_SMOOTHING = 2  # pixels; removes the route's pixel staircase
FIRST_HALF_WIDTH = 2.0  # pixels; the first guess for a traced crack
WIDTH_ROUNDS = 5  # times that the guess is improved
ROUND_WIDENING = 1.5  # each round searches this many times the last half-width
ROUND_MARGIN = 1  # pixels added to the half-width that a round finds


def _smooth_line(points: np.ndarray, pixels: float) -> np.ndarray:
    """The line smoothed with a sigma of `pixels`, without moving its two ends."""
    pad = int(GAUSSIAN_REACH * pixels / SPACING) + 1
    longer = np.pad(points, ((pad, pad), (0, 0)), "reflect", reflect_type="odd")
    return smooth(longer, pixels)[pad:-pad]


def evenly(line: np.ndarray, spacing: float = SPACING) -> np.ndarray:
    """The line resampled at equal steps of about `spacing` pixels, keeping both ends.

    Any columns after x and y are interpolated too.
    """
    along = distances_along(line)
    places = np.linspace(0, along[-1], max(round(along[-1] / spacing), FEWEST_STEPS) + 1)
    return np.column_stack([np.interp(places, along, column) for column in line.T])


def _centred(grey: np.ndarray, points: np.ndarray, half: np.ndarray) -> np.ndarray:
    """The points (x, y) moved sideways to the middle of the crack's dip, and smoothed."""
    dips = Dips.along(grey, points, half, DARKNESS_SMOOTHING)
    shift = np.clip(ndimage.median_filter(dips.centre, SHIFT_MEDIAN), -half, half)
    # Rubble pulls the dip from side to side, and that zigzag would add false length.
    shift = smooth(shift, np.percentile(half, SHIFT_PERCENTILE) * SHIFT_SMOOTHING)
    moved = points + crack_normals(points, half) * shift[:, None]
    sigma = CENTRED_SMOOTHING + float(np.median(half)) / CENTRED_SMOOTHING_DIVISOR
    return _smooth_line(moved, sigma)


def _trimmed(grey: np.ndarray, line: np.ndarray, is_branch: bool) -> np.ndarray:
    """An evenly spaced line without its unreliable ends. A branch keeps its start, the fork."""
    points, half = line[:, :2], smooth(line[:, 2], HALF_WIDTH_SMOOTHING)
    normals = normals_of(points, ROUGH_NORMAL_SMOOTHING)
    darkness = smooth(band_darkness(grey, points, normals, np.median(half)), DARKNESS_SMOOTHING)

    def cut(way: int) -> int:
        # Even without an overrun, a thinned line swerves into a corner of the mask at each end.
        swerve = int(half[::way][-END_PROFILES:].max() / SPACING)
        return min(overrun(darkness[::way]) or swerve, (len(line) - TRIM_RESERVE) // TRIM_DIVISOR)

    return line[0 if is_branch else cut(-1) : len(line) - cut(1)]


def _course(grey: np.ndarray, line: np.ndarray, is_branch: bool) -> np.ndarray:
    """A rough line, centred on its crack and extended to the tips, with a row for each profile."""
    line = _trimmed(grey, evenly(line), is_branch)
    half = smooth(line[:, 2], HALF_WIDTH_SMOOTHING)
    points = _smooth_line(line[:, :2], ROUGH_SMOOTHING + np.median(half) / ROUGH_SMOOTHING_DIVISOR)
    points = _centred(grey, _centred(grey, points, half), half)
    start = points[0] if is_branch else tip_beyond(grey, points[::-1], half[0])
    points = np.vstack([start, points, tip_beyond(grey, points, half[-1])])
    return evenly(np.column_stack([points, np.r_[half[0], half, half[-1]]]))


def measure(
    grey: np.ndarray, lines: list[np.ndarray], mask: np.ndarray | None, score: float
) -> Crack:
    """The crack that runs along rough lines of (x, y, half-width), measured in pixels.

    The first line is the main one, and each other starts at a fork, as in a `skeleton.Tree`.
    Widths are not taken at forks, blowholes, ends or gaps in `mask`.
    """
    forks = np.array([line[0] for line in lines[1:]]).reshape(-1, 3)
    courses = [_course(grey, line, is_branch=number > 0) for number, line in enumerate(lines)]
    return Crack(stations_of(grey, courses, forks, mask), score)


def is_pale(grey: np.ndarray, line: np.ndarray) -> bool:
    """Whether a line of (x, y, half-width) is lighter than the concrete, with no dark core."""
    half = float(np.median(line[:, 2]))
    offsets, normals = ACROSS * band_reach(half), normals_of(line[:, :2], PALE_NORMAL_SMOOTHING)
    light = brightness(grey, line[::PALE_STRIDE, :2], normals[::PALE_STRIDE], offsets)
    inside, concrete = light[:, np.abs(offsets) <= half], np.median(light[:, [0, -1]], 1) + 1
    lighter, darker = inside.max(1) / concrete - 1, 1 - inside.min(1) / concrete
    return bool(np.median(lighter) > max(PALE, PALE_TO_DARK * np.median(darker)))


def settled_half_width(grey: np.ndarray, points: np.ndarray, guess: float) -> float:
    """The usual half-width, with a margin, of the crack along points (x, y), in pixels."""
    for _ in range(WIDTH_ROUNDS):  # a profile that is too short sees only part of a wide crack
        half = np.full(len(points), guess * ROUND_WIDENING)
        dips = Dips.along(grey, points, half, PROFILE_SMOOTHING)
        guess = float(np.median(dips.apparent)) / 2 + ROUND_MARGIN
    return guess


def followed(grey: np.ndarray, clicks: np.ndarray) -> np.ndarray:
    """The darkest route through a few points (x, y), as rows of (x, y, half-width) in pixels."""
    from skimage.graph import route_through_array

    pieces = []
    for number in range(len(clicks) - 1):
        straight = evenly(clicks[number : number + 2], 1)
        room = int(np.clip(len(straight) / ROOM_DIVISOR, LEAST_ROOM, WIDEST_TRACED))
        offsets, normals = np.arange(-room, room + 1.0), normals_of(straight, 1)
        light = ndimage.gaussian_filter(brightness(grey, straight, normals, offsets), ROUTE_BLUR)
        cost = ((light + 1) / (np.median(light) + 1)) ** COST_POWER + LEAST_COST
        route = route_through_array(cost, (0, room), (len(straight) - 1, room))[0]
        along, across = np.array(route).T
        pieces.append(straight[along] + normals[along] * offsets[across, None])
    points = _smooth_line(evenly(np.vstack(pieces)), ROUTE_SMOOTHING)
    half = min(settled_half_width(grey, points, FIRST_HALF_WIDTH), WIDEST_TRACED)
    return np.column_stack([points, np.full(len(points), half)])
