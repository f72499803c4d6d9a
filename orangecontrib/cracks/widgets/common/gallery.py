"""A grid of captioned thumbnails that loads only what is in sight."""

import html
import os
from collections.abc import Callable, Collection, Sequence
from typing import Any, NamedTuple

import numpy as np
from AnyQt.QtCore import (
    QAbstractListModel,
    QItemSelection,
    QItemSelectionModel,
    QModelIndex,
    QRect,
    QSize,
    Qt,
    pyqtSignal,
)
from AnyQt.QtGui import QColor, QImage, QPainter, QPalette
from AnyQt.QtWidgets import (
    QAbstractItemView,
    QListView,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QWidget,
)

from .pictures import PictureLoader, plain_thumbnail

# Okabe and Ito's vermilion and blue, which the colour-blind can tell apart.
CRACKED_COLOUR, SOUND_COLOUR = QColor("#D55E00"), QColor("#0072B2")
LABELS: dict[float, tuple[str, QColor]] = {
    1: ("cracked", CRACKED_COLOUR),
    0: ("uncracked", SOUND_COLOUR),
}
MARGIN = 4


class Card(NamedTuple):
    """One thumbnail in a gallery: the image's path, its caption and the colour of its frame."""

    path: str
    caption: str
    frame: QColor | None = None


def paint_thumbnail(painter: QPainter, box: QRect, picture: object, frame: QColor | None) -> None:
    """Paint a result of `PictureLoader.get` in `box`.

    An image is scaled to fit. None gives a grey box, and an error a grey box marked "unreadable".
    """
    if isinstance(picture, QImage):
        fitted = QRect(box.topLeft(), picture.size().scaled(box.size(), Qt.KeepAspectRatio))
        fitted.moveCenter(box.center())
        if frame is not None:
            painter.fillRect(fitted.adjusted(-2, -2, 2, 2), frame)
        painter.setRenderHint(QPainter.SmoothPixmapTransform)
        painter.drawImage(fitted, picture)
    else:
        painter.fillRect(box, QColor(128, 128, 128, 50))
        if picture is not None:
            painter.drawText(box, Qt.AlignCenter, "unreadable")


def label_card(path: str, truth: float, caption: str = "") -> Card:
    """A card that shows the label `truth` (1, 0 or NaN) both as a frame colour and in words."""
    label, colour = LABELS.get(truth, ("", None))
    return Card(path, f"{caption} {label}".strip() or os.path.basename(path), colour)


def selected_places(view: QAbstractItemView) -> list[int]:
    """The positions of the view's selected rows, in ascending order."""
    spans = view.selectionModel().selection()
    return sorted({place for span in spans for place in range(span.top(), span.bottom() + 1)})


class _Cards(QAbstractListModel):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.rows: Sequence[int] = []
        self.card: Callable[[int], Card] = lambda _row: Card("", "")

    def rowCount(self, _parent: QModelIndex | None = None) -> int:
        return len(self.rows)

    def data(self, index: QModelIndex, role: int = Qt.DisplayRole) -> Any:
        if role == Qt.ToolTipRole:
            return f"<nobr>{html.escape(self.card(self.rows[index.row()]).path)}</nobr>"
        return self.card(self.rows[index.row()]).caption if role == Qt.DisplayRole else None


class _Delegate(QStyledItemDelegate):
    def sizeHint(self, option: QStyleOptionViewItem, _index: QModelIndex) -> QSize:
        side = self.parent().side + 2 * MARGIN
        return QSize(side, side + option.fontMetrics.height())

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: QModelIndex) -> None:
        gallery, rect = self.parent(), option.rect
        card = gallery.cards.card(gallery.cards.rows[index.row()])
        selected = bool(option.state & QStyle.State_Selected)
        painter.save()
        if selected:
            painter.fillRect(rect, option.palette.highlight())
        painter.setPen(
            option.palette.color(QPalette.HighlightedText if selected else QPalette.Text)
        )
        box = QRect(rect.x() + MARGIN, rect.y() + MARGIN, gallery.side, gallery.side)
        paint_thumbnail(painter, box, gallery.loader.get(card.path), card.frame)
        caption = option.fontMetrics.elidedText(card.caption, Qt.ElideRight, rect.width())
        painter.drawText(rect.adjusted(0, 0, 0, -1), Qt.AlignHCenter | Qt.AlignBottom, caption)
        painter.restore()


class Gallery(QListView):
    """A grid of thumbnails for some rows of a table.

    Its methods take and return row numbers of that table, not positions in the grid.
    """

    current_changed = pyqtSignal()
    selection_changed = pyqtSignal()

    def __init__(self, parent: QWidget, side: int = 96) -> None:
        super().__init__(parent)
        self.side = side
        self.cards = _Cards(self)
        self.loader = PictureLoader(self, most=1000)
        self.loader.loaded.connect(self.viewport().update)
        self.setModel(self.cards)
        self.setItemDelegate(_Delegate(self))
        self.setFlow(QListView.LeftToRight)
        self.setWrapping(True)
        self.setResizeMode(QListView.Adjust)
        self.setUniformItemSizes(True)
        self.setVerticalScrollMode(QListView.ScrollPerPixel)
        self.setSelectionMode(QListView.ExtendedSelection)
        self._quiet = False
        self.selectionModel().currentChanged.connect(lambda: self._emit(self.current_changed))
        self.selectionModel().selectionChanged.connect(lambda: self._emit(self.selection_changed))

    def _emit(self, signal: Any) -> None:
        if not self._quiet:
            signal.emit()

    def show_rows(
        self,
        rows: Sequence[int],
        card: Callable[[int], Card] | None = None,
        selected: Collection[int] = (),
    ) -> None:
        """Show `rows`, each as `card(row)`, and select those in `selected`.

        `selection_changed` is not emitted, because the user did not make this selection.
        """
        self._quiet = True
        self.cards.beginResetModel()
        self.cards.rows, self.cards.card = rows, card or self.cards.card
        self.cards.endResetModel()
        chosen = np.r_[False, np.isin(rows, list(selected)), False]
        runs = np.flatnonzero(chosen[1:] != chosen[:-1]).reshape(-1, 2).tolist()
        selection = QItemSelection()
        for first, end in runs:
            selection.select(self.cards.index(first), self.cards.index(end - 1))
        self.selectionModel().select(selection, QItemSelectionModel.ClearAndSelect)
        current = self.cards.index(runs[0][0] if runs else 0)
        self.selectionModel().setCurrentIndex(current, QItemSelectionModel.NoUpdate)
        self._quiet = False
        self.current_changed.emit()

    def use_plain_thumbnails(self) -> None:
        """Load the thumbnails afresh from the image files, with no overlay."""
        self.loader.use(plain_thumbnail(round(self.side * self.devicePixelRatioF())))

    def current_row(self) -> int | None:
        index = self.currentIndex()
        return self.cards.rows[index.row()] if index.isValid() else None

    def selected_rows(self) -> list[int]:
        return [self.cards.rows[place] for place in selected_places(self)]
