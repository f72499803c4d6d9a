"""The user's actions. Each function gives a photograph's new review.

Those that change a crack's shape or width are in `crack_edits`.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from itertools import chain

import numpy as np

from ..measuring.cracks import Crack, Line
from .assessment import Assessment
from .gauges import readings_of, readings_on
from .grading import AUTOMATIC, POSSIBLE, Graded
from .notes import Defect, Said, points_on
from .numbering import number_of, with_anchors_for
from .other_defects import OtherDefect, Outlined
from .outlines import SAME_COURSE, covered, outline, rest_of, runs_along
from .polygons import polygon_area
from .reshaping import CUT, TRACE, Step, is_divided, parts_of
from .review import Note, Review
from .scales import ScaleInput
from .widest import holder_of

LEAST_AREA = 9  # pixels; a smaller outline is a slip of the hand


def _graded(photo: Assessment) -> list[Graded]:
    """The cracks, listed or hidden."""
    return [graded for graded in (*photo.cracks, *photo.hidden) if graded.status != POSSIBLE]


def _shown(photo: Assessment) -> list[Crack]:
    return [graded.crack for graded in _graded(photo)]


def _possible(photo: Assessment) -> list[Crack]:
    return [g.crack for g in (*photo.possible, *photo.hidden) if g.status == POSSIBLE]


def _outlines(cracks: Sequence[Crack]) -> list[list[Line]]:
    """The cracks' outlines without specks, which could not be followed again."""
    lines = ([line for line in outline(crack) if np.ptp(line, axis=0).any()] for crack in cracks)
    return list(filter(None, lines))


def _confirming(review: Review, photo: Assessment, cracks: Sequence[Crack]) -> Review:
    shown, cracks = parts_of(*_shown(photo)), parts_of(*cracks)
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


def _rejecting_whole(photo: Assessment, cracks: Sequence[Crack]) -> Review:
    """The review without these found or drawn cracks. A trace beyond them stays whole."""
    statuses = {part: g.status for g in _graded(photo) for part in parts_of(g.crack)}
    review, shown = photo.review, list(statuses)
    under = dict(_drawn_under(photo, cracks))
    dropped = [drawn.drawn_as for drawn in under]
    confirmed, rests = [], list(filter(None, under.values()))
    for accepted in review.confirmed:
        if accepted not in dropped and not any(map(np.any, covered(cracks, accepted))):
            confirmed.append(accepted)  # most lie far away, and need no look at every crack
            continue
        pieces = [
            crack
            for crack, along in zip(shown, covered(shown, accepted), strict=True)
            if crack.is_found and runs_along(crack, along)
        ]
        if accepted in dropped or any(crack in cracks for crack in pieces):
            rests += [c for c in pieces if statuses[c] != AUTOMATIC and c not in cracks]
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
        steps=[s for s in review.steps if s["action"] != TRACE or s["lines"] not in dropped],
    )


def _notes_without(photo: Assessment, defects: Iterable[Defect | None]) -> list[Note]:
    gone = [note for defect in defects for note in photo.notes.get(defect, ())]
    return [note for note in photo.review.defect_notes if note not in gone]


def rejecting(photo: Assessment, defects: Sequence[Crack | OtherDefect]) -> Review:
    """The review without these cracks, possible cracks and other defects, or their notes."""
    cracks, shown = [each for each in defects if isinstance(each, Crack)], _shown(photo)
    # Rejecting a whole found or drawn crack would take its other parts too.
    cuts = [Step(action=CUT, lines=outline(crack)) for crack in cracks if is_divided(crack)]
    review = _rejecting_whole(photo, parts_of(*(c for c in cracks if not is_divided(c))))
    others = [each for each in defects if isinstance(each, OtherDefect)]
    gone = [Outlined(kind=other.kind, corners=other.corners) for other in others]
    places = [place for place, crack in enumerate(shown) if crack in cracks]
    return replace(
        review,
        steps=review.steps + cuts,
        gauges=_gauges_without(photo, cracks),
        widest=[each for each in review.widest if holder_of(each, shown) not in places],
        other_defects=[each for each in review.other_defects if each not in gone],
        defect_notes=_notes_without(
            photo, [*others, *(g for g in photo.lines if g.crack in cracks)]
        ),
    )


def accepting(photo: Assessment, cracks: Sequence[Crack]) -> Review:
    """The review with the possible cracks among `cracks` accepted as cracks."""
    chosen, review = [crack for crack in _possible(photo) if crack in cracks], photo.review
    fresh = [lines for lines in _outlines(chosen) if lines not in review.confirmed]
    return replace(review, confirmed=review.confirmed + fresh)


def confirming(photo: Assessment, cracks: Sequence[Crack]) -> Review:
    """The review with these cracks and possible cracks accepted, so that no detector loses them."""
    return _confirming(accepting(photo, cracks), photo, cracks)


def tracing(photo: Assessment, clicks: Line) -> Review:
    """The review with a crack that runs near `clicks` (x, y). Pieces along it become part of it."""
    review = photo.review
    traced = review.traced if [clicks] in review.traced else [*review.traced, [clicks]]
    return replace(review, traced=traced, steps=[*review.steps, Step(action=TRACE, lines=[clicks])])


def excluding(photo: Assessment, box: Sequence[float]) -> Review:
    """The review with a region excluded. `box` is x and y of two opposite corners."""
    (left, right), (top, bottom) = sorted(box[::2]), sorted(box[1::2])
    return replace(photo.review, excluded=[*photo.review.excluded, [left, top, right, bottom]])


def _encloses(corners: Line) -> bool:
    return len(corners) > 2 and polygon_area(corners) >= LEAST_AREA


def excluding_polygon(photo: Assessment, corners: Line) -> Review:
    """The review with the region inside these corners (x, y) excluded."""
    polygons = photo.review.excluded_polygons + [corners] * _encloses(corners)
    return replace(photo.review, excluded_polygons=polygons)


def keeping_polygon(photo: Assessment, corners: Line) -> Review:
    """The review with all excluded but the region inside these corners, and others kept before."""
    polygons = photo.review.kept_polygons + [corners] * _encloses(corners)
    return replace(photo.review, kept_polygons=polygons)


def including_all(photo: Assessment) -> Review:
    """The review without its excluded and kept regions."""
    return replace(photo.review, excluded=[], excluded_polygons=[], kept_polygons=[])


def outlining(photo: Assessment, corners: Line, kind: str) -> Review:
    """The review with a defect of this kind, such as "spall", inside these corners (x, y)."""
    others, kind = photo.review.other_defects, " ".join(kind.split())
    if not kind or not _encloses(corners):
        return photo.review
    for start in range(len(corners)):  # a number and a note know a defect by its corners
        turned = corners[start:] + corners[:start]
        if all(other["corners"] != turned for other in others):
            return replace(photo.review, other_defects=[*others, {"kind": kind, "corners": turned}])
    return photo.review


def gauging(photo: Assessment, crack: Crack, millimetres: float) -> Review:
    """The review with a gauge reading on `crack`, which accepts it. Zero takes a reading away."""
    new = [_gauge(crack, millimetres)] if millimetres else []
    review = _confirming(accepting(photo, [crack] if new else []), photo, [crack])
    return replace(review, gauges=_gauges_without(photo, [crack]) + new)


def marking(photo: Assessment, reviewed: bool) -> Review:
    """Marking a photograph as reviewed accepts the cracks now listed, at its present scale.

    It dismisses the possible ones until the mark is taken off, and settles any disagreement.
    """
    if not reviewed:
        return replace(photo.review, reviewed=False, reviewed_scale={}, dismissed=[])
    review = _confirming(photo.review, photo, [graded.crack for graded in photo.cracks])
    dismissed = review.dismissed + [line for crack in _possible(photo) for line in outline(crack)]
    review = replace(review, dismissed=dismissed, disagreements=[], originals=[])
    return replace(review, reviewed=True, reviewed_scale=photo.scale_record)


def scaling(photo: Assessment, scale: ScaleInput | None) -> Review:
    """The review with a scale of its own. With None, the scale of all others applies."""
    return replace(photo.review, scale=scale.literal() if scale else {})


def noting(
    photo: Assessment, text: str, urgent: bool | None = None, defect: Defect | None = None
) -> Review:
    """The review with this note in place of any other on `defect`, or else on the photograph.

    Unless `urgent` is given, that mark stays as it is.
    """
    said = Said(text.strip(), photo.said_of(defect).is_urgent if urgent is None else urgent)
    if said == photo.said_of(defect):
        return photo.review
    notes = _notes_without(photo, [defect])
    if defect is None:
        return replace(photo.review, note=said.text, urgent=said.is_urgent, defect_notes=notes)
    note = Note(points=points_on(defect))
    if said.text:
        note["text"] = said.text
    if said.is_urgent:
        note["urgent"] = True
    return replace(photo.review, defect_notes=notes + [note] * bool(said))


def clearing(_photo: Assessment) -> Review:
    """An empty review."""
    return Review()


def signed(photo: Assessment, review: Review, reviewer: str) -> Review:
    """The photograph's edited `review`, with who made the edit, when, and the defects' numbers."""
    if review.literal() and review.content == photo.review.content:
        return photo.review
    found, now = photo.findings, datetime.now().astimezone().isoformat(timespec="seconds")
    numbers = {crack.number for crack in (*found.cracks, *found.possible)}
    # The number of a defect that the user added and dropped again stays taken.
    if not review.content.literal() and all(a["number"] in numbers for a in review.defects):
        return Review()
    traces = [lines for lines in review.traced if lines not in photo.review.traced]
    fresh = [lines for lines in review.self_numbered if not number_of(lines, review.defects)]
    defects = with_anchors_for(
        [*found.cracks, *found.possible, *photo.drawn], traces + fresh, review.defects
    )
    others = {name: time for name, time in review.reviewers.items() if name != reviewer}
    return replace(review, defects=defects, reviewers={**others, reviewer: now})
