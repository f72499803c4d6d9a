"""What the user has said about a photograph. It is kept by place, so it outlives a threshold."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from .cracks import Crack
from .measuring import evenly
from .scales import ScaleInput

Line = list[list[int]]
NEAR = 8  # pixels beside a crack's own edge
SHORTEST_REST = 48  # what is left of a crack at another threshold is the same crack


@dataclass(frozen=True)
class Review:
    """Workflows store these fields as plain literals: they must keep their names and meaning."""

    rejected: list[Line] = field(default_factory=list)
    traced: list[list[Line]] = field(default_factory=list)  # the lines of each crack
    confirmed: list[list[Line]] = field(default_factory=list)  # found, then accepted by the user
    excluded: list[list[float]] = field(default_factory=list)  # left, top, right, bottom
    gauges: list[list[float]] = field(default_factory=list)  # x, y, millimetres
    scale: dict[str, Any] = field(default_factory=dict)  # a ScaleInput's fields
    note: str = ""
    reviewed: bool = False

    def literal(self) -> dict[str, Any]:
        return {f.name: value for f in fields(self) if (value := getattr(self, f.name))}

    @property
    def scale_input(self) -> ScaleInput | None:
        return ScaleInput(**self.scale) if self.scale else None

    def rejecting(self, cracks: Sequence[Crack]) -> "Review":
        def others(marked: list[list[Line]]) -> list[list[Line]]:
            return [lines for lines in marked if not any(map(_Lines(lines).hold, cracks))]

        found = [line for c in cracks if c.is_found for line in outline(c)]
        return replace(
            self,
            rejected=self.rejected + found,
            traced=others(self.traced),
            confirmed=others(self.confirmed),
            gauges=[g for g in self.gauges if not any(_touches(c, g) for c in cracks)],
        )

    def confirming(self, cracks: Sequence[Crack]) -> "Review":
        new = [outline(crack) for crack in cracks if not self.vouches_for(crack)]
        return replace(self, confirmed=self.confirmed + [lines for lines in new if lines])

    def gauging(self, crack: Crack, millimetres: float) -> "Review":
        """Zero takes the reading away."""
        gauges = [gauge for gauge in self.gauges if not _touches(crack, gauge)]
        new = [[*map(round, crack.widest_point), millimetres]] if millimetres else []
        return replace(self.confirming([crack]), gauges=gauges + new)

    def gauge_of(self, crack: Crack) -> float | None:
        return max((gauge[2] for gauge in self.gauges if _touches(crack, gauge)), default=None)

    @cached_property
    def _accepted(self) -> "_Lines":
        return _Lines([line for lines in self.traced + self.confirmed for line in lines])

    def vouches_for(self, crack: Crack) -> bool:
        return bool(self.traced or self.confirmed) and self._accepted.hold(crack)

    def applied(self, found: Sequence[Crack], drawn: Sequence[Crack]) -> list[Crack]:
        """`drawn` are the traced and confirmed cracks; they count where the detector has none."""
        cracks = list(found)
        if self.rejected:
            cracks = list(filter(None, map(_Lines(self.rejected).rest_of, cracks)))
        for crack in drawn:
            if rest := _Lines([line for c in cracks for line in c.lines]).rest_of(crack):
                cracks.append(rest)
        for box in self.excluded:
            cracks = [c.only(~c.within(box)) for c in cracks if not c.within(box).all()]
        return cracks

    def lost(self, found: Sequence[Crack]) -> list[list[Line]]:
        """The traced cracks, and those confirmed ones that the detector no longer finds whole."""
        if not self.confirmed:
            return self.traced
        present = _Lines([line for crack in found for line in crack.lines])
        missing = (present.distances(_Lines(lines).points) > NEAR for lines in self.confirmed)
        gone = (far.sum() > 8 or far.mean() > 0.5 for far in missing)
        return [*self.traced, *compress(self.confirmed, gone)]


def outline(crack: Crack) -> list[Line]:
    from skimage.measure import approximate_polygon

    lines = (np.rint(approximate_polygon(line, 1.5)).astype(int) for line in crack.lines)
    return [line.tolist() for line in lines if np.ptp(line, axis=0).any()]


class _Lines:
    """Tells what lies along some lines."""

    def __init__(self, lines: Sequence[Line | np.ndarray]) -> None:
        dense = (evenly(np.array(line, float), 4) for line in lines)
        self.points = np.vstack([np.empty((0, 2)), *dense])
        self._tree = KDTree(self.points)

    def distances(self, points: np.ndarray) -> np.ndarray:
        return self._tree.query(points)[0]

    def _covered(self, crack: Crack) -> np.ndarray:
        return self.distances(crack.points) < NEAR + crack.stations["width"] / 2

    def hold(self, crack: Crack) -> bool:
        return bool(self._covered(crack).mean() > 0.5)

    def rest_of(self, crack: Crack) -> Crack | None:
        rest = crack.only(~self._covered(crack))
        if rest.length < min(SHORTEST_REST, crack.length / 2):
            return None
        return crack if crack.length - rest.length < 3 * NEAR else rest  # it only meets or crosses


def _touches(crack: Crack, point: Sequence[float]) -> bool:
    distances = np.linalg.norm(crack.points - point[:2], axis=1)
    return bool((distances < NEAR + crack.stations["width"] / 2).any())
