"""Choosing the patches to learn from: mostly where the detector errs, or nearly does."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy import ndimage

from ..imaging.reading import resize
from ..measuring.heat import CELL
from ..measuring.masks import FAR_FACTOR
from ..measuring.skeleton import centres_of
from ..progress import silent
from .cells import cells_at, cells_of
from .excerpts import Attempt, Excerpt
from .lessons import CRACK, IGNORED, UNCRACKED, Outline

SIDE = 192  # pixels
CENTRE, FALSE = CRACK + 1, -1  # the labels of a crack's centre line, and of a false crack's
ON_CRACK, ON_ALARM, ANYWHERE = range(3)  # the kinds of patch
KIND_SHARES = (0.4, 0.45, 0.15)
SPACING = 4  # cells; a patch stands for the places within about this distance
ERROR_WEIGHT = 4.0  # a missed or false line is chosen this many times as often as a doubtful one
LEAST_ALARM, MOST_ALARM = 0.1, 1.5  # thresholds; the range of heat that attracts patches
FAR_SHARE = 0.15  # of the patches off the cracks; these show the far view, for wide cracks


class Patch(NamedTuple):
    """A square of a photograph."""

    pixels: np.ndarray  # RGB
    labels: np.ndarray  # as an Outline's, or CENTRE or FALSE
    kind: int
    weight: float  # how often it is to be used, among the patches of its kind


def _cut(plane: np.ndarray, cell: np.ndarray, side: int) -> np.ndarray:
    """The square around a cell (row, column), mirrored to fill it if the plane is smaller."""
    room = np.maximum(np.subtract(plane.shape[:2], side), 0)
    top, left = np.clip(cell * CELL + (CELL - side) // 2, 0, room)
    square = plane[top : top + side, left : left + side]
    extra = [(0, side - n) for n in square.shape[:2]] + [(0, 0)] * (plane.ndim - 2)
    return np.pad(square, extra, "symmetric")


def _near_patch(pixels: np.ndarray, labels: np.ndarray, cell: np.ndarray) -> list[np.ndarray]:
    labels = _cut(labels, cell, SIDE)
    x, y = centres_of(labels == CRACK, silent)[:, :2].T.astype(int)
    labels[y, x] = CENTRE
    return [_cut(pixels, cell, SIDE), labels]


def _far_patch(pixels: np.ndarray, labels: np.ndarray, cell: np.ndarray) -> list[np.ndarray]:
    """A reduced patch. Its cracks are ignored, as they may be too fine to show in it."""
    pixels, labels = (_cut(plane, cell, SIDE * FAR_FACTOR) for plane in (pixels, labels))
    marked = labels.clip(UNCRACKED).reshape(SIDE, FAR_FACTOR, SIDE, FAR_FACTOR).max((1, 3))
    return [resize(pixels, SIDE, SIDE), np.minimum(marked, IGNORED)]


def _attractions(
    labels: np.ndarray, false_points: np.ndarray, excerpt: Excerpt, attempt: Attempt
) -> list[np.ndarray]:
    """For each kind of patch, how much each cell of the photograph calls for one."""
    cells = cells_of(labels)
    heat = np.zeros(cells.shape)
    left, top = excerpt.corner // CELL
    heat[top : top + len(attempt.heat), left : left + attempt.heat.shape[1]] = attempt.heat
    missed = cells_at(attempt.missed + excerpt.corner, cells.shape)
    false = cells_at(false_points, cells.shape)
    clear = ndimage.maximum_filter(cells, 3) == UNCRACKED
    alarms = np.minimum(heat, MOST_ALARM) * (heat > LEAST_ALARM) + ERROR_WEIGHT * false
    return [
        (cells == CRACK) * (1 + ERROR_WEIGHT * missed),
        alarms * clear,
        1.0 * (cells != IGNORED),
    ]


def patches_of(
    pixels: np.ndarray,
    outline: Outline,
    excerpt: Excerpt,
    attempt: Attempt,
    most: int,
    rng: Generator,
) -> Iterator[Patch]:
    """Yields up to about `most` patches of a photograph, on whose excerpt `attempt` was made.

    It uses up the outline: to save a copy, false cracks are marked in its labels.
    """
    labels = outline.labels.view(np.int8)
    false_points = np.vstack([attempt.false + excerpt.corner, outline.refused])
    x, y = false_points.T.astype(int)
    false = np.ravel_multi_index((y, x), labels.shape, "clip")
    attractions = _attractions(outline.labels, false_points, excerpt, attempt)
    labels.put(false[labels.take(false) == UNCRACKED], FALSE)
    fits_far = min(pixels.shape[:2]) >= SIDE * FAR_FACTOR
    for kind, attraction in enumerate(attractions):
        if not (total := attraction.sum()):
            continue
        places = np.count_nonzero(attraction) / SPACING
        count = int(np.ceil(min(most * KIND_SHARES[kind], places)))
        chosen = rng.choice(attraction.size, count, p=attraction.ravel() / total)
        for cell in np.column_stack(np.unravel_index(chosen, attraction.shape)):
            is_far = kind != ON_CRACK and fits_far and rng.random() < FAR_SHARE
            cut = (_far_patch if is_far else _near_patch)(pixels, labels, cell)
            # The root keeps one photograph with many errors from crowding out the others.
            yield Patch(cut[0], cut[1], kind, float(np.sqrt(total) / count))
