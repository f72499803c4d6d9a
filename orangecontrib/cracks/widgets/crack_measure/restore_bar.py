"""The offer to take back reviews after a crash."""

from AnyQt.QtCore import pyqtSignal
from AnyQt.QtWidgets import QFrame, QHBoxLayout, QLabel, QPushButton, QWidget

from ...survey.editor import Editor
from ...survey.inspection import pixel_hashes
from ...survey.review import Literals
from ..common.texts import photographs_text
from .journal import Journal


class RestoreBar(QFrame):
    offered = pyqtSignal(int)  # how many photographs' reviews; 0 once answered
    restored = pyqtSignal()

    def __init__(self, parent: QWidget, editor: Editor, journal: Journal) -> None:
        super().__init__(parent, frameShape=QFrame.StyledPanel)
        self._editor, self._journal = editor, journal
        self._text = QLabel(wordWrap=True)
        self.restore = QPushButton("Restore", autoDefault=False)
        self.discard = QPushButton("Discard", autoDefault=False)
        self.restore.clicked.connect(lambda: self._answer(restore=True))
        self.discard.clicked.connect(lambda: self._answer(restore=False))
        layout = QHBoxLayout(self)
        layout.addWidget(self._text, 1)
        layout.addWidget(self.restore)
        layout.addWidget(self.discard)
        self.hide()

    def _unsaved(self) -> Literals:
        if (survey := self._editor.survey) is None:
            return {}
        # An edit made before answering must not forfeit the offer.
        return self._journal.unsaved(self._editor.unedited, pixel_hashes(survey))

    def look(self) -> None:
        """Shows itself if a crash left reviews of the editor's photographs."""
        self._offer(len(self._unsaved()))

    def _offer(self, count: int) -> None:
        lost = photographs_text(count)
        self._text.setText(f"<b>Orange stopped before your reviews of {lost} were saved.</b>")
        self.setVisible(bool(count))
        self.offered.emit(count)

    def _answer(self, restore: bool) -> None:
        if (unsaved := self._unsaved()) and restore:
            self._editor.put(unsaved)
            self.restored.emit()
        self._journal.forget_unsaved()
        self._offer(0)
