"""Cluster Profiler's table: a row for each cluster, with its figures and a few of its images."""

from collections.abc import Callable
from typing import Any

import numpy as np
from AnyQt.QtCore import (
    QAbstractTableModel,
    QItemSelection,
    QItemSelectionModel,
    QModelIndex,
    QRect,
    Qt,
    pyqtSignal,
)
from AnyQt.QtGui import QColor, QPainter
from AnyQt.QtWidgets import (
    QHeaderView,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
    QWidget,
)

from ...adapters.clusters import Clustered
from ...adapters.scores import score_variable
from ...exploration.notes import JUNK, Note
from ...imaging.labels import CRACKED, SOUND
from ..common.gallery import CRACKED_COLOUR, SOUND_COLOUR, paint_thumbnail, selected_places
from ..common.pictures import PictureLoader, plain_thumbnail
from ..common.texts import percent

COLUMNS = ("Name", "Mark", "Size", "Cracks", "Score", "Width", "Typical", "Odd")
NAME, MARK, SIZE, SHARE, SCORE, WIDTH, TYPICAL, ODD = range(8)
SHOWN = {TYPICAL: 4, ODD: 2}  # the number of thumbnails in each of these columns
SIDE = 56
ENOUGH_TO_MAP = 100  # images: t-SNE needs three times its usual perplexity of 30
MARKS = {
    CRACKED: ("cracked", CRACKED_COLOUR),
    SOUND: ("uncracked", SOUND_COLOUR),
    JUNK: ("junk", QColor("gray")),
}


class _Clusters(QAbstractTableModel):
    renamed = pyqtSignal(int, str)

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.found: Clustered | None = None
        self.notes: dict[int, Note] = {}
        self.order: list[int] = []

    def rowCount(self, _parent: QModelIndex | None = None) -> int:
        return len(self.order)

    def columnCount(self, _parent: QModelIndex | None = None) -> int:
        return len(COLUMNS)

    def headerData(self, section: int, side: Qt.Orientation, role: int = Qt.DisplayRole) -> Any:
        return COLUMNS[section] if (side, role) == (Qt.Horizontal, Qt.DisplayRole) else None

    def value(self, cluster: int, column: int) -> Any:
        assert self.found is not None
        note, profile = self.notes.get(cluster, {}), self.found.profiles[cluster]
        name = note.get("name") or self.found.titles[cluster]
        return (
            name,
            note.get("mark") or "",
            len(profile.rows),
            profile.crack_share,
            profile.mean_score,
            profile.width,
        )[column]

    def text(self, cluster: int, column: int) -> str:
        value = self.value(cluster, column)
        unit = self.found and self.found.width_unit
        formatters: dict[int, Callable[[Any], str]] = {
            MARK: lambda mark: MARKS[mark][0] if mark else "",
            SHARE: percent,
            SCORE: lambda score: "–" if np.isnan(score) else f"{score:.3g}",
            WIDTH: lambda width: "–" if np.isnan(width) else f"{width:.3g} {unit}",
        }
        return formatters.get(column, str)(value)

    def data(self, index: QModelIndex, role: int = Qt.DisplayRole) -> Any:
        cluster, column = self.order[index.row()], index.column()
        if column in SHOWN:
            return None
        if role in (Qt.DisplayRole, Qt.EditRole):
            return self.text(cluster, column)
        if role == Qt.TextAlignmentRole and column >= SIZE:
            return int(Qt.AlignRight | Qt.AlignVCenter)
        if role == Qt.DecorationRole and column == MARK and (mark := self.value(cluster, MARK)):
            return MARKS[mark][1]
        return None

    def flags(self, index: QModelIndex) -> Any:
        return super().flags(index) | (
            Qt.ItemIsEditable if index.column() == NAME else Qt.NoItemFlags
        )

    def setData(self, index: QModelIndex, value: str, _role: int = Qt.EditRole) -> bool:
        self.renamed.emit(self.order[index.row()], value.strip())
        return True


class _Thumbnails(QStyledItemDelegate):
    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: QModelIndex) -> None:
        super().paint(painter, option, index)
        table, column = self.parent(), index.column()
        found = table.clusters.found
        rows = found.profiles[table.clusters.order[index.row()]].rows
        shown = rows if column == TYPICAL else rows[SHOWN[TYPICAL] :][::-1]
        for number, row in enumerate(shown[: SHOWN[column]]):
            box = QRect(option.rect.x() + 3 + number * (SIDE + 2), option.rect.y() + 2, SIDE, SIDE)
            paint_thumbnail(painter, box, table.loader.get(found.paths[row]), None)


class ClusterTable(QTableView):
    """A sortable table of clusters, in which the user selects and renames them."""

    selection_changed = pyqtSignal()

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, wordWrap=False)
        self.clusters = _Clusters(self)
        self.loader = PictureLoader(self, most=600)
        self.loader.loaded.connect(self.viewport().update)
        self.setModel(self.clusters)
        self.setSelectionBehavior(QTableView.SelectRows)
        self.setEditTriggers(QTableView.DoubleClicked | QTableView.EditKeyPressed)
        self.setVerticalScrollMode(QTableView.ScrollPerPixel)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(SIDE + 5)
        header = self.horizontalHeader()
        header.setSectionResizeMode(NAME, QHeaderView.Stretch)
        header.setHighlightSections(False)
        header.setSortIndicatorShown(True)
        header.sectionPressed.disconnect()
        header.sortIndicatorChanged.connect(lambda: self._arrange(self.selected_clusters()))
        for column, width in ((MARK, 104), (SIZE, 62), (SHARE, 74), (SCORE, 68), (WIDTH, 80)):
            self.setColumnWidth(column, width)
        for column, count in SHOWN.items():
            self.setItemDelegateForColumn(column, _Thumbnails(self))
            self.setColumnWidth(column, count * (SIDE + 2) + 6)
        self._quiet = False
        self.selectionModel().selectionChanged.connect(
            lambda: self._quiet or self.selection_changed.emit()
        )

    def show_clusters(self, found: Clustered | None, notes: dict[int, Note]) -> None:
        """Show the clusters, sorted by mean score, else by share of cracks, else by size.

        The selection saved in `notes` is restored. Without one, the top clusters are selected until
        they hold `ENOUGH_TO_MAP` images or a third of all images.
        """
        self.clusters.found, self.clusters.notes = found, notes
        self.loader.use(plain_thumbnail(round(SIDE * self.devicePixelRatioF())))
        self.setColumnHidden(WIDTH, not (found and found.width_unit))
        self.setColumnHidden(SCORE, not (found and score_variable(found.data.domain)))
        known = (c for c in (SCORE, SHARE) if found and not np.isnan(self.clusters.value(0, c)))
        header = self.horizontalHeader()
        header.blockSignals(True)
        header.setSortIndicator(next(known, SIZE), Qt.DescendingOrder)
        header.blockSignals(False)
        self._arrange([cluster for cluster, note in notes.items() if note.get("selected")])
        if found and not self.selected_clusters():
            sizes = np.cumsum([len(found.profiles[c].rows) for c in self.clusters.order])
            last = np.searchsorted(sizes, min(ENOUGH_TO_MAP, sizes[-1] / 3))
            self._arrange(self.clusters.order[: last + 1])

    def _arrange(self, selected: list[int]) -> None:
        """Sort by the header's chosen column, and select these clusters without a signal."""
        model, header = self.clusters, self.horizontalHeader()
        column = header.sortIndicatorSection()

        def key(cluster: int) -> Any:
            value = model.value(cluster, SIZE if column in SHOWN else column)
            return value if value == value else -1

        self._quiet = True
        model.beginResetModel()
        count = len(model.found.titles) if model.found else 0
        model.order = sorted(
            range(count), key=key, reverse=header.sortIndicatorOrder() == Qt.DescendingOrder
        )
        model.endResetModel()
        selection, wanted = QItemSelection(), set(selected)
        for row, cluster in enumerate(model.order):
            if cluster in wanted:
                selection.select(model.index(row, NAME), model.index(row, ODD))
        self.selectionModel().select(selection, QItemSelectionModel.ClearAndSelect)
        self._quiet = False

    def selected_clusters(self) -> list[int]:
        """The selected clusters' numbers, in the table's order from top to bottom."""
        return [self.clusters.order[row] for row in selected_places(self)]
