"""Working through a mask in blocks, so that time follows the cracks and not the photograph."""

from collections.abc import Iterator
from itertools import product

import numpy as np

BLOCK = 256  # pixels


def blocks_in(mask: np.ndarray) -> Iterator[tuple[int, int]]:
    """The top and left of each block that holds any of the mask."""
    for y, x in product(*(range(0, n, BLOCK) for n in mask.shape)):
        if mask[y : y + BLOCK, x : x + BLOCK].any():
            yield y, x
