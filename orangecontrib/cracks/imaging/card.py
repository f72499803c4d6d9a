"""The layout of the scale card, in millimetres from its top left. Printed cards rest on it."""

from functools import cache
from typing import Any

import numpy as np

WIDTH, HEIGHT = 150.0, 90.0
MARKER, CELLS = 15.0, 6  # a marker's side, and its cells a side with the black rim
MARGIN = 5.0  # between the markers and the card's edge
FIRST_ID = 211  # in OpenCV's dictionary of 250 markers; other people's targets start at 0
# A ring of markers shows a bend either way, which two rows would not.
CENTRES = np.array(
    [
        (12.5 + 25 * column, 12.5 + 32.5 * row)
        for row in range(3)
        for column in range(6)
        if row != 1 or column in (0, 5)
    ]
)
CORNERS = CENTRES[:, None] + np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * MARKER / 2


@cache
def dictionary() -> Any:
    """OpenCV's dictionary that holds the card's markers."""
    import cv2

    return cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_4X4_250)


def marker_cells(number: int) -> np.ndarray:
    """The cells (row, column) of the marker at `CENTRES[number]`: 0 for black, 255 for white."""
    return dictionary().generateImageMarker(FIRST_ID + number, CELLS)
