"""The scale of the photograph under review."""

import math
from dataclasses import replace

from AnyQt.QtCore import Qt
from AnyQt.QtWidgets import QCheckBox, QFileDialog, QInputDialog, QMessageBox, QPushButton, QWidget
from Orange.widgets import gui

from ...errors import CrackError, explained
from ...survey import edits
from ...survey.mapping import rectangle_scale
from ...survey.scales import LARGEST, UNSCALED, ScaleInput, clicked_scale
from ..common.texts import text_label
from .questions import ask_millimetres, ask_sides
from .review_panel import ReviewPanel
from .tools import SELECT

COPY = "Give this scale to the other photographs selected in the list."
CARD = "Save a card to print. A photograph that shows it gets its scale with no click."


class ScaleBox:
    def __init__(self, parent: QWidget, panel: ReviewPanel) -> None:
        self._panel, self._box = panel, gui.vBox(parent, "Scale of this photograph")
        self.text = text_label(self._box)
        self.type_button = QPushButton("Type…", autoDefault=False, clicked=self._ask)
        self.copy_button = QPushButton(
            "Copy to Selected", autoDefault=False, toolTip=COPY, clicked=self._copy
        )
        self.unscaled = QCheckBox("No scale (an overview)")
        self.unscaled.setToolTip("Keep the scale of all others away from this photograph.")
        self.unscaled.clicked.connect(lambda on: panel.set_scale(UNSCALED if on else None))
        self.card_button = QPushButton(
            "Card…", autoDefault=False, toolTip=CARD, clicked=self._save_card
        )
        for parts in ((self.type_button, self.copy_button), (self.unscaled, self.card_button)):
            row = gui.hBox(self._box).layout()
            for part in parts:
                row.addWidget(part)
        panel.shown.connect(self._show)
        panel.view.spanned.connect(self._ask_size)

    def _ask(self) -> None:
        question = "Millimetres per pixel in this photograph (0 for the scale of all others):"
        value, given = QInputDialog.getDouble(self._box, "Scale", question, 0, 0, LARGEST, 4)
        if given:
            self._panel.set_scale(ScaleInput("mm_per_pixel", value, "typed") if value else None)

    def _clicked_scale(self, clicks: list[list[float]]) -> ScaleInput | None:
        if len(clicks) == 4:
            sides = ask_sides(self._box, self._panel.unit)
            return rectangle_scale(clicks, *sides) if sides else None
        question = "The length between your clicks, in {}:"
        length = ask_millimetres(self._box, "Scale", question, self._panel.unit)
        return clicked_scale(math.dist(*clicks), length) if length else None

    def _ask_size(self, clicks: list[list[float]]) -> None:
        try:
            if scale := self._clicked_scale(clicks):
                self._panel.set_scale(scale)
                self._panel.tools[SELECT].trigger()
        except CrackError as error:
            self._say(str(error))

    def _say(self, text: str) -> None:
        box = QMessageBox(QMessageBox.Warning, "Scale", text, parent=self._box)
        box.setTextFormat(Qt.PlainText)
        box.setAttribute(Qt.WA_DeleteOnClose)
        box.open()

    def _copy(self) -> None:
        panel, editor = self._panel, self._panel.editor
        if (photo := panel.photo) and (scale := photo.review.scale_input):
            copied = replace(scale, source=f"copied from {photo.photograph.name}")
            others = [n for n in panel.list.selected if editor.photo(n).hash != photo.hash]
            if editor.edit(others, lambda other: edits.scaling(other, copied)):
                panel.announce()

    def _save_card(self) -> None:
        from ...imaging.card_page import save_card

        title, name = "Save the Scale Card", "scale-card.pdf"
        if path := QFileDialog.getSaveFileName(self._box, title, name, "PDF (*.pdf)")[0]:
            try:
                save_card(path if path.lower().endswith(".pdf") else f"{path}.pdf")
            except OSError as error:
                self._say(explained(error) or str(error))

    def _show(self) -> None:
        photo, text = self._panel.photo, "None. Use the Scale tool, or type one."
        if photo and photo.scale:
            where = "" if photo.scale.is_uniform else " at the centre"
            text = f"{photo.scale.mm_per_pixel:.3g} mm per pixel{where}, {photo.scale.source}."
        elif photo and photo.no_scale:
            text = f"None, as {photo.no_scale}."
        self.text.setText(text)
        for control in (self.type_button, self.unscaled):
            control.setEnabled(self._panel.is_editable)
        self.unscaled.setChecked(bool(photo and photo.review.is_unscaled))
        has_own = self._panel.is_editable and photo and photo.review.scale
        self.copy_button.setEnabled(bool(has_own and self._panel.list.selected[1:]))
