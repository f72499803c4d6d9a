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

from ..measuring.cracks import Crack
from ..measuring.findings import Findings
from .outlines import NEAR

ANCHOR_POINTS = 12
DRAWN_WEIGHT = 0.5  # a trace over a crack that was found must not take that crack's number


class Anchor(TypedDict):
    number: int
    points: list[list[int]]  # each x and y


def with_anchors_for(cracks: Sequence[Crack], anchors: Sequence[Anchor]) -> list[Anchor]:
    """`anchors`, and one more for each numbered crack that has none yet."""
    known, added = {0, *(anchor["number"] for anchor in anchors)}, []
    for crack in (crack for crack in cracks if crack.number not in known):
        # Never the very ends, where cracks meet.
        rows = ((np.arange(ANCHOR_POINTS) + 0.5) * len(crack.stations) / ANCHOR_POINTS).astype(int)
        points = np.rint(crack.points[np.unique(rows)]).astype(int).tolist()
        added.append(Anchor(number=crack.number, points=points))
    return [*anchors, *added]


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
            yield weight * votes / len(nearest), anchor["number"], cracks[owner]


def numbered(
    findings: Findings, drawn: Sequence[Crack], anchors: Sequence[Anchor]
) -> tuple[Findings, list[Crack]]:
    """The findings and the drawn cracks, each with a number of its own.

    Those that no anchor names get new numbers: the drawn ones, then the cracks, then the possible
    ones, the widest first. A number that has an anchor is never given to another defect.
    """
    found = [
        crack
        for cracks in (findings.cracks, findings.possible)
        for crack in sorted(cracks, key=lambda crack: -crack.max_width)
    ]
    matches = [*_matches(found, anchors, 1), *_matches(drawn, anchors, DRAWN_WEIGHT)]
    numbers: dict[Crack, int] = {}
    taken: set[int] = set()
    for _, number, crack in sorted(matches, key=lambda match: (-match[0], match[1])):
        if crack not in numbers and number not in taken:
            numbers[crack] = number
            taken.add(number)
    unused = count(1 + max((anchor["number"] for anchor in anchors), default=0))
    numbers |= {crack: next(unused) for crack in (*drawn, *found) if crack not in numbers}

    def renumbered(cracks: Sequence[Crack]) -> list[Crack]:
        return [c if c.number == numbers[c] else replace(c, number=numbers[c]) for c in cracks]

    cracks, possible = renumbered(findings.cracks), renumbered(findings.possible)
    return replace(findings, cracks=cracks, possible=possible), renumbered(drawn)
