"""Working through a mask in square blocks, so that its empty parts take almost no time."""

from collections.abc import Iterator
from itertools import product

import numpy as np

BLOCK = 256  # pixels a side


def blocks_in(mask: np.ndarray) -> Iterator[tuple[int, int]]:
    """The top left pixel (row, column) of each block in which any of the mask is true."""
    for y, x in product(*(range(0, n, BLOCK) for n in mask.shape)):
        if mask[y : y + BLOCK, x : x + BLOCK].any():
            yield y, x
