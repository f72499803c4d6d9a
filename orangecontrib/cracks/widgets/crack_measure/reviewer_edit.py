"""The name under which this computer's user reviews. It is not saved in the workflow."""

from AnyQt.QtCore import QSettings
from AnyQt.QtWidgets import QLineEdit

from ...survey.editor import Editor, login_name

KEY = "reviewer"


def _settings() -> QSettings:
    return QSettings(QSettings.IniFormat, QSettings.UserScope, "orange3-cracks", "widgets")


class ReviewerEdit(QLineEdit):
    """A colleague who opens the workflow must not review under its author's name."""

    def __init__(self, editor: Editor) -> None:
        super().__init__(placeholderText=login_name())
        self.setToolTip("Your name, which is recorded with each review that you make.")
        self._editor = editor
        self.textChanged.connect(self._use)
        self.setText(_settings().value(KEY, "", str))
        self.editingFinished.connect(self._remember)

    def _use(self, name: str) -> None:
        self._editor.reviewer = name

    def _remember(self) -> None:
        _settings().setValue(KEY, self.text())

    def suggest(self, name: str) -> None:
        """Takes `name`, unless the user has given one."""
        if not self.text():
            self.setText(name)
            self._remember()
