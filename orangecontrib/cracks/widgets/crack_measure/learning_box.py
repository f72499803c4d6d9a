"""The box that names the detector, and lets the reviews teach it."""

from collections.abc import Callable

from AnyQt.QtCore import QObject, pyqtSignal
from AnyQt.QtWidgets import QPushButton, QWidget
from Orange.widgets import gui

from ...survey.document import Survey
from ...teaching.lessons import FEWEST_LESSONS
from ...teaching.reviews import is_settled
from ...teaching.suggesting import suggested
from ...wording import counted
from ..common.texts import text_label
from .review_panel import ReviewPanel

LEARN = "Teach the detector with the reviewed photographs, and inspect all again. Reviews stay."
TOO_FEW = f"First mark at least {FEWEST_LESSONS} photographs as reviewed. Five or more are best."
SAVED = "A saved survey is not inspected again. To teach with it, connect it to FCDD Trainer."
SUGGEST = "Show the unreviewed photograph from which the detector is likely to learn most."
FORGET = "Go back to the detector as it was before it learnt. Reviews stay."


class LearningBox(QObject):
    """The "Detector" box. It suggests photographs itself; its signals are the other buttons."""

    learn, forget = pyqtSignal(), pyqtSignal()

    def __init__(self, parent: QWidget, panel: ReviewPanel) -> None:
        super().__init__(parent)
        self._panel = panel
        self._survey: Survey | None = None
        self._suggestion: int | None = None
        box = gui.vBox(parent, "Detector")
        upper, lower = gui.hBox(box), gui.hBox(box)
        self.name = text_label(upper)
        upper.layout().setStretch(0, 1)
        self.forget_button = self._button(upper, "Forget", FORGET, self.forget.emit)
        self.suggest_button = self._button(lower, "Suggest", SUGGEST, self._suggest)
        self.learn_button = self._button(lower, "Learn from Reviews", LEARN, self.learn.emit)

    @staticmethod
    def _button(parent: QWidget, text: str, tip: str, act: Callable[[], None]) -> QPushButton:
        button = QPushButton(text, autoDefault=False, toolTip=tip, clicked=lambda: act())
        parent.layout().addWidget(button)
        return button

    def _suggest(self) -> None:
        """Goes to the best photograph to review, or from that one on to the next best."""
        photos, editor = self._panel.list, self._panel.editor
        places = suggested(self._survey) if self._survey else []
        if places := [n for n in places if not editor.photo(n).review.reviewed]:
            shown = photos.current
            after = places.index(shown) + 1 if shown in places and shown == self._suggestion else 0
            self._suggestion = places[after % len(places)]
            photos.refresh(self._suggestion)
            photos.changed.emit()

    def show_state(self, survey: Survey | None, is_saved: bool, is_taught: bool) -> None:
        """Enables the buttons that apply to this survey, which is None until it is complete."""
        self._survey = survey
        reviewed = sum(map(is_settled, survey.assessed.values())) if survey else 0
        hindrance = SAVED if is_saved else TOO_FEW if reviewed < FEWEST_LESSONS else ""
        reviews = counted(reviewed, "Review") if reviewed else "Reviews"
        self.learn_button.setText(f"Learn from {reviews}")
        self.learn_button.setEnabled(not hindrance)
        self.learn_button.setToolTip(hindrance or LEARN)
        self.suggest_button.setEnabled(bool(survey and reviewed < len(survey.assessed)))
        self.forget_button.setVisible(is_taught)
