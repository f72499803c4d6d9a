"""The note and the urgent mark of a photograph, or of one of its defects."""

from AnyQt.QtCore import Qt, QTimer, pyqtSignal
from AnyQt.QtGui import QTextCursor
from AnyQt.QtWidgets import QCheckBox, QGridLayout, QLabel, QPlainTextEdit, QSizePolicy, QWidget

from ...survey import edits
from ...survey.editor import Editor
from ...survey.notes import Defect, Said, name_of

PAUSE = 500  # milliseconds after the last letter


class NoteBox(QWidget):
    """Hands each letter to `editor` at once, as a tool's button or Save does not end the typing."""

    typed = pyqtSignal()
    finished = pyqtSignal()  # the typing has paused, or the urgent mark has changed

    def __init__(self, editor: Editor) -> None:
        super().__init__()
        self._editor = editor
        self._index: int | None = None
        self._defect: Defect | None = None
        self.pause = QTimer(self, singleShot=True, interval=PAUSE, timeout=self._paused)
        self.title = QLabel(textFormat=Qt.PlainText)
        self.title.setSizePolicy(QSizePolicy.Ignored, QSizePolicy.Preferred)
        self.urgent = QCheckBox("Urgent", focusPolicy=Qt.TabFocus, clicked=self._mark_urgent)
        self.urgent.setToolTip("List it at the top of the report.")
        self.text = QPlainTextEdit(placeholderText="For the report", tabChangesFocus=True)
        self.text.setSizePolicy(QSizePolicy.Expanding, QSizePolicy.Ignored)
        self.text.textChanged.connect(self._type)
        layout = QGridLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(3)
        layout.addWidget(self.title, 0, 0)
        layout.addWidget(self.urgent, 0, 1)
        layout.addWidget(self.text, 1, 0, 1, 2)
        layout.setColumnStretch(0, 1)

    def show_note(self, index: int | None, defect: Defect | None) -> None:
        """Shows the note on a defect of the photograph at `index`, or else on that photograph."""
        self._index, self._defect = index, defect
        said = Said() if index is None else self._editor.photo(index).said_of(defect)
        self.title.setText(f"Note on {name_of(defect) if defect else 'this photograph'}")
        self.urgent.setChecked(said.is_urgent)
        # A space or a new line that was just typed stays, although a note ends without one.
        if self.text.toPlainText().strip() != said.text:
            self.text.blockSignals(True)
            self.text.setPlainText(said.text)
            self.text.moveCursor(QTextCursor.End)
            self.text.blockSignals(False)

    def _type(self) -> None:
        index, text = self._index, self.text.toPlainText()
        if index is not None and self._editor.type_note(index, text, self._defect):
            self.pause.start()
            self.typed.emit()

    def _paused(self) -> None:
        if self.isEnabled():
            self.finished.emit()
        elif self._editor.survey:  # a job of ours would cut an export short
            self.pause.start()

    def _mark_urgent(self, urgent: bool) -> None:
        note = self.text.toPlainText(), urgent, self._defect
        if self._index is not None and self._editor.edit(
            [self._index], lambda photo: edits.noting(photo, *note)
        ):
            self.finished.emit()
