"""From what the network saw in a photograph to its measured cracks."""

from collections.abc import Mapping

import numpy as np

from ..progress import Progress, Step, part
from .continuing import continuations, far_mask
from .cracks import Crack
from .findings import SHORTEST
from .heat import HeatGrid
from .judging import Candidate, Judge
from .lines import is_pale, measure
from .masks import FAR, chance_at, crack_masks, fill_from_far_view, keep_nearest
from .pairs import separate_pairs
from .skeleton import Tree, centres_of, centres_to_the_frame
from .straightness import RULER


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
    """Adds to `cracks` and `mask` what the far view shows; gives the possible cracks still left."""
    added = list(continuations(cracks, far))
    if not added:
        return possible
    for number, piece in added:
        cracks[number].append(piece)
    covered = far_mask([piece for _, piece in added], far)
    fill_from_far_view(covered, mask, True)
    plane = covered * np.uint8(255)
    return [each for each in possible if chance_at(plane, each.points[:, :2] / FAR).mean() < 0.5]


def _candidates(
    grey: np.ndarray, chances: Mapping[int, np.ndarray], heat_grid: HeatGrid, progress: Progress
) -> tuple[list[Candidate], np.ndarray]:
    """The longest first, and the mask of all that may be crack."""
    mask, gaping = crack_masks(chances, heat_grid.searched, grey.shape)
    separate_pairs(grey, mask)
    judge = Judge(grey, chances, heat_grid)
    pieces = judge.pieces(centres_of(mask, progress))
    if gaping.any():
        pieces += judge.gaping_pieces(centres_to_the_frame(gaping, part(progress, 1, 1)))
        fill_from_far_view(gaping, mask, True)
    cracks, possible = judge.decide(pieces)
    if cracks and 1 in chances and grey.size > RULER**2:  # in less, a seam cannot be told
        possible = _continue(cracks, possible, chances[1], mask)
    found = [each for each in judge.joined(cracks) + possible if len(each.points) >= SHORTEST]
    return sorted(found, key=lambda each: -len(each.points)), mask


def cracks_in(
    grey: np.ndarray, chances: Mapping[int, np.ndarray], heat_grid: HeatGrid, progress: Progress
) -> tuple[list[Crack], list[Crack], np.ndarray]:
    """The cracks, the possible cracks, and the mask of the former."""
    candidates, mask = _candidates(grey, chances, heat_grid, part(progress, 0, 0.5))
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
    keep_nearest(mask, points, np.ones(len(points), bool), chances.get(0))
    return cracks, possible, mask
