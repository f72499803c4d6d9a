"""One photograph of a survey: its findings, scale, limits and review together."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..measuring.cracks import Crack
from ..measuring.findings import Findings, lattice_points
from ..wording import counted
from .gauges import readings_of, readings_on
from .grading import (
    AUTOMATIC,
    DISPUTED,
    NEW_CRACKS,
    POSSIBLE,
    REVIEWED,
    SCALE_CHANGED,
    THIN,
    Graded,
    grade,
)
from .mapping import Scale, scale_from
from .review import Review
from .scales import ScaleInput
from .standards import STANDARDS, USUAL_STANDARD, Standard, length_text
from .verdicts import VERDICT_TEXTS, Verdict, share_excluded, verdict_of

SAME_SCALE = 1e-3  # as a share


@dataclass(frozen=True)
class Criteria:
    """The limits on width, and the unit ("mm" or "in") in which results are given."""

    standard: Standard = STANDARDS[USUAL_STANDARD]
    unit: str = "mm"


@dataclass(frozen=True)
class Photograph:
    """An image to inspect, and what came with it."""

    name: str
    path: str
    element: str = ""
    scale: ScaleInput | None = None


class _Result(NamedTuple):
    status: str
    cracks: list[Graded]
    possible: list[Graded]
    verdict: Verdict


@dataclass(frozen=True, eq=False)
class Assessment:
    """Its results are worked out when first asked for, so that a large survey opens quickly."""

    photograph: Photograph
    file_hash: str  # of the file's bytes, which is quicker to check than its pixels
    findings: Findings
    review: Review
    drawn: Sequence[Crack]  # the cracks of `review.lost`, measured
    criteria: Criteria

    @property
    def hash(self) -> str:
        """The hash of its pixels, by which a survey knows the photograph."""
        return self.findings.pixel_hash

    @cached_property
    def _scale_or_reason(self) -> Scale | str | None:
        given = self.review.scale_input or self.photograph.scale
        return scale_from(given, self.findings.capture, self.findings.shape) if given else None

    @property
    def scale(self) -> Scale | None:
        """The review's scale, or else the photograph's; None if neither applies."""
        return scale if isinstance(scale := self._scale_or_reason, Scale) else None

    @property
    def no_scale(self) -> str | None:
        """Why the scale that was given does not apply, if it does not."""
        return reason if isinstance(reason := self._scale_or_reason, str) else None

    @property
    def scale_record(self) -> dict[str, float | None]:
        """What a review keeps of the scale, in order to notice a change."""
        if self.scale is None or self.scale.is_uniform:
            return {"mm_per_pixel": self.scale.mm_per_pixel if self.scale else None}
        return {"mm_per_pixel": self.scale.mm_per_pixel, "coarsest": self.scale.coarsest}

    @property
    def status(self) -> str:
        """How far it has been reviewed: one of the statuses in `grading`."""
        return self._result.status

    @property
    def cracks(self) -> list[Graded]:
        """The cracks, the worst first."""
        return self._result.cracks

    @property
    def possible(self) -> list[Graded]:
        """The possible cracks that are still open, graded as if they were cracks."""
        return self._result.possible

    @property
    def lines(self) -> list[Graded]:
        """The cracks, then the possible ones."""
        return self.cracks + self.possible

    @property
    def verdict(self) -> str:
        """One of `verdicts.VERDICTS`."""
        return self._result.verdict.name

    @property
    def verdict_text(self) -> str:
        return VERDICT_TEXTS[self.verdict]

    @property
    def remark(self) -> str:
        """The verdict explained, such as "2 cracks" or "too dark"."""
        return self._result.verdict.remark

    @property
    def is_assessed(self) -> bool:
        """Whether its count of cracks means something, even if that is zero."""
        return self._result.verdict.is_assessed

    def with_note(self, review: Review) -> "Assessment":
        """The same with a review that differs in no crack or scale. Nothing is graded again."""
        noted = replace(self, review=review)
        vars(noted)["_result"] = self._result
        return noted

    def _review_status(self) -> str:
        if self.review.disagreements:
            return DISPUTED
        if not self.review.reviewed:
            return AUTOMATIC
        now = self.scale_record
        then = self.review.reviewed_scale or now
        same = (
            math.isclose(then.get(key) or 0, now.get(key) or 0, rel_tol=SAME_SCALE)
            for key in now | then
        )
        return REVIEWED if all(same) else SCALE_CHANGED

    @cached_property
    def _result(self) -> _Result:
        review, status = self.review, self._review_status()
        left = review.applied(self.findings, self.drawn)
        accepted = status if status in (SCALE_CHANGED, DISPUTED) else REVIEWED
        limits = self.scale, self.criteria.standard, self.criteria.unit
        cracks = [
            grade(crack, readings, *limits, accepted if vouched else AUTOMATIC)
            for crack, readings, vouched in zip(
                left.cracks,
                readings_on(left.cracks, readings_of(review)),
                review.vouches_for(left.cracks),
                strict=True,
            )
        ]
        possible = [grade(crack, (), *limits, POSSIBLE) for crack in left.possible]
        for lines in (cracks, possible):
            lines.sort(key=lambda each: each.urgency, reverse=True)
        verdict = verdict_of(self.findings, review, left, *limits)
        remarks = [verdict.remark]
        if left.dismissed:
            remarks.append(f"the review dismissed {counted(left.dismissed, 'possible crack')}")
        if self.no_scale:
            remarks.append(f"no scale, as {self.no_scale}")
        if status == REVIEWED and not all(each.reviewed for each in cracks):
            status = NEW_CRACKS
            remarks.append("some of the cracks have not been reviewed")
        if status == REVIEWED and possible:
            status = NEW_CRACKS
            remarks.append("the review did not cover the possible cracks")
        if status == SCALE_CHANGED:
            then = review.reviewed_scale.get("mm_per_pixel")
            was = f"{then:.3g} mm a pixel" if then else "none"
            remarks.append(f"the scale has changed since the review, when it was {was}")
        remarks += review.disagreements
        return _Result(status, cracks, possible, verdict._replace(remark="; ".join(remarks)))

    def _size_text(self, size: float, unit: str, digits: int = 2) -> str:
        """`size` is in millimetres if the photograph has a scale, and otherwise in pixels."""
        if self.scale is None:
            return f"{size:.0f} px" if size >= 10 else f"{size:.1f} px"
        return length_text(size, unit, digits)

    def _measured_text(self, crack: Crack, unit: str) -> str:
        if not crack.is_measurable:
            return "not measurable"
        sized = self.scale.on_surface(crack) if self.scale else crack
        if crack.max_width < THIN:
            return f"under {self._size_text(sized.width_range[1], unit)}"
        return self._size_text(sized.max_width, unit)

    def width_text(self, graded: Graded, unit: str) -> str:
        """A crack's greatest width in words, such as "0.4 mm (gauge)" or "under 2.1 px"."""
        if graded.gauge is None:
            return self._measured_text(graded.crack, unit)
        read = length_text(graded.gauge, unit, 3)
        if graded.ungauged is None or graded.high == graded.gauge:
            return f"{read} (gauge)"
        return f"{self._measured_text(graded.ungauged, unit)}; in part {read} (gauge)"

    def size_texts(self, graded: Graded, unit: str) -> tuple[str, str, str]:
        """A crack's greatest width, length and direction, in words."""
        length = self._size_text((graded.surface or graded.crack).length, unit, 3)
        return self.width_text(graded, unit), length, f"{graded.crack.orientation:.0f}°"

    @property
    def area(self) -> float:
        """The number of pixels that were inspected."""
        holding_data = math.prod(self.findings.shape) * self.findings.quality.covered
        return holding_data * (1 - share_excluded(self.findings, self.review))

    @property
    def surface_area(self) -> float | None:
        """The square millimetres that were inspected; None without a scale."""
        if self.scale is None or self.scale.is_uniform:
            return self.area * self.scale.mm_per_pixel**2 if self.scale else None
        points = self.findings.surface
        points = lattice_points(self.findings.shape) if points is None else points
        areas = self.scale.pixel_areas(points[self.review.outside(points)])
        return self.area * float(np.mean(areas)) if len(areas) else 0.0

    @property
    def widest(self) -> Graded | None:
        """The widest crack: in millimetres, unless the widest in pixels has no such width."""
        known = [g for g in self.cracks if g.width or g.crack.is_measurable]
        in_pixels = max(known, key=lambda graded: graded.crack.max_width, default=None)
        if in_pixels is None or in_pixels.width is None:
            return in_pixels
        return max(known, key=lambda graded: graded.width or 0)

    @property
    def urgency(self) -> tuple[float, ...]:
        """A sort key that is greatest for the photograph to look at first."""
        worst = self.lines[0].urgency if self.lines else ()
        return -list(VERDICT_TEXTS).index(self.verdict), *worst
