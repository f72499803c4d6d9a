"""Judging lines whole: a crack, a possible crack, or nothing.

The network sees about 200 pixels at a time, and that much of a seam or a letter can pass for a
crack. So each point of a line has a strength, 1 for the threshold's heat, that is marked down for
what only the whole line shows. A line's evidence is the sum of its strength above a floor.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import chain, compress

import numpy as np
from scipy import ndimage

from .heat import HeatGrid
from .lines import evenly
from .linking import in_line, meeting
from .masks import at_full_size, chance_at, far_chance_at
from .profiles import brightness, normals_of, smooth
from .skeleton import Tree, trees_of
from .straightness import RULER, waver

HALF, STRENGTH, UNRULED = 2, 3, 4  # columns after x and y; the last ignores straightness

# A pair is the range over which its effect grows from none to all.
STRONGEST, CHANCES = 2.5, (0.05, 0.5)
WAVERS, RULED = (2, 5), 0.05  # a line's spread about a ruler, in pixels; the least strength kept
SEEN_FROM_AFAR, UNSEEN = (2.5, 5), 0.25  # half-widths that the far view should confirm; likewise
BROAD, ALIKE = (5, 10), (0.4, 0.7)  # half-widths; the darker side's light against the other's
WEAK, STRETCH = 0.35, 101  # a strength, kept up over so many pixels

# More concrete holds more look-alikes. These pairs are for a tile and for a large photograph.
SIDES = (256, 4000)
FLOORS, RULED_FLOOR = (0.1, 0.35), 0.9
FIRST_EVIDENCE, CRACK_EVIDENCE, POSSIBLE_EVIDENCE = (15, 500), (15, 180), (2, 80)
POSSIBLE_SCORES, SHORT_SCORE = (0.15, 6), 1.5  # in thresholds; the most asked of a short line

# A tile shows the network little, so there the clearest lines may fall short of the threshold.
TILE_SIDES, TILE_SCORES = (256, 512), (0.25, 1)  # pixels; thresholds
NEARLY = 0.5  # of the clearest line's score


@dataclass(frozen=True)
class Candidate:
    """The pieces of one line."""

    pieces: list[Tree]
    score: float
    sure: bool

    @property
    def points(self) -> np.ndarray:
        """Rows of (x, y, half-width)."""
        return np.vstack([line[:, :3] for line in chain(*self.pieces)])


def _evidence(piece: Tree, column: int, floor: float) -> float:
    """In pixels of length. What is hardly longer than wide is a hole, and has none."""
    points = np.vstack(piece)
    slender = max(1 - 4 * np.median(points[:, HALF]) / len(points), 0)
    return float(slender * (points[:, column] - floor).sum())


class Judge:
    def __init__(
        self, grey: np.ndarray, chances: Mapping[int, np.ndarray], heat_grid: HeatGrid
    ) -> None:
        self._grey, self._chances, self._heat_grid = grey, chances, heat_grid
        self._side = float(np.sqrt(grey.size))

    def _asked(self, ends: tuple[float, float]) -> float:
        return float(np.exp(np.interp(np.log(self._side), np.log(SIDES), np.log(ends))))

    def _heat(self, line: np.ndarray) -> np.ndarray:
        """A wide crack has one surface on both sides; the shadow under an edge has two."""
        heat, half = np.minimum(self._heat_grid.at(line[:, :2]), STRONGEST), line[:, HALF, None]
        if half.max() < BROAD[0]:
            return heat
        points, offsets = line[:, :2], (1.5 * half + 4) * (-1, 1)
        flanks = smooth(brightness(self._grey, points, normals_of(points, 8), offsets), STRETCH / 2)
        unlike = np.interp(flanks.min(1) / (flanks.max(1) + 1), ALIKE, (1, 0))
        return heat * (1 - unlike * np.interp(half[:, 0], BROAD, (0, 1)))

    def _strength(self, line: np.ndarray) -> np.ndarray:
        points, strength = line[:, :2], self._heat(line)
        chance = chance_at(self._chances[0], points) if 0 in self._chances else np.zeros(len(line))
        if 1 in self._chances:
            far = far_chance_at(self._chances[1], points)
            due = np.interp(line[:, HALF], SEEN_FROM_AFAR, (0, 1))
            strength *= 1 - (1 - UNSEEN) * due * (1 - far)
            chance = np.maximum(chance, far * due)
        return strength * np.interp(chance, CHANCES, (0, 1))

    def _rated(self, line: np.ndarray, strength: np.ndarray) -> np.ndarray:
        ruled = np.ones(len(line))
        if self._side > RULER:  # in a close view, any crack may look straight
            strays, broad = waver(line[:, :2], RULER), line[:, HALF] > BROAD[0]
            if broad.any():  # even a stub of a joint would become the crack's widest place
                strays[broad] = np.minimum(strays, waver(line[:, :2], RULER // 2))[broad]
            ruled = np.interp(strays, WAVERS, (RULED, 1))
        return np.column_stack([line, strength * ruled, strength])

    def pieces(self, centres: np.ndarray) -> list[Tree]:
        """A seam that runs into a crack is cut from it here."""
        strong, weak = [np.empty((0, 5))], [np.empty((0, 5))]
        for tree in trees_of(centres):
            for number, line in enumerate(tree):
                points = self._rated(line, self._strength(line))[min(number, 1) :]
                held = ndimage.uniform_filter1d(points[:, STRENGTH], STRETCH) > WEAK
                # A faint stretch between two strong ones is the same crack.
                held = np.maximum.accumulate(held) & np.maximum.accumulate(held[::-1])[::-1]
                strong.append(points[held])
                weak.append(points[~held])
        return trees_of(np.vstack(strong)) + trees_of(np.vstack(weak))

    def gaping_pieces(self, centres: np.ndarray) -> list[Tree]:
        """At full size, from centres in the far view."""

        def rated(far: np.ndarray) -> np.ndarray:
            line = at_full_size(far)
            return evenly(np.hstack([line, self._rated(far, self._heat(line))[:, STRENGTH:]]), 1)

        return [list(map(rated, tree)) for tree in trees_of(centres)]

    def _score(self, pieces: list[Tree]) -> float:
        return self._heat_grid.score(np.vstack([line[:, :2] for line in chain(*pieces)]))

    def _lines(self, pieces: list[Tree]) -> Iterator[tuple[list[Tree], float, float]]:
        """Pieces in line with each other, their evidence, and that without regard to a ruler."""
        ways = (STRENGTH, self._asked(FLOORS)), (UNRULED, RULED_FLOOR)
        evidence = np.reshape([[_evidence(p, *way) for way in ways] for p in pieces], (-1, 2))
        strong, ruled = (evidence > 0).T
        for chosen in (strong, ruled & ~strong):
            some, amounts = list(compress(pieces, chosen)), evidence[chosen]
            for group in in_line(some, self._side):
                total, unruled = amounts[group].sum(0)
                yield [some[n] for n in group], total, unruled

    def decide(self, pieces: list[Tree]) -> tuple[list[list[Tree]], list[Candidate]]:
        """The pieces of each line that is a crack, and the possible cracks."""
        enough, threshold = self._asked(CRACK_EVIDENCE), self._heat_grid.detector.threshold
        lines = [
            (own, total, max(total, unruled) > enough, self._score(own))
            for own, total, unruled in self._lines(pieces)
            if unruled > enough or total > self._asked(POSSIBLE_EVIDENCE)
        ]
        # A short line is believed beside a plain crack, and not alone.
        clear = [score for _, total, _, score in lines if total > self._asked(FIRST_EVIDENCE)]
        bar = np.inf
        if clear:
            lowest = np.interp(self._side, TILE_SIDES, TILE_SCORES) * threshold
            bar = np.clip(NEARLY * max(clear), lowest, threshold)
        cracks, possible = [], []
        for own, total, is_long, score in lines:
            least = min(self._asked(POSSIBLE_SCORES), 1 if is_long else SHORT_SCORE)
            if total > enough and score > bar:
                cracks.append(own)
            elif score > least * threshold:
                possible.append(Candidate(own, score, sure=False))
        return cracks, possible

    def joined(self, cracks: list[list[Tree]]) -> list[Candidate]:
        whole = ([*chain(*(cracks[n] for n in group))] for group in meeting(cracks, self._side))
        return [Candidate(own, self._score(own), sure=True) for own in whole]
