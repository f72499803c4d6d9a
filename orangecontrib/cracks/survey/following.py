"""From what the network saw in a photograph to its measured cracks."""

from collections.abc import Mapping

import numpy as np
from scipy.spatial import KDTree

from ..progress import Progress, Step, part
from .cracks import Crack
from .findings import SHORTEST, keep_nearest
from .judging import Candidate, Judge
from .masks import FAR, LEAST_FAR_CHANCE, crack_masks, enlarged
from .measuring import is_pale, measure
from .pairs import separate_pairs
from .skeleton import centres_of, centres_to_the_frame
from .warmth import Warmth

CLEARANCE = 6  # pixels of the far view


def _measured(grey: np.ndarray, mask: np.ndarray, candidate: Candidate) -> Crack:
    return Crack.of_pieces(
        [
            measure(grey, [line[:, :3] for line in piece], mask, candidate.score)
            for piece in candidate.pieces
        ]
    )


def _faint_centres(chance: np.ndarray, found: list[Candidate], progress: Progress) -> np.ndarray:
    """Of the lines in the far view that lie away from all that was `found`."""
    centres = centres_of(chance > LEAST_FAR_CHANCE, progress)
    if not found:
        return centres
    known = np.vstack([candidate.points for candidate in found])[::FAR, :3] / FAR
    distance, nearest = KDTree(known[:, :2]).query(centres[:, :2])
    return centres[distance > 2 * known[nearest, 2] + CLEARANCE]


def candidates_in(
    grey: np.ndarray, chances: Mapping[int, np.ndarray], warmth: Warmth, progress: Progress
) -> tuple[list[Candidate], np.ndarray]:
    """The longest first, and the mask of all that may be crack."""
    mask, gaping = crack_masks(chances, warmth.warm, grey.shape)
    separate_pairs(grey, mask)
    judge, later = Judge(chances, warmth, grey.shape), part(progress, 1, 1)
    pieces = judge.pieces(centres_of(mask, progress))
    if gaping.any():
        pieces += judge.gaping_pieces(centres_to_the_frame(gaping, later))
        enlarged(gaping, mask, True)
    found = [each for each in judge.candidates(pieces) if len(each.points) >= SHORTEST]
    if 1 in chances and warmth.warm.any():
        found += judge.faint_candidates(_faint_centres(chances[1], found, later))
    return sorted(found, key=lambda each: -len(each.points)), mask


def cracks_in(
    grey: np.ndarray, chances: Mapping[int, np.ndarray], warmth: Warmth, progress: Progress
) -> tuple[list[Crack], list[Crack], np.ndarray]:
    """The cracks, the possible cracks, and the mask of the former."""
    candidates, mask = candidates_in(grey, chances, warmth, part(progress, 0, 0.5))
    cracks, possible, kept, negative = [], [], [np.empty((0, 5))], None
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
    keep_nearest(mask, points, np.ones(len(points), bool))
    return cracks, possible, mask
