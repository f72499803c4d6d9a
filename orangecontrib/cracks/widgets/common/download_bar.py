"""The question before a large download. It is no dialog, so a workflow never waits on it."""

from collections.abc import Callable
from weakref import WeakSet

from AnyQt.QtCore import Qt
from AnyQt.QtWidgets import QFrame, QHBoxLayout, QLabel, QPushButton, QSizePolicy, QStyle, QWidget

from ...networks.catalog import Weights


class DownloadBar(QFrame):
    """Lies across the top of a widget while `weights` are on offer."""

    _offering: WeakSet["DownloadBar"] = WeakSet()

    def __init__(
        self, widget: QWidget, accepted: Callable[[Weights], None], arrived: Callable[[], None]
    ) -> None:
        super().__init__(widget, frameShape=QFrame.StyledPanel)
        self.weights: Weights | None = None
        self._arrived = arrived
        self.setSizePolicy(QSizePolicy.Preferred, QSizePolicy.Maximum)
        icon = QLabel()
        icon.setPixmap(self.style().standardIcon(QStyle.SP_MessageBoxQuestion).pixmap(24))
        self.text = QLabel(wordWrap=True, textFormat=Qt.PlainText)
        self.button = QPushButton("Download", autoDefault=False)
        self.button.clicked.connect(lambda: self.weights and accepted(self.weights))
        row = QHBoxLayout(self)
        row.addWidget(icon)
        row.addWidget(self.text, 1)
        row.addWidget(self.button)
        widget.layout().insertWidget(0, self)
        self.hide()

    def offer(self, weights: Weights | None) -> None:
        self.weights = weights
        self.setVisible(weights is not None)
        if weights:
            self._offering.add(self)
            self.text.setText(
                f"Download the {weights.title} weights ({weights.megabytes} MB)? "
                "They are kept for next time."
            )

    @classmethod
    def announce(cls, weights: Weights) -> None:
        """Lets every widget that asks about these weights go on: one answer serves for all."""
        for bar in [bar for bar in cls._offering if bar.weights == weights]:
            bar._arrived()
