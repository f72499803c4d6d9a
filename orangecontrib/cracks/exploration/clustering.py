"""Ward clustering that gives the same result as Orange's Distances and Hierarchical Clustering."""

from dataclasses import dataclass

import numpy as np

from ..errors import CrackError
from ..progress import Progress, Step, part, silent
from .neighbours import Distance, Space, blocks, joined_groups, nearest, usable_rows

EXACT_LIMIT = 14_000  # rows; the distance matrix of this many takes 1.6 GB
SAMPLE = 10_000
NO_CLUSTER = -1


@dataclass(frozen=True)
class Cut:
    """Where to cut a tree: into `clusters` clusters or, if set, at `height` % of its height."""

    clusters: int = 20
    height: float | None = None


@dataclass(frozen=True)
class Tree:
    """A dendrogram, as the pairs of leaves whose clusters merge and the heights, the lowest first.

    `leaf_of` gives each row's leaf, or NO_CLUSTER. If only a sample was clustered, `exact` is false
    and every other row has the nearest leaf.
    """

    pairs: np.ndarray
    heights: np.ndarray
    leaf_of: np.ndarray
    exact: bool

    def cut(self, cut: Cut) -> np.ndarray:
        """Each row's cluster, numbered from 0 by falling size; NO_CLUSTER if it has no values."""
        leaves = len(self.pairs) + 1
        if cut.clusters < 1 or not 0 <= (cut.height or 0) <= 100:
            raise CrackError("Ask for at least one cluster, or a height from 0 to 100 %.")
        merges = max(leaves - cut.clusters, 0)
        if cut.height is not None:
            merges = int((self.heights <= self.heights.max(initial=0) * cut.height / 100).sum())
        placed = self.leaf_of != NO_CLUSTER
        roots = joined_groups(leaves, self.pairs[:merges])[self.leaf_of[placed]]
        _, numbers, sizes = np.unique(roots, return_inverse=True, return_counts=True)
        clusters = np.full(len(placed), NO_CLUSTER)
        clusters[placed] = np.argsort(np.argsort(-sizes, kind="stable"))[numbers]
        return clusters


def _squared_distances(points: np.ndarray, distance: Distance, progress: Progress) -> np.ndarray:
    squares = np.empty((len(points), len(points)))
    lengths = np.einsum("ij,ij->i", points, points)
    for rows in blocks(len(points), progress, "Measuring distances"):
        products = points[rows] @ points[: rows.stop].T
        if distance == "cosine":
            block = (1 - products) ** 2
        else:
            block = np.maximum(lengths[rows, None] + lengths[: rows.stop] - 2 * products, 0)
        corner = block[:, rows]
        corner[...] = np.minimum(corner, corner.T)  # rounding must not break the symmetry
        squares[rows, : rows.stop], squares[: rows.stop, rows] = block, block.T
    np.fill_diagonal(squares, np.inf)
    return squares


def _merge(squares: np.ndarray, progress: Progress) -> tuple[np.ndarray, np.ndarray]:
    """Ward's merges and their heights, by the nearest-neighbour chain. It overwrites `squares`.

    SciPy's version cannot be cancelled, and blocks other threads while it runs.
    """
    count = len(squares)
    sizes, gone = np.ones(count), np.zeros(count)
    pairs, heights = np.empty((count - 1, 2), int), np.empty(count - 1)
    chain: list[int] = []
    for step in range(count - 1):
        progress(Step(step / count, "Clustering"))
        chain = chain or [int(gone.argmin())]
        while True:
            row = squares[chain[-1]] + gone
            closest = int(row.argmin())
            if len(chain) > 1 and row[chain[-2]] <= row[closest]:
                break
            chain.append(closest)
        a, b = chain.pop(), chain.pop()
        between = squares[a, b]
        pairs[step], heights[step] = (a, b), between
        merged = (sizes + sizes[a]) * squares[a] + (sizes + sizes[b]) * squares[b] - sizes * between
        squares[b] = squares[:, b] = merged / (sizes + sizes[a] + sizes[b])
        sizes[b] += sizes[a]
        gone[a] = np.inf
    order = np.argsort(heights, kind="stable")
    return pairs[order], np.sqrt(np.maximum(heights[order], 0))


def leaves_among(rows: np.ndarray) -> np.ndarray:
    """The rows to cluster: all of them, or a repeatable sample if they are over EXACT_LIMIT."""
    if len(rows) <= EXACT_LIMIT:
        return rows
    return np.sort(np.random.default_rng(0).choice(rows, SAMPLE, replace=False))


def ward(vectors: np.ndarray, distance: Distance = "cosine", progress: Progress = silent) -> Tree:
    """The tree of Ward's hierarchical clustering of the rows of `vectors`.

    Above EXACT_LIMIT rows, a sample is clustered and each other row joins its nearest in that.
    """
    rows = usable_rows(vectors)
    if not len(rows):
        raise CrackError("There are no embeddings to cluster. Connect Crack Embedder.")
    space, leaves = Space.of(vectors, distance), leaves_among(rows)
    others = np.setdiff1d(rows, leaves)
    own = part(progress, 0, 0.4 if len(others) else 1)
    squares = _squared_distances(space.points(vectors, leaves, float), distance, part(own, 0, 0.7))
    pairs, heights = _merge(squares, part(own, 0.7, 1))
    del squares
    leaf_of = np.full(len(vectors), NO_CLUSTER)
    leaf_of[leaves] = np.arange(len(leaves))
    if len(others):
        points = space.points(vectors, leaves)
        for some in blocks(len(others), part(progress, 0.4, 1), "Placing the other images"):
            leaf_of[others[some]] = nearest(space.points(vectors, others[some]), points)[:, 0]
    return Tree(pairs, heights, leaf_of, exact=not len(others))
