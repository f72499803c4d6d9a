"""What Crack Mosaic and Crack Compare share: corrections by hand, and export."""

from collections.abc import Callable
from pathlib import Path

from AnyQt.QtCore import Qt
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.widget import Msg

from ...progress import Progress
from ...wording import counted
from .base import CrackWidget
from .new_folder import ask_for_new_folder
from .pictures import PictureLoader
from .texts import text_label
from .tie_dialog import Choice, TieDialog


class MatchingWidget(CrackWidget, openclass=True):  # type: ignore[call-arg]
    """A subclass shows pictures from `loader`, and says what can be tied and exported."""

    class Warning(CrackWidget.Warning):
        missing = Msg("{} cannot be read.\nFind them in Open Survey.\n{}")

    class Information(CrackWidget.Information):
        exported = Msg("The results are in {}.")

    corrections = Setting([], schema_only=True)  # each a `ties.Tie` or a `counterparts.Match`
    folder_name = ""  # of the export

    def __init__(self) -> None:
        super().__init__()
        self.loader = PictureLoader(self, most=2)
        self.summary = text_label(gui.vBox(self.controlArea, "Summary"))
        self.hand_box = gui.vBox(self.controlArea, "Corrections")
        self.tie_button = gui.button(
            self.hand_box, self, "Match Points…", self.ask_for_tie, autoDefault=False
        )
        self.tie_button.setToolTip("Match two photographs by clicking on both, or keep them apart.")
        self.undo_button = gui.button(self.hand_box, self, "", self.take_back, autoDefault=False)
        self.undo_button.setToolTip("Forget the last correction.")
        gui.rubber(self.controlArea)
        self.export_button = gui.button(
            self.controlArea, self, "Export…", self._export_as, autoDefault=False
        )
        self.export_button.setToolTip(
            "Write the survey, the report and the tables into a new folder."
        )

    def choices(self) -> tuple[Choice, Choice] | None:
        """The photographs that can be tied now, for each side of the dialog."""
        raise NotImplementedError

    def writer(self) -> Callable[[Path, Progress], object] | None:
        """What writes the present result into a folder, if there is a result."""
        raise NotImplementedError

    def take_back(self) -> None:
        self.corrections = self.corrections[:-1]
        self.refresh()

    def enable_buttons(self) -> None:
        count = len(self.corrections)
        self.undo_button.setText(f"Undo ({counted(count, 'correction')})" if count else "Undo")
        self.undo_button.setEnabled(bool(count))
        self.tie_button.setEnabled(self.choices() is not None)
        self.export_button.setEnabled(self.writer() is not None)

    def ask_for_tie(self) -> None:
        if choices := self.choices():
            dialog = TieDialog(self, *choices)
            dialog.setAttribute(Qt.WA_DeleteOnClose)
            dialog.accepted.connect(lambda: self.correct(dialog.tie))
            dialog.open()

    def correct(self, correction: object) -> None:
        self.corrections = [*self.corrections, correction]
        self.refresh()

    def _export_as(self) -> None:
        if folder := ask_for_new_folder(self, self.folder_name):
            self.export(folder)

    def export(self, folder: Path) -> None:
        """Writes the result into `folder`, in the background."""
        if write := self.writer():
            self.Error.failed.clear()
            self.run(
                lambda progress: write(folder, progress),
                lambda _: self.Information.exported(folder),
            )
