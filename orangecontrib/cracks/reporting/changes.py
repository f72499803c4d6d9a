"""The changes between two surveys, as a table and as a page."""

import base64
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from ..changes.comparing import GROWN, Change, Changes
from ..changes.counterparts import Row
from ..changes.judging import LONGER, NEW, NOT_FOUND, NOT_SEEN, UNCHANGED, WIDER, Growth
from ..changes.views import pair_of, surveys_of
from ..errors import UnreadableImage
from ..files import PathLike, write_csv
from ..progress import Progress, Step, part, silent
from ..survey.assessment import Photograph
from ..survey.document import Survey
from ..survey.size_texts import size_text
from ..survey.standards import MM_IN, length_text
from .export import export
from .pages import write_html
from .pictures import jpeg_within
from .sheets import Column, rounded

TABLE, PAGE = "changes.csv", "changes.html"
# Okabe and Ito's colours.
COLOURS = {WIDER: "#D55E00", NEW: "#CC79A7", LONGER: "#E69F00", NOT_FOUND: "#0072B2"}
COLOURS |= {NOT_SEEN: "#999999", UNCHANGED: "#009E73"}
MOST_PICTURED, PICTURE_BYTES = 100, 70_000
SIDE, MARGIN = 640, 120  # pixels: a picture's greatest side, and the concrete around the growth


def _growth_columns(name: str, unit: str) -> list[Column]:
    def value(in_pixels: bool, errors: int) -> Callable[[Change], float | None]:
        def of(change: Change) -> float | None:
            growth: Growth = getattr(change, name)
            if amount := growth.pixels if in_pixels else growth.millimetres:
                return (amount.value + errors * amount.error) / (1 if in_pixels else MM_IN[unit])
            return None

        return of

    return [
        Column(f"{name}_by{end}_{suffix}", "number", value(suffix == "px", errors))
        for suffix in (unit, "px")
        for end, errors in (("", 0), ("_low", -1), ("_high", 1))
    ]


def change_columns(changes: Changes) -> list[Column]:
    """The changes' table. Each column's `value` takes a change."""
    unit = changes.later.criteria.unit

    def photograph(change: Change) -> Photograph:
        return surveys_of(changes, change)[0].photographs[change.row.photo]

    def size(visit: str, name: str) -> Callable[[Change], float | None]:
        def of(change: Change) -> float | None:
            row: Row | None = getattr(change, visit)
            value = getattr(row.graded, name) if row and row.graded.surface else None
            return None if value is None else value / MM_IN[unit]

        return of

    names = [each.name for each in changes.earlier.photographs]
    return [
        Column("image", "text", lambda c: photograph(c).name),
        Column("crack", "number", lambda c: c.row.graded.number),
        Column("change", "category", lambda c: c.change),
        Column("listed_in", "category", lambda c: "later" if c.later else "earlier"),
        Column("earlier_image", "text", lambda c: c.earlier and names[c.earlier.photo]),
        Column("earlier_crack", "number", lambda c: c.earlier and c.earlier.graded.number),
        *_growth_columns("longer", unit),
        *_growth_columns("wider", unit),
        Column(f"length_{unit}", "number", size("later", "length")),
        Column(f"earlier_length_{unit}", "number", size("earlier", "length")),
        Column(f"max_width_{unit}", "number", size("later", "width")),
        Column(f"earlier_max_width_{unit}", "number", size("earlier", "width")),
        Column("element", "category", lambda c: photograph(c).element or None),
        Column("remark", "text", lambda c: "; ".join(c.remarks) or None),
    ]


def growth_text(growth: Growth, unit: str) -> str:
    """An increase with its error, such as "0.2 mm ± 0.07 mm"; empty unless it is certain."""
    if growth and growth.millimetres:
        return " ± ".join(length_text(size, unit) for size in growth.millimetres)
    if growth and growth.pixels:
        return " ± ".join(size_text(size, None, unit) for size in growth.pixels)
    return ""


def row_name(survey: Survey, row: Row | None) -> str:
    """A crack's photograph and number, such as "pier/a.jpg #2"; empty if there is no row."""
    return f"{survey.photographs[row.photo].name} #{row.graded.number}" if row else ""


def _pictures(changes: Changes, change: Change) -> list[str]:
    """The earlier and the later view of what has grown, and the later one with that marked."""
    crack = change.stretch.crack
    crack = crack.only(change.grown) if change.grown.any() else crack
    size = surveys_of(changes, change)[0].assessed[change.stretch.photo].findings.shape[::-1]
    ends = crack.points.min(0) - MARGIN, crack.points.max(0) + MARGIN
    box = np.clip(ends, 0, size).astype(int)
    pair = pair_of(changes, change, tuple(box.ravel().tolist()))
    if pair.earlier is None or pair.later is None:
        return []
    pictures = [Image.fromarray(pixels) for pixels in (pair.earlier, pair.later, pair.later)]
    for picture in pictures:
        picture.thumbnail((SIDE, SIDE))
    pictures[2], zoom = pictures[2].copy(), pictures[2].width / pair.later.shape[1]
    for line in crack.lines:
        points = ((line - box[0]) * zoom).ravel().tolist()
        ImageDraw.Draw(pictures[2]).line(points, COLOURS[change.change], 3)
    return [base64.b64encode(jpeg_within(each, PICTURE_BYTES)).decode() for each in pictures]


def write_changes(changes: Changes, folder: PathLike, progress: Progress = silent) -> None:
    """Writes changes.csv and changes.html."""
    columns = change_columns(changes)
    rows = ([rounded(column.value(each)) for column in columns] for each in changes.cracks)
    write_csv(Path(folder, TABLE), [column.name for column in columns], rows)
    grown, pictures = [each for each in changes.cracks if each.change in GROWN], {}
    for number, change in enumerate(pictured := grown[:MOST_PICTURED]):
        progress(Step(number / len(pictured), "Drawing the changes"))
        with suppress(UnreadableImage):
            pictures[change] = _pictures(changes, change)
    write_html(
        PAGE,
        Path(folder, PAGE),
        changes=changes,
        grown=grown,
        pictures=pictures,
        colours=COLOURS,
        unit=changes.later.criteria.unit,
        growth_text=growth_text,
        row_name=row_name,
    )


def export_changes(changes: Changes, folder: PathLike, progress: Progress = silent) -> None:
    """Writes changes.csv and changes.html, and exports the later survey with its new numbers."""
    export(changes.later, folder, part(progress, 0, 0.6))
    write_changes(changes, folder, part(progress, 0.6, 1))
