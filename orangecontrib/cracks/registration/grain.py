"""Checking a supposed overlap on the grain of the surface, which no formwork repeats."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from ..imaging.homographies import depths, frame_of, projected, shifting
from .overlaps import inside
from .sketches import smoothed

HALF, SEARCH = 20, 10  # pixels: half a patch's side, and how far it may be from its place
MOST_PATCHES, LEAST_STEP = 120, 28  # the step is in pixels
FINEST, COARSEST, EVENING = 0.9, 3.0, 4  # pixels; sigmas
FLAT = 0.0025  # of the brightness; a patch with less grain says nothing either way
LEAST_LIKENESS = 0.45  # correlation; two different patches reach about 0.25


class Agreement(NamedTuple):
    here: np.ndarray  # the patches' centres (x, y) that were found again
    there: np.ndarray
    tried: int
    plain_share: float  # the share that was found of the plainer half of those that were tried


def grain_of(grey: np.ndarray, coarseness: float = 1) -> tuple[np.ndarray, np.ndarray]:
    """The fine texture at an even contrast, and the contrast that it had, as a share of the light.

    Evening it out keeps a seam or a tie hole from outweighing the concrete around it.
    """
    light = np.log(grey.astype(np.float32) + 8)
    grain = cv2.GaussianBlur(light, (0, 0), FINEST * coarseness)
    grain -= smoothed(light, COARSEST * coarseness)
    contrast = np.sqrt(np.maximum(smoothed(grain**2, EVENING * coarseness), 0))
    return grain / (contrast + FLAT / 2), contrast


def best_shift(patch: np.ndarray, around: np.ndarray) -> tuple[float, np.ndarray]:
    """The patch's best correlation within `around`, and its shift (x, y) from the middle there."""
    likeness = cv2.matchTemplate(around, patch, cv2.TM_CCOEFF_NORMED)
    _, best, _, (x, y) = cv2.minMaxLoc(likeness)
    shift = np.array([x, y]) - np.subtract(likeness.shape[::-1], 1) / 2
    for axis, line, at in ((0, likeness[y], x), (1, likeness[:, x], y)):
        if not 0 < at < len(line) - 1:
            return 0.0, shift  # the true peak lies beyond the search
        before, after = line[at - 1] - best, line[at + 1] - best
        shift[axis] += (before - after) / (2 * min(before + after, -1e-9))
    return best, shift


def _centres(matrix: np.ndarray, first: tuple[int, ...], second: tuple[int, ...]) -> np.ndarray:
    """An even lattice of pixels (x, y) of the first picture, over what the second one shows too."""

    def lattice(step: float) -> np.ndarray:
        axes = (np.arange(HALF, n - HALF, step).astype(int) for n in first[::-1])
        points = np.stack(np.meshgrid(*axes), -1).reshape(-1, 2)
        points = points[depths(matrix, points) > 0]
        for corner in frame_of((2, 2)) - 1:
            points = points[inside(projected(matrix, points + corner * HALF), second)]
        return points

    count = len(points := lattice(LEAST_STEP))
    return lattice(LEAST_STEP * math.sqrt(count / MOST_PATCHES)) if count > MOST_PATCHES else points


def agreement(first: np.ndarray, second: np.ndarray, matrix: np.ndarray, zoom: float) -> Agreement:
    """Which patches of two grey pictures show the same grain, near where `matrix` puts them.

    `matrix` leads from the first picture to the second, which is `zoom` times as fine, at least 1.
    """
    centres, here, there, tried = _centres(matrix, first.shape, second.shape), [], [], []
    if not len(centres):
        return Agreement(np.empty((0, 2)), np.empty((0, 2)), 0, 0)
    reach = HALF + SEARCH
    corner, size = centres.min(0) - reach, np.ptp(centres, axis=0) + 2 * reach + 1
    if zoom > 1.3:
        second = cv2.GaussianBlur(second, (0, 0), 0.4 * zoom)
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    (ours, our_contrast), (theirs, their_contrast) = (
        grain_of(cv2.warpPerspective(picture, way, size, None, flags, cv2.BORDER_REPLICATE))
        for picture, way in ((first, shifting(*corner)), (second, matrix @ shifting(*corner)))
    )
    for centre in centres:
        x, y = centre - corner
        patch = np.s_[y - HALF : y + HALF + 1, x - HALF : x + HALF + 1]
        if min(our_contrast[patch].mean(), their_contrast[patch].mean()) < FLAT:
            continue
        around = theirs[y - reach : y + reach + 1, x - reach : x + reach + 1]
        likeness, shift = best_shift(ours[patch], around)
        tried.append((our_contrast[patch].max(), likeness > LEAST_LIKENESS))
        if likeness > LEAST_LIKENESS:
            here.append(centre)
            there.append(centre + shift)
    moved = projected(matrix, np.reshape(there, (-1, 2)))
    plain = [is_found for _, is_found in sorted(tried)[: (len(tried) + 1) // 2]]
    plain_share = sum(plain) / max(len(plain), 1)
    return Agreement(np.reshape(here, (-1, 2)).astype(float), moved, len(tried), plain_share)
