"""One self-contained, printable page."""

import base64
from collections import Counter
from collections.abc import Callable, Iterable
from typing import NamedTuple, TypeVar

from PIL import Image

from ..errors import UnreadableImage
from ..files import PathLike
from ..imaging.reading import decode
from ..progress import Progress, Step, part, silent
from ..survey.assessment import Assessment
from ..survey.document import Survey
from ..survey.grading import AUTOMATIC, DISPUTED, NEW_CRACKS, POSSIBLE, REVIEWED, SCALE_CHANGED
from ..survey.locating import content_of
from ..survey.merging import disagreements_in
from ..survey.mosaics import Mosaic
from ..survey.notes import Said, name_of
from ..survey.other_defects import OTHER_COLOUR, OtherDefect
from ..survey.standards import POSSIBLE_COLOUR
from ..survey.verdicts import CANNOT_ASSESS, NONE_FOUND, OTHER_DEFECT, POSSIBLE_CRACK
from ..survey.whole_cracks import sightings_of
from .mosaics import MOST_NUMBERED, picture_of, total_text, with_cracks
from .pages import write_html
from .pictures import close_up, jpeg_within, overview
from .sheets import reviewers_text

PICTURE_BYTES = 16_500_000  # in all; the page spells them a third longer
MOSAIC_BYTES = 5_000_000  # in all
MOST_BYTES_EACH, MOST_PICTURED = 330_000, 600
CRACKS_LISTED = 8
K = TypeVar("K")
T = TypeVar("T")


def _pictures(photo: Assessment, content: bytes, budget: float) -> list[str]:
    image = Image.fromarray(decode(content))
    side = int(min(max(3.4 * budget**0.5, 480), 1400, max(*image.size, 480)))
    detail = jpeg_within(close_up(image, photo), budget * 0.3) if photo.lines else b""
    whole = jpeg_within(overview(image, photo, side, CRACKS_LISTED), budget - len(detail))
    return [base64.b64encode(picture).decode() for picture in (whole, detail)]


def _grouped(items: Iterable[T], key: Callable[[T], K]) -> dict[K, list[T]]:
    """Groups come in the order of their first items."""
    groups: dict[K, list[T]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


def _by_element(photos: list[Assessment]) -> dict[str, list[Assessment]]:
    return _grouped(photos, lambda photo: photo.photograph.element)


class _Noted(NamedTuple):
    photo: Assessment
    subject: str  # empty for the photograph itself
    said: Said


def _notes(photos: list[Assessment]) -> list[_Noted]:
    """Every note and urgent mark, the urgent ones first."""
    notes = []
    for photo in photos:
        notes.append(_Noted(photo, "", photo.said_of(None)))
        notes += [_Noted(photo, name_of(d), photo.said_of(d)) for d in photo.notes if d]
    return sorted((note for note in notes if note.said), key=lambda note: not note.said.is_urgent)


def _by_kind(photos: list[Assessment]) -> dict[str, list[tuple[Assessment, OtherDefect]]]:
    """The other defects, the largest first. Those that have a scale go before those without."""
    every = [(photo, other) for photo in photos for other in photo.other_defects]
    every.sort(key=lambda pair: (pair[1].surface_area or 0, pair[1].area), reverse=True)
    return _grouped(every, lambda pair: pair[1].kind)


def _mosaic_pictures(survey: Survey, progress: Progress) -> dict[Mosaic, str]:
    pictures, count = {}, len(survey.mosaics)
    for number, mosaic in enumerate(survey.mosaics):
        picture = picture_of(mosaic, survey, part(progress, number / count, (number + 1) / count))
        budget = min(MOSAIC_BYTES / count, 3 * MOST_BYTES_EACH)
        jpeg = jpeg_within(with_cracks(mosaic, survey, picture), budget)
        pictures[mosaic] = base64.b64encode(jpeg).decode()
    return pictures


def write_page(survey: Survey, target: PathLike, progress: Progress = silent) -> dict[int, str]:
    """Writes the report as HTML. Gives `survey.missing`, with any that went missing since."""
    missing, places = dict(survey.missing), {photo: n for n, photo in survey.assessed.items()}
    photos = sorted(survey.assessed.values(), key=lambda photo: photo.urgency, reverse=True)
    cracked = [photo for photo in photos if photo.cracks]
    doubtful = [photo for photo in photos if photo.verdict == POSSIBLE_CRACK]
    damaged = [photo for photo in photos if photo.verdict == OTHER_DEFECT]
    marked = [p for p in photos if p.is_urgent and p.verdict in (NONE_FOUND, CANNOT_ASSESS)]
    findings = sorted(cracked + damaged + marked + doubtful, key=lambda photo: not photo.is_urgent)
    share = 0.3 * bool(survey.mosaics)
    mosaic_pictures = _mosaic_pictures(survey, part(progress, 0, share))
    progress = part(progress, share, 1)
    pictured, pictures = findings[:MOST_PICTURED], {}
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
    other_groups, doubtful_groups = _by_element(damaged + marked), _by_element(doubtful)
    sections = *parts.values(), other_groups, doubtful_groups
    in_order = (photo for groups in sections for group in groups.values() for photo in group)
    unassessed = [
        (p.photograph.name, ". ".join(filter(None, (p.remark, p.said_of(None).text))))
        for p in photos
        if p.verdict == CANNOT_ASSESS
    ]
    unassessed += [(survey.photographs[s.index].name, s.reason) for s in survey.skipped]
    bands = _grouped(cracked, lambda photo: photo.cracks[0].band)
    notes = _notes(photos)
    write_html(
        "report.html",
        target,
        heading=survey.heading,
        survey=survey,
        unit=survey.criteria.unit,
        cracked=cracked,
        doubtful=doubtful,
        doubtful_groups=doubtful_groups,
        damaged=damaged,
        other_groups=other_groups,
        other_kinds=_by_kind(photos),
        other_colour=OTHER_COLOUR,
        notes=notes,
        notes_of=_grouped(notes, lambda note: note.photo),
        hidden=sum(graded.status != POSSIBLE for photo in photos for graded in photo.hidden),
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
        mosaic_pictures=mosaic_pictures,
        mosaic_total=total_text,
        mosaic_listed=MOST_NUMBERED,
        sightings=sightings_of,
    )
    return missing
