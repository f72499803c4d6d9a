"""The part of a photograph on which a detector is tried, and how well it does there."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from ..detection.detector import Detector
from ..detection.mapping import Mapper, Slices
from ..detection.outlining import Outliner
from ..measuring.following import cracks_in
from ..measuring.heat import CELL, HeatGrid
from ..measuring.jobs import LEAST_DECODED, grey_of
from ..measuring.skeleton import centres_of
from ..progress import Progress, part, silent
from .cells import cells_at, cells_of
from .lessons import CRACK, IGNORED, Outline

NEAR = 4  # pixels; a centre line this near to a mask lies on it


@dataclass(frozen=True, eq=False)
class Excerpt:
    """A rectangle of a photograph, which is all of it unless it is large."""

    corner: np.ndarray  # the place (x, y) of its first pixel in the photograph
    pixels: np.ndarray
    labels: np.ndarray  # as an Outline's
    centres: np.ndarray  # points (x, y) on the centre lines of the outlined cracks

    @classmethod
    def of(cls, pixels: np.ndarray, outline: Outline, most_pixels: float) -> "Excerpt":
        """The rectangle of about `most_pixels` that holds most of the cracks and rejected lines."""
        place = _fullest(outline, most_pixels)
        labels = outline.labels[place].copy()
        corner = np.array([place[1].start, place[0].start])
        return cls(corner, pixels[place].copy(), labels, centres_of(labels == CRACK, silent)[:, :2])


def _fullest(outline: Outline, most_pixels: float) -> Slices:
    height, width = outline.labels.shape
    if height * width <= most_pixels:
        return slice(0, height), slice(0, width)
    cells = cells_of(outline.labels)
    # The small term settles a tie, as in a photograph without cracks, for what is not ignored.
    worth = (
        (cells == CRACK) + 2.0 * cells_at(outline.refused, cells.shape) - (cells == IGNORED) / 1e3
    )
    count = most_pixels / CELL**2
    rows = min(round(max(math.sqrt(count), count / cells.shape[1])), len(cells))
    columns = min(round(count / rows), cells.shape[1])
    sums = ndimage.uniform_filter(worth, (rows, columns), origin=(-(rows // 2), -(columns // 2)))
    sums = sums[: len(cells) - rows + 1, : cells.shape[1] - columns + 1]
    best = np.argwhere(sums >= sums.max() - 1e-9)
    top, left = best[np.abs(best - best.mean(0)).sum(1).argmin()].tolist()
    return slice(top * CELL, (top + rows) * CELL), slice(left * CELL, (left + columns) * CELL)


class LineCounts(NamedTuple):
    """Pixels of centre line, from which line F1 is worked out. Several are added up."""

    right: int  # of `found`, those that lie on an outline
    found: int  # the detector's
    met: int  # of `outlined`, those that lie on the detector's mask
    outlined: int

    @property
    def errors(self) -> int:
        return self.found - self.right + self.outlined - self.met


class Attempt(NamedTuple):
    """What a detector made of an excerpt."""

    counts: LineCounts
    is_cleared: bool  # it has an outlined crack, and the detector suspects none
    heat: np.ndarray  # for each cell (row, column), as a multiple of the threshold
    missed: np.ndarray  # points (x, y) on the outlines' centre lines that its mask lacks
    false: np.ndarray  # points (x, y) on its own centre lines that the outlines lack


def _off(points: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """Those points (x, y) that lie further than NEAR from the mask."""
    rows, columns = np.divmod(np.flatnonzero(mask), mask.shape[1])
    tree = KDTree(np.column_stack([columns, rows]), balanced_tree=False, compact_nodes=False)
    return points[np.isinf(tree.query(points, distance_upper_bound=NEAR + 0.01)[0])]


class Examiner:
    """Finds the cracks in excerpts as an inspection does, and compares them with the outlines."""

    def __init__(self, detector: Detector) -> None:
        self._detector = detector
        self._outliner = Outliner(detector, Mapper(detector), LEAST_DECODED * detector.threshold)

    def __call__(self, excerpt: Excerpt, progress: Progress) -> Attempt:
        detector, pixels, labels = self._detector, excerpt.pixels, excerpt.labels
        heat, probabilities = self._outliner.with_heat(pixels, part(progress, 0, 0.7))
        grid = HeatGrid(detector, heat, pixels.shape)
        cracks, possible, mask = cracks_in(
            grey_of(pixels), probabilities, grid, part(progress, 0.7, 1)
        )
        found, outlined = centres_of(mask, silent)[:, :2], excerpt.centres
        found = found[labels[tuple(found[:, ::-1].T.astype(int))] != IGNORED]
        false, missed = _off(found, labels == CRACK), _off(outlined, mask)
        counts = len(found) - len(false), len(found), len(outlined) - len(missed), len(outlined)
        suspects = bool(cracks or possible) or detector.pooling(heat) > detector.threshold
        is_cleared = bool(len(outlined)) and not suspects
        return Attempt(LineCounts(*counts), is_cleared, heat / detector.threshold, missed, false)
