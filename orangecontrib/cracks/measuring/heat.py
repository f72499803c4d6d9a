"""A detector's heat on a fixed grid over the photograph, whatever its backbone and sizing."""

from collections.abc import Sequence

import numpy as np
from scipy import ndimage

from ..detection.detector import Detector
from ..detection.heatmaps import resampled

CELL = 16  # pixels a side
LEAST_HEAT = 0.05  # of the threshold; no line is looked for in less heat


class HeatGrid:
    """A map of heat with one value for each cell of a photograph of `shape` (rows, columns).

    `searched` is true for the cells in which lines are looked for: those above `LEAST_HEAT`, and
    their eight neighbours.
    """

    def __init__(self, detector: Detector, heat: np.ndarray, shape: Sequence[int]) -> None:
        grid = [-(-n // CELL) for n in shape[:2]]
        fits = detector.sizing.rule == "tiles" and list(heat.shape) == grid
        self._heat = heat if fits else resampled(detector, heat, shape, grid)
        self.detector = detector
        self.searched = ndimage.maximum_filter(self._heat > LEAST_HEAT * detector.threshold, 3)

    def at(self, points: np.ndarray) -> np.ndarray:
        """The heat at points (x, y) in pixels, as a multiple of the threshold."""
        places = points[:, ::-1].T / CELL - 0.5
        heat = ndimage.map_coordinates(self._heat, places, order=1, mode="nearest")
        return heat / self.detector.threshold

    def score(self, points: np.ndarray) -> float:
        """The detector's score for the cells on and beside a line of points (x, y) in pixels."""
        around = np.indices((3, 3)).reshape(2, 1, -1) - 1
        cells = np.unique(points[:, ::-1].astype(int) // CELL, axis=0).T[..., None] + around
        places = np.unique(np.ravel_multi_index(tuple(cells), self._heat.shape, mode="clip"))
        return self.detector.pooling.pooled(self._heat.ravel()[places])
