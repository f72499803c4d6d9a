"""From a mask to centre lines: gaps joined, spurs pruned, and branches told apart."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
from scipy import ndimage, sparse
from scipy.sparse import csgraph
from scipy.spatial import KDTree
from skimage.morphology import skeletonize

from ..progress import Progress, Step
from .blocks import BLOCK, blocks_in

MARGIN = 32  # pixels around a block that are thinned with it
WIDE_MARGIN = 160  # pixels; the margin where the mask is at least `MARGIN` wide
WIDTH_CHECK_STRIDE = 4  # every fourth row and column is enough to find such a place
LARGEST_HOLE = 100  # pixels of area; holes up to this are filled, so a stone makes no branch
EDGE_OFFSET = 0.25  # pixels; the half-width is this much less than the distance to the outside
TOUCHING = 1.5  # pixels; points this near are neighbours, diagonal ones included

GAP = 32  # pixels, plus the line's width, within which a loose end looks for another piece
GAP_COSINE = 0.7  # of the greatest angle between the end's direction and the gap; about 45 degrees
MOST_WIDTH_RATIO = 2.2  # pieces whose widths differ by this factor are not joined
TINY_GAP = 3  # pixels between two pieces' edges; a smaller gap is always joined

SHORTEST_MAIN_LINE = 4  # pixels
SHORTEST_BRANCH = 24  # pixels, plus the width at the fork; anything shorter is a spur
SHORTEST_LOOP_HALF_WIDTHS = 3  # a branch that closes a loop need be only this many half-widths

Tree = list[np.ndarray]
"""A crack's longest line, then its branches, each of which begins on the line that it leaves.

Each line has rows of (x, y, half-width) in pixels, and may have further columns.
"""


def _filled(mask: np.ndarray) -> np.ndarray:
    """The mask with its small holes filled."""
    holes = ndimage.label(~mask)[0]
    return mask | (np.bincount(holes.ravel()) <= LARGEST_HOLE)[holes]


def _centres(mask: np.ndarray, progress: Progress) -> Iterator[np.ndarray]:
    """The thinned mask, block by block, as rows of (x, y, half-width)."""
    for y, x in blocks_in(mask):
        progress(Step(y / len(mask), "Following cracks"))
        for margin in (MARGIN, WIDE_MARGIN):
            top, left = max(y - margin, 0), max(x - margin, 0)
            window = mask[top : y + BLOCK + margin, left : x + BLOCK + margin]
            coarse = window[::WIDTH_CHECK_STRIDE, ::WIDTH_CHECK_STRIDE]
            if not ndimage.minimum_filter(coarse, MARGIN // WIDTH_CHECK_STRIDE).any():
                break
        rows, columns = (np.flatnonzero(window.any(axis)) for axis in (1, 0))
        first = max(int(rows[0]) - 1, 0), max(int(columns[0]) - 1, 0)  # less thins faster
        window = _filled(window)[first[0] : rows[-1] + 2, first[1] : columns[-1] + 2]
        top, left = top + first[0], left + first[1]
        points = np.argwhere(skeletonize(window, method="lee"))  # Zhang's method erodes diagonals
        core = points + np.array([top - y, left - x])
        points = points[((core >= 0) & (core < BLOCK)).all(1)]
        edge = np.argwhere(ndimage.binary_dilation(window) & ~window)
        if len(points) and len(edge):
            half = KDTree(edge).query(points)[0] - EDGE_OFFSET
            yield np.column_stack([points[:, 1] + left, points[:, 0] + top, half])


def _graph(points: np.ndarray, pairs: np.ndarray) -> sparse.csr_matrix:
    lengths = np.linalg.norm(points[pairs[:, 0]] - points[pairs[:, 1]], axis=1)
    return sparse.csr_matrix((lengths, tuple(pairs.T)), (len(points), len(points)))


def _forest(centres: np.ndarray) -> sparse.csr_matrix:
    """A graph without loops over the centre points, weighted by distance in pixels.

    It joins neighbouring points, and bridges the gap from each loose end to a piece just ahead.
    """
    points, tree = centres[:, :2], KDTree(centres[:, :2])
    pairs = tree.query_pairs(TOUCHING, output_type="ndarray")
    touching = csgraph.minimum_spanning_tree(_graph(points, pairs))
    pieces = csgraph.connected_components(touching, directed=False)[1]
    ends = np.flatnonzero(np.bincount(np.concatenate(touching.nonzero()), None, len(points)) < 2)
    sizes = np.bincount(pieces)
    widths, bridges = np.bincount(pieces, centres[:, 2]) / sizes, set()
    for end in ends:
        near = np.array(tree.query_ball_point(points[end], GAP + 2 * centres[end, 2]))
        steps = points[near] - points[end]
        distances, own = np.linalg.norm(steps, axis=1), pieces[near] == pieces[end]
        heading = -steps[own & (distances < GAP / 2)].mean(0)
        ahead = steps @ heading > GAP_COSINE * distances * np.linalg.norm(heading)
        gaps = distances - centres[end, 2] - centres[near, 2]
        # A speck, or something far thinner or thicker, does not continue this crack.
        ratios = widths[pieces[near]] / widths[pieces[end]]
        alike = np.abs(np.log(ratios)) < np.log(MOST_WIDTH_RATIO)
        long = gaps < np.minimum(sizes[pieces[near]], sizes[pieces[end]])
        fits = ~own & ((ahead & alike & long) | (gaps < TINY_GAP))
        if fits.any():
            bridges.add(tuple(sorted((end, near[fits][distances[fits].argmin()]))))
    pairs = np.vstack([pairs, np.array(sorted(bridges), int).reshape(-1, 2)])
    return csgraph.minimum_spanning_tree(_graph(points, pairs))


def centres_of(mask: np.ndarray, progress: Progress) -> np.ndarray:
    """The points of the mask's centre lines, unordered, as rows of (x, y, half-width) in pixels."""
    return np.vstack([np.empty((0, 3)), *_centres(mask, progress)])


def centres_to_the_frame(mask: np.ndarray, progress: Progress) -> np.ndarray:
    """The mask's centre points as `centres_of` gives them, but reaching the picture's edge.

    Plain thinning stops half a width short of the edge, which matters for very wide cracks.
    """
    rim = WIDE_MARGIN // 2
    centres = centres_of(np.pad(mask, rim, "edge"), progress) - (rim, rim, 0)
    return centres[((centres[:, :2] >= 0) & (centres[:, :2] < mask.shape[::-1])).all(1)]


def trees_of(centres: np.ndarray) -> list[Tree]:
    """One tree for each connected group of centre points, without its short spurs.

    `centres` has rows of (x, y, half-width) in pixels. Further columns are carried along.
    """
    if not len(centres):
        return []
    forest = _forest(centres)
    cracks = csgraph.connected_components(forest, directed=False)[1]
    roots = np.unique(cracks, return_index=True)[1]
    for _ in range(2):  # the point farthest from any other is an end of the longest line
        depth, parents, _ = csgraph.dijkstra(forest, False, roots, True, min_only=True)
        order = np.argsort(-depth, kind="stable")
        roots = order[np.unique(cracks[order], return_index=True)[1]]
    leaves = order[~np.isin(order, parents)]
    # A tree has no loops, so each loop in a net of cracks is cut open. An end at such a cut is
    # no spur, and is told from one by touching more points than itself and its parent.
    tree = KDTree(centres[:, :2])
    in_net = tree.query_ball_point(centres[leaves, :2], TOUCHING, return_length=True) > 2
    lines: dict[int, list[np.ndarray]] = defaultdict(list)
    taken, parent = set(), parents.tolist()
    for leaf, is_cut in zip(leaves.tolist(), in_net, strict=True):  # the deepest first
        line = [leaf]
        while line[-1] not in taken and parent[line[-1]] >= 0:
            line.append(parent[line[-1]])
        taken.update(line)
        known, root = lines[cracks[leaf]], line[-1]
        half = centres[root, 2]
        shortest = SHORTEST_BRANCH + 2 * half
        if is_cut:
            shortest = min(shortest, SHORTEST_LOOP_HALF_WIDTHS * half)
        if depth[leaf] - depth[root] > (shortest if known else SHORTEST_MAIN_LINE):
            known.append(centres[line[::-1]])
    return [found for found in lines.values() if found]
