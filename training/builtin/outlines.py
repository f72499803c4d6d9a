"""Training targets from real outlines. People draw them too wide, so only dark pixels count."""

from typing import NamedTuple

import numpy as np
from scipy import ndimage
from skimage.morphology import skeletonize

from orangecontrib.cracks.synthetic.strokes import blur

CRACK_SHARE, GROUND_SHARE = 0.5, 0.25  # of the greatest darkness nearby
LEAST_CONTRAST = 2.5  # a crack's darkness, in multiples of the grain's contrast


class Outlined(NamedTuple):
    """An RGB image with its targets. `planes` is (row, column, 3)."""

    image: np.ndarray
    planes: np.ndarray  # 255 where: surely crack; perhaps crack; on the outline's centre line
    points: np.ndarray  # (x, y) of that centre line


def _dark_part(image, outline, half):
    """The pixels of an outline that are surely crack, and those that may be."""
    grey, outside = blur(image.mean(2, dtype=np.float32), 0.7), (~outline).astype(np.float32)
    depth = blur(grey * outside, 3 + half) / (blur(outside, 3 + half) + 1e-4) - grey
    grain = 1.5 * np.median(np.abs(depth[~outline])) + 0.5
    deepest = ndimage.maximum_filter(depth * outline, int(2 * half) + 3)
    plain = deepest > LEAST_CONTRAST * grain
    sure = outline & plain & (depth > CRACK_SHARE * deepest)
    ground = (deepest > 2 * LEAST_CONTRAST * grain) & (depth < GROUND_SHARE * deepest)
    gaps = ndimage.grey_closing(sure, 7)  # rubble
    return sure, (ndimage.maximum_filter(outline, 3) & ~ground) | ndimage.maximum_filter(gaps, 4)


def outlined(image, outline, tight, overlooked):
    """The targets for an image and its boolean `outline`.

    A `tight` outline is taken as it is, and any other is narrowed to its dark pixels. `overlooked`
    marks where a crack may lie that nobody outlined.
    """
    centre = skeletonize(outline)
    if tight or not centre.any():
        sure, perhaps = outline, ndimage.maximum_filter(outline, 5)
    else:
        half = np.percentile(ndimage.distance_transform_edt(outline)[centre], 90)
        sure, perhaps = _dark_part(image, outline, half)
    perhaps |= overlooked & ~ndimage.maximum_filter(outline, 41)
    planes = np.dstack([sure, perhaps, centre]).astype(np.uint8) * 255
    return Outlined(image, planes, np.argwhere(centre)[:, ::-1].astype(np.int16))
