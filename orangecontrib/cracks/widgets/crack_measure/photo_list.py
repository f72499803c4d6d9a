"""The survey's photographs, with thumbnails, filters and a count of those that are done."""

from collections.abc import Callable, Collection, Sequence
from typing import Any

from AnyQt.QtCore import QSize, Qt, pyqtSignal
from AnyQt.QtGui import QImage, QPainter, QPixmap
from AnyQt.QtWidgets import QComboBox, QHBoxLayout, QProgressBar, QVBoxLayout, QWidget

from ...survey.assessment import Assessment
from ...survey.editor import Editor
from ...survey.grading import DISPUTED, NEW_CRACKS, REVIEWED, SCALE_CHANGED
from ...survey.other_defects import OTHER_COLOUR
from ...survey.standards import POSSIBLE_COLOUR
from ...survey.verdicts import CANNOT_ASSESS, NONE_FOUND, OTHER_DEFECT, POSSIBLE_CRACK
from ..common.pictures import PictureLoader, plain_thumbnail
from ..common.row_table import Row, RowTable
from .crack_table import URGENT_MARK

THUMBNAIL = QSize(54, 38)
MOST_THUMBNAILS = 500
MARKS = {REVIEWED: "✓ ", SCALE_CHANGED: "⚠ ", NEW_CRACKS: "⚠ ", DISPUTED: "⚠ "}
VERDICT_COLOURS = {POSSIBLE_CRACK: POSSIBLE_COLOUR, OTHER_DEFECT: OTHER_COLOUR}
ALL, ALL_ELEMENTS, NO_ELEMENT = "All", "All elements", "(no element)"
FILTERS: dict[str, Callable[[Assessment], Any]] = {
    ALL: lambda photo: True,
    "Unreviewed": lambda photo: photo.status != REVIEWED,
    "Reviewed": lambda photo: photo.status == REVIEWED,
    "Urgent": lambda photo: photo.is_urgent,
    "Cracked": lambda photo: photo.cracks,
    "Possible crack": lambda photo: photo.possible or photo.verdict == POSSIBLE_CRACK,
    "Other defect": lambda photo: photo.other_defects,
    "Cannot assess": lambda photo: photo.verdict == CANNOT_ASSESS,
    "No crack found": lambda photo: photo.verdict == NONE_FOUND,
}


def _offer(combo: QComboBox, titles: Sequence[str], values: Sequence[str | None]) -> None:
    """The choice stays on offer, even if no photograph has it any more."""
    offered, chosen = dict(zip(titles, values, strict=True)), combo.currentText()
    if chosen:
        offered.setdefault(chosen, combo.currentData())
    if list(offered) != list(map(combo.itemText, range(combo.count()))):
        combo.clear()
        for title, value in offered.items():
            combo.addItem(title, value)
        combo.setCurrentIndex(max(combo.findText(chosen), 0))


class PhotoList(QWidget):
    """Photographs are named by their index in the survey. An edit moves no row."""

    changed = pyqtSignal()  # by the user

    def __init__(self, editor: Editor) -> None:
        super().__init__()
        self._editor = editor
        self._keys: dict[int, Any] = {}  # by which each was sorted when it came
        self._order: list[int] = []  # all of them
        self._rows: list[int] = []  # those that pass the filters
        self._thumbnails = PictureLoader(self, MOST_THUMBNAILS)
        self.table = RowTable({"Photograph": 0, "Result": 17}, sortable=True)
        self.table.setTextElideMode(Qt.ElideLeft)
        self.table.show_pictures(THUMBNAIL, self._thumbnail)
        self.filter, self.element = QComboBox(), QComboBox()
        self.filter.setToolTip("List only these photographs, or those with a crack in a band.")
        self.done = QProgressBar(format="%v of %m reviewed", alignment=Qt.AlignCenter)
        layout, filters = QVBoxLayout(self), QHBoxLayout()
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(3)
        for combo in (self.filter, self.element):
            combo.setSizeAdjustPolicy(QComboBox.AdjustToMinimumContentsLengthWithIcon)
            combo.setMaxVisibleItems(20)
            combo.activated.connect(self._filter_changed)
            filters.addWidget(combo)
        layout.addLayout(filters)
        layout.addWidget(self.table, 1)
        layout.addWidget(self.done)
        self._thumbnails.loaded.connect(self.table.viewport().update)
        self.table.changed.connect(self.changed)
        self.table.sorted.connect(self.sort)

    @property
    def current(self) -> int | None:
        """The photograph to show, if there is one."""
        row = self.table.currentIndex().row()
        return self._rows[row] if 0 <= row < len(self._rows) else None

    @property
    def selected(self) -> list[int]:
        return [self._rows[row] for row in self.table.selected]

    def clear(self) -> None:
        """For another survey."""
        self._keys, self._order, self._rows = {}, [], []
        self.table.show_rows(0, self._row)
        self._thumbnails.use(plain_thumbnail(2 * THUMBNAIL.width()))
        self.filter.clear()
        self.element.clear()

    def sort(self) -> None:
        """Puts the rows in order by what the photographs show now."""
        self._keys = {}
        self.refresh()
        self.table.scrollTo(self.table.currentIndex())

    def _key(self, photo: Assessment) -> Any:
        by_name = self.table.sorting[0] == 0
        return photo.photograph.name.casefold() if by_name else (photo.is_urgent, photo.urgency)

    def _passes(self, photo: Assessment) -> bool:
        if self.element.currentData() not in (None, photo.photograph.element):
            return False
        if band := self.filter.currentData():
            return any(graded.band.title == band for graded in photo.cracks)
        return bool(FILTERS[self.filter.currentText()](photo))

    def _offer_filters(self, photos: Collection[Assessment]) -> None:
        bands = {graded.band for photo in photos for graded in photo.cracks}
        titles = [band.title for band in sorted(bands, key=lambda b: (-b.rank, b.title))]
        _offer(self.filter, [*FILTERS, *titles], [*[None] * len(FILTERS), *titles])
        elements = sorted({photo.photograph.element for photo in photos})
        names = [element or NO_ELEMENT for element in elements]
        _offer(self.element, [ALL_ELEMENTS, *names], [None, *elements])
        self.element.setVisible(self.element.count() > 2)

    def refresh(self, go_to: int | None = None, keeps_current: bool = True) -> None:
        """Takes in edits and new photographs. The one shown stays listed, whatever the filters."""
        survey, selected = self._editor.survey, self.selected if go_to is None else []
        current = go_to if go_to is not None else self.current
        photos = {index: self._editor.photo(index) for index in (survey.assessed if survey else ())}
        if new := [index for index in photos if index not in self._keys]:
            self._keys |= {index: self._key(photos[index]) for index in new}
            column, descending = self.table.sorting
            descending = descending or column is None
            self._order = sorted(photos, key=self._keys.__getitem__, reverse=descending)
        self._offer_filters(photos.values())
        self._rows = self._order
        if self.filter.currentIndex() or self.element.currentIndex():
            spared = current if keeps_current else None
            self._rows = [n for n in self._order if n == spared or self._passes(photos[n])]
        self.table.show_rows(len(self._rows), self._row)
        rows = {index: row for row, index in enumerate(self._rows)}
        others = [rows[index] for index in selected if index in rows and index != current]
        row = 0 if current is None else rows.get(current, 0)
        if self.selected != selected or self.current != current or not selected:
            self.table.select([*others, row] if rows else [], reveals=not selected)
        self.done.setMaximum(max(len(photos), 1))
        self.done.setValue(sum(photo.status == REVIEWED for photo in photos.values()))
        self.done.setTextVisible(bool(photos))

    def go_to_top(self) -> None:
        self.table.select([0] if self._rows else [])
        self.refresh()

    def _filter_changed(self) -> None:
        self.refresh(keeps_current=False)
        self.changed.emit()

    def next_unreviewed(self) -> int | None:
        """The next listed photograph that waits for a review; after the last, from the top."""
        row, survey = self.table.currentIndex().row(), self._editor.survey
        later = (*self._rows[row + 1 :], *self._rows[: max(row, 0)])
        there = (index for index in later if survey and index not in survey.missing)
        return next((n for n in there if self._editor.photo(n).status != REVIEWED), None)

    def _row(self, row: int) -> Row:
        photo = self._editor.photo(self._rows[row])
        marks = MARKS.get(photo.status, "") + URGENT_MARK * photo.is_urgent
        result, colour = photo.verdict_text, VERDICT_COLOURS.get(photo.verdict)
        if photo.cracks:
            worst = photo.cracks[0]
            result, colour = photo.width_text(worst, photo.criteria.unit), worst.band.colour
        return (photo.photograph.name, marks + result), colour

    def _thumbnail(self, row: int) -> QPixmap:
        survey, index, ratio = self._editor.survey, self._rows[row], self.devicePixelRatioF()
        canvas = QPixmap(THUMBNAIL * ratio)
        canvas.fill(Qt.transparent)
        is_there = survey and index not in survey.missing
        picture = (
            self._thumbnails.get(survey.photographs[index].path) if survey and is_there else None
        )
        if isinstance(picture, QImage):
            picture = picture.scaled(canvas.size(), Qt.KeepAspectRatio, Qt.SmoothTransformation)
            painter = QPainter(canvas)
            painter.drawImage(canvas.rect().center() - picture.rect().center(), picture)
            painter.end()
        canvas.setDevicePixelRatio(ratio)
        return canvas
