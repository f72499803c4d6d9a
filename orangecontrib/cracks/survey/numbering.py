"""The numbers of a photograph's defects, which stay through edits and a change of detector.

A review holds an anchor for each number: a few points along the defect. Whichever line runs
through most of those points has that number.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count
from typing import TypedDict

import numpy as np
from scipy.spatial import KDTree

from ..measuring.cracks import Crack, Line
from ..measuring.findings import Findings
from .outlines import NEAR, points_along

ANCHOR_POINTS = 12
CROSSING = 0.1  # the share of an anchor's points that a line may meet by only crossing
DRAWN_WEIGHT = 0.5  # a trace over a crack that was found must not take that crack's number


class Anchor(TypedDict):
    number: int
    points: list[list[int]]  # each x and y


def spread(points: np.ndarray) -> list[list[int]]:
    """A few of a line's points, but never its very ends, where cracks meet."""
    rows = ((np.arange(ANCHOR_POINTS) + 0.5) * len(points) / ANCHOR_POINTS).astype(int)
    return np.rint(points[np.unique(rows)]).astype(int).tolist()


def anchor_points(lines: list[Line]) -> list[list[int]]:
    """The points of the anchor for lines that the user drew."""
    return spread(points_along(lines))


def number_of(lines: list[Line], anchors: Sequence[Anchor]) -> int:
    """The number that was given to exactly these lines; 0 if there is none."""
    points = anchor_points(lines)
    return next((anchor["number"] for anchor in anchors if anchor["points"] == points), 0)


def next_number(anchors: Sequence[Anchor]) -> int:
    """The lowest number above those of all the anchors."""
    return 1 + max((anchor["number"] for anchor in anchors), default=0)


def with_anchors_for(
    cracks: Sequence[Crack], drawn: Sequence[list[Line]], anchors: Sequence[Anchor]
) -> list[Anchor]:
    """`anchors`, with one for each numbered crack that has none, and for each of `drawn`."""
    known = {0, *(anchor["number"] for anchor in anchors)}
    added = (Anchor(number=c.number, points=spread(c.points)) for c in cracks)
    anchors = [*anchors, *(anchor for anchor in added if anchor["number"] not in known)]
    for lines in drawn:  # a trace is not measured yet, so its points lie between the clicks
        anchors.append(Anchor(number=next_number(anchors), points=anchor_points(lines)))
    return anchors


def _on_measured_course(anchors: Sequence[Anchor], drawn: Sequence[Crack]) -> list[Anchor]:
    """The anchors, with those of traces moved from between the clicks onto the crack itself."""
    courses = {repr(anchor_points(c.drawn_as or [])): spread(c.points) for c in drawn}
    return [
        Anchor(number=a["number"], points=courses.get(repr(a["points"]), a["points"]))
        for a in anchors
    ]


def _matches(
    cracks: Sequence[Crack], anchors: Sequence[Anchor], weight: float
) -> Iterator[tuple[float, int, Crack]]:
    """`weight` times the share of an anchor's points on a crack; its number; and that crack."""
    if not cracks or not anchors:
        return
    owners = np.repeat(np.arange(len(cracks)), [len(crack.stations) for crack in cracks])
    reach = NEAR + np.concatenate([crack.stations["width"] for crack in cracks]) / 2
    stations = KDTree(np.vstack([crack.points for crack in cracks]))
    for anchor in anchors:
        distances, nearest = stations.query(anchor["points"])
        for owner, votes in Counter(owners[nearest[distances < reach[nearest]]].tolist()).items():
            if votes > CROSSING * len(nearest):
                yield weight * votes / len(nearest), anchor["number"], cracks[owner]


def best_match(cracks: Sequence[Crack], points: list[list[int]]) -> Crack | None:
    """The crack on which most of these points lie, unless the points only cross it."""
    matches = list(_matches(cracks, [Anchor(number=0, points=points)], 1))
    return max(matches, key=lambda match: match[0])[2] if matches else None


def numbered(
    findings: Findings,
    drawn: Sequence[Crack],
    anchors: Sequence[Anchor],
    reserved: Sequence[list[Line]] = (),
) -> tuple[Findings, list[Crack]]:
    """The findings and the drawn cracks, each with a number of its own.

    Those that no anchor names get new numbers: the drawn ones, then the cracks, then the possible
    ones, the widest first. A number that has an anchor is never given to another defect. The
    anchors of the `reserved` lines belong to defects that are neither found nor traced.
    """
    found = [
        crack
        for cracks in (findings.cracks, findings.possible)
        for crack in sorted(cracks, key=lambda crack: -crack.max_width)
    ]
    unused, places = count(next_number(anchors)), list(map(anchor_points, reserved))
    anchors = _on_measured_course([a for a in anchors if a["points"] not in places], drawn)
    matches = [*_matches(found, anchors, 1), *_matches(drawn, anchors, DRAWN_WEIGHT)]
    numbers: dict[Crack, int] = {}
    taken: set[int] = set()
    for _, number, crack in sorted(matches, key=lambda match: (-match[0], match[1])):
        if crack not in numbers and number not in taken:
            numbers[crack] = number
            taken.add(number)
    numbers |= {crack: next(unused) for crack in (*drawn, *found) if crack not in numbers}

    def renumbered(cracks: Sequence[Crack]) -> list[Crack]:
        return [c if c.number == numbers[c] else replace(c, number=numbers[c]) for c in cracks]

    cracks, possible = renumbered(findings.cracks), renumbered(findings.possible)
    return replace(findings, cracks=cracks, possible=possible), renumbered(drawn)
