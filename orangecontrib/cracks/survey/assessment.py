"""Findings, scale, limits and review together: what is said of each photograph."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ..measuring.cracks import Crack
from ..measuring.findings import Findings
from ..measuring.quality import Quality
from ..wording import counted
from .gauges import readings_of, readings_on
from .grading import AUTOMATIC, NEW_CRACKS, POSSIBLE, REVIEWED, SCALE_CHANGED, THIN, Graded, grade
from .review import Outcome, Review
from .scales import Scale, ScaleInput
from .standards import STANDARDS, USUAL_STANDARD, Standard, length_text

# Tables hold these values, and saved workflows rest on their order.
VERDICTS = ("cracked", "none found", "cannot assess", "possible crack")
CRACKED, NONE_FOUND, CANNOT_ASSESS, POSSIBLE_CRACK = VERDICTS
# As people read them, the most urgent first.
VERDICT_TEXTS = {
    CRACKED: CRACKED,
    POSSIBLE_CRACK: POSSIBLE_CRACK,
    CANNOT_ASSESS: CANNOT_ASSESS,
    NONE_FOUND: "no crack found",
}
WHOLLY = 0.98  # a drag over a whole photograph leaves a rim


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
class Assessment:
    photograph: Photograph
    hash: str
    findings: Findings
    review: Review
    drawn: Sequence[Crack]  # the cracks of `review.lost`, measured
    scale: Scale | None
    no_scale: str | None  # why the scale that was given does not apply
    status: str
    cracks: list[Graded]  # the worst first
    possible: list[Graded]  # those that are still open, graded as if they were cracks
    verdict: str
    remark: str
    is_assessed: bool  # its count of cracks means something, even if that is zero

    def length_text(self, pixels: float, unit: str, digits: int = 2) -> str:
        if self.scale is None:
            return f"{pixels:.0f} px" if pixels >= 10 else f"{pixels:.1f} px"
        return length_text(pixels * self.scale.mm_per_pixel, unit, digits)

    def _measured_text(self, crack: Crack, unit: str) -> str:
        high = crack.width_range[1]
        if high == math.inf:
            return "not measurable"
        if crack.max_width < THIN:
            return f"under {self.length_text(high, unit)}"
        return self.length_text(crack.max_width, unit)

    def width_text(self, graded: Graded, unit: str) -> str:
        if graded.gauge is None:
            return self._measured_text(graded.crack, unit)
        read = length_text(graded.gauge, unit, 3)
        if graded.ungauged is None or graded.high == graded.gauge:
            return f"{read} (gauge)"
        return f"{self._measured_text(graded.ungauged, unit)}; in part {read} (gauge)"

    def size_texts(self, graded: Graded, unit: str) -> tuple[str, str, str]:
        """A crack's greatest width, length and direction."""
        length = self.length_text(graded.crack.length, unit, 3)
        return self.width_text(graded, unit), length, f"{graded.crack.orientation:.0f}°"

    @property
    def lines(self) -> list[Graded]:
        """The cracks, then the possible ones."""
        return self.cracks + self.possible

    @property
    def verdict_text(self) -> str:
        return VERDICT_TEXTS[self.verdict]

    @property
    def area(self) -> float:
        """The pixels that were inspected."""
        holding_data = math.prod(self.findings.shape) * self.findings.quality.covered
        return holding_data * (1 - _share_excluded(self.findings, self.review))

    @property
    def widest(self) -> Graded | None:
        """Of those that have a width. Millimetres decide, if the widest in pixels has them."""
        known = [g for g in self.cracks if g.width or g.crack.width_range[1] < math.inf]
        in_pixels = max(known, key=lambda graded: graded.crack.max_width, default=None)
        if in_pixels is None or in_pixels.width is None:
            return in_pixels
        return max(known, key=lambda graded: graded.width or 0)

    @property
    def urgency(self) -> tuple[float, ...]:
        worst = self.lines[0].urgency if self.lines else ()
        return -list(VERDICT_TEXTS).index(self.verdict), *worst


def verdict_counts(photos: Iterable[Assessment]) -> dict[str, int]:
    """By each verdict's text, the most urgent first."""
    counts = Counter(photo.verdict for photo in photos)
    return {text: counts[verdict] for verdict, text in VERDICT_TEXTS.items()}


def _share_excluded(findings: Findings, review: Review) -> float:
    """Of the part that holds data."""
    if not review.excluded:
        return 0.0
    if findings.surface is not None and len(findings.surface):
        return 1 - float(review.outside(findings.surface).mean())
    return review.share_excluded(findings.shape)


def _fault(quality: Quality, scale: Scale | None, criteria: Criteria) -> str | None:
    unit, limit = criteria.unit, criteria.standard.limits[0]
    if quality.fault or not scale or (finest := quality.finest * scale.mm_per_pixel) <= limit:
        return quality.fault
    return (
        f"too coarse for a limit of {length_text(limit, unit, 3)}: it cannot show cracks under "
        f"{length_text(finest, unit)}"
    )


def _no_crack_found(quality: Quality, excluded: float, scale: Scale | None, unit: str) -> str:
    finest = quality.finest
    size = length_text(finest * scale.mm_per_pixel, unit) if scale else f"{finest:.2g} px"
    outside = f" outside the excluded regions ({100 * excluded:.2g} % of it)" if excluded else ""
    empty = 100 * (1 - quality.covered)
    blank = f"; {empty:.0f} % of it is blank" if empty >= 1 else ""
    coarse = f"the photograph is too coarse to show cracks under {size}"
    return f"{VERDICT_TEXTS[NONE_FOUND]}{outside}; {coarse}{blank}"


def _verdict(
    findings: Findings, review: Review, left: Outcome, scale: Scale | None, criteria: Criteria
) -> tuple[str, str, bool]:
    """With its remark, and whether the cracks could be counted."""
    fault = _fault(findings.quality, scale, criteria)
    if left.cracks or left.possible:
        kinds = (left.cracks, "crack"), (left.possible, "possible crack")
        found = " and ".join(counted(len(lines), kind) for lines, kind in kinds if lines)
        remark = f"{found}; there may be more, as it is {fault}" if fault else found
        return (CRACKED, remark, True) if left.cracks else (POSSIBLE_CRACK, remark, not fault)
    if (excluded := _share_excluded(findings, review)) > WHOLLY:
        return CANNOT_ASSESS, "all of it is excluded", False
    if findings.flagged and not (findings.cracks or findings.possible or review.reviewed):
        remark = "the detector suspects a crack that could not be followed"
        return POSSIBLE_CRACK, f"{remark}; the photograph is {fault}" if fault else remark, False
    if fault:
        return CANNOT_ASSESS, fault, False
    return NONE_FOUND, _no_crack_found(findings.quality, excluded, scale, criteria.unit), True


def _status(review: Review, scale: Scale | None) -> str:
    if not review.reviewed:
        return AUTOMATIC
    now = scale.mm_per_pixel if scale else None
    same = math.isclose(review.reviewed_scale.get("mm_per_pixel", now) or 0, now or 0, rel_tol=1e-3)
    return REVIEWED if same else SCALE_CHANGED


def assess(
    photograph: Photograph,
    digest: str,
    findings: Findings,
    review: Review,
    drawn: Sequence[Crack],
    criteria: Criteria,
) -> Assessment:
    """`drawn` are the cracks of `review.lost`, measured."""
    said = review.scale_input or photograph.scale
    scale = said.scale(findings.capture) if said else None
    no_scale = said.doubt(findings.capture) if said else None
    status, left = _status(review, scale), review.applied(findings, drawn)
    accepted = SCALE_CHANGED if status == SCALE_CHANGED else REVIEWED
    limits = criteria.standard, criteria.unit
    graded = [
        grade(crack, readings, scale, *limits, accepted if vouched else AUTOMATIC)
        for crack, readings, vouched in zip(
            left.cracks,
            readings_on(left.cracks, readings_of(review)),
            review.vouches_for(left.cracks),
            strict=True,
        )
    ]
    possible = [grade(crack, (), scale, *limits, POSSIBLE) for crack in left.possible]
    for lines in (graded, possible):
        lines.sort(key=lambda each: each.urgency, reverse=True)
    verdict, remark, is_assessed = _verdict(findings, review, left, scale, criteria)
    if left.dismissed:
        remark += f"; the review dismissed {counted(left.dismissed, 'possible crack')}"
    if no_scale:
        remark += f"; no scale, as {no_scale}"
    if status == REVIEWED and not all(each.reviewed for each in graded):
        status, remark = NEW_CRACKS, f"{remark}; some of the cracks have not been reviewed"
    if status == REVIEWED and possible:
        status, remark = NEW_CRACKS, f"{remark}; the review did not cover the possible cracks"
    if status == SCALE_CHANGED:
        then = review.reviewed_scale["mm_per_pixel"]
        was = f"{then:.3g} mm a pixel" if then else "none"
        remark += f"; the scale has changed since the review, when it was {was}"
    return Assessment(
        photograph,
        digest,
        findings,
        review,
        drawn,
        scale,
        no_scale,
        status,
        graded,
        possible,
        verdict,
        remark,
        is_assessed,
    )
