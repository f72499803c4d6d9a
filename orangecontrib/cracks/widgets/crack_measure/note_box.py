"""The note and the urgent mark of a photograph, or of one of its defects."""

from AnyQt.QtCore import Qt, pyqtSignal
from AnyQt.QtGui import QTextCursor
from AnyQt.QtWidgets import QCheckBox, QGridLayout, QLabel, QPlainTextEdit, QSizePolicy, QWidget

from ...survey.notes import Said


class NoteBox(QWidget):
    typed = pyqtSignal(str)

    def __init__(self) -> None:
        super().__init__()
        self.title = QLabel(textFormat=Qt.PlainText)
        self.title.setSizePolicy(QSizePolicy.Ignored, QSizePolicy.Preferred)
        self.urgent = QCheckBox("Urgent", focusPolicy=Qt.TabFocus)
        self.urgent.setToolTip("List it at the top of the report.")
        self.text = QPlainTextEdit(placeholderText="For the report", tabChangesFocus=True)
        self.text.setSizePolicy(QSizePolicy.Expanding, QSizePolicy.Ignored)
        self.text.textChanged.connect(lambda: self.typed.emit(self.text.toPlainText()))
        layout = QGridLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(3)
        layout.addWidget(self.title, 0, 0)
        layout.addWidget(self.urgent, 0, 1)
        layout.addWidget(self.text, 1, 0, 1, 2)
        layout.setColumnStretch(0, 1)

    def show_note(self, subject: str, said: Said) -> None:
        """A space or a new line that was just typed stays, although a note ends without one."""
        self.title.setText(f"Note on {subject}")
        self.urgent.setChecked(said.is_urgent)
        if self.text.toPlainText().strip() != said.text:
            self.text.blockSignals(True)
            self.text.setPlainText(said.text)
            self.text.moveCursor(QTextCursor.End)
            self.text.blockSignals(False)
