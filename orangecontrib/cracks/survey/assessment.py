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
    Graded,
    grade,
)
from .hiding import Shortest, shown_and_hidden
from .mapping import Scale, scale_found, scale_from
from .notes import Defect, Said, said_in, subjects_of
from .numbering import number_of
from .other_defects import OtherDefect
from .polygons import closed
from .review import Note, Outcome, Review
from .scales import ScaleInput
from .size_texts import size_text, width_text
from .standards import STANDARDS, USUAL_STANDARD, Standard
from .verdicts import VERDICT_TEXTS, Verdict, share_excluded, verdict_of, with_other_defects

SAME_SCALE = 1e-3  # as a share


@dataclass(frozen=True)
class Criteria:
    """The limits on width, the unit ("mm" or "in") of results, and the shortest crack to list."""

    standard: Standard = STANDARDS[USUAL_STANDARD]
    unit: str = "mm"
    shortest: Shortest | None = None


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
    hidden: list[Graded]
    other_defects: list[OtherDefect]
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
    borrowed: Scale | None = None  # from another photograph of its mosaic

    @property
    def hash(self) -> str:
        """The hash of its pixels, by which a survey knows the photograph."""
        return self.findings.pixel_hash

    @cached_property
    def _own_scale(self) -> Scale | str | None:
        """The scale that needs no other photograph, or else why what there is does not apply."""
        found, given = self.findings, self.review.scale_input or self.photograph.scale
        scale = scale_from(given, found.capture, found.shape) if given else None
        if isinstance(scale, Scale) or self.review.is_unscaled or not found.scale:
            return scale
        held = scale_found(found.scale, found.shape)
        return held if isinstance(held, Scale) else scale or held

    @property
    def own_scale(self) -> Scale | None:
        """The review's scale, or else the one given, or else a scale card's or a GeoTIFF's."""
        return scale if isinstance(scale := self._own_scale, Scale) else None

    @property
    def scale(self) -> Scale | None:
        """Its own scale, or else the one that it has from a mosaic; None if it has neither."""
        return self.own_scale or self.borrowed

    @property
    def no_scale(self) -> str | None:
        """Why it has no scale although there was one to try, if that is so."""
        return why if isinstance(why := self._own_scale, str) and not self.borrowed else None

    @property
    def scale_record(self) -> dict[str, float | None]:
        """What a review keeps of the photograph's own scale, in order to notice a change."""
        if (scale := self.own_scale) is None or scale.is_uniform:
            return {"mm_per_pixel": scale.mm_per_pixel if scale else None}
        return {"mm_per_pixel": scale.mm_per_pixel, "coarsest": scale.coarsest}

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
    def hidden(self) -> list[Graded]:
        """The cracks and possible cracks that are too short to list. They are not in `lines`."""
        return self._result.hidden

    @property
    def other_defects(self) -> list[OtherDefect]:
        """The defects that the user has outlined, in the order of their numbers."""
        return self._result.other_defects

    @property
    def defects(self) -> list[Defect]:
        """All that is listed: `lines`, then `other_defects`."""
        return [*self.lines, *self.other_defects]

    @cached_property
    def notes(self) -> dict[Defect | None, list[Note]]:
        """The review's notes by their defect. Under None are those whose defect is gone."""
        grouped: dict[Defect | None, list[Note]] = {}
        if notes := self.review.defect_notes:
            subjects = subjects_of(notes, self.lines, self.other_defects)
            for subject, note in zip(subjects, notes, strict=True):
                grouped.setdefault(subject, []).append(note)
        return grouped

    def said_of(self, defect: Defect | None) -> Said:
        """The note and urgent mark of one of `defects`, or with None the photograph's own.

        A note whose defect is gone, as under an excluded region, passes to the photograph.
        """
        said = said_in(self.notes.get(defect, []))
        if defect is not None:
            return said
        text = "\n".join(filter(None, (self.review.note, said.text)))
        return Said(text, self.review.urgent or said.is_urgent)

    @property
    def is_urgent(self) -> bool:
        """Whether the photograph or any of its defects is marked urgent."""
        return self.review.urgent or said_in(self.review.defect_notes).is_urgent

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
        noted = subjects_of(review.defect_notes, cracks + possible, ())
        shown, hidden = shown_and_hidden(cracks + possible, self.criteria.shortest, noted)
        cracks, possible = ([g for g in lines if g in shown] for lines in (cracks, possible))
        listed = Outcome([g.crack for g in cracks], [g.crack for g in possible], left.dismissed)
        others = self._other_defects()
        verdict = verdict_of(self.findings, review, listed, *limits)
        verdict = with_other_defects(verdict, [other.kind for other in others])
        remarks = [verdict.remark]
        if hidden:
            remarks.append(self._hidden_text(hidden))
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
        verdict = verdict._replace(remark="; ".join(remarks))
        return _Result(status, cracks, possible, hidden, others, verdict)

    def _other_defects(self) -> list[OtherDefect]:
        anchors = self.review.defects
        defects = (
            OtherDefect.of(each, number_of([closed(each["corners"])], anchors), self.scale)
            for each in self.review.other_defects
        )
        return sorted(defects, key=lambda defect: defect.number)

    def _hidden_text(self, hidden: Sequence[Graded]) -> str:
        cracks, unit = [g for g in hidden if g.status != POSSIBLE], self.criteria.unit
        parts = []
        if cracks:
            length = size_text(sum(graded.length for graded in cracks), self.scale, unit, 3)
            worst = self.width_text(cracks[0], unit)
            parts.append(f"{counted(len(cracks), 'crack')} ({length} in all, the widest {worst})")
        if possible := len(hidden) - len(cracks):
            parts.append(counted(possible, "possible crack"))
        return f"hidden as shorter than {self.criteria.shortest}: {' and '.join(parts)}"

    def width_text(self, graded: Graded, unit: str) -> str:
        """A crack's greatest width in words, such as "0.4 mm (gauge)" or "under 2.1 px"."""
        return width_text(graded, self.scale, unit)

    def size_texts(self, graded: Graded, unit: str) -> tuple[str, str, str]:
        """A crack's greatest width, length and direction, in words."""
        length = size_text(graded.length, self.scale, unit, 3)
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
