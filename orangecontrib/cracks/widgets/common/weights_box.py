"""Says where a network's weights will come from, and lets the user supply a file."""

import os
from collections.abc import Callable

from AnyQt.QtWidgets import QFileDialog
from Orange.widgets import gui

from ...networks.catalog import WEIGHTS, Backbone, Weights
from ...networks.weights import find, needs_consent
from .base import CrackWidget
from .paths import SavedPath
from .texts import text_label

KINDS = "Weights (*.safetensors *.pth *.pt *.bin)"


class WeightsBox:
    """The "Pretrained weights" box. The user's file is stored in the setting `weights_file`."""

    def __init__(self, widget: CrackWidget, changed: Callable[[], None]) -> None:
        self._widget, self._changed = widget, changed
        self._missing: Weights | None = None
        self.file = SavedPath(widget, "weights_file")
        box = self.box = gui.vBox(widget.controlArea, "Pretrained weights")
        self.note = text_label(box)
        box.layout().addWidget(widget.weights_button)
        self._file_action = widget.weights_menu.addAction("Use a File…", self._choose)
        widget.weights_menu.addAction("Use the Published Weights", lambda: self.use(""))
        widget.weights_button.show()

    def _choose(self) -> None:
        if path := QFileDialog.getOpenFileName(self._widget, "Weights", self.file.value, KINDS)[0]:
            self.use(path)

    def use(self, path: str) -> None:
        """Take the weights from the file `path`; an empty path means the published weights."""
        self.file.value = path
        self._changed()

    def describe(self, backbone: Backbone, takes_file: bool = True) -> None:
        """Show where the backbone's weights come from. `takes_file` enables "Use a File…"."""
        self._file_action.setEnabled(takes_file)
        weights = WEIGHTS.get(backbone.weights)
        self._missing = None
        if self.file.value:
            text = f"From {os.path.basename(self.file.value)}."
        elif weights is None or backbone.tensors or find(weights):
            text = f"{backbone.pretraining}.\nOn this computer."
        else:
            text = f"{backbone.pretraining}.\n{weights.megabytes} MB to download on first use."
            self._missing = weights
        self.note.setText(text)

    def ask_ahead(self) -> None:
        """Ask now about a large download that the weights will need, although no job is running.

        Orange's Test and Score and Predictions may be the first to need them, and cannot ask.
        """
        if self._missing and needs_consent(self._missing):
            self._widget.ask_to_download(self._missing)
