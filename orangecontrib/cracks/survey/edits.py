"""What each of the user's actions makes of a photograph's review."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from itertools import chain, compress

import numpy as np

from .assessment import Assessment
from .cracks import Crack, Line
from .gauges import readings_on
from .grading import AUTOMATIC
from .outlines import covered, outline, rest_of
from .review import SAME_COURSE, Review
from .scales import ScaleInput


def _shown(photo: Assessment) -> list[Crack]:
    return [graded.crack for graded in photo.cracks]


def _outlines(cracks: Sequence[Crack]) -> list[list[Line]]:
    """Without specks, which could not be followed again."""
    lines = ([line for line in outline(crack) if np.ptp(line, axis=0).any()] for crack in cracks)
    return list(filter(None, lines))


def _confirming(review: Review, shown: Sequence[Crack], cracks: Sequence[Crack]) -> Review:
    along = covered(shown, chain(*review.confirmed))
    new = [
        crack
        for crack, stations in zip(shown, along, strict=True)
        if crack in cracks and crack.is_found and not stations.all()
    ]
    fresh = [lines for lines in _outlines(new) if lines not in review.confirmed]
    return replace(review, confirmed=review.confirmed + fresh)


def _gauges_without(photo: Assessment, cracks: Sequence[Crack]) -> list[list]:
    shown, gauges = _shown(photo), photo.review.gauges
    on = zip(shown, readings_on(shown, gauges), strict=True)
    gone = [reading[:2] for crack, readings in on if crack in cracks for reading in readings]
    return [gauge for gauge in gauges if tuple(gauge[:2]) not in gone]


def rejecting(photo: Assessment, cracks: Sequence[Crack]) -> Review:
    """A trace that reaches beyond a rejected detection stays whole."""
    review, shown = photo.review, _shown(photo)
    chosen = [crack in cracks for crack in shown]
    lines = [line for crack in cracks for line in crack.lines]
    in_sight = [crack.drawn_as for crack in shown]
    dropped = [crack.drawn_as for crack in cracks]
    for crack in (crack for crack in photo.drawn if crack.drawn_as not in in_sight):
        whole = crack.only(review.outside(crack.points))
        if len(whole.stations) and not rest_of(whole, covered([whole], lines, SAME_COURSE)[0]):
            dropped.append(crack.drawn_as)
    confirmed, shared = [], []
    for accepted in review.confirmed:
        held = [
            crack.drawn_as == accepted or (crack.is_found and rest_of(crack, along) is not crack)
            for crack, along in zip(shown, covered(shown, accepted), strict=True)
        ]
        if accepted in dropped or any(compress(chosen, held)):
            shared += [g.crack for g in compress(photo.cracks, held) if g.status != AUTOMATIC]
        else:
            confirmed.append(accepted)
    others = [crack for crack in dict.fromkeys(shared) if crack not in cracks]
    return replace(
        review,
        rejected=review.rejected + [line for c in cracks if c.is_found for line in outline(c)],
        traced=[trace for trace in review.traced if trace not in dropped],
        confirmed=confirmed + _outlines(others),
        gauges=_gauges_without(photo, cracks),
    )


def tracing(photo: Assessment, clicks: Line) -> Review:
    return replace(photo.review, traced=[*photo.review.traced, [clicks]])


def excluding(photo: Assessment, box: Sequence[float]) -> Review:
    """`box` holds two opposite corners."""
    (left, right), (top, bottom) = sorted(box[::2]), sorted(box[1::2])
    return replace(photo.review, excluded=[*photo.review.excluded, [left, top, right, bottom]])


def gauging(photo: Assessment, crack: Crack, millimetres: float) -> Review:
    """Zero takes the reading away."""
    new = [[*map(round, crack.widest_point), millimetres, outline(crack)]] if millimetres else []
    review = _confirming(photo.review, _shown(photo), [crack])
    return replace(review, gauges=_gauges_without(photo, [crack]) + new)


def at_present_scale(photo: Assessment) -> dict[str, float | None]:
    return {"mm_per_pixel": photo.scale.mm_per_pixel if photo.scale else None}


def marking(photo: Assessment, reviewed: bool) -> Review:
    """Marking a photograph as reviewed accepts the cracks now in it, at its present scale."""
    if not reviewed:
        return replace(photo.review, reviewed=False, reviewed_at={})
    review = _confirming(photo.review, shown := _shown(photo), shown)
    return replace(review, reviewed=True, reviewed_at=at_present_scale(photo))


def scaling(photo: Assessment, scale: ScaleInput | None) -> Review:
    """None leaves the photograph to the scale of all others."""
    return replace(photo.review, scale=asdict(scale) if scale else {})


def noting(photo: Assessment, note: str) -> Review:
    return replace(photo.review, note=note.strip())


def clearing(_photo: Assessment) -> Review:
    return Review()
