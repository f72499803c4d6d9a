"""The box that says which outlines or reviews teach the detector, and lets the user name them."""

import os
from collections.abc import Callable

from AnyQt.QtWidgets import QFileDialog
from Orange.widgets import gui

from ...wording import counted
from ..common.base import CrackWidget
from ..common.paths import SavedPath
from ..common.texts import text_label

ABOUT = "Masks or LabelMe files, which show the detector where each crack runs."


class OutlinesBox:
    """The "Outlines" box. The user's folder is stored in the setting `outlines_folder`."""

    def __init__(self, widget: CrackWidget, changed: Callable[[], None]) -> None:
        self._widget, self._changed = widget, changed
        self.folder = SavedPath(widget, "outlines_folder")
        box = gui.vBox(widget.controlArea, "Outlines")
        box.setToolTip(ABOUT)
        self.note = text_label(box)
        self._buttons = gui.hBox(box)
        gui.button(self._buttons, None, "Choose Folder…", self._choose, autoDefault=False)
        self.clear = gui.button(
            self._buttons, None, "Clear", lambda: self.use(""), autoDefault=False
        )

    def _choose(self) -> None:
        title = "Folder with Masks or LabelMe Files"
        if folder := QFileDialog.getExistingDirectory(self._widget, title, self.folder.value):
            self.use(folder)

    def use(self, folder: str) -> None:
        """Take the outlines from `folder`. Without one, they are looked for near the images."""
        self.folder.value = folder
        self._changed()

    def describe(self, lessons: int, of_survey: bool) -> None:
        """Show how many photographs have outlines, or reviews if they are `of_survey`."""
        self._buttons.setVisible(not of_survey)
        self.clear.setEnabled(bool(self.folder.value))
        folder = os.path.basename(os.path.normpath(self.folder.value)) if self.folder.value else ""
        text = f"Found for {counted(lessons, 'image')}" if lessons else "None"
        if of_survey:
            text = f"The reviews of {counted(lessons, 'photograph')}"
        self.note.setText(f"{text} in '{folder}'." if folder and not of_survey else f"{text}.")
