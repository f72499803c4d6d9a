"""Crack Measure's work in the background: from its inputs and settings to its outputs."""

from dataclasses import dataclass
from typing import NamedTuple

from Orange.data import Table

from ...adapters import measures, tables
from ...detection.detector import Detector
from ...progress import Progress, part
from ...survey.assessment import Criteria
from ...survey.document import Survey
from ...survey.inspection import inspect, reassessed
from ...survey.standards import STANDARDS, own_standard
from .workflow_reviews import WorkflowReviews


@dataclass(frozen=True)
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

    @property
    def criteria(self) -> Criteria:
        limits = self.limits.replace(";", " ").replace(", ", " ").split()
        standard = STANDARDS.get(self.standard) or own_standard(limits, self.limits_unit)
        return Criteria(standard, self.unit)


class Result(NamedTuple):
    survey: Survey
    cracks: Table | None
    images: Table | None
    skipped: Table | None
    held: WorkflowReviews


def measure(request: Request, progress: Progress) -> Result:
    """The survey under the request's settings and reviews, and its tables."""
    source, survey, held, criteria = request.source, request.shown, request.held, request.criteria
    if isinstance(source, Survey):
        data, detector = measures.photograph_table(source), None
        photographs = measures.rescaled(source, request.rule)
        if survey is None:
            survey, held = source, held.fitted_to(source).with_those_of(source)
    else:
        data, detector = source
        photographs = measures.photographs_of(data, request.rule, request.element)
        if survey is None:
            survey = inspect(detector, photographs, criteria, progress=part(progress, 0, 0.9))
            held = held.fitted_to(survey)
    survey = reassessed(survey, photographs, criteria, held.reviews, part(progress, 0.9, 0.95))
    survey.grade_all(part(progress, 0.95, 1))
    cracks, images = (
        measures.crack_table(data, survey),
        measures.image_table(data, survey, detector),
    )
    return Result(survey, cracks, images, tables.skipped_table(data, survey.skipped), held)
