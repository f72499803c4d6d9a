"""The places that two photographs share, and the way from one photograph to the other."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial import KDTree

from ..imaging.homographies import depths, fitted, projected, zooms

LEAST_SLACK = 6  # pixels
HAND_SLACK = 0.02  # of the extent of points that were clicked
NEIGHBOURS = 4


def similarity(points: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """The matrix of the turn, zoom and shift that takes rows (x, y) nearest to as many others."""
    start, end = points @ (1, 1j), targets @ (1, 1j)
    spread = start - start.mean()
    factor = np.vdot(spread, end) / max(np.vdot(spread, spread).real, 1e-12)
    shift = end.mean() - factor * start.mean()
    a, b = factor.real, factor.imag
    return np.array([(a, -b, shift.real), (b, a, shift.imag), (0, 0, 1)])


def inside(points: np.ndarray, shape: tuple[int, ...], margin: float = 0) -> np.ndarray:
    """Which points (x, y) lie over `margin` pixels inside a picture of this height and width."""
    return np.asarray(
        ((points >= margin) & (points <= np.subtract(shape[1::-1], 1 + margin))).all(1)
    )


@dataclass(frozen=True, eq=False)
class Overlap:
    """Two photographs, by their places in a list, and points that show the same spots in both."""

    first: int
    second: int
    here: np.ndarray  # rows (x, y) in the first one's pixels
    there: np.ndarray  # and in the second one's
    by_hand: bool = False  # the user gave the points, or those from which they were found
    looseness: float = 0.0  # pixels by which the points themselves may be off

    @cached_property
    def reverse(self) -> "Overlap":
        return Overlap(self.second, self.first, self.there, self.here, self.by_hand, self.looseness)

    @property
    def is_rough(self) -> bool:
        """Whether it has only clicks, too few to rely on their perspective."""
        return len(self.here) < 6

    @cached_property
    def matrix(self) -> np.ndarray:
        """The homography from the first photograph's pixels to the second's."""
        matrix = None if self.is_rough else fitted(self.here, self.there)
        if matrix is None:
            return similarity(self.here, self.there)
        return matrix / depths(matrix, self.here).mean()

    @cached_property
    def _misfits(self) -> np.ndarray:
        return self.there - projected(self.matrix, self.here)

    @cached_property
    def zoom(self) -> float:
        """The second photograph's pixels for each of the first one's, amid the overlap."""
        return float(np.median(zooms(self.matrix, self.here)))

    @cached_property
    def slack(self) -> float:
        """How far from the right place `across` may land, in the second photograph's pixels."""
        misfit = float(np.sqrt((self._misfits**2).sum(1).mean()))
        by_hand = HAND_SLACK * float(np.ptp(self.there, axis=0).max()) * self.is_rough
        return LEAST_SLACK * max(self.zoom, 1) + misfit + by_hand + self.looseness

    def across(self, points: np.ndarray) -> np.ndarray:
        """Where points (x, y) of the first photograph lie in the second; far outside if nowhere.

        It follows the nearest known points, as lenses and relief bend what a homography gives.
        """
        count = min(NEIGHBOURS, len(self.here))
        distances, nearest = KDTree(self.here).query(points, list(range(1, count + 1)))
        weights = 1 / (distances**2 + 1)
        shifts = np.einsum("pn,pnx->px", weights, self._misfits[nearest]) / weights.sum(1)[:, None]
        is_ahead = depths(self.matrix, points)[:, None] > 1e-3
        return np.where(is_ahead, projected(self.matrix, points) + shifts, -1e9)
