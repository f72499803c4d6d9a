"""One self-contained, printable page."""

import base64
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from importlib.metadata import version
from importlib.resources import files
from typing import TypeVar

import jinja2
from PIL import Image

from ..files import PathLike, replacing
from ..imaging.reading import decode
from ..progress import Progress, Step, silent
from ..survey.assessment import CANNOT_ASSESS, NONE_FOUND, POSSIBLE_CRACK, Assessment
from ..survey.grading import AUTOMATIC, NEW_CRACKS, REVIEWED, SCALE_CHANGED
from ..survey.inspection import Inspection, unchanged_content
from ..survey.standards import POSSIBLE_COLOUR
from .pictures import close_up, jpeg_within, overview

PICTURE_BYTES = 16_500_000  # in all; the page spells them a third longer
MOST_BYTES_EACH, MOST_PICTURED = 330_000, 600
CRACKS_LISTED = 8
K = TypeVar("K")


@dataclass(frozen=True)
class Heading:
    structure: str = ""
    inspector: str = ""
    date: str = ""


def _pictures(photo: Assessment, budget: float) -> list[str]:
    image = Image.fromarray(decode(unchanged_content(photo.photograph, photo.hash)))
    side = int(min(max(3.4 * budget**0.5, 480), 1400, max(*image.size, 480)))
    detail = jpeg_within(close_up(image, photo), budget * 0.3) if photo.lines else b""
    whole = jpeg_within(overview(image, photo, side, CRACKS_LISTED), budget - len(detail))
    return [base64.b64encode(picture).decode() for picture in (whole, detail)]


def _grouped(photos: list[Assessment], key: Callable[[Assessment], K]) -> dict[K, list[Assessment]]:
    """Groups come in the order of their worst photographs."""
    groups: dict[K, list[Assessment]] = {}
    for photo in photos:
        groups.setdefault(key(photo), []).append(photo)
    return groups


def _by_element(photos: list[Assessment]) -> dict[str, list[Assessment]]:
    return _grouped(photos, lambda photo: photo.photograph.element)


def write_report(
    inspection: Inspection, heading: Heading, target: PathLike, progress: Progress = silent
) -> None:
    photos = sorted(inspection.assessed.values(), key=lambda photo: photo.urgency, reverse=True)
    cracked = [photo for photo in photos if photo.cracks]
    doubtful = [photo for photo in photos if photo.verdict == POSSIBLE_CRACK]
    pictured, pictures = (cracked + doubtful)[:MOST_PICTURED], {}
    for number, photo in enumerate(pictured):
        progress(Step(number / len(pictured), "Drawing the report's pictures"))
        pictures[photo] = _pictures(photo, min(PICTURE_BYTES / len(pictured), MOST_BYTES_EACH))
    parts = {
        status: _by_element([photo for photo in cracked if photo.status == status])
        for status in (REVIEWED, NEW_CRACKS, SCALE_CHANGED, AUTOMATIC)
    }
    sections = *parts.values(), (doubtful_groups := _by_element(doubtful))
    in_order = (photo for part in sections for group in part.values() for photo in group)
    unassessed = [
        (p.photograph.name, ". ".join(filter(None, (p.remark, p.review.note))))
        for p in photos
        if p.verdict == CANNOT_ASSESS
    ]
    unassessed += [(inspection.photographs[s.index].name, s.reason) for s in inspection.skipped]
    bands = _grouped(cracked, lambda photo: photo.cracks[0].band)
    template = jinja2.Template(
        files(__package__).joinpath("report.html").read_text("utf-8"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    page = template.generate(
        heading=heading,
        inspection=inspection,
        unit=inspection.criteria.unit,
        cracked=cracked,
        doubtful=doubtful,
        doubtful_groups=doubtful_groups,
        possible_colour=POSSIBLE_COLOUR,
        reviewed={photo for photo in photos if photo.status == REVIEWED},
        parts=parts,
        numbers={photo: number for number, photo in enumerate(in_order, 1)},
        pictures=pictures,
        listed=CRACKS_LISTED,
        bands=bands,
        elements=_by_element(photos),
        clean=[photo for photo in photos if photo.verdict == NONE_FOUND],
        unassessed=sorted(unassessed),
        scales=Counter(photo.scale.source if photo.scale else "" for photo in photos),
        version=version("Orange3-Cracks"),
    )
    with (
        replacing(target) as scratch,
        scratch.open("w", encoding="utf-8", errors="replace") as file,
    ):
        file.writelines(page)
