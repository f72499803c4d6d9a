"""Separating two cracks that run side by side, where the mask shows them as one wide crack."""

import numpy as np
from scipy import ndimage

from .blocks import BLOCK, blocks_in

MARGIN = 64  # pixels around a block that are searched with it
NARROWEST = 8  # pixels; a narrower mask cannot hold a pair
INNER_SQUARE = 5  # pixels; a pixel is inside the mask if a square of this side around it is
FEWEST_PLAIN = 20  # pixels of plain concrete inside the mask, without which a block is skipped
GRAIN_SMOOTHING = 2  # pixels; the side of the square over which brightness is averaged

# A crack's depth is how much darker than the concrete it is.
LEAST_DEPTH = 0.2  # of the concrete's brightness; a fainter crack is taken to be this deep
PLAIN = 0.3  # of the depth; a pixel that is less dark is plain concrete
DARK = 0.6  # of the depth; a pixel that is darker is crack

# A strip is the plain concrete between the two cracks.
WIDEST_STRIP = 25  # pixels
SHORTEST_STRIP = 60  # pixels
SLENDER = 8  # the least ratio of a strip's length to its width
INSIDE_DIVISOR = 4  # a strip needs one pixel inside the mask for every 4 of its length
STRIP_DILATION = 3  # pixels; the side of the square by which a strip is grown before clearing


def _strips(grey: np.ndarray, mask: np.ndarray) -> np.ndarray | None:
    """A mask of the long strips of plain concrete that have a crack on each side.

    Rubble in a single wide crack is shorter or darker. None means that a quick check found none.
    """
    if not ndimage.minimum_filter(mask[::2, ::2], NARROWEST // 2).any() or mask.all():
        return None
    inner = ndimage.minimum_filter(mask, INNER_SQUARE)
    concrete = np.median(grey[::2, ::2][~mask[::2, ::2]])
    if np.count_nonzero(grey[inner] > (1 - PLAIN) * concrete) < FEWEST_PLAIN:
        return None
    light = ndimage.uniform_filter(grey.astype("f4"), GRAIN_SMOOTHING)
    depth = concrete - ndimage.minimum_filter(np.where(mask, light, concrete), WIDEST_STRIP)
    share = (concrete - light) / np.maximum(depth, LEAST_DEPTH * concrete)
    dark = mask & (share > DARK)
    between = ndimage.grey_closing(dark, WIDEST_STRIP) & ndimage.grey_closing(mask, WIDEST_STRIP)
    labels = ndimage.label(between & (share < PLAIN), np.ones((3, 3)))[0]
    lengths = np.array([np.hypot(*labels[box].shape) for box in ndimage.find_objects(labels)])
    areas = np.bincount(labels.ravel())[1:]
    inside = np.bincount(labels[inner], minlength=len(areas) + 1)[1:]
    kept = (lengths >= SHORTEST_STRIP) & (lengths**2 >= SLENDER * areas)
    kept &= inside >= lengths / INSIDE_DIVISOR
    return ndimage.maximum_filter(np.r_[False, kept][labels], STRIP_DILATION) & ~dark


def separate_pairs(grey: np.ndarray, mask: np.ndarray) -> None:
    """Clear the concrete between side-by-side cracks from `mask`, in place."""
    found = []
    for corner in blocks_in(mask):
        window = tuple(slice(max(n - MARGIN, 0), n + BLOCK + MARGIN) for n in corner)
        if (strips := _strips(grey[window], mask[window])) is not None:
            found.append((window, np.nonzero(strips)))
    for window, places in found:
        mask[window][places] = False
