"""The mask can take two cracks that run side by side for one wide crack."""

import numpy as np
from scipy import ndimage

from .blocks import BLOCK, blocks_in

MARGIN, NARROWEST = 64, 8  # pixels; a pair is at least this wide
WIDEST_STRIP, SHORTEST_STRIP, SLENDER = 25, 60, 8  # pixels; pixels; length to width
PLAIN = 0.3  # of a crack's depth: no darker than this is concrete
LEAST_DEPTH = 0.2


def _strips(grey: np.ndarray, mask: np.ndarray) -> np.ndarray | None:
    """Long strips of plain concrete with a crack on each side. Rubble is shorter, or darker."""
    if not ndimage.minimum_filter(mask[::2, ::2], NARROWEST // 2).any() or mask.all():
        return None
    inner = ndimage.minimum_filter(mask, 5)
    concrete = np.median(grey[::2, ::2][~mask[::2, ::2]])
    if np.count_nonzero(grey[inner] > (1 - PLAIN) * concrete) < SHORTEST_STRIP / 3:
        return None
    light = ndimage.uniform_filter(grey.astype("f4"), 2)
    depth = concrete - ndimage.minimum_filter(np.where(mask, light, concrete), WIDEST_STRIP)
    share = (concrete - light) / np.maximum(depth, LEAST_DEPTH * concrete)
    dark = mask & (share > 0.6)
    between = ndimage.grey_closing(dark, WIDEST_STRIP) & ndimage.grey_closing(mask, WIDEST_STRIP)
    labels = ndimage.label(between & (share < PLAIN), np.ones((3, 3)))[0]
    lengths = np.array([np.hypot(*labels[box].shape) for box in ndimage.find_objects(labels)])
    areas = np.bincount(labels.ravel())[1:]
    inside = np.bincount(labels[inner], minlength=len(areas) + 1)[1:]
    kept = (lengths >= SHORTEST_STRIP) & (lengths**2 >= SLENDER * areas) & (inside >= lengths / 4)
    return ndimage.maximum_filter(np.r_[False, kept][labels], 3) & ~dark


def separate_pairs(grey: np.ndarray, mask: np.ndarray) -> None:
    """Clears the concrete between such cracks from `mask`."""
    found = []
    for corner in blocks_in(mask):
        window = tuple(slice(max(n - MARGIN, 0), n + BLOCK + MARGIN) for n in corner)
        if (strips := _strips(grey[window], mask[window])) is not None:
            found.append((window, np.nonzero(strips)))
    for window, places in found:
        mask[window][places] = False
