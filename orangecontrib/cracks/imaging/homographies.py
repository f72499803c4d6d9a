"""Homographies: the 3 by 3 matrices that take one view of a flat surface to another."""

import numpy as np


def depths(matrix: np.ndarray, points: np.ndarray) -> np.ndarray:
    """The divisor at each point (x, y). It changes its sign at the horizon."""
    return np.asarray(points, float) @ matrix[2, :2] + matrix[2, 2]


def projected(matrix: np.ndarray, points: np.ndarray) -> np.ndarray:
    """The rows (x, y) to which the matrix takes these rows (x, y)."""
    moved = np.asarray(points, float) @ matrix[:2, :2].T + matrix[:2, 2]
    return moved / depths(matrix, points)[:, None]


def jacobians(matrix: np.ndarray, points: np.ndarray) -> np.ndarray:
    """For each point (x, y), the 2 by 2 matrix by which a short step from there is changed."""
    moved = projected(matrix, points)[:, :, None] * matrix[2, :2]
    return (matrix[:2, :2] - moved) / depths(matrix, points)[:, None, None]


def zooms(matrix: np.ndarray, points: np.ndarray) -> np.ndarray:
    """For each point (x, y), the factor by which lengths there change, averaged over directions."""
    return np.sqrt(np.abs(np.linalg.det(jacobians(matrix, points))))


def frame_of(shape: tuple[float, ...]) -> np.ndarray:
    """The corners (x, y) of a picture of this height and width, clockwise from the top left."""
    return np.array([(0, 0), (1, 0), (1, 1), (0, 1)], float) * (shape[1], shape[0])


def reaches_horizon(matrix: np.ndarray, shape: tuple[int, ...]) -> bool:
    """Whether a picture of this height and width reaches the horizon, where a pixel has no size."""
    return bool(abs(np.sign(depths(matrix, frame_of(shape))).sum()) != 4)


def zooming(factor: float) -> np.ndarray:
    """The matrix from a picture's pixels to those of a copy that is resized by `factor`."""
    shift = (factor - 1) / 2  # a pixel's place is that of its centre
    return np.array([(factor, 0, shift), (0, factor, shift), (0, 0, 1)])


def shifting(x: float, y: float) -> np.ndarray:
    """The matrix that adds (x, y) to each point."""
    return np.array([(1, 0, x), (0, 1, y), (0, 0, 1)], float)


def fitted(points: np.ndarray, targets: np.ndarray) -> np.ndarray | None:
    """The least-squares homography from four or more rows (x, y) to as many; None if none fits."""
    import cv2

    matrix = cv2.findHomography(np.asarray(points, float), np.asarray(targets, float))[0]
    return matrix if matrix is not None and np.linalg.cond(matrix) < 1e14 else None
