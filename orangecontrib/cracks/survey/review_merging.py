"""Two reviews of one photograph as one. Where they disagree, the more cautious one holds."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from itertools import chain, count
from typing import Any, TypeVar

import numpy as np
from scipy.spatial import KDTree

from ..measuring.cracks import Line, in_box
from .gauges import Reading, readings_of
from .numbering import Anchor, number_of
from .outlines import LONGEST_CROSSING, NEAR, POINT_SPACING, SAME_COURSE, near_lines, points_along
from .polygons import closed, in_polygons
from .reshaping import CUT, TRACE, Step
from .review import Review
from .scales import ScaleInput

TRACE_REACH = 48  # pixels; a traced crack may run this far from the line between its clicks
JOINT = " | "  # between two people's texts
SAME_DEFECT = 0.5  # the share of one outline's points that lie in, or on, the other
LISTS = (
    *("rejected", "traced", "confirmed", "dismissed", "excluded", "excluded_polygons"),
    *("kept_polygons", "gauges", "widest", "other_defects", "defect_notes", "disagreements"),
)
T = TypeVar("T")


def _union(first: Sequence[T], second: Sequence[T]) -> list[T]:
    return [*first, *(item for item in second if item not in first)]


def _merged_steps(first: Sequence[Step], second: Sequence[Step]) -> list[Step]:
    """Like `_union`, but a step that one person made twice counts twice."""
    added = list(second)
    for step in first:
        if step in added:
            added.remove(step)
    return [*first, *added]


def joined_texts(first: str, second: str) -> str:
    """Both texts, with each part that they share only once."""
    parts = dict.fromkeys(part for text in (first, second) for part in text.split(JOINT) if part)
    return first if first == second else JOINT.join(parts)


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


def _kept_points(review: Review, lines: list[Line]) -> np.ndarray:
    """The points along an accepted or traced crack that the review has not since left out."""
    points, steps = points_along(lines), review.steps
    traces = [n for n, step in enumerate(steps) if step == {"action": TRACE, "lines": lines}]
    cuts = (step["lines"] for step in steps[max(traces, default=0) :] if step["action"] == CUT)
    return points[review.outside(points) & ~near_lines(points, chain(*cuts), SAME_COURSE)]


def _cuts_into(points: np.ndarray, reach: float, other: Review, keeper: Review) -> list[Step]:
    """Those cuts of `other` alone that would take a stretch of the crack at these points."""
    cuts = (step for step in other.steps if step["action"] == CUT and step not in keeper.steps)
    crack = KDTree(points)
    return [cut for cut in cuts if _is_stretch(crack.query(points_along(cut["lines"]))[0] < reach)]


def _without_regions_over(review: Review, points: np.ndarray, keeper: Review) -> Review:
    """The review without the regions that exclude any of these points."""
    is_beyond = review.kept_polygons and not in_polygons(points, review.kept_polygons).all()
    return replace(
        review,
        excluded=[box for box in review.excluded if not in_box(points, box).any()],
        excluded_polygons=[
            each for each in review.excluded_polygons if not in_polygons(points, [each]).any()
        ],
        # If both kept a region, the merged review keeps both.
        kept_polygons=[] if is_beyond and not keeper.kept_polygons else review.kept_polygons,
    )


def _yielding(
    other: Review, keeper: Review, defects: Sequence[Anchor]
) -> tuple[Review, list[tuple[str, str]]]:
    """`other` without what would drop a crack that `keeper` keeps; and each such crack and deed."""
    theirs, conflicts, yielded = [*other.confirmed, *other.traced], [], other
    for lines in (*keeper.confirmed, *keeper.traced):
        if not len(points := _kept_points(keeper, lines)):
            continue
        dropping: list[Line] = []
        if lines not in theirs and not near_lines(points, chain(*theirs), SAME_COURSE).all():
            dropping = [
                line
                for line in (*other.rejected, *other.dismissed)
                if line not in keeper.rejected
                and _is_stretch(near_lines(points_along([line]), lines, NEAR))
            ]
        is_excluded = not other.outside(points).all()
        cuts = _cuts_into(points, TRACE_REACH if lines in keeper.traced else NEAR, other, keeper)
        reach = TRACE_REACH if lines in keeper.traced or other.traced else NEAR
        is_unmarked = other.reviewed and near_lines(points, chain(*theirs), reach).mean() < 0.5
        deeds = {
            "rejected": dropping,
            "excluded": is_excluded,
            "cut": cuts,
            "did not mark": is_unmarked,
        }
        if deed := next((deed for deed, is_done in deeds.items() if is_done), None):
            conflicts.append((_crack_name(points, defects), deed))
            yielded = replace(
                _without_regions_over(yielded, points, keeper),
                rejected=[line for line in yielded.rejected if line not in dropping],
                steps=[step for step in yielded.steps if step not in cuts],
            )
    return yielded, conflicts


def _chosen(review: Review) -> list[Reading]:
    """The widest points that the user placed, as if they were readings in pixels."""
    return [Reading(each["x"], each["y"], each["width"], each["lines"]) for each in review.widest]


def _width_conflicts(
    firsts: Sequence[Reading], seconds: Sequence[Reading], defects: Sequence[Anchor]
) -> Iterator[tuple[str, float, float]]:
    for one in (reading for reading in firsts if reading not in seconds):
        points = points_along(one.lines or [[[one.x, one.y]] * 2])
        for other in (reading for reading in seconds if reading not in firsts):
            along = near_lines(points, other.lines or [[[other.x, other.y]] * 2], SAME_COURSE)
            if one.millimetres != other.millimetres and _is_stretch(along):
                yield _crack_name(points, defects), one.millimetres, other.millimetres


def _outlined_twice(
    first: Review, second: Review, defects: Sequence[Anchor]
) -> Iterator[tuple[str, int, int]]:
    """The kind and both numbers of each defect that both outlined, whose area would count twice."""

    def lies_in(inner: Line, outer: Line) -> bool:
        points = points_along([closed(inner)])
        inside = in_polygons(points, [outer]) | near_lines(points, [closed(outer)], NEAR)
        return bool(inside.mean() >= SAME_DEFECT)

    for one in (each for each in first.other_defects if each not in second.other_defects):
        for other in (each for each in second.other_defects if each not in first.other_defects):
            a, b = one["corners"], other["corners"]
            if one["kind"] == other["kind"] and (lies_in(a, b) or lies_in(b, a)):
                yield one["kind"], number_of([closed(a)], defects), number_of([closed(b)], defects)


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
            for crack, x, y in _width_conflicts(readings_of(first), readings_of(second), defects)
        ),
        *(
            f"{a} chose a width of {x:.1f} px on {crack}, and {b} {y:.1f} px"
            for crack, x, y in _width_conflicts(_chosen(first), _chosen(second), defects)
        ),
        *(
            f"{a} and {b} outlined the same {kind}, as defects {x} and {y}"
            for kind, x, y in _outlined_twice(first, second, defects)
        ),
        *about_scale,
    ]
    originals = _union(first.originals, second.originals)
    if disagreements:
        both = [replace(review, originals=[]).literal() for review in (first, second)]
        originals = _union(originals, both)
    record |= {name: _union(getattr(one, name), getattr(other, name)) for name in LISTS}
    merged = Review(
        **record,
        scale=first.scale if scale == first.scale_input else second.scale,
        steps=_merged_steps(one.steps, other.steps),
        urgent=first.urgent or second.urgent,
        note=joined_texts(first.note, second.note),
        reviewed=first.reviewed or second.reviewed,
        reviewed_scale=first.reviewed_scale or second.reviewed_scale,
        originals=originals,
    )
    return _disputed(merged, disagreements)


def merge_literals(first: dict[str, Any], second: dict[str, Any]) -> dict[str, Any]:
    """As `merge_reviews`, for reviews as workflows hold them."""
    return merge_reviews(Review(**first), Review(**second)).literal() if first else second
