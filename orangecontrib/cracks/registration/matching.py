"""Whether two photographs show one flat surface, and where."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from ..imaging.homographies import depths, jacobians, projected, zooming
from .grain import Agreement, agreement
from .overlaps import Overlap
from .sketches import Sketch

RATIO = 0.85  # of the distances to a feature's best and second best partner
LEAST_FEATURES, FEATURE_SLACK = 10, 5  # that one homography must fit, within so many pixels
GUESSES = 3  # repeating formwork may give a wrong one first
MOST_ZOOM, MOST_SQUEEZE = 8, 3
ROUNDS, PLANE_SLACK = 3, 5  # the slack is in a preview's pixels
LEAST_PATCHES = 6
PLAIN_LENIENCE = 1.5  # plain patches are the first to be lost to blur
ALIKE, FLAT, SURE = 0.2, 0.6, 0.9  # shares of the patches that match


class Attempt(NamedTuple):
    overlap: Overlap | None
    share: float  # of the patches in the overlap, those that match on one plane

    @property
    def is_alike(self) -> bool:
        """Whether enough matches to be sure that both show the same place, flat or not."""
        return self.overlap is not None and self.share >= ALIKE

    @property
    def is_flat(self) -> bool:
        return self.overlap is not None and self.share >= FLAT


def unit_rows(descriptors: np.ndarray) -> np.ndarray:
    """RootSIFT (Arandjelović and Zisserman, 2012), whose rows have length 1."""
    return np.sqrt(descriptors / (descriptors.sum(1, np.float32, keepdims=True) + 1))


def _partners(first: Sketch, second: Sketch) -> tuple[np.ndarray, np.ndarray]:
    """The points of features that are clearly each other's best match."""
    likeness = unit_rows(first.descriptors) @ unit_rows(second.descriptors).T
    rows, best = np.arange(len(likeness)), likeness.argmax(1)
    top, is_mutual = likeness[rows, best], likeness[rows, best] >= likeness.max(0)[best]
    likeness[rows, best] = -1
    kept = is_mutual & (1 - top < RATIO**2 * (1 - likeness.max(1)))
    return first.points[kept], second.points[best[kept]]


def _homography(
    here: np.ndarray, there: np.ndarray, slack: float
) -> tuple[np.ndarray, np.ndarray] | None:
    """The plausible homography that fits most of the points, and which those are."""
    matrix, marks = cv2.findHomography(here, there, cv2.USAC_MAGSAC, slack, maxIters=3000)
    if matrix is None or (fits := marks.ravel() > 0).sum() < 4:
        return None
    matrix = matrix / depths(matrix, here[fits]).mean()
    steps = jacobians(matrix, here[fits])
    most, least = np.linalg.svd(steps, compute_uv=False).T
    is_sound = (np.linalg.det(steps) > 0) & (most < MOST_SQUEEZE * least)
    is_sound &= (most < MOST_ZOOM) & (least > 1 / MOST_ZOOM)
    return (matrix, fits) if is_sound.mean() > 0.9 else None


def _guesses(first: Sketch, second: Sketch) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Homographies between the previews, each with the points of the first that it fits."""
    if min(len(first.points), len(second.points)) < LEAST_FEATURES:
        return
    here, there = _partners(first, second)
    for _ in range(GUESSES):
        if len(here) < LEAST_FEATURES or not (found := _homography(here, there, FEATURE_SLACK)):
            return
        matrix, fits = found
        if fits.sum() < LEAST_FEATURES:
            return
        yield matrix, here[fits]
        here, there = here[~fits], there[~fits]


class Matcher:
    """Matches photographs, which it knows by their keys in `sketches`."""

    def __init__(self, sketches: Mapping[int, Sketch]) -> None:
        self._sketches = sketches
        self._grey = lru_cache(16)(lambda index: sketches[index].preview.picture("L"))

    def _agreement(self, first: int, second: int, matrix: np.ndarray, at: np.ndarray) -> Agreement:
        zoom = float(np.median(np.linalg.det(jacobians(matrix, at)))) ** 0.5
        if zoom >= 1:
            return agreement(self._grey(first), self._grey(second), matrix, zoom)
        found = agreement(self._grey(second), self._grey(first), np.linalg.inv(matrix), 1 / zoom)
        return found._replace(here=found.there, there=found.here)

    def _checked(self, first: int, second: int, matrix: np.ndarray, at: np.ndarray) -> Attempt:
        """Each round starts from the last one's patches, so a guess from one corner can spread."""
        best = Attempt(None, 0.0)
        for _ in range(ROUNDS):
            here, there, tried, plain_share = self._agreement(first, second, matrix, at)
            if len(here) < LEAST_PATCHES or not (found := _homography(here, there, PLANE_SLACK)):
                break
            matrix, fits = found
            # Seams, tie holes and stencils repeat, so the plain concrete must agree too.
            share = min(fits.sum() / tried, PLAIN_LENIENCE * plain_share)
            if fits.sum() < LEAST_PATCHES or share <= best.share:
                break
            at = here[fits]
            here, there = (
                projected(zooming(1 / self._sketches[index].preview.zoom), points[fits])
                for index, points in ((first, here), (second, there))
            )
            best = Attempt(Overlap(first, second, here, there), float(share))
            if share > SURE:
                break
        return best

    def __call__(self, first: int, second: int) -> Attempt | None:
        """The best attempt to lay them over each other; None if nothing suggests an overlap."""
        best = None
        for matrix, at in _guesses(self._sketches[first], self._sketches[second]):
            attempt = self._checked(first, second, matrix, at)
            if best is None or attempt.share > best.share:
                best = attempt
            if best.is_flat:
                break
        return best

    def refined(self, clicked: Overlap) -> Overlap:
        """The overlap that the grain gives near the user's points, or else those points."""
        first, second = (self._sketches[n].preview.zoom for n in (clicked.first, clicked.second))
        matrix = zooming(second) @ clicked.matrix @ zooming(1 / first)
        at = projected(zooming(first), clicked.here)
        attempt = self._checked(clicked.first, clicked.second, matrix, at)
        if attempt.overlap is None or not attempt.is_alike:
            return clicked
        return replace(attempt.overlap, by_hand=True)
