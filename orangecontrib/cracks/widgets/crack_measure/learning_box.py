"""The box that names the detector, and lets the reviews teach it."""

from AnyQt.QtCore import QObject, pyqtSignal
from AnyQt.QtWidgets import QPushButton, QWidget
from Orange.widgets import gui

from ...survey.document import Survey
from ...teaching.lessons import FEWEST_LESSONS
from ...teaching.reviews import is_settled
from ...wording import counted
from ..common.texts import text_label

LEARN = "Teach the detector with the reviewed photographs, and inspect all again. Reviews stay."
TOO_FEW = f"First mark at least {FEWEST_LESSONS} photographs as reviewed. Five or more are best."
SAVED = "A saved survey is not inspected again. To teach with it, connect it to FCDD Trainer."
SUGGEST = "Show the unreviewed photograph from which the detector is likely to learn most."
FORGET = "Go back to the detector as it was before it learnt. Reviews stay."


class LearningBox(QObject):
    """The "Detector" box. Its signals are its buttons' clicks."""

    learn, suggest, forget = pyqtSignal(), pyqtSignal(), pyqtSignal()

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        box = gui.vBox(parent, "Detector")
        upper, lower = gui.hBox(box), gui.hBox(box)
        self.name = text_label(upper)
        upper.layout().setStretch(0, 1)
        self.forget_button = self._button(upper, "Forget", FORGET, self.forget)
        self.suggest_button = self._button(lower, "Suggest", SUGGEST, self.suggest)
        self.learn_button = self._button(lower, "Learn from Reviews", LEARN, self.learn)

    @staticmethod
    def _button(parent: QWidget, text: str, tip: str, signal: pyqtSignal) -> QPushButton:
        button = QPushButton(text, autoDefault=False, toolTip=tip, clicked=lambda: signal.emit())
        parent.layout().addWidget(button)
        return button

    def show_state(self, survey: Survey | None, is_saved: bool, is_taught: bool) -> None:
        """Enables the buttons that apply to this survey, which is None until it is complete."""
        reviewed = sum(map(is_settled, survey.assessed.values())) if survey else 0
        hindrance = SAVED if is_saved else TOO_FEW if reviewed < FEWEST_LESSONS else ""
        reviews = counted(reviewed, "Review") if reviewed else "Reviews"
        self.learn_button.setText(f"Learn from {reviews}")
        self.learn_button.setEnabled(not hindrance)
        self.learn_button.setToolTip(hindrance or LEARN)
        self.suggest_button.setEnabled(bool(survey and reviewed < len(survey.assessed)))
        self.forget_button.setVisible(is_taught)
