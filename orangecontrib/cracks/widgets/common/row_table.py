"""A plain table whose texts are made only as they come into sight."""

import html
from collections.abc import Callable, Sequence
from typing import Any

from AnyQt.QtCore import (
    QAbstractTableModel,
    QItemSelection,
    QItemSelectionModel,
    QModelIndex,
    Qt,
    pyqtSignal,
)
from AnyQt.QtGui import QColor, QFont
from AnyQt.QtWidgets import QHeaderView, QTableView

from .gallery import selected_places

Row = tuple[Sequence[str], str | None]
"""Its texts, and the colour of the swatch in its first column."""


class _Rows(QAbstractTableModel):
    def __init__(self, parent: QTableView, titles: Sequence[str]) -> None:
        super().__init__(parent)
        self.titles, self.count = titles, 0
        self.heading: int | None = None
        self.row: Callable[[int], Row] = lambda _: ((), None)

    def rowCount(self, _parent: QModelIndex | None = None) -> int:
        return self.count

    def columnCount(self, _parent: QModelIndex | None = None) -> int:
        return len(self.titles)

    def headerData(self, section: int, side: Qt.Orientation, role: int = Qt.DisplayRole) -> Any:
        return self.titles[section] if (side, role) == (Qt.Horizontal, Qt.DisplayRole) else None

    def flags(self, index: QModelIndex) -> Qt.ItemFlag:
        return Qt.NoItemFlags if index.row() == self.heading else super().flags(index)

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
        if index.row() == self.heading:
            return self._heading_data(index, role)
        if role not in (Qt.DisplayRole, Qt.ToolTipRole, Qt.DecorationRole):
            return None
        texts, colour = self.row(index.row())
        if role == Qt.DecorationRole:
            return QColor(colour or "transparent") if index.column() == 0 else None
        text = texts[index.column()]
        return text if role == Qt.DisplayRole else f"<nobr>{html.escape(text)}</nobr>"


class RowTable(QTableView):
    changed = pyqtSignal()  # by the user

    def __init__(self, columns: dict[str, int]) -> None:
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
        self._quiet = False
        for signal in (
            self.selectionModel().selectionChanged,
            self.selectionModel().currentRowChanged,
        ):
            signal.connect(lambda: self._quiet or self.changed.emit())

    def show_rows(self, count: int, row: Callable[[int], Row], heading: int | None = None) -> None:
        """The selection stays if the number of rows does. The row `heading` has one text."""
        self._quiet, self.rows.row = True, row
        if (count, heading) != (self.rows.count, self.rows.heading):
            self.rows.beginResetModel()
            self.rows.count, self.rows.heading = count, heading
            self.rows.endResetModel()
            self.clearSpans()
            if heading is not None:
                self.setSpan(heading, 0, 1, len(self.rows.titles))
        self._quiet = False
        self.viewport().update()

    def select(self, places: Sequence[int]) -> None:
        selection = QItemSelection()
        for place in places:
            selection.select(self.rows.index(place, 0), self.rows.index(place, 0))
        self._quiet, model = True, self.selectionModel()
        model.select(selection, QItemSelectionModel.ClearAndSelect | QItemSelectionModel.Rows)
        if places:
            model.setCurrentIndex(self.rows.index(places[-1], 0), QItemSelectionModel.NoUpdate)
        self._quiet = False

    @property
    def selected(self) -> list[int]:
        return selected_places(self)
