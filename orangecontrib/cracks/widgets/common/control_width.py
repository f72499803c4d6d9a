"""Keeps a widget's control area as wide as its controls."""

from AnyQt.QtCore import QEvent, QObject
from AnyQt.QtWidgets import QScrollArea, QWidget


class _Follower(QObject):
    def eventFilter(self, _viewport: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.LayoutRequest:
            area = self.parent()
            # Only wider: plots would shake if they followed every change of a text.
            if area.widget().sizeHint().width() > area.viewport().width():
                area.updateGeometry()
        return False


def follow_width(controls: QWidget) -> None:
    """Orange measures its controls only on a resize, and cuts off those that grow while shown."""
    viewport = controls.parentWidget()
    if isinstance(area := viewport.parentWidget(), QScrollArea):
        viewport.installEventFilter(_Follower(area))
