"""Where a crack ends, judged by how dark the band along its centre line is."""

import numpy as np
from scipy import ndimage

from .profiles import ACROSS, SPACING, brightness

BAND_REACH_HALF_WIDTHS = 2  # a band is compared with this many half-widths to each side
BAND_REACH_MARGIN = 4  # pixels added to that reach

LOOK_BACK = 3  # pixels, plus a half-width, before a line's end that give the crack's darkness
LOOK_AHEAD_HALF_WIDTHS = 3  # the tip is looked for up to this many half-widths beyond the end
LOOK_AHEAD_MARGIN = 10  # pixels added to that distance
TIP_STEP = 0.5  # pixels between the places that are tried
TIP_SMOOTHING = 3  # places over which their darkness is averaged
TIP_DARKNESS = 0.6  # a thin crack ends where its darkness falls to this share
ROUND_TIP_EXTRA = 0.2  # added to that share for a wide crack, whose end is round
ROUND_TIP_HALF_WIDTH = 6  # pixels; from this half-width on, all of the extra is added

LONGEST_OVERRUN = 60  # pixels at a line's end that may have run on beyond the crack
SHORTEST_CHECKED = 3  # only a line this many times as long as that is checked for an overrun
# The next three are shares of the crack's darkness just before those pixels.
STEADY_TOLERANCE = 0.25  # a profile that differs by less is still on the crack
WEAK_DARKNESS = 0.5  # a profile below this may be off the crack
OVERRUN_DARKNESS = 0.6  # an overrun stays below this on average
ABRUPT = 5  # profiles; a fall from steady to weak in fewer is the crack's end, not fading


def band_reach(half: float) -> float:
    """How many pixels to each side of a line to sample, to see the concrete beside its band."""
    return BAND_REACH_HALF_WIDTHS * half + BAND_REACH_MARGIN


def band_darkness(
    grey: np.ndarray, points: np.ndarray, normals: np.ndarray, half: float
) -> np.ndarray:
    """At each point (x, y), by how many grey levels the band is darker than the concrete.

    The band reaches `half` pixels to each side of the line.
    """
    light = brightness(grey, points, normals, ACROSS * band_reach(half))
    band = np.abs(ACROSS) * band_reach(half) <= half
    return np.median(light[:, ~band]) - light[:, band].mean(1)


def tip_beyond(grey: np.ndarray, points: np.ndarray, half: float) -> np.ndarray:
    """The place (x, y) beyond a line's last point where the crack ends; else that point.

    Thinning a mask shortens each end of its line by half a width.
    """
    back = min(int((LOOK_BACK + half) / SPACING) + 1, len(points) - 1)
    heading = points[-1 - back // 2] - points[max(-1 - 2 * back, -len(points))]
    heading /= max(np.linalg.norm(heading), 1e-9)
    steps = np.arange(-back * SPACING, LOOK_AHEAD_HALF_WIDTHS * half + LOOK_AHEAD_MARGIN, TIP_STEP)
    ahead = points[-1] + steps[:, None] * heading
    normals = np.broadcast_to(heading[::-1] * (-1, 1), ahead.shape)
    darkness = ndimage.uniform_filter1d(band_darkness(grey, ahead, normals, half), TIP_SMOOTHING)
    inside = ((ahead >= -0.5) & (ahead <= np.array(grey.shape[::-1]) - 0.5)).all(1)
    # A wide crack's round cap stays dark for some way, but should add no length.
    share = TIP_DARKNESS + ROUND_TIP_EXTRA * min(half / ROUND_TIP_HALF_WIDTH, 1)
    over = (steps > 0) & ((darkness < share * np.median(darkness[steps <= 0])) | ~inside)
    return ahead[over.argmax() - 1] if over.any() else points[-1]


def overrun(darkness: np.ndarray) -> int:
    """How many of a line's last profiles lie beyond the crack's abrupt end, in plain concrete.

    `darkness` is the line's `band_darkness`.
    """
    tail = darkness[-int(LONGEST_OVERRUN / SPACING) :]
    if len(darkness) < SHORTEST_CHECKED * len(tail):
        return 0
    before = np.median(darkness[-2 * len(tail) : -len(tail)])
    steady = np.flatnonzero(np.abs(tail / (before + 1e-6) - 1) < STEADY_TOLERANCE)
    weak = np.flatnonzero(tail < WEAK_DARKNESS * before)
    for first in weak[(weak > 0) & np.isin(weak - 1, weak, invert=True)]:  # of each weak run
        last = steady[steady < first].max(initial=-ABRUPT)
        if first - last < ABRUPT and tail[first:].mean() < OVERRUN_DARKNESS * before:
            return len(tail) - 1 - int(last)
    return 0
