"""`Survey` as a signal, with the summary that Orange shows in a widget's status bar."""

from orangewidget.utils.signals import PartialSummary, summarize

from ...survey.document import Survey
from .texts import photographs_text

__all__ = ["Survey"]


@summarize.register
def _summary(survey: Survey) -> PartialSummary:
    reviewed = sum(photo.review.reviewed for photo in survey.assessed.values())
    count = len(survey.photographs)
    return PartialSummary(count, f"{photographs_text(count)}, {reviewed} marked as reviewed")
