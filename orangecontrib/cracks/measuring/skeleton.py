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

MARGIN, WIDE_MARGIN = 32, 160
LARGEST_HOLE = 100  # pixels; a loop around a stone is no branch
GAP, GAP_COSINE, UNLIKE = 32, 0.7, 2.2
SHORTEST_BRANCH = 24
Tree = list[np.ndarray]
"""A crack's longest line, then its branches, each of which begins on the line that it leaves."""


def _filled(mask: np.ndarray) -> np.ndarray:
    holes = ndimage.label(~mask)[0]
    return mask | (np.bincount(holes.ravel()) <= LARGEST_HOLE)[holes]


def _centres(mask: np.ndarray, progress: Progress) -> Iterator[np.ndarray]:
    for y, x in blocks_in(mask):
        progress(Step(y / len(mask), "Following cracks"))
        for margin in (MARGIN, WIDE_MARGIN):
            top, left = max(y - margin, 0), max(x - margin, 0)
            window = mask[top : y + BLOCK + margin, left : x + BLOCK + margin]
            if not ndimage.minimum_filter(window[::4, ::4], MARGIN // 4).any():
                break
        rows, columns = (np.flatnonzero(window.any(axis)) for axis in (1, 0))
        first = max(rows[0] - 1, 0), max(columns[0] - 1, 0)  # thinning takes time by the area
        window = _filled(window)[first[0] : rows[-1] + 2, first[1] : columns[-1] + 2]
        top, left = top + first[0], left + first[1]
        points = np.argwhere(skeletonize(window, method="lee"))  # Zhang's eats diagonals
        core = points + np.array([top - y, left - x])
        points = points[((core >= 0) & (core < BLOCK)).all(1)]
        edge = np.argwhere(ndimage.binary_dilation(window) & ~window)
        if len(points) and len(edge):
            half = KDTree(edge).query(points)[0] - 0.25
            yield np.column_stack([points[:, 1] + left, points[:, 0] + top, half])


def _graph(points: np.ndarray, pairs: np.ndarray) -> sparse.csr_matrix:
    lengths = np.linalg.norm(points[pairs[:, 0]] - points[pairs[:, 1]], axis=1)
    return sparse.csr_matrix((lengths, tuple(pairs.T)), (len(points), len(points)))


def _forest(centres: np.ndarray) -> sparse.csr_matrix:
    """Neighbouring pixels are joined, and so is each loose end to what lies just ahead of it."""
    points, tree = centres[:, :2], KDTree(centres[:, :2])
    pairs = tree.query_pairs(1.5, output_type="ndarray")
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
        # A speck, or something far thinner or thicker, is not the same crack going on.
        alike = np.abs(np.log(widths[pieces[near]] / widths[pieces[end]])) < np.log(UNLIKE)
        long = gaps < np.minimum(sizes[pieces[near]], sizes[pieces[end]])
        fits = ~own & ((ahead & alike & long) | (gaps < 3))
        if fits.any():
            bridges.add(tuple(sorted((end, near[fits][distances[fits].argmin()]))))
    pairs = np.vstack([pairs, np.array(sorted(bridges), int).reshape(-1, 2)])
    return csgraph.minimum_spanning_tree(_graph(points, pairs))


def centres_of(mask: np.ndarray, progress: Progress) -> np.ndarray:
    """The mask, thinned, as rows of (x, y, half its width there)."""
    return np.vstack([np.empty((0, 3)), *_centres(mask, progress)])


def centres_to_the_frame(mask: np.ndarray, progress: Progress) -> np.ndarray:
    """For very wide cracks, which thinning would stop half a width short of the picture's edge."""
    rim = WIDE_MARGIN // 2
    centres = centres_of(np.pad(mask, rim, "edge"), progress) - (rim, rim, 0)
    return centres[((centres[:, :2] >= 0) & (centres[:, :2] < mask.shape[::-1])).all(1)]


def trees_of(centres: np.ndarray) -> list[Tree]:
    """From rows as `centres_of` gives them; further columns are carried along."""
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
    # A tree has no loops, so the meshes of a net are cut open; those ends are no spurs.
    in_net = (
        KDTree(centres[:, :2]).query_ball_point(centres[leaves, :2], 1.5, return_length=True) > 2
    )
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
            shortest = min(shortest, 3 * half)
        if depth[leaf] - depth[root] > (shortest if known else 4):
            known.append(centres[line[::-1]])
    return [found for found in lines.values() if found]
