"""Any detector's heat, on one grid over the photograph."""

from collections.abc import Sequence

import numpy as np
from scipy import ndimage

from ..detection.detector import Detector
from ..detection.heatmaps import resampled

CELL = 16
LEAST_HEAT = 0.05  # of the threshold; no line is looked for in less heat


class HeatGrid:
    def __init__(self, detector: Detector, heat: np.ndarray, shape: Sequence[int]) -> None:
        grid = [-(-n // CELL) for n in shape[:2]]
        fits = detector.sizing.rule == "tiles" and list(heat.shape) == grid
        self._heat = heat if fits else resampled(detector, heat, shape, grid)
        self.detector = detector
        self.searched = ndimage.maximum_filter(self._heat > LEAST_HEAT * detector.threshold, 3)

    def at(self, points: np.ndarray) -> np.ndarray:
        """The heat at points (x, y), in thresholds."""
        places = points[:, ::-1].T / CELL - 0.5
        heat = ndimage.map_coordinates(self._heat, places, order=1, mode="nearest")
        return heat / self.detector.threshold

    def score(self, points: np.ndarray) -> float:
        """The detector's score for a line of points (x, y)."""
        around = np.indices((3, 3)).reshape(2, 1, -1) - 1
        cells = np.unique(points[:, ::-1].astype(int) // CELL, axis=0).T[..., None] + around
        places = np.unique(np.ravel_multi_index(tuple(cells), self._heat.shape, mode="clip"))
        return self.detector.pooling.pooled(self._heat.ravel()[places])
