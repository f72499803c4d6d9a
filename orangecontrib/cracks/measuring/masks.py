"""From the network's probabilities in each view to a mask of the pixels that may be crack.

`detection.views` describes the views. Masks and probability maps are indexed (row, column).
"""

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from ..detection.views import CERTAIN, FAR_VIEW, FARTHEST_VIEW, FULL_VIEW, Probabilities
from ..imaging.reading import resize
from .heat import CELL

FAR_FACTOR = 4  # the far view is this many times smaller than the photograph

LEAST_PROBABILITY = 30  # of 255; a pixel at full size must have more to be marked
LEAST_FAR_PROBABILITY = 127  # of 255; the same in the smaller views
VALLEY_REACH = 3  # pixels to each side, along a row or a column, with which a pixel is compared
VALLEY = 0.6  # a pixel with at most this share of the probability on both sides is not marked

WIDE = 5  # pixels of the far view; narrower marks in it are ignored
VERY_WIDE = 8  # pixels of the farthest view; narrower marks in it are ignored
GAPING = 20  # pixels of the far view; a crack this wide is thinned in that view

REACH_HALF_WIDTHS = 1.5  # a crack's mask reaches this many half-widths from its centre line
RIM = 3  # pixels added to that reach; trimming also starts this far inside the half-width
LEAST_CORE = 1.1  # pixels; the centre line and its four neighbours are never trimmed
RIM_SHARE = 0.6  # of the centre line's probability; a rim pixel with less is trimmed


def probability_at(plane: np.ndarray, points: np.ndarray) -> np.ndarray:
    """The greatest probability within a pixel of each point (x, y), from 0 to 1.

    `plane` is one view's map, from 0 to 255, and the points are in that view's pixels.
    """
    x, y = np.rint(points).astype(int).T
    near = [(y + dy, x + dx) for dy, dx in ((0, 0), (1, 0), (-1, 0), (0, 1), (0, -1))]
    places = [np.ravel_multi_index(at, plane.shape, "clip") for at in near]
    return plane.take(places).max(0) / CERTAIN


def far_probability_at(far: np.ndarray, points: np.ndarray) -> np.ndarray:
    """The far view's probability, from 0 to 1, at points (x, y) given at full size."""
    return probability_at(far, (points + 0.5) / FAR_FACTOR - 0.5)


def at_full_size(line: np.ndarray) -> np.ndarray:
    """Rows of (x, y, half-width), converted from the far view's pixels to the photograph's."""
    return line * FAR_FACTOR + np.array([1, 1, 0]) * (FAR_FACTOR - 1) / 2


def _within(mask: np.ndarray, searched: np.ndarray, cell: int) -> np.ndarray:
    """`mask`, cleared in place outside the searched cells, which are `cell` pixels a side."""
    mask &= searched.repeat(cell, 0).repeat(cell, 1)[: len(mask), : mask.shape[1]]
    return mask


def _likely(probability: np.ndarray) -> np.ndarray:
    """A mask of the pixels above `LEAST_PROBABILITY`, except those in a valley.

    The limit is low so that faint lines pass. Alone, it would merge two cracks that run close.
    """
    mask = probability > LEAST_PROBABILITY
    at, row = np.flatnonzero(mask), probability.shape[1]
    sides = [
        np.minimum(
            probability.take(at - step, mode="clip"), probability.take(at + step, mode="clip")
        )
        for step in (VALLEY_REACH, VALLEY_REACH * row)
    ]
    mask.put(at, probability.take(at) > VALLEY * np.max(sides, 0))
    return mask


def _broad(probability: np.ndarray, least: int) -> np.ndarray:
    """A mask of the likely areas in a smaller view that are at least `least` pixels wide."""
    return ndimage.grey_opening(probability > LEAST_FAR_PROBABILITY, least)


def _resized(mask: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    return resize(mask.view(np.uint8) * np.uint8(255), *shape) > 127


def fill_from_far_view(far: np.ndarray, mask: np.ndarray, value: bool) -> None:
    """Set to `value` the pixels of the full-size `mask` that the far view's mask `far` covers."""
    for box in ndimage.find_objects(ndimage.label(ndimage.maximum_filter(far, 3))[0]):
        covered = _resized(far[box], tuple(n * FAR_FACTOR for n in far[box].shape))
        into = mask[tuple(slice(at.start * FAR_FACTOR, at.stop * FAR_FACTOR) for at in box)]
        into[covered[: len(into), : into.shape[1]]] = value


def crack_masks(
    probabilities: Probabilities, searched: np.ndarray, shape: tuple[int, ...]
) -> tuple[np.ndarray, np.ndarray]:
    """A full-size mask of what may be crack, and a far view's mask of the gaping cracks.

    Gaping cracks are too wide to thin at full size, so the first mask leaves them out. Only the
    cells that are true in `searched`, which is `HeatGrid.searched`, are marked.
    """
    if FULL_VIEW in probabilities:
        mask = _within(_likely(probabilities[FULL_VIEW]), searched, CELL)
    else:
        mask = np.zeros(shape, bool)
    if FAR_VIEW not in probabilities:
        return mask, np.zeros((1, 1), bool)
    wide = _broad(probabilities[FAR_VIEW], WIDE)
    if FARTHEST_VIEW in probabilities:
        very_wide = _broad(probabilities[FARTHEST_VIEW], VERY_WIDE)
        if very_wide.any():
            wide |= _resized(very_wide, wide.shape)
    if not _within(wide, searched, CELL // FAR_FACTOR).any():
        return mask, wide
    parts = ndimage.label(wide)[0]  # each goes whole to one mask, or a crack would fall apart
    gaping = np.isin(parts, np.unique(parts[ndimage.minimum_filter(wide, GAPING)]))
    fill_from_far_view(wide & ~gaping, mask, True)
    if gaping.any():
        fill_from_far_view(ndimage.maximum_filter(gaping, WIDE), mask, False)
    return mask, gaping


def keep_nearest(
    mask: np.ndarray, points: np.ndarray, kept: np.ndarray, probability: np.ndarray | None = None
) -> None:
    """Clear from `mask`, in place, each pixel that does not belong to a kept point.

    `points` has rows of (x, y, half-width), and `kept` a flag for each. A pixel belongs to the
    nearest point, if that is within reach. Given the full view's `probability`, pixels at the rim
    that are much less likely than the centre line are cleared too.
    """
    rows, columns = np.divmod(np.flatnonzero(mask), mask.shape[1])
    if not kept.any():
        mask[:] = False
    elif len(rows):
        reach, pixels = REACH_HALF_WIDTHS * points[:, 2] + RIM, np.column_stack([columns, rows])
        distance, nearest = KDTree(points[:, :2]).query(pixels, distance_upper_bound=reach.max())
        nearest %= len(points)  # with no point in reach the distance is infinite, so any will do
        x, y, half = points[nearest, :3].T
        inside = kept[nearest] & (distance < reach[nearest])
        if probability is not None:
            on_line = ndimage.map_coordinates(probability, [y, x], order=0, mode="nearest")
            in_core = distance < np.maximum(half - RIM, LEAST_CORE)
            inside &= in_core | (probability[rows, columns] >= RIM_SHARE * on_line)
        mask[rows, columns] = inside
