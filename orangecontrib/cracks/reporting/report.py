"""One self-contained, printable page."""

import base64
from collections import Counter
from collections.abc import Callable
from importlib.resources import files
from typing import TypeVar

import jinja2
from PIL import Image

from ..errors import UnreadableImage
from ..files import PathLike, replacing
from ..imaging.reading import decode
from ..progress import Progress, Step, silent
from ..survey.assessment import Assessment
from ..survey.document import Survey
from ..survey.grading import AUTOMATIC, DISPUTED, NEW_CRACKS, REVIEWED, SCALE_CHANGED
from ..survey.locating import content_of
from ..survey.merging import disagreements_in
from ..survey.standards import POSSIBLE_COLOUR
from ..survey.verdicts import CANNOT_ASSESS, NONE_FOUND, POSSIBLE_CRACK
from .pictures import close_up, jpeg_within, overview
from .sheets import reviewers_text

PICTURE_BYTES = 16_500_000  # in all; the page spells them a third longer
MOST_BYTES_EACH, MOST_PICTURED = 330_000, 600
CRACKS_LISTED = 8
K = TypeVar("K")


def _pictures(photo: Assessment, content: bytes, budget: float) -> list[str]:
    image = Image.fromarray(decode(content))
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


def write_page(survey: Survey, target: PathLike, progress: Progress = silent) -> dict[int, str]:
    """Writes the report as HTML. Gives `survey.missing`, with any that went missing since."""
    missing, places = dict(survey.missing), {photo: n for n, photo in survey.assessed.items()}
    photos = sorted(survey.assessed.values(), key=lambda photo: photo.urgency, reverse=True)
    cracked = [photo for photo in photos if photo.cracks]
    doubtful = [photo for photo in photos if photo.verdict == POSSIBLE_CRACK]
    pictured, pictures = (cracked + doubtful)[:MOST_PICTURED], {}
    for number, photo in enumerate(pictured):
        progress(Step(number / len(pictured), "Drawing the report's pictures"))
        budget = min(PICTURE_BYTES / len(pictured), MOST_BYTES_EACH)
        try:
            pictures[photo] = _pictures(photo, content_of(survey, places[photo]), budget)
        except UnreadableImage as error:
            missing[places[photo]] = str(error)
    parts = {
        status: _by_element([photo for photo in cracked if photo.status == status])
        for status in (REVIEWED, DISPUTED, NEW_CRACKS, SCALE_CHANGED, AUTOMATIC)
    }
    sections = *parts.values(), (doubtful_groups := _by_element(doubtful))
    in_order = (photo for part in sections for group in part.values() for photo in group)
    unassessed = [
        (p.photograph.name, ". ".join(filter(None, (p.remark, p.review.note))))
        for p in photos
        if p.verdict == CANNOT_ASSESS
    ]
    unassessed += [(survey.photographs[s.index].name, s.reason) for s in survey.skipped]
    bands = _grouped(cracked, lambda photo: photo.cracks[0].band)
    template = jinja2.Template(
        files(__package__).joinpath("report.html").read_text("utf-8"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    page = template.generate(
        heading=survey.heading,
        survey=survey,
        unit=survey.criteria.unit,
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
        missing=sorted((survey.photographs[n].name, reason) for n, reason in missing.items()),
        disagreements=disagreements_in(survey),
        reviewers=reviewers_text,
        most_pictured=MOST_PICTURED,
    )
    with (
        replacing(target) as scratch,
        scratch.open("w", encoding="utf-8", errors="replace") as file,
    ):
        file.writelines(page)
    return missing
