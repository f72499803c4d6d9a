"""The scale of the photograph under review."""

from AnyQt.QtWidgets import QCheckBox, QInputDialog, QPushButton, QWidget
from Orange.widgets import gui

from ...survey.scales import LARGEST, UNSCALED, ScaleInput
from ..common.texts import text_label
from .review_panel import ReviewPanel


class ScaleBox:
    def __init__(self, parent: QWidget, panel: ReviewPanel) -> None:
        self._panel, self._box = panel, gui.vBox(parent, "Scale of this photograph")
        self.text = text_label(self._box)
        self.type_button = QPushButton("Type…", autoDefault=False, clicked=self._ask)
        self.copy_button = QPushButton(
            "Copy to Selected", autoDefault=False, clicked=panel.copy_scale
        )
        self.copy_button.setToolTip(
            "Give this scale to the other photographs selected in the list."
        )
        row = gui.hBox(self._box).layout()
        row.addWidget(self.type_button)
        row.addWidget(self.copy_button)
        self.unscaled = QCheckBox("No scale (an overview)")
        self.unscaled.setToolTip("Keep the scale of all others away from this photograph.")
        self.unscaled.clicked.connect(lambda on: panel.set_scale(UNSCALED if on else None))
        self._box.layout().addWidget(self.unscaled)
        panel.shown.connect(self._show)

    def _ask(self) -> None:
        question = "Millimetres per pixel in this photograph (0 for the scale of all others):"
        value, given = QInputDialog.getDouble(self._box, "Scale", question, 0, 0, LARGEST, 4)
        if given:
            self._panel.set_scale(ScaleInput("mm_per_pixel", value, "typed") if value else None)

    def _show(self) -> None:
        photo, text = self._panel.photo, "None. Use the Scale tool, or type one."
        if photo and photo.scale:
            where = "" if photo.scale.is_uniform else " at the centre"
            text = f"{photo.scale.mm_per_pixel:.3g} mm per pixel{where}, {photo.scale.source}."
        elif photo and photo.no_scale:
            text = f"None, as {photo.no_scale}."
        self.text.setText(text)
        self._box.setEnabled(self._panel.is_editable)
        self.unscaled.setChecked(bool(photo and photo.review.is_unscaled))
        self.copy_button.setEnabled(
            bool(photo and photo.review.scale and self._panel.list.selected[1:])
        )
