"""Which pieces are one crack that fades for a stretch, steps aside, or passes behind something.

`side` is the photograph's, in pixels. Groups come back as places in the list that was given.
"""

from itertools import chain

import numpy as np
from scipy.cluster.hierarchy import DisjointSet
from scipy.spatial import KDTree

from .skeleton import Tree

LONGEST_GAP, LONGEST_STEP = 0.15, 0.025  # of the side
GAP_A_LENGTH, FREE_GAP = 1.0, 20  # a gap may be so many times the shorter line; plus pixels
HEADING, LEAST_COSINE = 120, 0.75  # pixels that give an end its direction
SAMPLED = 8  # pixels between the points that stand for a line


def _ends(pieces: list[Tree]) -> np.ndarray:
    """Rows of (x, y, heading x, heading y, half-width, line's length, piece)."""
    ends = []
    for number, (main, *branches) in enumerate(pieces):
        for line in (main[::-1], main, *branches):
            last = line[-HEADING:]
            step = last[-1, :2] - last[0, :2]
            heading = step / max(np.hypot(*step), 1e-9)
            ends.append([*last[-1, :2], *heading, np.median(last[:, 2]), len(line), number])
    return np.array(ends)


def _groups(sets: DisjointSet) -> list[list[int]]:
    return list(map(sorted, sets.subsets()))


def in_line(pieces: list[Tree], side: float) -> list[list[int]]:
    """Two ends join if each points at the other, the nearest first."""
    if not pieces:
        return []
    ends = _ends(pieces)
    reach = np.minimum(GAP_A_LENGTH * ends[:, 5] + FREE_GAP, LONGEST_GAP * side) + 4 * ends[:, 4]
    near = KDTree(ends[:, :2]).query_ball_point(ends[:, :2], reach)
    a, b = np.repeat(np.arange(len(ends)), list(map(len, near))), np.concatenate(near)
    steps = ends[b, :2] - ends[a, :2]
    gaps = np.hypot(*steps.T)
    ahead = np.minimum((steps * ends[a, 2:4]).sum(1), -(steps * ends[b, 2:4]).sum(1))
    fits = (ends[a, 6] < ends[b, 6]) & (gaps <= reach[b]) & (ahead > LEAST_COSINE * gaps)
    taken: set[int] = set()
    sets = DisjointSet(range(len(pieces)))
    for _, first, second in sorted(zip(gaps[fits], a[fits], b[fits], strict=True)):
        if not taken & {first, second}:
            taken |= {first, second}
            sets.merge(int(ends[first, 6]), int(ends[second, 6]))
    return _groups(sets)


def meeting(cracks: list[list[Tree]], side: float) -> list[list[int]]:
    """One that ends just short of another joins it, unless the two run side by side."""
    if not cracks:
        return []
    points = [np.vstack([line[:, :2] for line in chain(*crack)])[::SAMPLED] for crack in cracks]
    owners = np.repeat(np.arange(len(cracks)), list(map(len, points)))
    every, reach = KDTree(np.vstack(points)), LONGEST_STEP * side
    sets = DisjointSet(range(len(cracks)))
    for number, crack in enumerate(cracks):
        near = every.query_ball_point(_ends(crack)[:, :2], reach)
        for other in set(owners[[*chain(*near)]].tolist()) - {number}:
            shorter, longer = sorted((points[number], points[other]), key=len)
            if np.median(KDTree(longer).query(shorter)[0]) > reach:
                sets.merge(number, other)
    return _groups(sets)
