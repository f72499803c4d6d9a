"""A plain table whose texts are made only as they come into sight."""

import html
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

from AnyQt.QtCore import (
    QAbstractTableModel,
    QItemSelection,
    QItemSelectionModel,
    QModelIndex,
    QSize,
    Qt,
    pyqtSignal,
)
from AnyQt.QtGui import QColor, QFont, QPixmap
from AnyQt.QtWidgets import QHeaderView, QTableView

from .gallery import selected_places

Row = tuple[Sequence[str], str | None]
"""Its texts, and the colour of the swatch before them."""


class _Rows(QAbstractTableModel):
    def __init__(self, parent: QTableView, titles: Sequence[str]) -> None:
        super().__init__(parent)
        self.titles, self.count = titles, 0
        self.headings: Sequence[int] = ()
        self.picture: Callable[[int], QPixmap] | None = None
        self.row: Callable[[int], Row] = lambda _: ((), None)

    def rowCount(self, _parent: QModelIndex | None = None) -> int:
        return self.count

    def columnCount(self, _parent: QModelIndex | None = None) -> int:
        return len(self.titles)

    def headerData(self, section: int, side: Qt.Orientation, role: int = Qt.DisplayRole) -> Any:
        if role == Qt.InitialSortOrderRole:  # the first column names; the others' greatest matter
            return Qt.DescendingOrder if section else Qt.AscendingOrder
        return self.titles[section] if (side, role) == (Qt.Horizontal, Qt.DisplayRole) else None

    def flags(self, index: QModelIndex) -> Qt.ItemFlag:
        return Qt.NoItemFlags if index.row() in self.headings else super().flags(index)

    def _heading_data(self, index: QModelIndex, role: int) -> Any:
        font, palette = QFont(self.parent().font()), self.parent().palette()
        font.setBold(True)
        return {
            Qt.DisplayRole: self.row(index.row())[0][0],
            Qt.FontRole: font,
            Qt.ForegroundRole: palette.text(),
            Qt.BackgroundRole: palette.window(),
        }.get(role)

    def data(self, index: QModelIndex, role: int = Qt.DisplayRole) -> Any:
        if index.row() in self.headings:
            return self._heading_data(index, role)
        if role not in (Qt.DisplayRole, Qt.ToolTipRole, Qt.DecorationRole):
            return None
        texts, colour = self.row(index.row())
        if role == Qt.DecorationRole:
            if self.picture and index.column() == 0:
                return self.picture(index.row())
            if index.column() != bool(self.picture):
                return None
            side = self.parent().fontMetrics().height() - 2
            swatch = QPixmap(side // 2 if self.picture else side, side)
            swatch.fill(QColor(colour or "transparent"))
            return swatch
        text = texts[index.column()]
        return text if role == Qt.DisplayRole else f"<nobr>{html.escape(text)}</nobr>"


class RowTable(QTableView):
    changed = pyqtSignal()  # by the user
    sorted = pyqtSignal()  # the user has asked for another `sorting`

    def __init__(self, columns: dict[str, int], sortable: bool = False) -> None:
        """`columns` gives each title's width in letters; 0 takes the room that is left."""
        super().__init__(wordWrap=False, showGrid=False, tabKeyNavigation=False)
        self.rows = _Rows(self, list(columns))
        self.setModel(self.rows)
        self.setSelectionBehavior(QTableView.SelectRows)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 6)
        header = self.horizontalHeader()
        header.setHighlightSections(False)
        header.setDefaultAlignment(Qt.AlignLeft | Qt.AlignVCenter)
        for number, letters in enumerate(columns.values()):
            self.setColumnWidth(number, self.fontMetrics().horizontalAdvance("0" * letters))
            if not letters:
                header.setSectionResizeMode(number, QHeaderView.Stretch)
        if sortable:
            header.setSortIndicator(-1, Qt.AscendingOrder)
            header.setSortIndicatorShown(True)
            header.sortIndicatorChanged.connect(lambda: self.sorted.emit())
            header.sectionPressed.disconnect()  # which would select the column
        self._quiet = False
        for signal in (
            self.selectionModel().selectionChanged,
            self.selectionModel().currentRowChanged,
        ):
            signal.connect(lambda: self._quiet or self.changed.emit())

    @property
    def sorting(self) -> tuple[int | None, bool]:
        """The column to sort by, or None, and whether the greatest goes first. The owner sorts."""
        header = self.horizontalHeader()
        column = header.sortIndicatorSection()
        if not 0 <= column < len(self.rows.titles):
            return None, False
        return column, header.sortIndicatorOrder() == Qt.DescendingOrder

    def show_pictures(self, size: QSize, picture: Callable[[int], QPixmap]) -> None:
        """Gives each row a picture of this size. The swatch moves to the second column."""
        self.rows.picture = picture
        self.verticalHeader().setDefaultSectionSize(size.height() + 4)

    def show_rows(
        self, count: int, row: Callable[[int], Row], headings: Sequence[int] = ()
    ) -> None:
        """The selection stays if the number of rows does. The rows in `headings` have one text."""
        self._quiet, self.rows.row = True, cache(row)
        if (count, headings) != (self.rows.count, self.rows.headings):
            scrolled = self.verticalScrollBar().value()
            self.rows.beginResetModel()
            self.rows.count, self.rows.headings = count, headings
            self.rows.endResetModel()
            self.clearSpans()
            for heading in headings:
                self.setSpan(heading, 0, 1, len(self.rows.titles))
            self.verticalScrollBar().setValue(scrolled)
        self._quiet = False
        self.viewport().update()

    def select(self, places: Sequence[int], reveals: bool = True) -> None:
        """The last becomes the current row. If `reveals`, the table scrolls to it."""
        selection = QItemSelection()
        for place in places:
            selection.select(self.rows.index(place, 0), self.rows.index(place, 0))
        self._quiet, model = True, self.selectionModel()
        model.select(selection, QItemSelectionModel.ClearAndSelect | QItemSelectionModel.Rows)
        if places:
            self.setAutoScroll(reveals)
            model.setCurrentIndex(self.rows.index(places[-1], 0), QItemSelectionModel.NoUpdate)
            self.setAutoScroll(True)
        self._quiet = False

    @property
    def selected(self) -> list[int]:
        return selected_places(self)
