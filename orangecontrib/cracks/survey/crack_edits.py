"""The user's changes to a crack's shape and width. Each function gives the new review."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..measuring.cracks import Crack, Line
from ..measuring.spots import Spot
from .assessment import Assessment
from .dividing import shorter_side
from .edits import confirming, rejecting
from .outlines import outline
from .polygons import in_polygons
from .reshaping import CUT, JOIN, SPLIT, Step, is_speck
from .review import Review
from .widest import Widest, holder_of


def _with_steps(review: Review, *steps: Step) -> Review:
    return replace(review, steps=[*review.steps, *steps])


def _sides(crack: Crack, taken: np.ndarray) -> tuple[list[Line], list[Line]]:
    return outline(crack.only(taken)), outline(crack.only(~taken))


def _cut(crack: Crack, taken: np.ndarray) -> Step:
    lines, rest = _sides(crack, taken)
    return Step(action=CUT, lines=lines, rest=rest)


def joining(photo: Assessment, cracks: Sequence[Crack]) -> Review:
    """The review with these cracks and possible cracks accepted as one. Gaps add no length."""
    if len(cracks) < 2:
        return photo.review
    lines = [line for crack in cracks for line in outline(crack)]
    return _with_steps(confirming(photo, cracks), Step(action=JOIN, lines=lines))


def splitting(photo: Assessment, crack: Crack, point: Sequence[float]) -> Review:
    """The review with a crack in two at `point` (x, y). The longer side keeps the number."""
    if not (side := shorter_side(crack, point)).any() or is_speck(crack.only(side)):
        return photo.review
    lines, rest = _sides(crack, side)
    return _with_steps(photo.review, Step(action=SPLIT, lines=lines, rest=rest))


def shortening(photo: Assessment, crack: Crack, point: Sequence[float]) -> Review:
    """The review with a crack ending at `point` (x, y): its shorter side is dropped."""
    side = shorter_side(crack, point)
    return _with_steps(photo.review, _cut(crack, side)) if side.any() else photo.review


def erasing(photo: Assessment, corners: Line) -> Review:
    """The review without those stretches of cracks and possible cracks that lie in a polygon."""
    inside = {g.crack: in_polygons(g.crack.points, [corners]) for g in photo.lines}
    review = rejecting(photo, [crack for crack, taken in inside.items() if taken.all()])
    partly = (crack for crack, taken in inside.items() if taken.any() and not taken.all())
    return _with_steps(review, *(_cut(crack, inside[crack]) for crack in partly))


def placing_widest(photo: Assessment, crack: Crack, spot: Spot | None) -> Review:
    """The review with a crack's greatest width taken at `spot`, which accepts the crack.

    With None, the widest point goes back to where it was found.
    """
    cracks = [graded.crack for graded in photo.lines]
    widest = [w for w in photo.review.widest if holder_of(w, cracks) != cracks.index(crack)]
    if spot is None:
        return replace(photo.review, widest=widest)
    (x, y), (width, low, high) = map(round, spot.point), (round(w, 3) for w in spot.widths)
    chosen = Widest(x=x, y=y, width=width, low=low, high=high, lines=outline(crack))
    return replace(confirming(photo, [crack]), widest=[*widest, chosen])
