"""Deciding whether each whole line is a crack, a possible crack, or nothing.

A line is a group of pieces, the trees that `strength.Rater` gives, that continue each other. Its
*evidence* is the sum over its points of their strength minus a floor. Its *raw evidence* is the
same without the reduction for straightness, and with a higher floor.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, compress

import numpy as np

from .heat import HeatGrid
from .linking import in_line, meeting
from .skeleton import Tree
from .strength import HALF_WIDTH, RAW_STRENGTH, STRENGTH

HOLE_HALF_WIDTHS = 4  # a piece no longer than this many half-widths is a hole, with no evidence
RAW_FLOOR = 0.9  # the strength taken off each point for the raw evidence

# More concrete holds more look-alikes, so each of these pairs has a value for a tile and one for
# a large photograph. A photograph's side is the square root of its area.
SIDES = (256, 4000)  # pixels
FLOORS = (0.1, 0.35)  # the strength taken off each point for the evidence
CLEAR_EVIDENCE = (15, 500)  # one line must have more before any line is called a crack
CRACK_EVIDENCE = (15, 180)  # each crack must have more
POSSIBLE_EVIDENCE = (2, 80)  # each possible crack must have more, unless it is long
POSSIBLE_SCORES = (0.15, 6)  # thresholds; each possible crack must score more, up to a cap

# A line is long if its evidence, or its raw evidence, is enough for a crack.
LONG_SCORE = 1  # thresholds; the cap on the score asked of a long possible crack
SHORT_SCORE = 1.5  # thresholds; the cap for a short one

# A tile shows the network little, so there the clearest lines may fall short of the threshold.
TILE_SIDES = (256, 512)  # pixels
TILE_SCORES = (0.25, 1)  # thresholds; the least score of a crack at those sides
SHARE_OF_BEST = 0.5  # a crack below the threshold also needs this share of the best clear score


@dataclass(frozen=True)
class Candidate:
    """A line that has been judged but not yet measured."""

    pieces: list[Tree]
    score: float  # the detector's score for the heat along the line
    sure: bool  # true for a crack, false for a possible crack

    @property
    def points(self) -> np.ndarray:
        """The points of all its pieces, as rows of (x, y, half-width) in pixels."""
        return np.vstack([line[:, :3] for line in chain(*self.pieces)])


def _evidence(piece: Tree, column: int, floor: float) -> float:
    """A piece's evidence, in strength times pixels of length. A stubby piece gets less."""
    points = np.vstack(piece)
    slender = max(1 - HOLE_HALF_WIDTHS * np.median(points[:, HALF_WIDTH]) / len(points), 0)
    return float(slender * (points[:, column] - floor).sum())


class Judge:
    """Decides on the rated lines of one photograph, whose `shape` is (rows, columns)."""

    def __init__(self, shape: Sequence[int], heat_grid: HeatGrid) -> None:
        self._heat_grid = heat_grid
        self._side = float(np.sqrt(shape[0] * shape[1]))

    def _for_size(self, pair: tuple[float, float]) -> float:
        """The value for this photograph, interpolated between `SIDES` on logarithmic scales."""
        return float(np.exp(np.interp(np.log(self._side), np.log(SIDES), np.log(pair))))

    def _score(self, pieces: list[Tree]) -> float:
        return self._heat_grid.score(np.vstack([line[:, :2] for line in chain(*pieces)]))

    def _lines(self, pieces: list[Tree]) -> Iterator[tuple[list[Tree], float, float]]:
        """Each group of pieces that continue each other, with its evidence and raw evidence."""
        ways = (STRENGTH, self._for_size(FLOORS)), (RAW_STRENGTH, RAW_FLOOR)
        evidence = np.reshape([[_evidence(p, *way) for way in ways] for p in pieces], (-1, 2))
        strong, strong_if_raw = (evidence > 0).T
        for chosen in (strong, strong_if_raw & ~strong):  # so no seam is linked to a crack
            some, amounts = list(compress(pieces, chosen)), evidence[chosen]
            for group in in_line(some, self._side):
                total, raw = amounts[group].sum(0)
                yield [some[n] for n in group], total, raw

    def decide(self, pieces: list[Tree]) -> tuple[list[list[Tree]], list[Candidate]]:
        """The pieces of each line that is a crack, and the possible cracks."""
        enough, threshold = self._for_size(CRACK_EVIDENCE), self._heat_grid.detector.threshold
        lines = [
            (own, total, max(total, raw) > enough, self._score(own))
            for own, total, raw in self._lines(pieces)
            if raw > enough or total > self._for_size(POSSIBLE_EVIDENCE)
        ]
        # A short line counts as a crack only if the photograph also holds a clear one.
        clear = [score for _, total, _, score in lines if total > self._for_size(CLEAR_EVIDENCE)]
        crack_score = np.inf
        if clear:
            lowest = np.interp(self._side, TILE_SIDES, TILE_SCORES) * threshold
            crack_score = np.clip(SHARE_OF_BEST * max(clear), lowest, threshold)
        cracks, possible = [], []
        for own, total, is_long, score in lines:
            least = min(self._for_size(POSSIBLE_SCORES), LONG_SCORE if is_long else SHORT_SCORE)
            if total > enough and score > crack_score:
                cracks.append(own)
            elif score > least * threshold:
                possible.append(Candidate(own, score, sure=False))
        return cracks, possible

    def joined(self, cracks: list[list[Tree]]) -> list[Candidate]:
        """The cracks as candidates, with those that nearly meet merged into one."""
        whole = ([*chain(*(cracks[n] for n in group))] for group in meeting(cracks, self._side))
        return [Candidate(own, self._score(own), sure=True) for own in whole]
