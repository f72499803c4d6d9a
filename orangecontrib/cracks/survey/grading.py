"""One crack's greatest width on the concrete, and its band."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from ..measuring.cracks import Crack
from .gauges import Reading, ungauged_part
from .mapping import Scale
from .standards import NO_SCALE, NO_SCALE_COLOUR, UNKNOWN_RANK, Band, Standard

THIN = 2  # pixels; below it a width rests more on what is usual than on what is seen
REVIEWED, AUTOMATIC = "reviewed", "automatic"
POSSIBLE = "possible"  # of a line that is no crack until it is accepted
SCALE_CHANGED, NEW_CRACKS = "scale changed", "new cracks"  # since the review
DISPUTED = "disputed"  # two merged reviews disagree


@dataclass(frozen=True, eq=False)
class Graded:
    """A crack with its band. Widths here are in millimetres, and None where they are not known."""

    crack: Crack  # in pixels
    surface: Crack | None  # the same in millimetres, if the photograph has a scale
    band: Band
    status: str
    gauge: float | None  # the greatest reading
    ungauged: Crack | None  # the part to which no reading applies, in pixels
    width: float | None  # the greatest, measured or read
    low: float | None  # the range that holds the true greatest width
    high: float | None

    @property
    def number(self) -> int:
        """Its number within its photograph, which no edit changes."""
        return self.crack.number

    @property
    def length(self) -> float:
        """In millimetres if the photograph has a scale, and otherwise in pixels."""
        return (self.surface or self.crack).length

    @property
    def reviewed(self) -> bool:
        return self.status == REVIEWED

    @property
    def widest_point(self) -> tuple[float, float]:
        """The pixel (x, y) at which it is widest on the surface."""
        widest = (self.surface or self.crack).stations["width"].argmax()
        x, y = self.crack.stations[["x", "y"]][widest].tolist()
        return x, y

    @property
    def urgency(self) -> tuple[float, ...]:
        """A sort key that is greatest for the worst crack."""
        return self.band.rank, self.width or self.gauge or 0, self.crack.max_width


def grade(
    crack: Crack,
    readings: Sequence[Reading],
    scale: Scale | None,
    standard: Standard,
    unit: str,
    status: str,
) -> Graded:
    """The crack with its band. Gauge `readings` overrule the measured width where they apply."""
    gauge = max((reading.millimetres for reading in readings), default=None)
    ungauged = ungauged_part(crack, readings)
    surface = scale.on_surface(crack) if scale else None
    if gauge is None and scale is None:
        band = Band(NO_SCALE, NO_SCALE_COLOUR, UNKNOWN_RANK)
        return Graded(crack, None, band, status, None, ungauged, None, None, None)
    sizes = [0.0, 0.0, math.inf if ungauged else 0.0]
    if ungauged and scale and surface:
        measured = surface if ungauged is crack else scale.on_surface(ungauged)
        sizes = [measured.max_width, *scale.width_range(ungauged)]
    width, low, high = (max(size, gauge or 0) for size in sizes)
    band = standard.band(low, high, gauge is None and crack.max_width < THIN, unit)
    if high == math.inf:
        return Graded(crack, surface, band, status, gauge, ungauged, None, gauge, None)
    return Graded(crack, surface, band, status, gauge, ungauged, width, low, high)
