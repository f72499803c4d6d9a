"""A photograph's cracks and, under headings of their own, its other defects and possible cracks."""

import math
from collections.abc import Callable, Sequence
from typing import Any

from ...survey.assessment import Assessment
from ...survey.grading import POSSIBLE, Graded
from ...survey.notes import Defect, Said
from ...survey.other_defects import OTHER_COLOUR, OtherDefect
from ...survey.standards import POSSIBLE_COLOUR
from ..common.row_table import Row, RowTable

COLUMNS = {
    **{"No.": 8, "Greatest width": 18, "Length": 11, "Direction": 11},
    **{"Band": 0, "Status": 13, "Note": 12},
}
OTHERS_HEADING = "Other defects, with their areas"
POSSIBLE_HEADING = "Possible cracks: not counted until you accept them"
URGENT_MARK = "⚑ "


def _note_text(said: Said) -> str:
    return URGENT_MARK * said.is_urgent + " ".join(said.text.split())


def _width(graded: Graded) -> tuple[float, float]:
    """A width that could not be measured may be any, so it sorts as the greatest."""
    if graded.gauge is None and not graded.crack.is_measurable:
        return math.inf, math.inf
    return graded.width or graded.gauge or 0, graded.crack.max_width


def _sort_keys(photo: Assessment, defect: Defect) -> Sequence[Any]:
    said = photo.said_of(defect)
    note = said.is_urgent, said.text.casefold()
    if isinstance(defect, OtherDefect):
        return defect.number, 0, defect.surface_area or defect.area, 0, defect.kind, 0, note
    sizes = _width(defect), defect.length, defect.crack.orientation
    return defect.number, *sizes, defect.band.rank, defect.status, note


def _identity(photo: Assessment, defect: Defect) -> tuple[str, int, bool]:
    """A line that was accepted in part has its number both as a crack and as a possible one."""
    return photo.hash, defect.number, isinstance(defect, Graded) and defect.status == POSSIBLE


class CrackTable(RowTable):
    """Its selection is of places in the photograph's `defects`, however the rows are sorted."""

    def __init__(self) -> None:
        super().__init__(COLUMNS, sortable=True)
        self._photo: Assessment | None = None
        self._unit = ""
        self._defects: list[Defect] = []
        self._entries: list[int | str] = []  # for each row, a place or a heading
        self.sorted.connect(lambda: self.show_photograph(self._photo, self._unit))

    def _row(self, row: int) -> Row:
        photo, entry = self._photo, self._entries[row]
        if isinstance(entry, str) or photo is None:
            return (str(entry),), None
        defect = self._defects[entry]
        name, note = str(defect.number), _note_text(photo.said_of(defect))
        if isinstance(defect, OtherDefect):
            area = defect.area_text(self._unit)
            return (name, "", area, "", defect.kind, "outlined", note), OTHER_COLOUR
        texts = *photo.size_texts(defect, self._unit), defect.band.title, defect.status, note
        if defect.status == POSSIBLE:
            return (f"P{name}", *texts), POSSIBLE_COLOUR
        return (name, *texts), defect.band.colour

    def _entries_of(self, photo: Assessment) -> list[int | str]:
        sure, lines, (column, descending) = len(photo.cracks), len(photo.lines), self.sorting
        key: Callable[[int], Any] = int
        if column is not None:
            key = [_sort_keys(photo, defect)[column] for defect in self._defects].__getitem__
        entries: list[int | str] = []
        for heading, places in (
            ("", range(sure)),
            (OTHERS_HEADING, range(lines, len(self._defects))),
            (POSSIBLE_HEADING, range(sure, lines)),
        ):
            entries += [heading] * bool(heading and places)
            entries += sorted(places, key=key, reverse=descending)
        return entries

    def show_photograph(self, photo: Assessment | None, unit: str) -> None:
        """The defects that were selected stay so, if this photograph has them."""
        chosen = {_identity(self._photo, defect) for defect in self.chosen if self._photo}
        self._photo, self._unit, self._defects = photo, unit, photo.defects if photo else []
        self._entries = self._entries_of(photo) if photo else []
        headings = [row for row, entry in enumerate(self._entries) if isinstance(entry, str)]
        self.show_rows(len(self._entries), self._row, headings)
        places = enumerate(self._defects)
        kept = [n for n, defect in places if photo and _identity(photo, defect) in chosen]
        if kept != self.selected:
            self.select(kept, reveals=False)

    def select(self, places: Sequence[int], reveals: bool = True) -> None:
        super().select([self._entries.index(place) for place in places], reveals)

    def in_order(self, places: range) -> list[int]:
        """These places, in the order of their rows."""
        return [entry for entry in self._entries if isinstance(entry, int) and entry in places]

    @property
    def selected(self) -> list[int]:
        entries = (self._entries[row] for row in super().selected)
        return sorted(entry for entry in entries if isinstance(entry, int))

    @property
    def chosen(self) -> list[Defect]:
        return [self._defects[place] for place in self.selected]
