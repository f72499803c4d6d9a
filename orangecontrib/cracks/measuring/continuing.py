"""A crack that was found goes on wherever the far view plainly shows it.

Close up, a smooth stretch looks like a pen's stroke and a stained one like a stain, though these
are often the widest. The far view alone raises too many alarms to begin a crack.
"""

from collections.abc import Iterator
from itertools import chain

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from ..progress import silent
from .lines import evenly
from .masks import FAR, LEAST_FAR_CHANCE, at_full_size, far_chance_at
from .skeleton import Tree, centres_of, trees_of
from .straightness import RULER, waver

PLAIN, LEAST_WAVER = 0.6, 4  # the mean chance; pixels from a ruler
SHORTEST, BROADEST = 100, 12  # pixels of length; of half-width
APART, JOINED = 4, 12  # pixels beyond both half-widths: no longer the same line; still touching


def _far_lines(far: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Points (x, y, half-width) of the unruled lines in the far view that touch known ones."""
    parts = ndimage.label(far > LEAST_FAR_CHANCE, np.ones((3, 3)))[0]
    touched = ndimage.map_coordinates(parts, known[:, 1::-1].T // FAR, order=0, mode="nearest")
    mask = np.isin(parts, np.setdiff1d(touched, 0))
    lines = (evenly(at_full_size(line), 1) for line in chain(*trees_of(centres_of(mask, silent))))
    unruled = (line[waver(line[:, :2], RULER) > LEAST_WAVER] for line in lines)
    return np.vstack([np.empty((0, 3)), *unruled])


def continuations(cracks: list[list[Tree]], far: np.ndarray) -> Iterator[tuple[int, Tree]]:
    """New pieces, each with the place in `cracks` of the one that it continues."""
    each = [np.vstack([*chain(*crack)])[:, :3] for crack in cracks]
    known, owners = np.vstack(each), np.repeat(np.arange(len(each)), list(map(len, each)))
    tree = KDTree(known[:, :2])

    def gaps(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        distance, nearest = tree.query(points[:, :2])
        return distance - points[:, 2] - known[nearest, 2], nearest

    lines = _far_lines(far, known)
    for piece in trees_of(lines[(gaps(lines)[0] > APART) & (lines[:, 2] < BROADEST)]):
        points = np.vstack(piece)
        gap, nearest = gaps(piece[0][[0, -1]])
        plain = far_chance_at(far, points[:, :2]).mean() > PLAIN
        if plain and len(points) >= SHORTEST and gap.min() < JOINED:
            yield int(owners[nearest[gap.argmin()]]), piece


def far_mask(pieces: list[Tree], far: np.ndarray) -> np.ndarray:
    """The pixels of the far view that these pieces cover."""
    near = np.zeros(far.shape, bool)
    x, y = (np.vstack([*chain(*pieces)])[:, :2] // FAR).astype(int).T
    near[y, x] = True
    return ndimage.maximum_filter(near, 2 * BROADEST // FAR + 1) & (far > LEAST_FAR_CHANCE)
