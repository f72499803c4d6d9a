"""One crack's greatest width on the concrete, and its band."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from ..measuring.cracks import Crack
from .gauges import Reading, ungauged_part
from .scales import Scale
from .standards import NO_SCALE, NO_SCALE_COLOUR, Band, Standard

THIN = 2  # pixels; below it a width rests more on what is usual than on what is seen
REVIEWED, AUTOMATIC = "reviewed", "automatic"
POSSIBLE = "possible"  # of a line that is no crack until it is accepted
SCALE_CHANGED, NEW_CRACKS = "scale changed", "new cracks"  # since the review


@dataclass(frozen=True, eq=False)
class Graded:
    """Sizes here are in millimetres, and None where they are not known."""

    crack: Crack
    band: Band
    status: str
    gauge: float | None  # the greatest reading
    ungauged: Crack | None  # the part that no reading speaks for
    width: float | None
    low: float | None
    high: float | None

    @property
    def reviewed(self) -> bool:
        return self.status == REVIEWED

    @property
    def urgency(self) -> tuple[float, ...]:
        return self.band.rank, self.width or self.gauge or 0, self.crack.max_width


def grade(
    crack: Crack,
    readings: Sequence[Reading],
    scale: Scale | None,
    standard: Standard,
    unit: str,
    status: str,
) -> Graded:
    gauge = max((reading.millimetres for reading in readings), default=None)
    ungauged = ungauged_part(crack, readings)
    if gauge is None and scale is None:
        band = Band(NO_SCALE, NO_SCALE_COLOUR, 0.25)
        return Graded(crack, band, status, None, ungauged, None, None, None)
    sizes = [0.0, 0.0, math.inf if ungauged else 0.0]
    if ungauged and scale:
        sizes = [ungauged.max_width * scale.mm_per_pixel, *scale.span(*ungauged.width_range)]
    width, low, high = (max(size, gauge or 0) for size in sizes)
    band = standard.band(low, high, gauge is None and crack.max_width < THIN, unit)
    if high == math.inf:
        return Graded(crack, band, status, gauge, ungauged, None, gauge, None)
    return Graded(crack, band, status, gauge, ungauged, width, low, high)
