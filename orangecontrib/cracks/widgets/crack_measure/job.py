"""Crack Measure's work in the background: from its inputs and settings to its outputs."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

from Orange.data import Table

from ...adapters import measures, tables
from ...detection.detector import Detector
from ...progress import Progress, Step, part, silent
from ...survey.assessment import Assessment, Criteria, Photograph
from ...survey.document import Survey
from ...survey.hiding import Shortest
from ...survey.inspection import inspect, reassessed
from ...survey.standards import STANDARDS, own_standard
from .workflow_reviews import WorkflowReviews

LEAST_PAUSE = 1.0  # seconds between two showings of new photographs
PAUSE_FACTOR = 10  # the pause is at least this many times as long as the last showing took


@dataclass(frozen=True, eq=False)
class Request:
    source: Survey | tuple[Table, Detector]  # a saved survey, or photographs to inspect
    shown: Survey | None  # what the last job made of the same source
    held: WorkflowReviews
    rule: measures.ScaleRule | None
    element: str | None  # the column of elements
    standard: str  # a name in STANDARDS, or else `limits` apply
    limits: str
    limits_unit: str
    unit: str
    shortest: Shortest | None

    @property
    def criteria(self) -> Criteria:
        limits = self.limits.replace(";", " ").replace(", ", " ").split()
        standard = STANDARDS.get(self.standard) or own_standard(limits, self.limits_unit)
        return Criteria(standard, self.unit, self.shortest)

    @property
    def photographs(self) -> list[Photograph]:
        if isinstance(self.source, Survey):
            return measures.rescaled(self.source, self.rule)
        return measures.photographs_of(self.source[0], self.rule, self.element)


@dataclass(eq=False)
class Feed:
    """The widget's link to an inspection under way, which an edit must not start again."""

    request: Request  # the widget replaces it whenever a setting or a review changes
    show: Callable[["Feed", Survey], None]  # the worker hands it the photographs measured so far


class Result(NamedTuple):
    request: Request  # the one that it answers
    survey: Survey
    cracks: Table | None
    other_defects: Table | None
    images: Table | None
    skipped: Table | None
    held: WorkflowReviews


class _Inspection:
    """Inspects, and meanwhile keeps the measured photographs up to date with the feed."""

    def __init__(self, feed: Feed, progress: Progress) -> None:
        self._feed, self._progress, self._request = feed, progress, feed.request
        self._so_far = Survey((), self._request.criteria, self._request.photographs, {})
        self._new: dict[int, Assessment] = {}
        self._due = 0.0

    def _step(self, step: Step) -> None:
        self._progress(step)
        request, start, survey = self._feed.request, time.monotonic(), self._so_far
        is_edited = request is not self._request and bool(survey.assessed)
        if not (is_edited or (self._new and start >= self._due)):
            return
        photographs = survey.photographs if request is self._request else request.photographs
        survey = replace(survey, assessed={**survey.assessed, **self._new})
        reviews = request.held.fitted_to(survey).reviews
        survey = reassessed(survey, photographs, request.criteria, reviews)
        survey.grade_all(silent)
        self._so_far, self._request, self._new = survey, request, {}
        self._feed.show(self._feed, survey)
        self._due = start + max(LEAST_PAUSE, PAUSE_FACTOR * (time.monotonic() - start))

    def _take(self, index: int, photo: Assessment) -> None:
        self._new[index] = photo

    def survey(self, detector: Detector) -> Survey:
        given = self._so_far.photographs, self._so_far.criteria
        whole = inspect(detector, *given, progress=self._step, on_measured=self._take)
        assessed = {**whole.assessed, **self._so_far.assessed}
        return replace(whole, assessed=assessed, missing=self._so_far.missing)


def measure(feed: Feed, progress: Progress) -> Result:
    """The survey under the feed's settings and reviews, and its tables."""
    source, survey = feed.request.source, feed.request.shown
    data, detector = (
        (measures.photograph_table(source), None) if isinstance(source, Survey) else source
    )
    is_fresh = survey is None
    if isinstance(source, Survey):
        survey = survey or source
    elif survey is None:
        survey = _Inspection(feed, part(progress, 0, 0.9)).survey(source[1])
    request = feed.request
    held = request.held.fitted_to(survey) if is_fresh else request.held
    if is_fresh and survey is source:
        held = held.with_those_of(survey)
    given = request.photographs, request.criteria, held.reviews
    survey = reassessed(survey, *given, part(progress, 0.9, 0.95))
    survey.grade_all(part(progress, 0.95, 1))
    return Result(
        request,
        survey,
        measures.crack_table(data, survey),
        measures.other_defect_table(data, survey),
        measures.image_table(data, survey, detector),
        tables.skipped_table(data, survey.skipped),
        held,
    )
