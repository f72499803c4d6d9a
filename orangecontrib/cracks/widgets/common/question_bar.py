"""A question across the top of a widget. Unlike a dialog, it never blocks the workflow."""

from collections.abc import Callable

from AnyQt.QtCore import Qt
from AnyQt.QtWidgets import QFrame, QHBoxLayout, QLabel, QPushButton, QSizePolicy, QStyle, QWidget


class QuestionBar(QFrame):
    """A bar with a question, `text`, and buttons. It adds itself to `widget`, hidden."""

    def __init__(self, widget: QWidget) -> None:
        super().__init__(widget, frameShape=QFrame.StyledPanel)
        self.setSizePolicy(QSizePolicy.Preferred, QSizePolicy.Maximum)
        icon = QLabel()
        icon.setPixmap(self.style().standardIcon(QStyle.SP_MessageBoxQuestion).pixmap(24))
        self.text = QLabel(wordWrap=True, textFormat=Qt.PlainText)
        row = QHBoxLayout(self)
        row.addWidget(icon)
        row.addWidget(self.text, 1)
        widget.layout().insertWidget(0, self)
        self.hide()

    def add_button(self, title: str, clicked: Callable[[], object]) -> QPushButton:
        button = QPushButton(title, autoDefault=False)
        button.clicked.connect(lambda: clicked())
        self.layout().addWidget(button)
        return button
