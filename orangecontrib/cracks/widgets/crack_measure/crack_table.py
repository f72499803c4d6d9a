"""A photograph's cracks and, under a heading of their own, its possible ones."""

from collections.abc import Sequence

from ...survey.assessment import Assessment
from ...survey.standards import POSSIBLE_COLOUR
from ..common.row_table import Row, RowTable

COLUMNS = {"Crack": 8, "Greatest width": 15, "Length": 10, "Direction": 10, "Band": 0, "Status": 13}
HEADING = "Possible cracks: not counted until you accept them"


class CrackTable(RowTable):
    """Its selection is of places in the photograph's `lines`, which do not count the heading."""

    def __init__(self) -> None:
        super().__init__(COLUMNS)
        self._sure = 0

    def show_photograph(self, photo: Assessment | None, unit: str) -> None:
        sure, possible = (len(photo.cracks), len(photo.possible)) if photo else (0, 0)

        def row(place: int) -> Row:
            assert photo is not None
            if place == sure:
                return (HEADING,), None
            if place < sure:
                graded = photo.cracks[place]
                name, colour = str(graded.number), graded.band.colour
            else:
                graded = photo.possible[place - sure - 1]
                name, colour = f"P{graded.number}", POSSIBLE_COLOUR
            return (name, *photo.size_texts(graded, unit), graded.band.title, graded.status), colour

        self._sure = sure
        self.show_rows(sure + bool(possible) + possible, row, sure if possible else None)

    def select(self, places: Sequence[int]) -> None:
        super().select([place + (place >= self._sure) for place in places])

    @property
    def selected(self) -> list[int]:
        return [row - (row > self._sure) for row in super().selected if row != self._sure]
