"""Photographs whose findings are written down, for tests of what comes after finding."""

from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from PIL.ExifTags import Base

from orangecontrib.cracks.imaging.exif import Capture
from orangecontrib.cracks.measuring.cracks import STATION, Crack
from orangecontrib.cracks.measuring.findings import Findings
from orangecontrib.cracks.measuring.lines import evenly
from orangecontrib.cracks.measuring.quality import Quality
from orangecontrib.cracks.reporting.sheets import image_columns
from orangecontrib.cracks.survey import inspection
from orangecontrib.cracks.survey.assessment import Assessment, Criteria, Photograph
from orangecontrib.cracks.survey.document import Survey
from orangecontrib.cracks.survey.editor import Editor
from orangecontrib.cracks.survey.inspection import reassessed
from orangecontrib.cracks.survey.numbering import numbered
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


def unmeasured(crack):
    stations = crack.stations.copy()
    stations["width"], stations["low"], stations["high"] = 0, 0, np.inf
    return replace(crack, stations=stations)


def joined(*cracks):
    return Crack(np.concatenate([crack.stations for crack in cracks]), 9.0)


def findings_of(cracks, possible=(), **other):
    found = Findings(SHAPE, 9.0, bool(cracks), cracks, Quality(128, 2, 0.5, 600), Capture())
    return replace(found, **{"possible": list(possible), "pixel_hash": "a", **other})


def photo_with(found, review=None, mm_per_pixel=None, criteria=None):
    """`found` is cracks or findings. What the review has drawn is measured exactly as drawn."""
    review = review or Review()
    findings = found if isinstance(found, Findings) else findings_of(found)
    scale = mm_per_pixel and ScaleInput("mm_per_pixel", mm_per_pixel, "ruler")
    drawn = list(map(as_drawn, review.lost(findings)))
    photograph = Photograph("a.png", "a.png", scale=scale)
    return Assessment(photograph, "a", findings, review, drawn, criteria or Criteria())


def row_of(photo):
    return {column.name: column.value(photo) for column in image_columns("mm")}


def after(photo, edit, *given):
    mm_per_pixel = photo.photograph.scale and photo.photograph.scale.value
    return photo_with(photo.findings, edit(photo, *given), mm_per_pixel)


def survey_of(**found):
    """A photograph for each name, with those cracks or findings. It has no files."""
    photos = {}
    for index, (name, cracks) in enumerate(found.items()):
        findings = cracks if isinstance(cracks, Findings) else findings_of(cracks, pixel_hash=name)
        photo = photo_with(numbered(findings, [], [])[0], None, 0.1)
        photos[index] = replace(
            photo, file_hash=name, photograph=replace(photo.photograph, name=name)
        )
    return Survey((), Criteria(), [photo.photograph for photo in photos.values()], photos)


def edited(survey, index, change, *given, by="Ann"):
    """The survey after one edit, as Crack Measure makes it."""
    editor = Editor(survey.reviews)
    editor.use(survey)
    editor.reviewer = by
    editor.edit([index], lambda photo: change(photo, *given))
    return reassessed(survey, survey.photographs, survey.criteria, editor.reviews)


def as_drawn(lines):
    return replace(joined(*(line(*corners) for corners in lines)), score=np.nan, drawn_as=lines)


@pytest.fixture
def exact_traces(monkeypatch):
    """Traces are measured exactly as drawn, with no photograph."""
    monkeypatch.setattr(inspection, "content_of", lambda *_: b"")
    monkeypatch.setattr(inspection.Source, "result", lambda _, job, __: as_drawn(job._lines))


def retag(path):
    """As a photo manager does: the tags change, and the compressed picture does not."""
    exif = Image.Exif()
    exif[Base.Rating] = 5
    content, tags = path.read_bytes(), exif.tobytes()
    path.write_bytes(content[:2] + b"\xff\xe1" + (len(tags) + 2).to_bytes(2) + tags + content[2:])
