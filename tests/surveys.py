"""Photographs whose findings are written down, for tests of what comes after finding."""

from dataclasses import replace

import numpy as np

from orangecontrib.cracks.imaging.exif import Capture
from orangecontrib.cracks.survey.assessment import Criteria, Photograph, assess
from orangecontrib.cracks.survey.cracks import STATION, Crack
from orangecontrib.cracks.survey.findings import Findings
from orangecontrib.cracks.survey.measuring import evenly
from orangecontrib.cracks.survey.quality import Quality
from orangecontrib.cracks.survey.review import Review
from orangecontrib.cracks.survey.scales import ScaleInput

SHAPE = 600, 900


def line(*corners, width=3.0):
    points = evenly(np.array(corners, float), 4.5)
    stations = np.zeros(len(points), STATION)
    stations["x"], stations["y"] = points.T
    stations["step"] = np.linalg.norm(np.diff(points, axis=0), axis=1).sum() / len(points)
    stations["width"], stations["low"], stations["high"] = width, width - 0.5, width + 0.5
    return Crack(stations, 9.0)


def joined(*cracks):
    return Crack(np.concatenate([crack.stations for crack in cracks]), 9.0)


def photo_with(cracks, review=None, mm_per_pixel=None, criteria=None):
    """What the review has drawn is measured exactly as drawn."""
    review = review or Review()
    findings = Findings(SHAPE, 9.0, bool(cracks), cracks, Quality(128, 2, 0.5, 600), Capture())
    scale = mm_per_pixel and ScaleInput("mm_per_pixel", mm_per_pixel, "ruler")
    drawn = [
        replace(joined(*(line(*corners) for corners in lines)), score=np.nan, drawn_as=lines)
        for lines in review.lost(cracks)
    ]
    photograph = Photograph("a.png", "a.png", scale=scale)
    return assess(photograph, "a", findings, review, drawn, criteria or Criteria())


def after(photo, edit, *given):
    mm_per_pixel = photo.photograph.scale and photo.photograph.scale.value
    return photo_with(photo.findings.cracks, edit(photo, *given), mm_per_pixel)
