"""A photograph's review. It refers to cracks by their place, so it suits any detector."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, fields, replace
from itertools import chain, compress, count
from typing import Any, NamedTuple, NotRequired, TypedDict

import numpy as np
from scipy.spatial import KDTree

from ..measuring.cracks import Crack, Line
from ..measuring.findings import Findings
from .numbering import Anchor, next_number, number_of
from .other_defects import Outlined
from .outlines import (
    LONGEST_CROSSING,
    NEAR,
    SAME_COURSE,
    SHORTEST_REST,
    covered,
    points_along,
    rest_of,
    stretches,
)
from .polygons import closed
from .regions import Regions
from .reshaping import CUT, SPLIT, TRACE, Step, parts_of, reshaped
from .scales import ScaleInput
from .tracing import bridges, unfound_part
from .widest import Widest, with_widest

LEAST_LOST = 16  # points of an outline

Literals = dict[str, dict[str, Any]]
"""From a photograph's pixel hash to its review's `literal`."""


class Note(TypedDict):
    """A note or an urgent mark on one defect."""

    points: list[list[int]]  # a few places (x, y) on the defect
    text: NotRequired[str]
    urgent: NotRequired[bool]


class Outcome(NamedTuple):
    """What a review leaves of the findings."""

    cracks: list[Crack]
    possible: list[Crack]  # those that are still open
    dismissed: int


def _without(
    possible: Sequence[Crack], lines: Iterable[Line | np.ndarray], others: Sequence[Crack]
) -> list[Crack]:
    """The possible cracks without their parts along `lines`, unless `others` lie nearer those."""
    if not possible:
        return []
    rests = (
        rest_of(crack, stretches(crack, along, LONGEST_CROSSING))
        for crack, along in zip(possible, covered([*possible, *others], lines), strict=False)
    )
    return list(filter(None, rests))


def _distinct(cracks: Sequence[Crack], unused: Iterator[int]) -> list[Crack]:
    """Splitting twice at one place can give two cracks one number."""
    firsts = {crack.number: crack for crack in reversed(cracks)}
    return [c if firsts[c.number] is c else replace(c, number=next(unused)) for c in cracks]


@dataclass(frozen=True)
class Review:
    """Workflows store these fields as plain literals: they must keep their names and meaning."""

    rejected: list[Line] = field(default_factory=list)
    traced: list[list[Line]] = field(default_factory=list)  # the lines of each crack
    confirmed: list[list[Line]] = field(default_factory=list)  # found, then accepted by the user
    excluded: list[list[float]] = field(default_factory=list)  # left, top, right, bottom
    gauges: list[list[Any]] = field(default_factory=list)  # see `gauges.Reading`
    scale: dict[str, Any] = field(default_factory=dict)  # a ScaleInput's fields
    note: str = ""
    reviewed: bool = False
    reviewed_scale: dict[str, float | None] = field(default_factory=dict)  # `scale_record`
    # Possible cracks left open by the review. Unlike `rejected`, these hide no sure crack.
    dismissed: list[Line] = field(default_factory=list)
    defects: list[Anchor] = field(default_factory=list)  # which number belongs where
    reviewers: dict[str, str] = field(default_factory=dict)  # each one's last edit, in ISO 8601
    disagreements: list[str] = field(default_factory=list)  # between merged reviews, until settled
    originals: list[dict[str, Any]] = field(default_factory=list)  # those reviews' literals
    steps: list[Step] = field(default_factory=list)  # joins, splits and cuts, in their order
    excluded_polygons: list[Line] = field(default_factory=list)
    kept_polygons: list[Line] = field(default_factory=list)  # if any, all the rest is excluded
    widest: list[Widest] = field(default_factory=list)
    other_defects: list[Outlined] = field(default_factory=list)
    defect_notes: list[Note] = field(default_factory=list)
    urgent: bool = False  # of the photograph itself

    @property
    def content(self) -> "Review":
        """The review without its record of numbers, names and times."""
        return replace(self, defects=[], reviewers={})

    @property
    def without_notes(self) -> "Review":
        """The review's `content` without its notes and urgent marks."""
        return replace(self.content, note="", defect_notes=[], urgent=False)

    def literal(self) -> dict[str, Any]:
        """The fields that are not empty, as a dict from which `Review(**literal)` is made."""
        return {f.name: value for f in fields(self) if (value := getattr(self, f.name))}

    @property
    def scale_input(self) -> ScaleInput | None:
        """The scale that the reviewer gave this photograph, if any."""
        return ScaleInput(**self.scale) if self.scale else None

    @property
    def is_unscaled(self) -> bool:
        """Whether the reviewer marked it as having no scale."""
        return self.scale.get("value") == 0

    @property
    def regions(self) -> Regions:
        """The parts of the photograph that are not inspected. It is false if there are none."""
        return Regions(self.excluded, self.excluded_polygons, self.kept_polygons)

    @property
    def cut(self) -> list[Line]:
        """The lines of the stretches that the user cut off. A later trace may run along one."""
        return [line for step in self.steps if step["action"] == CUT for line in step["lines"]]

    @property
    def refused(self) -> list[Line]:
        """All lines that the user rejected or cut off."""
        return [*self.rejected, *self.cut]

    @property
    def self_numbered(self) -> list[list[Line]]:
        """The lines of the defects that are neither found nor traced, but have a number."""
        splits = (step["lines"] for step in self.steps if step["action"] == SPLIT)
        return [*splits, *([closed(other["corners"])] for other in self.other_defects)]

    def vouches_for(self, cracks: Sequence[Crack]) -> list[bool]:
        """For each crack, whether the user drew or accepted most of it."""
        parts = parts_of(*cracks)
        along = covered(parts, chain(*self.traced, *self.confirmed))
        known = {part: on | (not part.is_found) for part, on in zip(parts, along, strict=True)}
        stations = (np.concatenate([known[part] for part in parts_of(crack)]) for crack in cracks)
        return [bool(each.mean() > 0.5) for each in stations]

    def outside(self, points: np.ndarray) -> np.ndarray:
        """Which points (x, y) lie in no excluded region."""
        return self.regions.outside(points)

    def _kept(self, found: Sequence[Crack]) -> list[Crack | None]:
        """What is left of each crack. Regions cut it first, as the user rejects what is left."""
        kept = []
        for crack, rejected in zip(found, covered(found, self.rejected), strict=True):
            outside = self.outside(crack.points)
            is_line = outside.all() or (outside[1:] & outside[:-1]).any()  # unlike a lone station
            kept.append(rest_of(crack.only(outside), rejected[outside]) if is_line else None)
        return kept

    def _detected(self, findings: Findings) -> tuple[list[Crack], list[Crack]]:
        """The detector's cracks and its possible ones, of which confirmed stretches are cracks."""
        kept, sure = self._kept([*findings.cracks, *findings.possible]), len(findings.cracks)
        cracks, doubtful = list(filter(None, kept[:sure])), list(filter(None, kept[sure:]))
        if not doubtful:
            return cracks, []
        confirmed, possible = covered(doubtful + cracks, chain(*self.confirmed), SAME_COURSE), []
        for crack, stations in zip(doubtful, confirmed, strict=False):
            along = stretches(crack, stations, SHORTEST_REST)
            if (rest := rest_of(crack, along)) is not crack:
                cracks.append(crack.only(along) if rest else crack)
            if rest:
                possible.append(rest)
        return cracks, possible

    def _added_by(self, whole: Crack, cracks: Sequence[Crack]) -> Crack | None:
        """What a drawn crack adds to `cracks`."""
        if not (outside := self.outside(whole.points)).any():
            return None
        crack = whole.only(outside)
        if {"action": TRACE, "lines": whole.drawn_as} in self.steps:
            return bridges(crack, cracks, self.cut)
        return unfound_part(crack, cracks)

    def applied(self, findings: Findings, drawn: Sequence[Crack]) -> Outcome:
        """The cracks that are left. `drawn` are those of `lost`, measured; they fill the gaps."""
        detected, possible = self._detected(findings)
        cracks = list(detected)
        for whole in drawn:
            cracks += filter(None, [self._added_by(whole, cracks)])
        possible = _without(possible, chain(*(c.lines for c in cracks[len(detected) :])), detected)
        known = [*findings.cracks, *findings.possible, *drawn]
        cracks, possible = reshaped(
            cracks, possible, self.steps, known, lambda lines: number_of(lines, self.defects)
        )
        if any(step["action"] == SPLIT for step in self.steps):
            first = max([next_number(self.defects), *(crack.number + 1 for crack in known)])
            cracks = _distinct(cracks, count(first))
        still_open = _without(possible, self.dismissed, cracks)
        dismissed = len(possible) - len(still_open)
        return Outcome(with_widest(cracks, self.widest), still_open, dismissed)

    def lost(self, findings: Findings) -> list[list[Line]]:
        """The traced cracks, and those confirmed ones that the detector no longer finds whole."""
        if not self.confirmed:
            return self.traced
        detected, _ = self._detected(findings)
        present = KDTree(np.vstack([np.empty((0, 2)), *(crack.points for crack in detected)]))
        confirmed = (points[self.outside(points)] for points in map(points_along, self.confirmed))
        missing = (present.query(points)[0] > NEAR for points in confirmed)
        gone = (far.sum() > min(LEAST_LOST, len(far) / 2) for far in missing)
        return [*self.traced, *compress(self.confirmed, gone)]
