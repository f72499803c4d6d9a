"""Coarse maps of a photograph, with one value for each cell of the detector's heat."""

from collections.abc import Sequence

import numpy as np

from ..measuring.heat import CELL


def cells_of(plane: np.ndarray) -> np.ndarray:
    """The greatest value in each cell of a plane of pixels, as (row, column)."""
    whole = len(plane) // CELL * CELL
    bands = [plane[:whole].reshape(-1, CELL, plane.shape[1]).max(1)]
    if whole < len(plane):
        bands.append(plane[whole:].max(0, keepdims=True))
    return np.maximum.reduceat(np.vstack(bands), np.arange(0, plane.shape[1], CELL), 1)


def cells_at(points: np.ndarray, grid: Sequence[int]) -> np.ndarray:
    """True for those cells, of a grid of this height and width, that hold a point (x, y)."""
    marked = np.zeros(grid, bool)
    places = tuple(points[:, ::-1].T.astype(int) // CELL)
    marked.put(np.ravel_multi_index(places, marked.shape, "clip"), True)
    return marked
