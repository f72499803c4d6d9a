"""Finding scale cards in a photograph, and the scale that one gives."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from . import card
from .found_scale import FoundScale
from .homographies import fitted, frame_of, projected, shifting, zooming, zooms

SOURCE = "the scale card"
LEAST_PICTURE = 300  # pixels a side; a tile is not searched
FULL_SIZE = 5e6  # pixels; a larger photograph is searched at half its size
LEAST_CONTRAST = 20  # grey levels; the grain of concrete has less, so it costs no time
LEAST_FOUND = 3  # markers in their right places. Fewer are no reason to leave concrete out
NEAR = 0.5  # of a marker's side, between where it is and where its neighbours say it is
RIM = 3.0  # millimetres beyond the card, for its shadow and a careless cut

LEAST_MARKERS, LEAST_SIDE = 9, 16  # for a scale; the side is a marker's, in pixels
CELL_PIXELS = 8  # in the straightened view of a marker
LEAST_LIKENESS = 0.9  # a marker's correlation with its design; less means that it is partly hidden
PRINT_ERROR = 0.01  # what a check with a ruler would not notice
# The scale's error grows with distance from the card. These hold at half the picture's diagonal.
LENS_ERROR = 0.06
MOST_FIT_ERROR = 0.06
LEAST_MISFIT = 0.03  # pixels; a closer fit is luck
MISFIT_WEIGHT = 3  # a bend passes for perspective more than it shows


class Card(NamedTuple):
    outline: np.ndarray  # corners (x, y) around the part that was seen, with a rim
    scale: FoundScale


def _markers(grey: np.ndarray) -> list[tuple[int, np.ndarray]]:
    """Each marker's number on the card, and its four corners (x, y)."""
    factor = 0.5 if grey.size > FULL_SIZE else 1
    small = cv2.resize(grey, None, fx=factor, fy=factor, interpolation=cv2.INTER_AREA)
    options = cv2.aruco.DetectorParameters()
    options.adaptiveThreshWinSizeMin = options.adaptiveThreshWinSizeMax = 21
    options.adaptiveThreshConstant = LEAST_CONTRAST
    options.minMarkerPerimeterRate = 8 * card.CELLS / max(small.shape)  # two pixels a cell
    options.cornerRefinementMethod = cv2.aruco.CORNER_REFINE_SUBPIX
    corners, ids, _ = cv2.aruco.ArucoDetector(card.dictionary(), options).detectMarkers(small)
    numbers = [] if ids is None else (ids.ravel() - card.FIRST_ID).tolist()
    return [
        (int(number), projected(zooming(1 / factor), quad.reshape(4, 2)))
        for number, quad in zip(numbers, corners, strict=True)
        if 0 <= number < len(card.CENTRES)
    ]


def _view_of(markers: dict[int, np.ndarray]) -> np.ndarray | None:
    """The homography from the card to the photograph."""
    design, seen = card.CORNERS[list(markers)].reshape(-1, 2), np.vstack(list(markers.values()))
    if len(markers) > 2:
        return fitted(design, seen)
    affine = np.linalg.lstsq(np.column_stack([design, np.ones(len(design))]), seen)[0]
    return np.vstack([affine.T, (0, 0, 1)])  # one marker's perspective is mostly noise


def _cards(left: list[tuple[int, np.ndarray]]) -> Iterator[dict[int, np.ndarray]]:
    """The markers by card. Each grows by the marker that lies nearest to where it should."""
    while left:
        group = dict([left.pop()])
        while left and (view := _view_of(group)) is not None:
            inverse = np.linalg.pinv(view)
            gaps = [
                math.inf if n in group else np.abs(projected(inverse, quad) - card.CORNERS[n]).max()
                for n, quad in left
            ]
            if not min(gaps) < NEAR * card.MARKER:
                break
            group.update([left.pop(int(np.argmin(gaps)))])
        if len(group) >= LEAST_FOUND:
            yield group


def _exact_centre(grey: np.ndarray, view: np.ndarray, number: int) -> np.ndarray | None:
    """A marker's centre (x, y), from its whole pattern: blur and ink move its corners."""
    zoom = CELL_PIXELS * card.CELLS / card.MARKER
    cells = np.pad(card.marker_cells(number), 1, constant_values=255)
    design = np.kron(cells, np.ones((CELL_PIXELS,) * 2, np.float32))
    side, middle = len(design), (len(design) - 1) / 2
    to_photo = view @ shifting(*card.CENTRES[number]) @ np.diag([1 / zoom, 1 / zoom, 1])
    to_photo = to_photo @ shifting(-middle, -middle)
    finer = math.ceil(zooms(to_photo, np.array([(middle, middle)]))[0])
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    seen = cv2.warpPerspective(
        grey, to_photo @ zooming(1 / finer), (side * finer,) * 2, None, flags
    )
    seen = cv2.resize(seen.astype(np.float32), (side, side), interpolation=cv2.INTER_AREA)
    design, seen = (cv2.GaussianBlur(each, (0, 0), CELL_PIXELS / 4) for each in (design, seen))
    trim = CELL_PIXELS // 2
    try:
        likeness, shift = cv2.findTransformECC(
            design[trim:-trim, trim:-trim],
            seen,
            shifting(trim, trim)[:2].astype(np.float32),
            cv2.MOTION_TRANSLATION,
        )
    except cv2.error:  # it did not converge
        return None
    centre = projected(to_photo, shift[None, :, 2] - trim + middle)[0]
    return centre if likeness > LEAST_LIKENESS else None


def _scale(grey: np.ndarray, view: np.ndarray, numbers: list[int]) -> FoundScale:
    if zooms(view, card.CENTRES).min() * card.MARKER < LEAST_SIDE:
        return FoundScale(f"{SOURCE} is too small in it")
    exact = {n: at for n in numbers if (at := _exact_centre(grey, view, n)) is not None}
    design, seen = card.CENTRES[list(exact)], np.array(list(exact.values()))
    if len(exact) < LEAST_MARKERS or (exact_view := fitted(design, seen)) is None:
        return FoundScale(f"{SOURCE} is partly hidden, or blurred")
    misfit = math.sqrt(((projected(exact_view, design) - seen) ** 2).sum() / (len(seen) - 4))
    growth = MISFIT_WEIGHT * max(misfit, LEAST_MISFIT) / seen.var(0).sum()
    reach = math.hypot(*grey.shape) / 2
    if growth * reach > MOST_FIT_ERROR:
        return FoundScale(f"{SOURCE} is bent, or too small for so wide a view")
    spread = [*seen.mean(0).tolist(), float(growth + LENS_ERROR / reach)]
    return FoundScale(SOURCE, np.linalg.inv(exact_view).ravel().tolist(), PRINT_ERROR, spread)


def cards_in(pixels: np.ndarray) -> list[Card]:
    """The scale cards in RGB pixels, the one with the best scale first."""
    if max(pixels.shape) < LEAST_PICTURE or min(pixels.shape[:2]) < LEAST_SIDE:
        return []
    grey, cards = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), []
    for markers in _cards(_markers(grey)):
        if (view := _view_of(markers)) is None:
            continue
        seen, border = card.CORNERS[list(markers)].reshape(-1, 2), card.MARGIN + RIM
        box = frame_of(tuple(np.ptp(seen, axis=0)[::-1] + 2 * border)) + seen.min(0) - border
        cards.append(Card(projected(view, box), _scale(grey, view, list(markers))))
    return sorted(cards, key=lambda each: each.scale.spread[2] if each.scale.spread else math.inf)


def mask_of(cards: list[Card], shape: tuple[int, ...]) -> np.ndarray:
    """True for each pixel (row, column) of the cards."""
    mask = np.zeros(shape[:2], np.uint8)
    for each in cards:
        cv2.fillConvexPoly(mask, np.rint(each.outline).astype(np.int32), 1)
    return mask.view(bool)
