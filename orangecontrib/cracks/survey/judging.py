"""Judging lines whole: a crack, a possible crack, or nothing.

The network sees about 200 pixels at a time, and so much of a seam or a letter can pass for a
crack. Each point of a line gets a strength, 1 for the threshold's heat, which is marked down for
what only the whole shows.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import compress

import numpy as np
from scipy import ndimage

from .linking import linked
from .masks import FAR
from .measuring import evenly
from .skeleton import Tree, trees_of
from .warmth import Warmth

STRONGEST = 2.5
CHANCES = (0.2, 0.9)  # from no strength to all of it
RULER, SHORTEST_RULER = 700, 150  # pixels
WAVERS, RULED = (0.006, 0.014), 0.15  # the spread about a ruler, as a share of its length
SEEN_FROM_AFAR, UNSEEN = (2.5, 5), 0.25  # half-widths that the far view should confirm
WEAK, STRETCH = 0.5, 101  # strength, over so many pixels
TILE, CRACK_EVIDENCE, POSSIBLE_EVIDENCE = 256, (15, 0.9), (2, 1.1)


@dataclass(frozen=True)
class Candidate:
    """Pieces of one line, whose points are rows of (x, y, half-width, strength)."""

    pieces: list[Tree]
    score: float
    sure: bool

    @property
    def points(self) -> np.ndarray:
        return np.vstack([line for piece in self.pieces for line in piece])


def _waver(points: np.ndarray) -> np.ndarray:
    """For each point, how far the straightest stretch through it strays from a ruler."""
    size = min(len(points), RULER)
    if size < SHORTEST_RULER:
        return np.full(len(points), np.inf)
    x, y = (points - points.mean(0)).T
    sums = np.pad(np.cumsum([x, y, x * x, y * y, x * y], 1), ((0, 0), (1, 0)))
    x, y, xx, yy, xy = (sums[:, size:] - sums[:, :-size]) / size
    xx, yy, xy = xx - x * x, yy - y * y, xy - x * y
    across = np.maximum((xx + yy) / 2 - np.hypot((xx - yy) / 2, xy), 0) ** 0.5 / size
    padded = np.pad(across, size - 1, constant_values=np.inf)
    return ndimage.minimum_filter1d(padded, size)[size // 2 :][: len(points)]


def _chance(plane: np.ndarray, points: np.ndarray) -> np.ndarray:
    """The greatest within a pixel of each point (x, y), from 0 to 1."""
    x, y = np.rint(points).astype(int).T
    near = [(y + dy, x + dx) for dy, dx in ((0, 0), (1, 0), (-1, 0), (0, 1), (0, -1))]
    return (
        np.max([plane.take(np.ravel_multi_index(at, plane.shape, "clip")) for at in near], 0) / 255
    )


class Judge:
    def __init__(
        self, chances: Mapping[int, np.ndarray], warmth: Warmth, shape: tuple[int, ...]
    ) -> None:
        self._chances, self._warmth = chances, warmth
        self._side = float(np.sqrt(shape[0] * shape[1]))

    def _strengths(self, line: np.ndarray, scale: int) -> np.ndarray:
        """`line` is in the pixels of a view `scale` times smaller."""
        points, half = (line[:, :2] + 0.5) * scale - 0.5, line[:, 2] * scale
        strength = np.minimum(self._warmth.at(points), STRONGEST)
        if scale == 1:
            chance = _chance(self._chances[0], points) if 0 in self._chances else 0 * half
            if 1 in self._chances:
                far = _chance(self._chances[1], (points + 0.5) / FAR - 0.5)
                due = np.interp(half, SEEN_FROM_AFAR, (0, 1))
                strength *= 1 - (1 - UNSEEN) * due * (1 - far)
                chance = np.maximum(chance, far * due)
            strength *= np.interp(chance, CHANCES, (0, 1))
        if self._side > RULER:  # in a close view, any crack may look straight
            strength *= np.interp(_waver(line[:, :2]), WAVERS, (RULED, 1))
        return strength

    def pieces(self, centres: np.ndarray, scale: int = 1) -> list[Tree]:
        """At full size. A seam that runs into a crack is cut from it here."""
        strong, weak = [np.empty((0, 4))], [np.empty((0, 4))]
        for tree in trees_of(centres):
            for line in tree:
                strength = self._strengths(line, scale)
                held = ndimage.uniform_filter1d(strength, STRETCH) > WEAK
                # A faint stretch between two strong ones is the same crack.
                held = np.maximum.accumulate(held) & np.maximum.accumulate(held[::-1])[::-1]
                points, own = np.column_stack([line, strength]), slice(line is not tree[0], None)
                strong.append(points[own][held[own]])
                weak.append(points[own][~held[own]])
        trees = trees_of(np.vstack(strong)) + trees_of(np.vstack(weak))
        if scale == 1:
            return trees
        size, shift = np.array([scale] * 3 + [1]), np.array([0.5, 0.5, 0, 0]) * (scale - 1)
        return [[evenly(line * size + shift, 1) for line in tree] for tree in trees]

    def _needed(self, evidence: tuple[float, float]) -> float:
        """More concrete holds more look-alikes."""
        in_a_tile, power = evidence
        return in_a_tile * max(self._side / TILE, 1) ** power

    def candidates(self, pieces: list[Tree]) -> list[Candidate]:
        evidence = np.array([_evidence(np.vstack(piece)) for piece in pieces])
        pieces, evidence = list(compress(pieces, evidence > 0)), evidence[evidence > 0]
        found = []
        for group in linked(pieces, self._side):
            if (total := evidence[group].sum()) > self._needed(POSSIBLE_EVIDENCE):
                own = [pieces[number] for number in group]
                score = self._warmth.score(np.vstack(sum(own, []))[:, :2])
                hot = score > self._warmth.detector.threshold
                found.append(Candidate(own, score, hot and total > self._needed(CRACK_EVIDENCE)))
        return found


FLOOR = 0.3


def _evidence(points: np.ndarray) -> float:
    """Pixels of length times strength. What is hardly longer than wide is a hole."""
    slender = max(1 - 4 * np.median(points[:, 2]) / len(points), 0)
    return float(slender * (points[:, 3] - FLOOR).sum())
