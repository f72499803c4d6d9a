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
    for start in range(0, count, BLOCK):
        progress(Step(start / count, message))
        yield slice(start, min(start + BLOCK, count))


def unit_rows(vectors: np.ndarray) -> np.ndarray:
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    return vectors / np.where(lengths > 0, lengths, 1)


@dataclass(frozen=True)
class Space:
    """Turns rows into points whose Euclidean distances are in the order of `distance`."""

    distance: Distance
    means: np.ndarray  # stand in for missing values, as in Orange's Distances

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
        rows = np.arange(len(vectors)) if rows is None else rows
        points: np.ndarray = np.empty((len(rows), vectors.shape[1]), dtype)
        for some in blocks(len(rows)):
            block = vectors[rows[some]]
            block = np.where(np.isfinite(block), block, self.means)
            points[some] = unit_rows(block) if self.distance == "cosine" else block - self.means
        return points


def usable_rows(vectors: np.ndarray) -> np.ndarray:
    """The rows that have at least one value."""
    known = [np.isfinite(vectors[rows]).any(1) for rows in blocks(len(vectors))]
    return np.flatnonzero(np.concatenate(known or [[]]))


def nearest(
    queries: np.ndarray,
    points: np.ndarray,
    count: int = 1,
    progress: Progress = silent,
    apart: np.ndarray | None = None,
) -> np.ndarray:
    """For each query its `count` nearest points, the nearest first.

    With `apart`, the queries are the points, and those of a query's own group come last.
    """
    count = min(count, len(points))
    halves = np.einsum("ij,ij->i", points, points) / 2
    found = np.empty((len(queries), count), int)
    for rows in blocks(len(queries), progress, "Finding neighbours"):
        farness = halves - queries[rows] @ points.T
        if apart is not None:
            farness[apart[rows, None] == apart] = np.inf
        if count == 1:
            found[rows, 0] = farness.argmin(1)
            continue
        near = np.argpartition(farness, count - 1, axis=1)[:, :count]
        order = np.take_along_axis(farness, near, 1).argsort(1, kind="stable")
        found[rows] = np.take_along_axis(near, order, 1)
    return found


def joined_groups(count: int, pairs: np.ndarray) -> np.ndarray:
    """A number for each of `count` items, equal for those that a chain of `pairs` joins."""
    links = coo_array((np.ones(len(pairs)), tuple(pairs.T)), shape=(count, count))
    return connected_components(links, directed=False)[1]
