"""The question before a large download."""

from collections.abc import Callable
from weakref import WeakSet

from AnyQt.QtWidgets import QWidget

from ...networks.catalog import Weights
from .question_bar import QuestionBar


class DownloadBar(QuestionBar):
    """A bar across the top of a widget that asks whether to download `weights`.

    `accepted` is called when the user agrees, and `arrived` when another widget has downloaded the
    same weights.
    """

    _offering: WeakSet["DownloadBar"] = WeakSet()

    def __init__(
        self, widget: QWidget, accepted: Callable[[Weights], object], arrived: Callable[[], None]
    ) -> None:
        super().__init__(widget)
        self.weights: Weights | None = None
        self._arrived = arrived
        self.button = self.add_button("Download", lambda: self.weights and accepted(self.weights))

    def offer(self, weights: Weights | None) -> None:
        """Ask about these weights; None hides the bar."""
        self.weights = weights
        self.setVisible(weights is not None)
        if weights:
            self._offering.add(self)
            self.text.setText(
                f"Download the {weights.title} weights ({weights.megabytes} MB)? "
                "They are kept for next time."
            )

    @classmethod
    def announce(cls, weights: Weights) -> None:
        """Tell every widget that is still asking about these weights that they have arrived."""
        for bar in [bar for bar in cls._offering if bar.weights == weights]:
            bar._arrived()
