"""The question before a large download."""

from collections.abc import Callable
from weakref import WeakSet

from AnyQt.QtWidgets import QWidget

from ...networks.catalog import Weights
from .question_bar import QuestionBar


class DownloadBar(QuestionBar):
    """Lies across the top of a widget while `weights` are on offer."""

    _offering: WeakSet["DownloadBar"] = WeakSet()

    def __init__(
        self, widget: QWidget, accepted: Callable[[Weights], object], arrived: Callable[[], None]
    ) -> None:
        super().__init__(widget)
        self.weights: Weights | None = None
        self._arrived = arrived
        self.button = self.add_button("Download", lambda: self.weights and accepted(self.weights))

    def offer(self, weights: Weights | None) -> None:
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
        """Lets every widget that asks about these weights go on: one answer serves for all."""
        for bar in [bar for bar in cls._offering if bar.weights == weights]:
            bar._arrived()
