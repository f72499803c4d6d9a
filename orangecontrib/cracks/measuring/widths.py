"""From the dips along a crack to its width at each profile, and that width's range."""

from typing import NamedTuple

import numpy as np
from scipy import ndimage

from .profiles import SPACING, Dips, smooth


class Stretch(NamedTuple):
    """A length along a crack: so many times the crack's width, plus so many pixels."""

    widths: float
    pixels: float

    def length(self, width: np.ndarray | float) -> np.ndarray | float:
        """The length in pixels where the crack is `width` pixels wide."""
        return self.widths * width + self.pixels


PROFILE_SMOOTHING = 3  # pixels; the sigma with which profiles are averaged along the crack
HALF_WIDTH_SMOOTHING = 5  # pixels; the sigma with which half-widths are averaged along it
MOST_NARROWING = 3  # the second search for dips may assume a crack this many times narrower
MOST_WIDENING = 2  # it may also assume a crack this many times wider

DEPTH = 0.85  # the share of the light that an open crack takes
# Blur is given as the width that a line of no width appears to have.
BLUR_PER_SLOPE = 0.88  # pixels of blur for each pixel of `Dips.slope`
MOST_BLUR = 3.2  # pixels; the most that is removed from a width
USUAL_BLUR = 2.6  # pixels; assumed for the low end of a width's range
BLUR_POWER = 4  # apparent width ** this = true width ** this + blur ** this

# Across each of these ranges, the width moves from the dip's area to the dip's edges.
EDGES_BY_AREA = (1.0, 1.25)  # pixels of `Dips.area`; below this, only the area counts
EDGES_BY_DEPTH = (0.35, 0.47)  # share of the light; a deep dip's edges are trusted
# A shallow dip is a hairline in a stain, unless steep sides or its breadth show a pale crack.
PALE_DEPTH = (0.1, 0.25)  # share of the light, from too faint to deep enough
PALE_SLOPE = (0.6, 0.75)  # slope over apparent width, from steep sides to soft ones
PALE_BREADTH = (9, 13)  # pixels of apparent width, from narrow to broad

LEAST_ERROR = 0.5  # pixels to each side of any width
ERROR_SHARE = 0.15  # of the width, where that is more
SHARP_SLOPE = 4  # pixels of `Dips.slope`; beyond this the edges are chipped, so less certain
SLOPE_ERROR = 0.15  # pixels of error added for each pixel of slope beyond that

# How far a value must hold to count. Keys are station fields, ordered as `widths_along`'s rows.
STRETCHES = {"width": Stretch(2, 8), "low": Stretch(3, 16), "high": Stretch(1.3, 6)}
WINDOW_GROWTH = 1.3  # each window of the running median is this many times the last
WINDOW_SLACK = 1.15  # a window serves where one this many times as long is called for
TIE_BREAK = 0.01  # the largest share taken off a median that differs from the width there

BESIDE_A_HOLE = Stretch(5, 24)  # the width that holds this far is the crack's own, without holes
BULGE_RATIO = 1.25  # a bulge is wider than this many times the crack's own width
BULGE_MARGIN = 0.5  # pixels added to that limit
HOLE_RATIO = 2  # a blowhole is a bulge to over this many times the crack's own width
LONGEST_HOLE = Stretch(1.4, 8)  # a longer bulge is part of the crack


def dips_along(grey: np.ndarray, points: np.ndarray, half: np.ndarray) -> Dips:
    """The dips across a line of points (x, y), whose rough half-widths in pixels are `half`.

    A second search starts from the first one's widths, so the mask's thickness matters little.
    """
    first = Dips.along(grey, points, half, PROFILE_SMOOTHING)
    half = np.clip(first.apparent / 2, half / MOST_NARROWING, MOST_WIDENING * half)
    return Dips.along(grey, points, smooth(half, HALF_WIDTH_SMOOTHING), PROFILE_SMOOTHING)


def _unblurred(apparent: np.ndarray, blur: np.ndarray | float) -> np.ndarray:
    return np.maximum(apparent**BLUR_POWER - blur**BLUR_POWER, 0) ** (1 / BLUR_POWER)


def _trust_in_edges(dips: Dips) -> np.ndarray:
    """The weight of each dip's edges in its width, from 0 (its area alone) to 1."""
    steep = np.interp(dips.slope / (dips.apparent + 1e-6), PALE_SLOPE, (1, 0))
    broad = np.interp(dips.apparent, PALE_BREADTH, (0, 1))
    pale = np.maximum(steep, broad) * np.interp(dips.peak, PALE_DEPTH, (0, 1))
    deep = np.interp(dips.peak, EDGES_BY_DEPTH, (0, 1))
    return np.interp(dips.area, EDGES_BY_AREA, (0, 1)) * np.maximum(deep, pale)


def widths_along(dips: Dips) -> np.ndarray:
    """Widths in pixels as (3, profile): the likeliest, then the low and high end of the range."""
    # Blur makes a thin crack wider and paler, but does not change the dip's area.
    # Any area beyond the dip's depth times its apparent width is stain.
    by_area = np.minimum(dips.area, dips.peak * dips.apparent) / np.maximum(DEPTH, dips.peak)
    by_edges = _unblurred(dips.apparent, np.clip(BLUR_PER_SLOPE * dips.slope, 0, MOST_BLUR))
    width = by_area + _trust_in_edges(dips) * np.maximum(by_edges - by_area, 0)
    error = np.maximum(LEAST_ERROR, ERROR_SHARE * width)
    error += SLOPE_ERROR * np.maximum(dips.slope - SHARP_SLOPE, 0)
    least = np.clip(_unblurred(dips.apparent, USUAL_BLUR), by_area, width)
    # The range reaches the apparent width, because a pale crack may be as wide as it looks.
    return np.array([width, np.maximum(least - error, 0), np.maximum(width + error, dips.apparent)])


def sustained(widths: np.ndarray, usual: float, stretch: Stretch) -> np.ndarray:
    """A line's widths in pixels, without the chips and pits that are shorter than `stretch`.

    This is a running median over twice the stretch. The line is padded with the crack's `usual`
    width, or its own median if that is less, so that a short, wide branch is outvoted.
    """
    beyond = min(usual, float(np.median(widths)))
    steady, span = np.full(len(widths), np.nan), 2.0 * stretch.length(1)
    while np.isnan(steady).any():
        size = int(min(span / SPACING, 2 * len(widths))) | 1
        median = ndimage.median_filter(widths, size, mode="constant", cval=beyond)
        fits = np.isnan(steady) & (2 * stretch.length(median) <= WINDOW_SLACK * span)
        steady[fits], span = median[fits], WINDOW_GROWTH * span
    # Among places with the same median, the widest should be one that really has that width.
    return steady * (1 - TIE_BREAK * np.minimum(np.abs(widths - steady) / (steady + 1), 1))


def holes_in(widths: np.ndarray) -> np.ndarray:
    """True for each profile in a blowhole: a bulge to twice the width, hardly longer than wide."""
    beside = sustained(widths, np.inf, BESIDE_A_HOLE)
    holes = np.zeros(len(widths), bool)
    bulges = ndimage.label(widths > BULGE_RATIO * beside + BULGE_MARGIN)[0]
    for (bulge,) in ndimage.find_objects(bulges):
        widest, length = widths[bulge].max(), (bulge.stop - bulge.start) * SPACING
        is_wide = widest > HOLE_RATIO * beside[bulge].max()
        holes[bulge] = is_wide and length < LONGEST_HOLE.length(widest)
    return holes
