"""Notes and urgent marks on single defects. They find their defect by its place."""

from collections.abc import Sequence
from typing import NamedTuple

from .grading import POSSIBLE, Graded
from .numbering import anchor_points, best_match, spread
from .other_defects import OtherDefect
from .polygons import closed
from .review import Note

Defect = Graded | OtherDefect


class Said(NamedTuple):
    """All that is noted on a photograph, or on one of its defects."""

    text: str = ""
    is_urgent: bool = False

    def __bool__(self) -> bool:
        return any(self)


def name_of(defect: Defect) -> str:
    """Its kind and number, such as "crack 2", "possible crack P3" or "spall 4"."""
    if isinstance(defect, OtherDefect):
        return f"{defect.kind} {defect.number}"
    return f"{'possible crack P' if defect.status == POSSIBLE else 'crack '}{defect.number}"


def points_on(defect: Defect) -> list[list[int]]:
    """The points by which a note finds this defect again."""
    if isinstance(defect, OtherDefect):
        return anchor_points([closed(defect.corners)])
    return spread(defect.crack.points)


def subjects_of(
    notes: Sequence[Note], lines: Sequence[Graded], others: Sequence[OtherDefect]
) -> list[Defect | None]:
    """For each note its defect, or None if that is no longer listed."""
    outlined = {repr(points_on(other)): other for other in others} if notes else {}
    graded = {each.crack: each for each in lines}

    def subject(points: list[list[int]]) -> Defect | None:
        if other := outlined.get(repr(points)):
            return other
        crack = best_match(list(graded), points)
        return graded[crack] if crack else None

    return [subject(note["points"]) for note in notes]


def said_in(notes: Sequence[Note]) -> Said:
    """Several notes as one, as when their cracks were joined or two reviews were merged."""
    texts = dict.fromkeys(note["text"] for note in notes if "text" in note)
    return Said("\n".join(texts), any(note.get("urgent") for note in notes))
