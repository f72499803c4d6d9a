"""Finding the parts of a picture that hold no data, such as the border of an orthophoto."""

from typing import NamedTuple

import numpy as np
from PIL import Image
from scipy import ndimage

from .card_finding import cards_in, mask_of
from .filling import filled
from .found_scale import FoundScale

CELL = 8  # pixels a side, as a JPEG block: compression leaves a block without an edge flat
FLAT, FLAT_AT_EDGE, LEAST_STEP = 3, 10, 16  # grey levels
LEAST_CONTACT = 1 / 8  # the share of the picture's outline that a border must touch
MOST_WHITE = 0.9  # a picture with a larger share of white is overexposed
NARROWEST_DATA, WIDEST_STREAK, LEAST_STREAK = 7, 3, 20  # cells
INLETS = (3, 5, 9, 17, 33, 65)  # widths in cells
SHARP, SETTLED = 2, 12  # distances from a border, in pixels, at which contrast is measured
LEAST_RISE = 0.78  # a sharp edge's contrast within SHARP, as a share of that within SETTLED
FRINGE = 2  # pixels in which a border is blended with the surface


class Surface(NamedTuple):
    """A picture prepared for analysis, with its no-data areas filled in.

    `pixels` is 8-bit RGB, (height, width, 3). `missing` is a boolean (height, width) mask of the
    filled pixels, or None if every pixel holds data.
    """

    pixels: np.ndarray
    missing: np.ndarray | None
    card: FoundScale | None = None  # of a scale card, which is filled in too


def _blank_cells(most: np.ndarray, mean: np.ndarray) -> np.ndarray:
    """A mask of the cells in flat regions that lie along the picture's edge.

    `most` and `mean` hold each cell's largest and mean difference from the border's grey level. A
    region must touch the edge broadly for its area: a black crack touches it only at one end.
    """
    frame = np.pad(np.zeros(np.subtract(most.shape, 2), bool), 1, constant_values=True)
    stretches, count = ndimage.label(np.where(frame, mean <= FLAT_AT_EDGE, most <= FLAT))
    contact = np.bincount(stretches[frame], minlength=count + 1)
    kept = np.bincount(stretches.ravel()) <= contact**2
    kept[0] = False
    return kept[stretches] & (contact[kept].sum() >= LEAST_CONTACT * frame.sum())


def _is_glare(blank: np.ndarray, beside: np.ndarray) -> bool:
    """Whether a white region is overexposed concrete rather than a border.

    Glare can have sharp edges too. It is recognised by covering nearly the whole picture, or by
    thin dark streaks, such as cracks, that cross it.
    """
    solid = ndimage.maximum_filter(ndimage.grey_opening(~blank, WIDEST_STREAK + 1), 3)
    thin = ndimage.label(beside & ~solid, np.ones((3, 3)))[0]
    sizes = np.bincount(thin.ravel())[1:]
    return bool(
        blank.mean() > MOST_WHITE or sizes[sizes >= LEAST_STREAK].sum() > 0.1 * beside.sum()
    )


def _inlets(blank: np.ndarray) -> np.ndarray:
    """Blank cells that reach further into the surface than they are wide, as a black crack does."""
    inlets, eight = np.zeros_like(blank), np.ones((3, 3), bool)
    for width in INLETS:
        outer = ndimage.grey_opening(np.pad(blank, width, constant_values=True), width)
        narrow = blank & ~(outer := outer[width:-width, width:-width])
        deep = narrow & ~ndimage.binary_dilation(outer, eight, width, narrow)
        inlets |= ndimage.binary_propagation(deep, eight, narrow) & ndimage.maximum_filter(
            deep, 2 * width + 1
        )
    return inlets


def _is_sharp(off: np.ndarray, border: np.ndarray) -> bool:
    """Whether the contrast rises abruptly at the border's edge, unlike at a shadow's edge.

    `off` holds each pixel's difference from the border's grey level.
    """
    edge = np.argwhere(border[:, 1:] != border[:, :-1]), np.argwhere(border[1:] != border[:-1])
    places = np.vstack(edge)
    sample = places[:: len(places) // 200 + 1].tolist()

    def surface(y: int, x: int, reach: int) -> float:
        window = np.s_[max(y - reach, 0) : y + reach + 2, max(x - reach, 0) : x + reach + 2]
        return float(off[window][~border[window]].mean()) + 1

    contrast_ratios = [surface(y, x, SHARP) / surface(y, x, SETTLED) for y, x in sample]
    return bool(contrast_ratios and np.median(contrast_ratios) > LEAST_RISE)


def _border(grey: np.ndarray, white: bool) -> np.ndarray | None:
    """A mask of the picture's black border, or with `white` its white one; None if it has none."""
    off = 255 - grey if white else grey
    padded = np.pad(off, [(CELL, CELL + -n % CELL) for n in off.shape], "edge")
    cells = padded.reshape(len(padded) // CELL, CELL, -1, CELL)
    mean = cells.mean((1, 3), np.float32)
    blank = _blank_cells(cells.max(1).max(2), mean)
    beside = ndimage.maximum_filter(blank, 3) & ~blank
    if not beside.any():
        return None
    # Glare and deep shadow are no border: they begin gradually, or leave only small patches.
    step = np.quantile(ndimage.maximum_filter(mean, 3)[beside], 0.25)
    broad = ndimage.grey_opening(~blank, NARROWEST_DATA)
    if step < LEAST_STEP or broad.sum() < 0.8 * (~blank).sum():
        return None
    if white and _is_glare(blank, beside):
        return None
    if not white:
        blank &= ~_inlets(blank)
    near = ndimage.maximum_filter(blank, 3)[1:, 1:].repeat(CELL, 0).repeat(CELL, 1)
    near = near[: off.shape[0], : off.shape[1]]
    if not _is_sharp(off, border := near & (off < step / 3)):
        return None
    return ndimage.maximum_filter(border, 2 * FRINGE + 1)


def border_of(pixels: np.ndarray) -> np.ndarray | None:
    """A boolean (height, width) mask of a flat black or white border; None if there is none."""
    outline = np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]]).mean(1)
    for level in (0, 255):
        if np.mean(abs(outline - level) <= FLAT_AT_EDGE) >= LEAST_CONTACT / 2:
            grey = np.asarray(Image.fromarray(pixels).convert("L"))
            if (border := _border(grey, level > 0)) is not None:
                return border
    return None


def surface_in(
    pixels: np.ndarray, transparent: np.ndarray | None = None, from_camera: bool = False
) -> Surface:
    """Fill in the border, transparent parts and scale cards of RGB `pixels`: they look cracked.

    `transparent` is a boolean (height, width) mask. With `from_camera`, no border is looked for:
    black or white areas in a camera's own picture are shadow or glare.
    """
    missing = None if from_camera else border_of(pixels)
    if transparent is not None:
        missing = transparent if missing is None else missing | transparent
    if cards := cards_in(pixels):
        hidden = mask_of(cards, pixels.shape)
        missing = hidden if missing is None else missing | hidden
    pixels = pixels if missing is None else filled(pixels, missing)
    return Surface(pixels, missing, cards[0].scale if cards else None)
