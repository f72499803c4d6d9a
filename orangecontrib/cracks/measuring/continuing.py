"""Extending the cracks that were found along lines that only the far view shows.

At full size, the network takes a crack's smooth stretch for a pen's stroke and a stained stretch
for a stain, though these are often the widest. The far view, 4 times smaller, does show them. It
raises too many false alarms to start a crack, so it may only continue one.
"""

from collections.abc import Iterator
from itertools import chain

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from ..progress import silent
from .lines import evenly
from .masks import FAR_FACTOR, LEAST_FAR_PROBABILITY, at_full_size, far_probability_at
from .skeleton import Tree, centres_of, trees_of
from .straightness import STRAIGHT_RUN, deviation_from_straight

LEAST_MEAN_PROBABILITY = 0.6  # from 0 to 1, along a continuation in the far view
LEAST_DEVIATION = 4  # pixels from a straight line; anything straighter may be a seam
SHORTEST = 100  # pixels; the least length of a continuation
BROADEST = 12  # pixels; points with this half-width or more are left out
APART = 4  # pixels between edges; a point no farther from a known crack is part of it already
JOINED = 12  # pixels between edges; one end of a continuation must be nearer to its crack


def _far_lines(far: np.ndarray, known: np.ndarray) -> np.ndarray:
    """The points of the far view's lines that touch `known` points and are not straight.

    Both have rows of (x, y, half-width) at full size.
    """
    parts = ndimage.label(far > LEAST_FAR_PROBABILITY, np.ones((3, 3)))[0]
    places = known[:, 1::-1].T // FAR_FACTOR
    touched = ndimage.map_coordinates(parts, places, order=0, mode="nearest")
    mask = np.isin(parts, np.setdiff1d(touched, 0))
    lines = (evenly(at_full_size(line), 1) for line in chain(*trees_of(centres_of(mask, silent))))
    crooked = (
        line[deviation_from_straight(line[:, :2], STRAIGHT_RUN) > LEAST_DEVIATION] for line in lines
    )
    return np.vstack([np.empty((0, 3)), *crooked])


def continuations(cracks: list[list[Tree]], far: np.ndarray) -> Iterator[tuple[int, Tree]]:
    """Pairs of an index into `cracks` and a new piece, at full size, that continues that crack.

    `far` is the far view's probability map, from 0 to 255.
    """
    each = [np.vstack([*chain(*crack)])[:, :3] for crack in cracks]
    known, owners = np.vstack(each), np.repeat(np.arange(len(each)), list(map(len, each)))
    tree = KDTree(known[:, :2])

    def gaps(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each point's gap to the nearest known point, edge to edge, and that point's index."""
        distance, nearest = tree.query(points[:, :2])
        return distance - points[:, 2] - known[nearest, 2], nearest

    lines = _far_lines(far, known)
    for piece in trees_of(lines[(gaps(lines)[0] > APART) & (lines[:, 2] < BROADEST)]):
        points = np.vstack(piece)
        gap, nearest = gaps(piece[0][[0, -1]])
        likely = far_probability_at(far, points[:, :2]).mean() > LEAST_MEAN_PROBABILITY
        if likely and len(points) >= SHORTEST and gap.min() < JOINED:
            yield int(owners[nearest[gap.argmin()]]), piece


def far_mask(pieces: list[Tree], far: np.ndarray) -> np.ndarray:
    """A mask, of the far view's size, of the likely pixels along these full-size pieces."""
    near = np.zeros(far.shape, bool)
    x, y = (np.vstack([*chain(*pieces)])[:, :2] // FAR_FACTOR).astype(int).T
    near[y, x] = True
    near = ndimage.maximum_filter(near, 2 * BROADEST // FAR_FACTOR + 1)
    return near & (far > LEAST_FAR_PROBABILITY)
