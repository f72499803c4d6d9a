"""Carrying a review's rejections to the other photographs that show the same lines."""

from dataclasses import replace
from typing import Any

import numpy as np

from ..survey.grading import AUTOMATIC, POSSIBLE
from ..survey.mosaics import Mosaic, Photos
from ..survey.outlines import outline, unmeasured
from ..survey.review import Review
from ..survey.whole_cracks import partners


def with_shared_rejections(mosaic: Mosaic, photos: Photos) -> dict[str, dict[str, Any]]:
    """The reviews' literals that change, by pixel hash. What anyone has accepted stays."""
    reviews: dict[str, Review] = {}
    if not any(photos[index].review.refused for index in mosaic.placements):
        return {}
    for way in mosaic.ways(photos, list(mosaic.placements)):
        photo, reviewed = photos[way.first], photos[way.second]
        if not (refused := reviewed.review.refused) or photo.review.reviewed:
            continue
        open_lines = [g.crack for g in photo.lines if g.status in (AUTOMATIC, POSSIBLE)]
        # A stretch that lies nearer to a line that was kept is that line's.
        there = [unmeasured(refused), *(graded.crack for graded in reviewed.lines)]
        lines = [
            line
            for number, other, along in partners(open_lines, there, way)
            if other == 0
            for line in outline(open_lines[number].only(along))
            if np.ptp(line, axis=0).any()
        ]
        if lines:
            review = reviews.get(photo.hash, photo.review)
            reviewers = reviewed.review.reviewers | review.reviewers
            reviews[photo.hash] = replace(
                review, rejected=review.rejected + lines, reviewers=reviewers
            )
    return {key: review.literal() for key, review in reviews.items()}
