"""Any detector's heat, on one grid over the photograph."""

from collections.abc import Sequence

import numpy as np
from scipy import ndimage

from ..detection.detector import Detector
from ..detection.heatmaps import resampled

CELL = 16
WARM = 0.25
SHORT = 64  # points


class Warmth:
    def __init__(self, detector: Detector, heat: np.ndarray, shape: Sequence[int]) -> None:
        grid = [-(-n // CELL) for n in shape[:2]]
        fits = detector.sizing.rule == "tiles" and list(heat.shape) == grid
        self._heat = heat if fits else resampled(detector, heat, shape, grid)
        self._detector, self._unclaimed = detector, self._heat.flatten()

    @property
    def warm(self) -> np.ndarray:
        return ndimage.maximum_filter(self._heat > WARM * self._detector.threshold, 3)

    def _around(self, points: np.ndarray, reach: int) -> np.ndarray:
        around = np.indices((2 * reach + 1,) * 2).reshape(2, 1, -1) - reach
        cells = np.unique(points[:, ::-1].astype(int) // CELL, axis=0).T[..., None] + around
        return np.unique(np.ravel_multi_index(tuple(cells), self._heat.shape, mode="clip"))

    def is_hot(self, points: np.ndarray) -> bool:
        """Whether most of a line of points (x, y) lies in heat above the threshold."""
        return bool(
            np.median(self._heat.ravel()[self._around(points, 0)]) > self._detector.threshold
        )

    def claim(self, points: np.ndarray) -> float:
        """The detector's score for a line of points (x, y). Ask for the longest lines first.

        A short one beside an earlier crack must not borrow that crack's heat.
        """
        heat = self._unclaimed if len(points) < SHORT else self._heat.ravel()
        score = self._detector.pooling.pooled(heat[self._around(points, 1)])
        if score > self._detector.threshold:
            self._unclaimed[self._around(points, 2)] = 0
        return score
