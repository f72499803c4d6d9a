"""What the user has said about a photograph. It is kept by place, so it outlives a threshold."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from itertools import chain, compress
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from .cracks import Crack, Line, in_box
from .outlines import NEAR, covered, points_along, rest_of
from .scales import ScaleInput

SAME_COURSE = 4  # pixels beside a crack's edge, between two measurements of it
LEAST_LOST = 16  # points of an outline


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
    reviewed_scale: dict[str, float | None] = field(default_factory=dict)  # "mm_per_pixel" then

    def literal(self) -> dict[str, Any]:
        return {f.name: value for f in fields(self) if (value := getattr(self, f.name))}

    @property
    def scale_input(self) -> ScaleInput | None:
        return ScaleInput(**self.scale) if self.scale else None

    @property
    def is_unscaled(self) -> bool:
        return self.scale.get("value") == 0

    def vouches_for(self, cracks: Sequence[Crack]) -> list[bool]:
        along = covered(cracks, chain(*self.traced, *self.confirmed))
        return [
            not crack.is_found or bool(stations.mean() > 0.5)
            for crack, stations in zip(cracks, along, strict=True)
        ]

    def outside(self, points: np.ndarray) -> np.ndarray:
        """Which points lie in no excluded region."""
        outside = np.ones(len(points), bool)
        for box in self.excluded:
            outside &= ~in_box(points, box)
        return outside

    def _kept(self, found: Sequence[Crack]) -> list[Crack]:
        """Regions go first, since what they leave of a crack is what the user sees and rejects."""
        kept = []
        for crack, rejected in zip(found, covered(found, self.rejected), strict=True):
            outside = self.outside(crack.points)
            if outside.all() or (outside[1:] & outside[:-1]).any():  # a lone station is no line
                kept.append(rest_of(crack.only(outside), rejected[outside]))
        return list(filter(None, kept))

    def applied(self, found: Sequence[Crack], drawn: Sequence[Crack]) -> list[Crack]:
        """`drawn` are the cracks of `lost`, measured; they count where the detector has none."""
        cracks = self._kept(found)
        for whole in drawn:
            if (outside := self.outside(whole.points)).any():
                crack = whole.only(outside)
                (known,) = covered([crack], chain(*(c.lines for c in cracks)), SAME_COURSE)
                cracks += filter(None, [rest_of(crack, known)])
        return cracks

    def lost(self, found: Sequence[Crack]) -> list[list[Line]]:
        """The traced cracks, and those confirmed ones that the detector no longer finds whole."""
        if not self.confirmed:
            return self.traced
        present = KDTree(np.vstack([np.empty((0, 2)), *(c.points for c in self._kept(found))]))
        confirmed = (points[self.outside(points)] for points in map(points_along, self.confirmed))
        missing = (present.query(points)[0] > NEAR for points in confirmed)
        gone = (far.sum() > min(LEAST_LOST, len(far) / 2) for far in missing)
        return [*self.traced, *compress(self.confirmed, gone)]

    def share_excluded(self, shape: tuple[int, int]) -> float:
        """Of a photograph of this height and width, from 0 to 1."""
        boxes = np.clip(np.reshape(self.excluded, (-1, 4)), 0, shape[::-1] * 2)
        xs, ys = np.unique(boxes[:, ::2]), np.unique(boxes[:, 1::2])
        cells = np.outer(np.diff(ys), np.diff(xs))
        inside = np.zeros(cells.shape, bool)
        for box in boxes:
            (left, right), (top, bottom) = xs.searchsorted(box[::2]), ys.searchsorted(box[1::2])
            inside[top:bottom, left:right] = True
        return float(cells[inside].sum() / (shape[0] * shape[1]))
