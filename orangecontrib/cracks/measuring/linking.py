"""Linking the pieces of a crack that fades for a stretch, steps aside, or is partly hidden.

`side` is the square root of the photograph's area, in pixels.
"""

from itertools import chain

import numpy as np
from scipy.cluster.hierarchy import DisjointSet
from scipy.spatial import KDTree

from .skeleton import Tree

GAP_PER_LENGTH = 1.0  # a linked gap may be this many times as long as the shorter line
FREE_GAP = 20  # pixels added to that length
LONGEST_GAP = 0.15  # of the side; the cap on that sum
GAP_HALF_WIDTHS = 4  # half-widths added after the cap, as thinning shortens wide lines
HEADING_POINTS = 120  # the last points of a line, which give its end a direction
LEAST_COSINE = 0.75  # of the angle between an end's direction and the gap; about 41 degrees

MEETING_GAP = 0.025  # of the side; a crack that ends this near to another meets it
MEETING_STRIDE = 8  # every eighth point stands for a crack when such distances are taken

# The columns that `_ends` gives, after x and y.
HEADING = slice(2, 4)  # the unit vector (x, y) that points out of the line
HALF_WIDTH = 4  # pixels
LENGTH = 5  # the number of points in the line
PIECE = 6  # the index of the piece


def _ends(pieces: list[Tree]) -> np.ndarray:
    """A row for each free end: both ends of each main line, and the tip of each branch."""
    ends = []
    for number, (main, *branches) in enumerate(pieces):
        for line in (main[::-1], main, *branches):
            last = line[-HEADING_POINTS:]
            step = last[-1, :2] - last[0, :2]
            heading = step / max(np.hypot(*step), 1e-9)
            ends.append([*last[-1, :2], *heading, np.median(last[:, 2]), len(line), number])
    return np.array(ends)


def _groups(sets: DisjointSet) -> list[list[int]]:
    return list(map(sorted, sets.subsets()))


def in_line(pieces: list[Tree], side: float) -> list[list[int]]:
    """Groups of pieces that continue each other, as indices into `pieces`.

    Two ends are linked if each points at the other. Each end is linked once, shortest gaps first.
    """
    if not pieces:
        return []
    ends = _ends(pieces)
    reach = np.minimum(GAP_PER_LENGTH * ends[:, LENGTH] + FREE_GAP, LONGEST_GAP * side)
    reach += GAP_HALF_WIDTHS * ends[:, HALF_WIDTH]
    near = KDTree(ends[:, :2]).query_ball_point(ends[:, :2], reach)
    a, b = np.repeat(np.arange(len(ends)), list(map(len, near))), np.concatenate(near)
    steps = ends[b, :2] - ends[a, :2]
    gaps = np.hypot(*steps.T)
    ahead = np.minimum((steps * ends[a, HEADING]).sum(1), -(steps * ends[b, HEADING]).sum(1))
    fits = (ends[a, PIECE] < ends[b, PIECE]) & (gaps <= reach[b]) & (ahead > LEAST_COSINE * gaps)
    taken: set[int] = set()
    sets = DisjointSet(range(len(pieces)))
    for _, first, second in sorted(zip(gaps[fits], a[fits], b[fits], strict=True)):
        if not taken & {first, second}:
            taken |= {first, second}
            sets.merge(int(ends[first, PIECE]), int(ends[second, PIECE]))
    return _groups(sets)


def meeting(cracks: list[list[Tree]], side: float) -> list[list[int]]:
    """Groups of cracks that nearly meet, as indices into `cracks`.

    A crack that ends just short of another joins it, unless the two run side by side.
    """
    if not cracks:
        return []
    points = [
        np.vstack([line[:, :2] for line in chain(*crack)])[::MEETING_STRIDE] for crack in cracks
    ]
    owners = np.repeat(np.arange(len(cracks)), list(map(len, points)))
    every, reach = KDTree(np.vstack(points)), MEETING_GAP * side
    sets = DisjointSet(range(len(cracks)))
    for number, crack in enumerate(cracks):
        near = every.query_ball_point(_ends(crack)[:, :2], reach)
        for other in set(owners[[*chain(*near)]].tolist()) - {number}:
            shorter, longer = sorted((points[number], points[other]), key=len)
            if np.median(KDTree(longer).query(shorter)[0]) > reach:
                sets.merge(number, other)
    return _groups(sets)
