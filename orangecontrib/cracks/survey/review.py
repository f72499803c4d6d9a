"""A photograph's review. It refers to cracks by their place, so it suits any detector."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, fields, replace
from itertools import chain, compress
from typing import Any, NamedTuple

import numpy as np
from scipy.spatial import KDTree

from ..measuring.cracks import Crack, Line, in_box
from ..measuring.findings import Findings
from .numbering import Anchor
from .outlines import (
    LONGEST_CROSSING,
    NEAR,
    SHORTEST_REST,
    covered,
    points_along,
    rest_of,
    stretches,
)
from .scales import ScaleInput

SAME_COURSE = 4  # pixels beside a crack's edge, between two measurements of it
LEAST_LOST = 16  # points of an outline

Literals = dict[str, dict[str, Any]]
"""From a photograph's pixel hash to its review's `literal`."""


class Outcome(NamedTuple):
    """What a review leaves of the findings."""

    cracks: list[Crack]
    possible: list[Crack]  # those that are still open
    dismissed: int


def _without(
    possible: Sequence[Crack], lines: Iterable[Line | np.ndarray], others: Sequence[Crack]
) -> list[Crack]:
    """The possible cracks without their parts along `lines`, unless `others` lie nearer those."""
    rests = (
        rest_of(crack, stretches(crack, along, LONGEST_CROSSING))
        for crack, along in zip(possible, covered([*possible, *others], lines), strict=False)
    )
    return list(filter(None, rests))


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

    @property
    def content(self) -> "Review":
        """The review without its record of numbers, names and times."""
        return replace(self, defects=[], reviewers={})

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

    def vouches_for(self, cracks: Sequence[Crack]) -> list[bool]:
        """For each crack, whether the user drew it, or accepted most of it."""
        along = covered(cracks, chain(*self.traced, *self.confirmed))
        return [
            not crack.is_found or bool(stations.mean() > 0.5)
            for crack, stations in zip(cracks, along, strict=True)
        ]

    def outside(self, points: np.ndarray) -> np.ndarray:
        """Which points (x, y) lie in no excluded region."""
        outside = np.ones(len(points), bool)
        for box in self.excluded:
            outside &= ~in_box(points, box)
        return outside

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

    def applied(self, findings: Findings, drawn: Sequence[Crack]) -> Outcome:
        """The cracks that are left. `drawn` are those of `lost`, measured; they fill the gaps."""
        detected, possible = self._detected(findings)
        cracks = list(detected)
        for whole in drawn:
            if (outside := self.outside(whole.points)).any():
                crack = whole.only(outside)
                (known,) = covered([crack], chain(*(c.lines for c in cracks)), SAME_COURSE)
                cracks += filter(None, [rest_of(crack, known)])
        if not possible:
            return Outcome(cracks, [], 0)
        possible = _without(possible, chain(*(c.lines for c in cracks[len(detected) :])), detected)
        still_open = _without(possible, self.dismissed, cracks)
        return Outcome(cracks, still_open, len(possible) - len(still_open))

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

    def share_excluded(self, shape: tuple[int, int]) -> float:
        """The excluded share, from 0 to 1, of a photograph of this height and width."""
        boxes = np.clip(np.reshape(self.excluded, (-1, 4)), 0, shape[::-1] * 2)
        xs, ys = np.unique(boxes[:, ::2]), np.unique(boxes[:, 1::2])
        cells = np.outer(np.diff(ys), np.diff(xs))
        inside = np.zeros(cells.shape, bool)
        for box in boxes:
            (left, right), (top, bottom) = xs.searchsorted(box[::2]), ys.searchsorted(box[1::2])
            inside[top:bottom, left:right] = True
        return float(cells[inside].sum() / (shape[0] * shape[1]))
