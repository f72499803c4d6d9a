"""From a photograph's heat and crack probabilities to its measured cracks."""

import numpy as np

from ..detection.views import CERTAIN, FAR_VIEW, FULL_VIEW, Probabilities
from ..progress import Progress, Step, part
from .continuing import continuations, far_mask
from .cracks import Crack
from .findings import SHORTEST
from .heat import HeatGrid
from .judging import Candidate, Judge
from .lines import is_pale, measure
from .masks import FAR_FACTOR, crack_masks, fill_from_far_view, keep_nearest, probability_at
from .pairs import separate_pairs
from .skeleton import Tree, centres_of, centres_to_the_frame
from .straightness import STRAIGHT_RUN
from .strength import Rater

ABSORBED_SHARE = 0.5  # a possible crack is dropped once continuations cover this share of it


def _measured(grey: np.ndarray, mask: np.ndarray, candidate: Candidate) -> Crack:
    return Crack.of_pieces(
        [
            measure(grey, [line[:, :3] for line in piece], mask, candidate.score)
            for piece in candidate.pieces
        ]
    )


def _continue(
    cracks: list[list[Tree]], possible: list[Candidate], far: np.ndarray, mask: np.ndarray
) -> list[Candidate]:
    """Add the far view's continuations to `cracks` and `mask`, in place.

    Returns the possible cracks that have not become part of a crack in this way.
    """
    added = list(continuations(cracks, far))
    if not added:
        return possible
    for number, piece in added:
        cracks[number].append(piece)
    covered = far_mask([piece for _, piece in added], far)
    fill_from_far_view(covered, mask, True)
    plane = covered * np.uint8(CERTAIN)
    return [
        each
        for each in possible
        if probability_at(plane, each.points[:, :2] / FAR_FACTOR).mean() < ABSORBED_SHARE
    ]


def _candidates(
    grey: np.ndarray, probabilities: Probabilities, heat_grid: HeatGrid, progress: Progress
) -> tuple[list[Candidate], np.ndarray]:
    """The cracks and possible cracks, longest first, and a mask of all that may be crack."""
    mask, gaping = crack_masks(probabilities, heat_grid.searched, grey.shape)
    separate_pairs(grey, mask)
    rater, judge = Rater(grey, probabilities, heat_grid), Judge(grey.shape, heat_grid)
    pieces = rater.pieces(centres_of(mask, progress))
    if gaping.any():
        pieces += rater.gaping_pieces(centres_to_the_frame(gaping, part(progress, 1, 1)))
        fill_from_far_view(gaping, mask, True)
    cracks, possible = judge.decide(pieces)
    # In a smaller photograph, straightness cannot tell a seam from a continuation.
    if cracks and FAR_VIEW in probabilities and grey.size > STRAIGHT_RUN**2:
        possible = _continue(cracks, possible, probabilities[FAR_VIEW], mask)
    found = [each for each in judge.joined(cracks) + possible if len(each.points) >= SHORTEST]
    return sorted(found, key=lambda each: -len(each.points)), mask


def cracks_in(
    grey: np.ndarray, probabilities: Probabilities, heat_grid: HeatGrid, progress: Progress
) -> tuple[list[Crack], list[Crack], np.ndarray]:
    """A grey photograph's cracks, its possible cracks, and a mask (row, column) of the cracks.

    A line that is paler than the concrete is only ever a possible crack. It is measured on the
    photograph's negative.
    """
    candidates, mask = _candidates(grey, probabilities, heat_grid, part(progress, 0, 0.5))
    cracks, possible, kept, negative = [], [], [np.empty((0, 3))], None
    for number, found in enumerate(candidates):
        progress(Step(0.5 + 0.5 * number / len(candidates), "Measuring cracks"))
        if all(is_pale(grey, piece[0]) for piece in found.pieces):  # lime, or a scratch
            negative = ~grey if negative is None else negative
            possible.append(_measured(negative, mask, found))
        elif found.sure:
            cracks.append(_measured(grey, mask, found))
            kept.append(found.points)
        else:
            possible.append(_measured(grey, mask, found))
    points = np.vstack(kept)
    keep_nearest(mask, points, np.ones(len(points), bool), probabilities.get(FULL_VIEW))
    return cracks, possible, mask
