"""Rating how much each point of a centre line looks like a crack.

The network sees about 200 pixels at a time, and that much of a seam or a letter can pass for a
crack. So each point gets a *strength*: its heat as a multiple of the threshold, reduced for
warning signs that only the whole line shows. A rated line has rows of (x, y, half-width,
strength, strength before the reduction for straightness), about a pixel apart.
"""

import numpy as np
from scipy import ndimage

from ..detection.views import FAR_VIEW, FULL_VIEW, Probabilities
from .heat import HeatGrid
from .lines import evenly
from .masks import at_full_size, far_probability_at, probability_at
from .profiles import brightness, normals_of, smooth
from .skeleton import Tree, trees_of
from .straightness import STRAIGHT_RUN, deviation_from_straight

# The columns of a rated line, after x and y.
HALF_WIDTH = 2
STRENGTH = 3
RAW_STRENGTH = 4  # not reduced for straightness
COLUMNS = 5

# Each pair is a range across which a factor on the strength changes linearly.
MOST_STRENGTH = 2.5  # thresholds; heat is capped here
PROBABILITY_RANGE = (0.05, 0.5)  # of being crack; from no strength to full strength

DEVIATION_RANGE = (2, 5)  # pixels from a straight line; from a seam to a crack
STRAIGHT_SHARE = 0.05  # of its strength is left to a line as straight as a seam

FAR_HALF_WIDTHS = (2.5, 5)  # pixels; from too thin for the far view to sure to show in it
UNCONFIRMED_SHARE = 0.25  # of its strength is left to a wide line that the far view lacks

BROAD_HALF_WIDTHS = (5, 10)  # pixels; from where a line's two sides are compared, to fully so
SIDE_RATIOS = (0.4, 0.7)  # the darker side's brightness over the other's; from edge to crack
SIDE_HALF_WIDTHS = 1.5  # the sides are sampled this many half-widths from the line
SIDE_MARGIN = 4  # pixels added to that distance
SIDE_NORMAL_SMOOTHING = 8  # points; the sigma that smooths the line's direction for this

AVERAGED_POINTS = 101  # strength is averaged over this many before a line is cut
WEAK = 0.35  # an end whose average strength is no greater is cut off


class Rater:
    """Turns the centre points of one photograph's mask into trees of rated lines."""

    def __init__(self, grey: np.ndarray, probabilities: Probabilities, heat_grid: HeatGrid) -> None:
        self._grey, self._probabilities, self._heat_grid = grey, probabilities, heat_grid
        self._side = float(np.sqrt(grey.size))

    def _heat(self, line: np.ndarray) -> np.ndarray:
        """Each point's heat in thresholds, reduced where a wide line's sides differ in brightness.

        A wide crack has the same surface on both sides, and the shadow under an edge does not.
        """
        points, half = line[:, :2], line[:, HALF_WIDTH, None]
        heat = np.minimum(self._heat_grid.at(points), MOST_STRENGTH)
        if half.max() < BROAD_HALF_WIDTHS[0]:
            return heat
        offsets = (SIDE_HALF_WIDTHS * half + SIDE_MARGIN) * (-1, 1)
        normals = normals_of(points, SIDE_NORMAL_SMOOTHING)
        sides = smooth(brightness(self._grey, points, normals, offsets), AVERAGED_POINTS / 2)
        unlike = np.interp(sides.min(1) / (sides.max(1) + 1), SIDE_RATIOS, (1, 0))
        return heat * (1 - unlike * np.interp(half[:, 0], BROAD_HALF_WIDTHS, (0, 1)))

    def _raw_strength(self, line: np.ndarray) -> np.ndarray:
        """Each point's heat, reduced where the views give it a low probability of being crack."""
        points, strength, views = line[:, :2], self._heat(line), self._probabilities
        probability = np.zeros(len(line))
        if FULL_VIEW in views:
            probability = probability_at(views[FULL_VIEW], points)
        if FAR_VIEW in views:
            far = far_probability_at(views[FAR_VIEW], points)
            expected = np.interp(line[:, HALF_WIDTH], FAR_HALF_WIDTHS, (0, 1))
            strength *= 1 - (1 - UNCONFIRMED_SHARE) * expected * (1 - far)
            probability = np.maximum(probability, far * expected)
        return strength * np.interp(probability, PROBABILITY_RANGE, (0, 1))

    def _rated(self, line: np.ndarray, raw_strength: np.ndarray) -> np.ndarray:
        """The line with two more columns: its strength reduced for straightness, and as given."""
        share = np.ones(len(line))
        if self._side > STRAIGHT_RUN:  # in a small photograph, any crack may look straight
            deviation = deviation_from_straight(line[:, :2], STRAIGHT_RUN)
            broad = line[:, HALF_WIDTH] > BROAD_HALF_WIDTHS[0]
            if broad.any():  # even a short piece of a joint would become the crack's widest place
                over_half = deviation_from_straight(line[:, :2], STRAIGHT_RUN // 2)
                deviation[broad] = np.minimum(deviation, over_half)[broad]
            share = np.interp(deviation, DEVIATION_RANGE, (STRAIGHT_SHARE, 1))
        return np.column_stack([line, raw_strength * share, raw_strength])

    def pieces(self, centres: np.ndarray) -> list[Tree]:
        """Trees of rated lines, from rows of (x, y, half-width) at full size.

        Weak ends become trees of their own, which cuts a seam from the crack that it runs into.
        """
        strong, weak = [np.empty((0, COLUMNS))], [np.empty((0, COLUMNS))]
        for tree in trees_of(centres):
            for number, line in enumerate(tree):
                # A branch's first point is also in the line that it leaves.
                points = self._rated(line, self._raw_strength(line))[min(number, 1) :]
                held = ndimage.uniform_filter1d(points[:, STRENGTH], AVERAGED_POINTS) > WEAK
                # A faint stretch between two strong ones is the same crack.
                held = np.maximum.accumulate(held) & np.maximum.accumulate(held[::-1])[::-1]
                strong.append(points[held])
                weak.append(points[~held])
        return trees_of(np.vstack(strong)) + trees_of(np.vstack(weak))

    def gaping_pieces(self, centres: np.ndarray) -> list[Tree]:
        """Trees of rated lines at full size, from rows of (x, y, half-width) in the far view."""

        def rated(far: np.ndarray) -> np.ndarray:
            line = at_full_size(far)
            return evenly(np.hstack([line, self._rated(far, self._heat(line))[:, STRENGTH:]]), 1)

        return [list(map(rated, tree)) for tree in trees_of(centres)]
