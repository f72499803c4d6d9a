"""From the dips along a crack to its width at each place, and the range that holds it."""

import numpy as np
from scipy import ndimage

from .profiles import SPACING, Dips, smooth

DEPTH = 0.85  # the share of the light that an open crack takes
BLUR_A_SLOPE, USUAL_BLUR, MOST_BLUR = 0.88, 2.6, 3.2  # how wide a mere line looks, in pixels
# Between these a dip's own breadth begins to tell more than its area does.
TELLING_AREA, TELLING_DEPTH = (1.0, 1.25), (0.35, 0.47)
# A shallow dip is a hairline in a stain, unless steep sides or its breadth show a pale crack.
PALE_DEPTH, PALE_SLOPE, PALE_BREADTH = (0.1, 0.25), (0.6, 0.75), (9, 13)
LEAST_ERROR, ERROR_SHARE = 0.5, 0.15
SHARP_SLOPE, SLOPE_ERROR = 4, 0.15  # where the edges are chipped, they are less certain
# A width counts if it holds for so many times itself, plus so many pixels.
STRETCHES = {"width": (2, 8), "low": (3, 16), "high": (1.3, 6)}
BESIDE_A_HOLE, LONGEST_HOLE = (5, 24), (1.4, 8)


def dips_along(grey: np.ndarray, points: np.ndarray, half: np.ndarray) -> Dips:
    """Looked for twice, so that the mask's thickness has little say in them."""
    first = Dips.along(grey, points, half, 3)
    half = smooth(np.clip(first.apparent / 2, half / 3, 2 * half), 5)
    return Dips.along(grey, points, half, 3)


def _unblurred(apparent: np.ndarray, blur: np.ndarray | float) -> np.ndarray:
    return np.maximum(apparent**4 - blur**4, 0) ** 0.25


def _trust_in_edges(dips: Dips) -> np.ndarray:
    """From 0, where only a dip's area tells the crack's width, to 1."""
    steep = np.interp(dips.slope / (dips.apparent + 1e-6), PALE_SLOPE, (1, 0))
    broad = np.interp(dips.apparent, PALE_BREADTH, (0, 1))
    pale = np.maximum(steep, broad) * np.interp(dips.peak, PALE_DEPTH, (0, 1))
    deep = np.interp(dips.peak, TELLING_DEPTH, (0, 1))
    return np.interp(dips.area, TELLING_AREA, (0, 1)) * np.maximum(deep, pale)


def widths_along(dips: Dips) -> np.ndarray:
    """Three rows, in pixels: each profile's likeliest width, and the two ends of its range."""
    # Blur widens a thin crack and pales it, but the light that it takes stays the same.
    # Any area beyond the dip's depth times its breadth is stain.
    by_area = np.minimum(dips.area, dips.peak * dips.apparent) / np.maximum(DEPTH, dips.peak)
    by_edges = _unblurred(dips.apparent, np.clip(BLUR_A_SLOPE * dips.slope, 0, MOST_BLUR))
    width = by_area + _trust_in_edges(dips) * np.maximum(by_edges - by_area, 0)
    error = np.maximum(LEAST_ERROR, ERROR_SHARE * width)
    error += SLOPE_ERROR * np.maximum(dips.slope - SHARP_SLOPE, 0)
    least = np.clip(_unblurred(dips.apparent, USUAL_BLUR), by_area, width)
    # A pale crack may be as wide as it looks.
    return np.array([width, np.maximum(least - error, 0), np.maximum(width + error, dips.apparent)])


def sustained(widths: np.ndarray, usual: float, stretch: tuple[float, float]) -> np.ndarray:
    """Widths along a line without its chips and pits: a running median, longer where it is wide.

    Beyond its ends the line counts as the crack's `usual` width, so that a stub is outvoted.
    """
    (times, more), beyond = stretch, min(usual, float(np.median(widths)))
    steady, span = np.full(len(widths), np.nan), 2.0 * (times + more)
    while np.isnan(steady).any():
        size = int(min(span / SPACING, 2 * len(widths))) | 1
        median = ndimage.median_filter(widths, size, mode="constant", cval=beyond)
        fits = np.isnan(steady) & (2 * (times * median + more) <= 1.15 * span)
        steady[fits], span = median[fits], 1.3 * span
    # Of places with the same median, the widest is to be one that really has that width.
    return steady * (1 - 0.01 * np.minimum(np.abs(widths - steady) / (steady + 1), 1))


def holes_in(widths: np.ndarray) -> np.ndarray:
    """Which profiles cross a blowhole: a bulge to twice the width, hardly longer than wide."""
    beside = sustained(widths, np.inf, BESIDE_A_HOLE)
    holes, (times, more) = np.zeros(len(widths), bool), LONGEST_HOLE
    for (bulge,) in ndimage.find_objects(ndimage.label(widths > 1.25 * beside + 0.5)[0]):
        widest, length = widths[bulge].max(), (bulge.stop - bulge.start) * SPACING
        holes[bulge] = widest > 2 * beside[bulge].max() and length < times * widest + more
    return holes
