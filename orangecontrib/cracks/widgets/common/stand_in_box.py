"""The box that offers a stand-in network when the built-in one was trained on the input images."""

from collections.abc import Callable

from Orange.widgets import gui

from ...detection.stand_in import REASON
from .base import CrackWidget
from .texts import text_label

IN_USE = "Uses ConvNeXt-T, which has not seen these images.\n" + REASON


class StandInBox:
    """A check box for using the stand-in network, stored in the widget's setting `stand_in`."""

    def __init__(self, widget: CrackWidget, changed: Callable[[], None]) -> None:
        self._widget = widget
        self.box = gui.vBox(widget.controlArea, "Images seen before")
        text_label(self.box, f"{REASON} Figures cannot count those.")
        gui.checkBox(self.box, widget, "stand_in", "Use ConvNeXt-T in its place", callback=changed)
        self.needed = False
        self.box.hide()

    @property
    def in_use(self) -> bool:
        """Whether the images call for the stand-in and the user has left it switched on."""
        return self.needed and self._widget.stand_in

    def offer(self, needed: bool) -> None:
        """Show the box if the stand-in is `needed`, and hide it otherwise."""
        self.needed = needed
        self.box.setVisible(needed)
        self._widget.Information.stand_in(IN_USE, shown=self.in_use)
