"""Photographs that lie on one plane, as a survey holds them, and the scale that they share."""

from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..imaging.homographies import frame_of, projected, zooms
from ..registration.overlaps import Overlap, inside
from .assessment import Assessment
from .mapping import Scale

# What a borrowed scale loses with each overlap that it crosses, and at the most, as shares.
STEP_ERROR, MOST_DRIFT = 0.04, 0.12
LATTICE = 24  # points a side, by which two placed photographs are tried for an overlap
Photos = Mapping[int, Assessment]


@dataclass(frozen=True, eq=False)
class Mosaic:
    """Its keys, and its overlaps' ends, are places in the survey's `photographs`."""

    name: str
    placements: Mapping[int, np.ndarray]  # homographies from each one's pixels to the plane
    overlaps: Sequence[Overlap]  # those that were found or given

    def outlines(self, photos: Photos) -> dict[int, np.ndarray]:
        """Each photograph's four corners (x, y) on the plane."""
        placed = self.placements.items()
        return {n: projected(matrix, frame_of(photos[n].findings.shape)) for n, matrix in placed}

    @cached_property
    def _ways(self) -> dict[int, dict[int, Overlap]]:
        ways: dict[int, dict[int, Overlap]] = {index: {} for index in self.placements}
        for way in (way for each in self.overlaps for way in (each, each.reverse)):
            ways[way.first][way.second] = way
        return ways

    def _implied(self, first: int, second: int, photos: Photos) -> Overlap | None:
        """An overlap that was too thin to find, or not looked for, as the placements give it."""
        grid = np.indices((LATTICE, LATTICE)).reshape(2, -1).T / (LATTICE - 1)
        here = grid * photos[first].findings.shape[::-1]
        there = projected(np.linalg.inv(self.placements[second]) @ self.placements[first], here)
        shape = photos[second].findings.shape
        near = inside(there, shape, -max(shape) / 10)
        if near.sum() < 8 or not all(np.ptp(here[near], axis=0)):
            return None
        return Overlap(first, second, here[near], there[near], looseness=self.looseness)

    @cached_property
    def looseness(self) -> float:
        """How far the placements are from the overlaps' own points, in pixels, at the worst."""
        return max(map(self.misfit, self.overlaps))

    def misfit(self, overlap: Overlap) -> float:
        """How far the placements are from it: a root mean square, in the second one's pixels."""
        matrix = np.linalg.inv(self.placements[overlap.second]) @ self.placements[overlap.first]
        return float(
            np.sqrt(((projected(matrix, overlap.here) - overlap.there) ** 2).sum(1).mean())
        )

    def ways(self, photos: Photos, among: Sequence[int]) -> Iterator[Overlap]:
        """Every overlap among these of its photographs, once in each direction."""
        outlines = self.outlines(photos)
        corners = np.reshape([outlines[index] for index in among], (-1, 4, 2))
        lows, highs = corners.min(1), corners.max(1)
        for first, low, high in zip(among, lows, highs, strict=True):
            for row in np.flatnonzero(((lows < high) & (highs > low)).all(1)).tolist():
                if (second := among[row]) != first and (
                    way := self._ways[first].get(second) or self._implied(first, second, photos)
                ):
                    yield way

    def _lent(self, index: int, photo: Assessment) -> tuple[float, float]:
        """The millimetres in one unit of the plane, by a photograph's own scale; and the error."""
        own, frame = photo.own_scale, frame_of(photo.findings.shape)
        assert own is not None
        points = np.vstack([own.spread[:2] if own.spread else frame.mean(0), frame])
        sizes = zooms(own.matrix, points) / zooms(self.placements[index], points)
        # Where the scale and the plane disagree on the slant, either may be the one that is right.
        doubt = np.abs(sizes / sizes[0] - 1).max()
        return float(sizes[0]), float(own.errors_at(points[:1])[0] + doubt)

    def borrowed(self, photos: Photos) -> Iterator[tuple[int, Scale]]:
        """The scale of each photograph that has none, from the nearest one that has."""
        lent = {n: self._lent(n, photos[n]) for n in self.placements if photos[n].own_scale}
        lenders, waiting = {index: (index, 0) for index in lent}, deque(lent)
        while waiting:
            lender, steps = lenders[index := waiting.popleft()]
            size, error = lent[lender]
            error += min((steps + 1) * STEP_ERROR, MOST_DRIFT)
            source = f"from {photos[lender].photograph.name}, by the mosaic"
            for other in (other for other in self._ways[index] if other not in lenders):
                lenders[other] = lender, steps + 1
                waiting.append(other)
                matrix = np.diag([size, size, 1]) @ self.placements[other]
                yield other, Scale(matrix, photos[other].findings.shape, source, error)


def _is_same(one: Scale | None, other: Scale | None) -> bool:
    if one is None or other is None:
        return one is other
    same_words = (one.source, one.error) == (other.source, other.error)
    return same_words and np.array_equal(one.matrix, other.matrix)


def with_borrowed_scales(photos: Photos, mosaics: Sequence[Mosaic]) -> dict[int, Assessment]:
    """The assessments, each with the scale that these mosaics lend it, if any."""
    scales = {index: scale for mosaic in mosaics for index, scale in mosaic.borrowed(photos)}
    return {
        n: photo
        if _is_same(photo.borrowed, scales.get(n))
        else replace(photo, borrowed=scales.get(n))
        for n, photo in photos.items()
    }
