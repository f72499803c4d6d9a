"""Findings, scale, limits and review together: what is said of each photograph and crack."""

import math
from dataclasses import dataclass

from .cracks import Crack
from .findings import Findings
from .review import Review
from .scales import Scale, ScaleInput
from .standards import (
    NO_SCALE,
    NO_SCALE_COLOUR,
    STANDARDS,
    USUAL_STANDARD,
    Band,
    Standard,
    length_text,
)

CRACKED, NONE_FOUND, CANNOT_ASSESS = VERDICTS = ("cracked", "none found", "cannot assess")
THIN = 2  # pixels; below it a width rests more on what is usual than on what is seen


@dataclass(frozen=True)
class Criteria:
    standard: Standard = STANDARDS[USUAL_STANDARD]
    unit: str = "mm"


@dataclass(frozen=True)
class Photograph:
    """An image to inspect, and what came with it."""

    name: str
    path: str
    element: str = ""
    scale: ScaleInput | None = None


@dataclass(frozen=True, eq=False)
class Graded:
    crack: Crack
    band: Band
    gauge: float | None  # millimetres; it overrules the measured width
    reviewed: bool

    @property
    def status(self) -> str:
        return "reviewed" if self.reviewed else "automatic"


@dataclass(frozen=True, eq=False)
class Assessment:
    photograph: Photograph
    hash: str
    findings: Findings
    review: Review
    scale: Scale | None
    cracks: list[Graded]  # the worst first
    verdict: str
    remark: str

    def length_text(self, pixels: float, unit: str, digits: int = 2) -> str:
        if self.scale is None:
            return f"{pixels:.0f} px" if pixels >= 10 else f"{pixels:.1f} px"
        return length_text(pixels * self.scale.mm_per_pixel, unit, digits)

    def width_text(self, graded: Graded, unit: str) -> str:
        if graded.gauge is not None:
            return f"{length_text(graded.gauge, unit, 3)} (gauge)"
        high = graded.crack.width_range[1]
        if high == math.inf:
            return "not measurable"
        if graded.crack.max_width < THIN:
            return f"under {self.length_text(high, unit)}"
        return self.length_text(graded.crack.max_width, unit)

    def size_texts(self, graded: Graded, unit: str) -> tuple[str, str, str]:
        """A crack's greatest width, length and direction."""
        length = self.length_text(graded.crack.length, unit, 3)
        return self.width_text(graded, unit), length, f"{graded.crack.orientation:.0f}°"

    @property
    def is_assessed(self) -> bool:
        return self.verdict != CANNOT_ASSESS

    @property
    def area(self) -> int:
        return math.prod(self.findings.shape)

    @property
    def urgency(self) -> tuple[float, ...]:
        if not self.cracks:
            return (-1, self.verdict == CANNOT_ASSESS)
        return _urgency(self.cracks[0], self.scale)


def _urgency(graded: Graded, scale: Scale | None) -> tuple[float, ...]:
    pixels = graded.crack.max_width
    return graded.band.rank, graded.gauge or pixels * (scale.mm_per_pixel if scale else 0), pixels


def _graded(crack: Crack, review: Review, scale: Scale | None, criteria: Criteria) -> Graded:
    gauge, band = review.gauge_of(crack), Band(NO_SCALE, NO_SCALE_COLOUR, 0.25)
    if gauge is not None:
        band = criteria.standard.band(gauge, gauge, False, criteria.unit)
    elif scale:
        low, high = scale.span(*crack.width_range)
        band = criteria.standard.band(low, high, crack.max_width < THIN, criteria.unit)
    return Graded(crack, band, gauge, not crack.is_found or review.vouches_for(crack))


def _verdict(
    findings: Findings, review: Review, count: int, scale: Scale | None, criteria: Criteria
) -> tuple[str, str]:
    quality, unit, limit = findings.quality, criteria.unit, criteria.standard.limits[0]
    finest = quality.finest * scale.mm_per_pixel if scale else None
    fault = quality.fault
    if not fault and finest and finest > limit:
        fault = (
            f"too coarse for a limit of {length_text(limit, unit, 3)}: it shows cracks from "
            f"{length_text(finest, unit)}"
        )
    if count:
        found = "1 crack" if count == 1 else f"{count} cracks"
        return CRACKED, f"{found}; there may be more, as it is {fault}" if fault else found
    if fault:
        return CANNOT_ASSESS, fault
    if findings.flagged and not findings.cracks and not review.reviewed:
        return CANNOT_ASSESS, "the detector suspects a crack that could not be followed"
    size = length_text(finest, unit) if finest else f"{quality.finest:.2g} px"
    outside = ", outside the excluded regions" if review.excluded else ""
    return NONE_FOUND, f"none found wider than {size}{outside}"


def assess(
    photograph: Photograph,
    digest: str,
    findings: Findings,
    review: Review,
    drawn: list[Crack],
    criteria: Criteria,
) -> Assessment:
    """`drawn` are the cracks of `review.lost`, measured."""
    said = review.scale_input or photograph.scale
    scale = said.scale(findings.capture) if said else None
    cracks = [_graded(c, review, scale, criteria) for c in review.applied(findings.cracks, drawn)]
    cracks.sort(key=lambda graded: _urgency(graded, scale), reverse=True)
    verdict, remark = _verdict(findings, review, len(cracks), scale, criteria)
    if said and said.kind == "distance_m" and not scale:
        remark += "; no scale, as it is cropped or has no EXIF focal length"
    return Assessment(photograph, digest, findings, review, scale, cracks, verdict, remark)
