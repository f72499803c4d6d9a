"""Lessons from the reviewed photographs of a survey."""

from functools import partial

import numpy as np
from PIL import Image, ImageDraw

from ..reporting.masks import mask_of
from ..survey.assessment import Assessment
from ..survey.document import Survey
from ..survey.locating import content_of
from ..survey.outlines import points_along
from .lessons import CRACK, IGNORED, Lesson, Outline, Shape

RIM = 12  # pixels; this much wider than a line that nobody has judged is its ignored band


def is_settled(photo: Assessment) -> bool:
    """Whether it is marked as reviewed, with no disagreement left."""
    return photo.review.reviewed and not photo.review.disagreements


def settled_reviews(survey: Survey) -> dict[str, object]:
    """All that teaches, by each reviewed photograph's hash. Compare two to see a change."""
    photos = (photo for n, photo in survey.assessed.items() if n not in survey.missing)
    return {photo.hash: photo.review.without_notes for photo in photos if is_settled(photo)}


def outline_of(photo: Assessment) -> Outline:
    """What a review says of each pixel.

    Ignored are excluded regions, other defects, and lines that the reviewer has not seen: hidden
    ones, and those that another detector has found since.
    """
    review, shape = photo.review, photo.findings.shape
    labels = Image.new("L", shape[::-1])
    draw = ImageDraw.Draw(labels)
    for other in review.other_defects:
        draw.polygon(np.ravel(other["corners"]).tolist(), IGNORED)
    labels.paste(CRACK, mask=mask_of(photo))
    cracks = [graded.crack for graded in photo.cracks]
    unseen = [c for c, seen in zip(cracks, review.vouches_for(cracks), strict=True) if not seen]
    for crack in (*unseen, *(graded.crack for graded in (*photo.possible, *photo.hidden))):
        for line in crack.lines:
            draw.line(line.ravel().tolist(), IGNORED, round(crack.max_width) + RIM)
    if review.regions:
        labels.paste(IGNORED, mask=review.regions.picture(shape))
    return Outline(np.array(labels), points_along([*review.rejected, *review.cut]))


def _priority(photo: Assessment) -> int:
    """Corrections teach most, and cracks come next."""
    review = photo.review
    return 2 * bool(review.rejected or review.traced or review.cut) + bool(photo.cracks)


def lessons_of(survey: Survey) -> list[Lesson]:
    """A lesson for each reviewed photograph."""

    def outline(photo: Assessment, _shape: Shape) -> Outline:
        return outline_of(photo)

    def read(index: int, _path: str) -> bytes:
        return content_of(survey, index)

    return [
        Lesson(
            photo.photograph.name,
            photo.photograph.path,
            partial(outline, photo),
            partial(read, index),
            priority=_priority(photo),
        )
        for index, photo in survey.assessed.items()
        if is_settled(photo)
    ]
