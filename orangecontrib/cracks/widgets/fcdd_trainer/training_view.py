"""What the trainer shows while it works: examples, the loss, and the time left."""

import time
from collections import deque

import numpy as np
import pyqtgraph as pg
from AnyQt.QtCore import QRect, Qt, QTimer
from AnyQt.QtGui import QImage, QPainter, QPaintEvent
from AnyQt.QtWidgets import QLabel, QWidget
from Orange.widgets import gui

from ...detection.comparison import Comparison
from ...progress import Step
from ..common.comparisons import comparison_html
from ..common.gallery import SOUND_COLOUR, paint_thumbnail
from ..common.pictures import to_qimage
from ..common.plots import still_plot
from ..common.texts import text_label

DRAWN_TITLE = "Anomalies drawn on your uncracked images"
OUTLINED_TITLE = "Your outlined cracks, and things that look like cracks"
POINTS = 200
TICK_MS, TICKS_TIMED = 250, 24


class _Previews(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.pictures: list[QImage] = []
        self.setMinimumSize(420, 240)

    def paintEvent(self, _event: QPaintEvent) -> None:
        painter = QPainter(self)
        if not self.pictures:
            painter.drawText(self.rect(), Qt.AlignCenter, "Examples appear when training starts.")
        side = min(self.width() // 3, self.height() // 2)
        left = (self.width() - 3 * side) // 2
        for number, picture in enumerate(self.pictures):
            box = QRect(left + number % 3 * side, number // 3 * side, side - 3, side - 3)
            paint_thumbnail(painter, box, picture, None)


class TrainingView:
    """Fills the trainer's main area with example images, the loss curve and a status line."""

    def __init__(self, widget: QWidget) -> None:
        self._widget = widget
        self.previews = _Previews()
        self._examples = gui.vBox(widget.mainArea, DRAWN_TITLE, stretch=3)
        self._examples.layout().addWidget(self.previews)
        self.plot = still_plot("Step", "Loss")
        self.plot.setMinimumHeight(140)
        learning = gui.hBox(widget.mainArea, "Learning", stretch=2).layout()
        self.comparison = QLabel(textFormat=Qt.RichText, wordWrap=True, visible=False)
        learning.addWidget(self.plot, 1)
        learning.addWidget(self.comparison)
        self.curve = self.plot.plot(pen=pg.mkPen(SOUND_COLOUR, width=2))
        self.status = text_label(widget.mainArea)
        self.losses: list[float] = []
        self._message = ""
        self._pace: deque[tuple[float, float]] = deque(maxlen=TICKS_TIMED)
        self._timer = QTimer(widget, interval=TICK_MS, timeout=self._tick)

    def clear(self) -> None:
        self.losses, self.previews.pictures = [], []
        self.previews.update()
        self.finish("")

    def expect_outlines(self, outlines: bool) -> None:
        """Title the examples for teaching by outlines, or for training on labelled images."""
        self._examples.setTitle(OUTLINED_TITLE if outlines else DRAWN_TITLE)

    def add(self, step: Step) -> None:
        """Take in one progress report: its message, and its loss and pictures if it has any."""
        if step.message.split()[0] != self._message.partition(" ")[0]:
            self._pace.clear()  # a new stage runs at another speed, so estimate afresh
        self._message = step.message
        if step.loss is not None:
            self.losses.append(step.loss)
        if step.pictures:
            self.previews.pictures = [to_qimage(picture) for picture in step.pictures]
            self.previews.update()
        if not self._timer.isActive():
            self._timer.start()

    def finish(self, text: str, comparison: Comparison | None = None) -> None:
        """Stop estimating the time left. Show `text` in the status line, and the comparison."""
        self.comparison.setText(comparison_html(comparison))
        self.comparison.setVisible(comparison is not None)
        self._timer.stop()
        self._draw_losses()
        self.status.setText(text)

    def _draw_losses(self) -> None:
        each = max(1, len(self.losses) // POINTS)
        means = np.reshape(self.losses[: len(self.losses) // each * each], (-1, each)).mean(1)
        self.curve.setData(np.arange(1, len(means) + 1) * each, means)

    def _tick(self) -> None:
        self._draw_losses()
        now, done = time.monotonic(), self._widget.progressBarValue
        self._pace.append((now, done))
        then, before = self._pace[0]
        left = ""
        if now - then > 1 and done > before:
            seconds = (100 - done) * (now - then) / (done - before)
            left = (
                f", about {seconds / 60:.0f} min left"
                if seconds > 90
                else f", about {seconds:.0f} s left"
            )
        self.status.setText(self._message + left)
