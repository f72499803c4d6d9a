"""The offer to take back reviews after a crash."""

from AnyQt.QtCore import pyqtSignal
from AnyQt.QtWidgets import QFrame, QHBoxLayout, QLabel, QPushButton, QWidget


class RestoreBar(QFrame):
    answered = pyqtSignal(bool)  # whether to restore

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, frameShape=QFrame.StyledPanel)
        self._text = QLabel(wordWrap=True)
        self.restore = QPushButton("Restore", autoDefault=False)
        self.discard = QPushButton("Discard", autoDefault=False)
        self.restore.clicked.connect(lambda: self.answered.emit(True))
        self.discard.clicked.connect(lambda: self.answered.emit(False))
        layout = QHBoxLayout(self)
        layout.addWidget(self._text, 1)
        layout.addWidget(self.restore)
        layout.addWidget(self.discard)
        self.hide()

    def offer(self, photographs: str | None) -> None:
        """None withdraws it."""
        self._text.setText(
            f"<b>Orange stopped before your reviews of {photographs} were saved.</b>"
        )
        self.setVisible(photographs is not None)
