"""Appears when the built-in network has seen the images, and says what takes its place."""

from collections.abc import Callable

from Orange.widgets import gui

from ...detection.stand_in import REASON
from .base import CrackWidget
from .texts import text_label

IN_USE = "Uses ConvNeXt-T, which has not seen these images.\n" + REASON


class StandInBox:
    """Keeps the user's choice in the widget's setting `stand_in`."""

    def __init__(self, widget: CrackWidget, changed: Callable[[], None]) -> None:
        self._widget = widget
        self.box = gui.vBox(widget.controlArea, "Images seen before")
        text_label(self.box, f"{REASON} Figures cannot count those.")
        gui.checkBox(self.box, widget, "stand_in", "Use ConvNeXt-T in its place", callback=changed)
        self.needed = False
        self.box.hide()

    @property
    def in_use(self) -> bool:
        return self.needed and self._widget.stand_in

    def offer(self, needed: bool) -> None:
        self.needed = needed
        self.box.setVisible(needed)
        self._widget.Information.stand_in(IN_USE, shown=self.in_use)
