"""Which pieces are one crack that fades for a stretch, or passes behind something."""

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph
from scipy.spatial import KDTree

from .skeleton import Tree

LONGEST_GAP = 0.15  # of the photograph's side
GAP_A_LENGTH, FREE_GAP = 1.0, 20  # a gap may be so many times the shorter piece; plus pixels
HEADING, LEAST_COSINE = 120, 0.75  # pixels that give an end its direction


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


def linked(pieces: list[Tree], side: float) -> list[list[int]]:
    """Groups of places in `pieces`. Two ends join if each points at the other."""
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
    links = sparse.lil_matrix((len(pieces), len(pieces)))
    for _, first, second in sorted(zip(gaps[fits], a[fits], b[fits], strict=True)):
        if not taken & {first, second}:
            taken |= {first, second}
            links[int(ends[first, 6]), int(ends[second, 6])] = 1
    count, groups = csgraph.connected_components(links, directed=False)
    order = np.argsort(groups, kind="stable")
    return [
        group.tolist() for group in np.split(order, np.bincount(groups, None, count).cumsum()[:-1])
    ]
