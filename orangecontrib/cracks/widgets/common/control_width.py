"""Keeps a widget's control area as wide as its controls."""

from AnyQt.QtCore import QEvent, QObject
from AnyQt.QtWidgets import QScrollArea, QWidget


class _Follower(QObject):
    def eventFilter(self, _viewport: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.LayoutRequest:
            area = self.parent()
            # Never shrink the area: plots would jump about with every change of a text.
            if area.widget().sizeHint().width() > area.viewport().width():
                area.updateGeometry()
        return False


def follow_width(controls: QWidget) -> None:
    """Widen the control area whenever its controls outgrow it.

    Orange measures the controls only on a resize, and cuts off those that grow later.
    """
    viewport = controls.parentWidget()
    if isinstance(area := viewport.parentWidget(), QScrollArea):
        viewport.installEventFilter(_Follower(area))
