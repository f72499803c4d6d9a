"""A view box in which the left button picks a point or drags a rectangle."""

from typing import Any

import pyqtgraph as pg
from AnyQt.QtCore import QPointF, QRectF, Qt, pyqtSignal


def _adds(event: Any) -> bool:
    return bool(event.modifiers() & (Qt.ShiftModifier | Qt.ControlModifier))


class PickingBox(pg.ViewBox):
    """A view box that reports clicks and dragged rectangles.

    Each signal's bool is true if Shift or Ctrl was held, to add to the selection. With `pans`,
    dragging pans the view instead; with `shift_picks` too, Shift and drag still picks a rectangle.
    """

    picked = pyqtSignal(QRectF, bool)  # in the view's coordinates
    clicked = pyqtSignal(QPointF, bool)  # in the scene's coordinates

    def __init__(self, pans: bool = False, shift_picks: bool = False) -> None:
        super().__init__(enableMenu=False)
        self.pans, self._shift_picks = pans, shift_picks

    def mouseDragEvent(self, event: Any, axis: int | None = None) -> None:
        shifted = event.modifiers() & Qt.ShiftModifier or self.rbScaleBox.isVisible()
        pans = self.pans and not (self._shift_picks and shifted)
        if pans or axis is not None or event.button() != Qt.LeftButton:
            super().mouseDragEvent(event, axis)
            return
        event.accept()
        self.updateScaleBox(event.buttonDownPos(), event.pos())
        if event.isFinish():
            self.rbScaleBox.hide()
            area = QRectF(self.mapToView(event.buttonDownPos()), self.mapToView(event.pos()))
            self.picked.emit(area.normalized(), _adds(event))

    def mouseClickEvent(self, event: Any) -> None:
        if event.button() == Qt.LeftButton:
            event.accept()
            self.clicked.emit(event.scenePos(), _adds(event))
