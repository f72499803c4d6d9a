"""Which photographs to review first, so that a few reviews teach most."""

from ..survey.assessment import Assessment
from ..survey.document import Survey

SURE = 4.0  # thresholds; a line with this score is seldom wrong


def doubt_in(photo: Assessment, threshold: float) -> float:
    """The length of its lines in pixels, each weighted by how likely it is to be misjudged."""
    found = photo.findings
    cracks = (c.length * min(SURE * threshold / max(c.score, 1e-9), 1) ** 2 for c in found.cracks)
    return sum(cracks) + sum(line.length for line in found.possible)


def suggested(survey: Survey) -> list[int]:
    """The places of the unreviewed photographs, the most doubtful first."""
    threshold = survey.detectors[0].threshold if survey.detectors else 1
    doubts = {
        index: doubt_in(photo, threshold)
        for index, photo in survey.assessed.items()
        if not photo.review.reviewed and index not in survey.missing
    }
    return sorted(doubts, key=lambda index: -doubts[index])
