"""Distances between vectors, a block at a time so that memory stays small."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from ..progress import Progress, Step, silent

Distance = Literal["cosine", "euclidean"]
BLOCK = 500


def blocks(count: int, progress: Progress = silent, message: str = "") -> Iterator[slice]:
    """Slices that cover `count` rows, BLOCK at a time. Progress is reported before each."""
    for start in range(0, count, BLOCK):
        progress(Step(start / count, message))
        yield slice(start, min(start + BLOCK, count))


def unit_rows(vectors: np.ndarray) -> np.ndarray:
    """The rows scaled to length 1. A row of zeros stays as it is."""
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    return vectors / np.where(lengths > 0, lengths, 1)


@dataclass(frozen=True)
class Space:
    """A mapping of vectors to points whose Euclidean distances rank as `distance` does."""

    distance: Distance
    means: np.ndarray  # of each feature; they replace missing values, as in Orange's Distances

    @classmethod
    def of(cls, vectors: np.ndarray, distance: Distance = "cosine") -> "Space":
        total, known = np.zeros((2, vectors.shape[1]))
        for rows in blocks(len(vectors)):
            finite = np.isfinite(vectors[rows])
            total += vectors[rows].sum(0, where=finite, dtype=float)
            known += finite.sum(0)
        return cls(distance, total / np.maximum(known, 1))

    def points(
        self, vectors: np.ndarray, rows: np.ndarray | None = None, dtype: type = np.float32
    ) -> np.ndarray:
        """The points of `rows` (by default all), as (row, feature).

        They have length 1 for the cosine distance, and are centred for the Euclidean one.
        """
        rows = np.arange(len(vectors)) if rows is None else rows
        points: np.ndarray = np.empty((len(rows), vectors.shape[1]), dtype)
        for some in blocks(len(rows)):
            block = vectors[rows[some]]
            block = np.where(np.isfinite(block), block, self.means)
            points[some] = unit_rows(block) if self.distance == "cosine" else block - self.means
        return points


def usable_rows(vectors: np.ndarray) -> np.ndarray:
    """The indices of the rows that have at least one finite value."""
    known = [np.isfinite(vectors[rows]).any(1) for rows in blocks(len(vectors))]
    return np.flatnonzero(np.concatenate([np.empty(0, bool), *known]))


def nearest(
    queries: np.ndarray,
    points: np.ndarray,
    count: int = 1,
    progress: Progress = silent,
    apart: np.ndarray | None = None,
) -> np.ndarray:
    """The indices of each query's `count` nearest points, as (query, rank), the nearest first.

    `apart` is for when the queries are the points themselves. It gives each point's group, and the
    points of a query's own group then rank last.
    """
    count = min(count, len(points))
    halves = np.einsum("ij,ij->i", points, points) / 2
    found = np.empty((len(queries), count), int)
    for rows in blocks(len(queries), progress, "Finding neighbours"):
        distance_order = halves - queries[rows] @ points.T
        if apart is not None:
            distance_order[apart[rows, None] == apart] = np.inf
        if count == 1:
            found[rows, 0] = distance_order.argmin(1)
            continue
        near = np.argpartition(distance_order, count - 1, axis=1)[:, :count]
        order = np.take_along_axis(distance_order, near, 1).argsort(1, kind="stable")
        found[rows] = np.take_along_axis(near, order, 1)
    return found


def joined_groups(count: int, pairs: np.ndarray) -> np.ndarray:
    """A group number for each of `count` items: the connected components that `pairs` form."""
    links = coo_array((np.ones(len(pairs)), tuple(pairs.T)), shape=(count, count))
    return connected_components(links, directed=False)[1]
