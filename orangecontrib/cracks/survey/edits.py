"""The user's actions. Each function gives a photograph's new review."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from itertools import chain

import numpy as np

from ..measuring.cracks import Crack, Line
from .assessment import Assessment
from .gauges import readings_of, readings_on
from .grading import AUTOMATIC
from .numbering import with_anchors_for
from .outlines import covered, outline, rest_of, runs_along
from .review import SAME_COURSE, Review
from .scales import ScaleInput


def _shown(photo: Assessment) -> list[Crack]:
    return [graded.crack for graded in photo.cracks]


def _possible(photo: Assessment) -> list[Crack]:
    return [graded.crack for graded in photo.possible]


def _outlines(cracks: Sequence[Crack]) -> list[list[Line]]:
    """The cracks' outlines without specks, which could not be followed again."""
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
    """The readings but for those on `cracks`. One that other pieces share stays with those."""
    shown, readings, gauges = _shown(photo), readings_of(photo.review), []
    on = dict(zip(shown, readings_on(shown, readings), strict=True))
    for gauge, reading in zip(photo.review.gauges, readings, strict=True):
        if not any(reading in on.get(crack, ()) for crack in cracks):
            gauges.append(gauge)
            continue
        for crack in (c for c in shown if reading in on[c] and c not in cracks):
            if (along := covered([crack], reading.lines)[0]).any():
                gauges.append(_gauge(crack.only(along), reading.millimetres))
    return gauges


def _gauge(crack: Crack, millimetres: float) -> list:
    return [*map(round, crack.widest_point), millimetres, outline(crack)]


def _drawn_under(
    photo: Assessment, cracks: Sequence[Crack]
) -> Iterator[tuple[Crack, Crack | None]]:
    """Drawn cracks that would take the place of rejected ones, each with what is left of it."""
    lines = [line for crack in cracks for line in crack.lines]
    for drawn in photo.drawn:
        whole = drawn.only(photo.review.outside(drawn.points))
        if any(drawn.drawn_as == crack.drawn_as for crack in cracks):
            yield drawn, None
        elif len(whole.stations):
            rest = rest_of(whole, covered([whole], lines, SAME_COURSE)[0])
            if rest is None or (rest is not whole and drawn.drawn_as in photo.review.confirmed):
                yield drawn, rest


def rejecting(photo: Assessment, cracks: Sequence[Crack]) -> Review:
    """The review with these cracks rejected. A trace that reaches beyond them stays whole."""
    review, shown = photo.review, _shown(photo)
    under = dict(_drawn_under(photo, cracks))
    dropped = [drawn.drawn_as for drawn in under]
    confirmed, rests = [], list(filter(None, under.values()))
    for accepted in review.confirmed:
        if accepted not in dropped and not any(map(np.any, covered(cracks, accepted))):
            confirmed.append(accepted)  # most lie far away, and need no look at every crack
            continue
        pieces = [
            graded
            for graded, along in zip(photo.cracks, covered(shown, accepted), strict=True)
            if graded.crack.is_found and runs_along(graded.crack, along)
        ]
        if accepted in dropped or any(graded.crack in cracks for graded in pieces):
            rests += [g.crack for g in pieces if g.status != AUTOMATIC and g.crack not in cracks]
            if accepted not in dropped:
                rests += [crack for crack in shown if crack.drawn_as == accepted]
        else:
            confirmed.append(accepted)
    detected = [crack for crack in cracks if crack.is_found or crack.drawn_as in review.confirmed]
    return replace(
        review,
        rejected=review.rejected + [line for crack in detected for line in outline(crack)],
        traced=[trace for trace in review.traced if trace not in dropped],
        confirmed=confirmed + _outlines(list(dict.fromkeys(rests))),
        gauges=_gauges_without(photo, cracks),
    )


def accepting(photo: Assessment, cracks: Sequence[Crack]) -> Review:
    """The review with the possible cracks among `cracks` accepted as cracks."""
    chosen, review = [crack for crack in _possible(photo) if crack in cracks], photo.review
    fresh = [lines for lines in _outlines(chosen) if lines not in review.confirmed]
    return replace(review, confirmed=review.confirmed + fresh)


def tracing(photo: Assessment, clicks: Line) -> Review:
    """The review with one more crack, that runs near `clicks` (x, y)."""
    return replace(photo.review, traced=[*photo.review.traced, [clicks]])


def excluding(photo: Assessment, box: Sequence[float]) -> Review:
    """The review with a region excluded. `box` is x and y of two opposite corners."""
    (left, right), (top, bottom) = sorted(box[::2]), sorted(box[1::2])
    return replace(photo.review, excluded=[*photo.review.excluded, [left, top, right, bottom]])


def gauging(photo: Assessment, crack: Crack, millimetres: float) -> Review:
    """The review with a gauge reading on `crack`, which accepts it. Zero takes a reading away."""
    new = [_gauge(crack, millimetres)] if millimetres else []
    review = _confirming(accepting(photo, [crack] if new else []), _shown(photo), [crack])
    return replace(review, gauges=_gauges_without(photo, [crack]) + new)


def marking(photo: Assessment, reviewed: bool) -> Review:
    """Marking a photograph as reviewed accepts the cracks now in it, at its present scale.

    It dismisses the possible ones until the mark is taken off, and settles any disagreement.
    """
    if not reviewed:
        return replace(photo.review, reviewed=False, reviewed_scale={}, dismissed=[])
    review = _confirming(photo.review, shown := _shown(photo), shown)
    dismissed = review.dismissed + [line for crack in _possible(photo) for line in outline(crack)]
    review = replace(review, dismissed=dismissed, disagreements=[], originals=[])
    return replace(review, reviewed=True, reviewed_scale=photo.scale_record)


def scaling(photo: Assessment, scale: ScaleInput | None) -> Review:
    """The review with a scale of its own. With None, the scale of all others applies."""
    return replace(photo.review, scale=scale.literal() if scale else {})


def noting(photo: Assessment, note: str) -> Review:
    """The review with this note in place of any other."""
    return replace(photo.review, note=note.strip())


def clearing(_photo: Assessment) -> Review:
    """An empty review."""
    return Review()


def signed(photo: Assessment, review: Review, reviewer: str) -> Review:
    """The photograph's edited `review`, with who made the edit, when, and the defects' numbers."""
    if review.content == photo.review.content:
        return photo.review
    if not review.content.literal():
        return Review()
    found, now = photo.findings, datetime.now().astimezone().isoformat(timespec="seconds")
    traces = [lines for lines in review.traced if lines not in photo.review.traced]
    defects = with_anchors_for(
        [*found.cracks, *found.possible, *photo.drawn], traces, review.defects
    )
    others = {name: time for name, time in review.reviewers.items() if name != reviewer}
    return replace(review, defects=defects, reviewers={**others, reviewer: now})
