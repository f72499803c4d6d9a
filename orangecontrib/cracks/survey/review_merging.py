"""Two reviews of one photograph as one. Where they disagree, the more cautious one holds."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from itertools import chain, count
from typing import Any, TypeVar

import numpy as np
from scipy.spatial import KDTree

from ..measuring.cracks import Line, in_box
from .gauges import readings_of
from .numbering import Anchor
from .outlines import LONGEST_CROSSING, NEAR, POINT_SPACING, points_along
from .review import SAME_COURSE, Review
from .scales import ScaleInput

TRACE_REACH = 48  # pixels; a traced crack may run this far from the line between its clicks
JOINT = " | "  # between two people's texts
T = TypeVar("T")


def _union(first: Sequence[T], second: Sequence[T]) -> list[T]:
    return [*first, *(item for item in second if item not in first)]


def joined_texts(first: str, second: str) -> str:
    """Both texts, with each part that they share only once."""
    parts = dict.fromkeys(part for text in (first, second) for part in text.split(JOINT) if part)
    return first if first == second else JOINT.join(parts)


def _near(points: np.ndarray, lines: Iterable[Line], reach: float) -> np.ndarray:
    return np.asarray(KDTree(points_along(lines)).query(points)[0] < reach)


def _is_stretch(along: np.ndarray) -> bool:
    """Whether these points of a line are more than a crossing."""
    return bool(along.sum() > min(LONGEST_CROSSING / POINT_SPACING, len(along) / 2))


def who(review: Review, otherwise: str) -> str:
    """The reviewer's name. Of several, it is not known which one made a certain edit."""
    names = " and ".join(review.reviewers)
    return f"the review by {names}" if len(review.reviewers) > 1 else names or otherwise


def _crack_name(points: np.ndarray, defects: Sequence[Anchor]) -> str:
    crack = KDTree(points)
    gaps = [(np.median(crack.query(anchor["points"])[0]), anchor["number"]) for anchor in defects]
    if gaps and min(gaps)[0] < TRACE_REACH:
        return f"crack {min(gaps)[1]}"
    x, y = points[len(points) // 2]
    return f"the crack at x {x:.0f}, y {y:.0f}"


def _yielding(
    other: Review, keeper: Review, defects: Sequence[Anchor]
) -> tuple[Review, list[tuple[str, str]]]:
    """`other` without what would drop a crack that `keeper` keeps; and each such crack and deed."""
    theirs, conflicts, yielded = [*other.confirmed, *other.traced], [], other
    for lines in (*keeper.confirmed, *keeper.traced):
        points = points_along(lines)
        if not len(points := points[keeper.outside(points)]):
            continue
        dropping: list[Line] = []
        if lines not in theirs and not _near(points, chain(*theirs), SAME_COURSE).all():
            dropping = [
                line
                for line in (*other.rejected, *other.dismissed)
                if line not in keeper.rejected
                and _is_stretch(_near(points_along([line]), lines, NEAR))
            ]
        boxes = [box for box in other.excluded if in_box(points, box).any()]
        reach = TRACE_REACH if lines in keeper.traced or other.traced else NEAR
        is_unmarked = other.reviewed and _near(points, chain(*theirs), reach).mean() < 0.5
        if dropping or boxes or is_unmarked:
            deed = "rejected" if dropping else "excluded" if boxes else "did not mark"
            conflicts.append((_crack_name(points, defects), deed))
            yielded = replace(
                yielded,
                rejected=[line for line in yielded.rejected if line not in dropping],
                excluded=[box for box in yielded.excluded if box not in boxes],
            )
    return yielded, conflicts


def _gauge_conflicts(
    first: Review, second: Review, defects: Sequence[Anchor]
) -> Iterator[tuple[str, float, float]]:
    firsts, seconds = readings_of(first), readings_of(second)
    for one in (reading for reading in firsts if reading not in seconds):
        points = points_along(one.lines or [[[one.x, one.y]] * 2])
        for other in (reading for reading in seconds if reading not in firsts):
            along = _near(points, other.lines or [[[other.x, other.y]] * 2], SAME_COURSE)
            if one.millimetres != other.millimetres and _is_stretch(along):
                yield _crack_name(points, defects), one.millimetres, other.millimetres


def _scale_text(scale: ScaleInput) -> str:
    unit = "mm a pixel" if scale.kind == "mm_per_pixel" else "m away"
    return f"{scale.value:.4g} {unit} ({scale.source})" if scale.value else "none"


def cautious_scale(
    first: ScaleInput | None, second: ScaleInput | None
) -> tuple[ScaleInput | None, list[str]]:
    """The scale to keep, and the disagreement if there is one. The greater gives wider cracks."""
    if not first or not second or replace(first, source=second.source) == second:
        return first or second, []
    kept, other = first, second
    if not first.value or (first.kind == second.kind and second.value > first.value):
        kept, other = second, first
    return kept, [f"one review's scale is {_scale_text(kept)}, the other's {_scale_text(other)}"]


def _merged_defects(first: Sequence[Anchor], second: Sequence[Anchor]) -> list[Anchor]:
    """If both gave one number to different defects, the second one's gets a new number."""
    taken, places = {anchor["number"] for anchor in first}, [anchor["points"] for anchor in first]
    unused = count(1 + max((anchor["number"] for anchor in (*first, *second)), default=0))
    return [
        *first,
        *(
            Anchor(number=next(unused), points=a["points"]) if a["number"] in taken else a
            for a in second
            if a["points"] not in places
        ),
    ]


def _merged_reviewers(first: Review, second: Review) -> dict[str, str]:
    edits = [*first.reviewers.items(), *second.reviewers.items()]
    return dict(sorted(edits, key=lambda edit: datetime.fromisoformat(edit[1])))  # the last holds


def _disputed(review: Review, disagreements: Sequence[str]) -> Review:
    """The review with these disagreements listed, and so no longer marked as reviewed."""
    if not (every := list(dict.fromkeys([*review.disagreements, *disagreements]))):
        return review
    return replace(review, reviewed=False, reviewed_scale={}, dismissed=[], disagreements=every)


def merge_reviews(first: Review, second: Review) -> Review:
    """All that either review says. If they disagree, it lists how, and holds both as they were.

    A crack that one keeps and the other drops is kept, and of two readings or scales the greater.
    """
    if second.literal() in ({}, *first.originals):
        return first
    if first.literal() in ({}, *second.originals):
        return second
    defects = _merged_defects(first.defects, second.defects)
    record: dict[str, Any] = {"defects": defects, "reviewers": _merged_reviewers(first, second)}
    if first.content == second.content:
        return replace(first, **record)
    a, b = who(first, "the first review"), who(second, "the second review")
    if a == b:
        a, b = f"{a} (first survey)", f"{b} (second survey)"
    one, kept_by_second = _yielding(first, second, defects)
    other, kept_by_first = _yielding(second, first, defects)
    scale, about_scale = cautious_scale(first.scale_input, second.scale_input)
    disagreements = [
        *(f"{a} kept {crack}, and {b} {deed} it" for crack, deed in kept_by_first),
        *(f"{b} kept {crack}, and {a} {deed} it" for crack, deed in kept_by_second),
        *(
            f"{a} read {x:g} mm on {crack}, and {b} {y:g} mm"
            for crack, x, y in _gauge_conflicts(first, second, defects)
        ),
        *about_scale,
    ]
    lists = ("rejected", "traced", "confirmed", "excluded", "gauges", "dismissed", "disagreements")
    originals = _union(first.originals, second.originals)
    if disagreements:
        both = [replace(review, originals=[]).literal() for review in (first, second)]
        originals = _union(originals, both)
    record |= {name: _union(getattr(one, name), getattr(other, name)) for name in lists}
    merged = Review(
        **record,
        scale=first.scale if scale == first.scale_input else second.scale,
        note=joined_texts(first.note, second.note),
        reviewed=first.reviewed or second.reviewed,
        reviewed_scale=first.reviewed_scale or second.reviewed_scale,
        originals=originals,
    )
    return _disputed(merged, disagreements)


def merge_literals(first: dict[str, Any], second: dict[str, Any]) -> dict[str, Any]:
    """As `merge_reviews`, for reviews as workflows hold them."""
    return merge_reviews(Review(**first), Review(**second)).literal() if first else second
