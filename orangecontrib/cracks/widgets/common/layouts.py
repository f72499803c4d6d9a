"""Parts side by side, or one above the other."""

from AnyQt.QtCore import Qt
from AnyQt.QtWidgets import QSplitter, QVBoxLayout, QWidget


def column(holder: QWidget, *parts: QWidget) -> QWidget:
    """The splitters among the parts take the room that is left."""
    layout = QVBoxLayout(holder)
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(3)
    for part in parts:
        layout.addWidget(part, int(isinstance(part, QSplitter)))
    return holder


def splitter(way: Qt.Orientation, sizes: dict[QWidget, int]) -> QSplitter:
    """The greatest part grows with the window."""
    made = QSplitter(way, childrenCollapsible=False)
    for number, (part, size) in enumerate(sizes.items()):
        made.addWidget(part)
        made.setStretchFactor(number, int(size == max(sizes.values())))
    made.setSizes(list(sizes.values()))
    return made
