"""One image with its heatmap, to zoom and pan, and the colour bar."""

from dataclasses import dataclass

import numpy as np
from AnyQt.QtCore import QRect, Qt
from AnyQt.QtGui import QImage, QPainter, QPaintEvent
from AnyQt.QtWidgets import QHBoxLayout, QWidget

from ...detection.detector import Detector
from ...detection.heatmaps import Box, heat_levels, hot_spots, palette
from ...detection.scoring import map_of
from ...imaging.reading import read_image
from ...progress import Progress
from ..common.photo_pane import PhotoPane, PyramidItem, pyramid
from ..common.pictures import to_qimage

LARGEST_LAYER = 2048  # pixels on the longer side of the coloured heatmap


@dataclass(frozen=True)
class Layers:
    """An image and its coloured heatmap as pyramids, and its hot spots' boxes in image pixels."""

    image: list[QImage]
    heat: list[QImage]
    spots: list[Box]


def layers_of(detector: Detector, path: str, progress: Progress) -> Layers:
    """Read an image and compute the layers that `HeatView` shows for it."""
    image, heat = read_image(path), map_of(detector, path, progress)
    shrink = min(1, LARGEST_LAYER / max(image.shape))
    shape = [max(1, round(n * shrink)) for n in image.shape[:2]]
    colours = palette()[heat_levels(detector, heat, image.shape, shape)]
    return Layers(pyramid(image), pyramid(colours), hot_spots(detector, heat, image.shape))


class HeatView(QWidget):
    """Two panes that zoom and pan together: the plain image, and the image with its heatmap."""

    def __init__(self) -> None:
        super().__init__()
        self.plain, self.overlaid = self._panes = PhotoPane(), PhotoPane()
        self._heat = PyramidItem(blocky=False)
        self.overlaid.box.addItem(self._heat)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        for pane, other in (self._panes, self._panes[::-1]):
            layout.addWidget(pane)
            pane.box.sigRangeChangedManually.connect(
                lambda _, a=pane.box, b=other: b.show_area(a.viewRect())
            )
        self.layers: Layers | None = None
        self.spot: int | None = None
        self.setToolTip("Scroll to zoom, drag to pan, double-click to fit.")

    def set_layers(self, layers: Layers | None) -> None:
        if layers is self.layers:
            return
        self.layers, self.spot = layers, None
        for pane in self._panes:
            pane.photograph.set_levels(layers.image if layers else [])
            pane.fit()
        self._heat.set_levels(layers.heat if layers else [], self.plain.photograph.boundingRect())

    def step(self, direction: int) -> None:
        """Zoom to the next (1) or previous (-1) hot spot. After the last comes the whole image."""
        if self.layers is None:
            return
        count = len(self.layers.spots)
        place = ((count if self.spot is None else self.spot) + direction) % (count + 1)
        self.spot = None if place == count else place
        for pane in self._panes:
            if self.spot is None:
                pane.fit()
            else:
                pane.frame(*self.layers.spots[place])

    def set_look(self, side_by_side: bool, opacity: float) -> None:
        """Show or hide the plain pane, and set the heatmap's opacity, from 0 to 1."""
        self._heat.setOpacity(opacity)
        self.plain.setVisible(side_by_side)


class ColourBar(QWidget):
    """The heatmap's colour scale, with a tick at the detector's threshold."""

    def __init__(self) -> None:
        super().__init__()
        self._detector: Detector | None = None
        self.setFixedHeight(2 * self.fontMetrics().height() + 6)

    def set_detector(self, detector: Detector | None) -> None:
        self._detector = detector
        self.update()

    def paintEvent(self, _event: QPaintEvent) -> None:
        if (detector := self._detector) is None:
            return
        painter, line = QPainter(self), self.fontMetrics().height()
        bar = QRect(0, 2, self.width(), line - 2)
        painter.fillRect(bar, Qt.lightGray)
        painter.drawImage(bar, to_qimage(palette()[np.newaxis]))
        x = int(detector.colours.position(1.0) * bar.width())
        painter.fillRect(x - 1, 0, 3, line + 4, self.palette().text())
        below = QRect(0, line + 4, self.width(), line)
        text = f"threshold {detector.threshold:.3g}"
        painter.drawText(below.adjusted(max(0, x - 20), 0, 0, 0), Qt.AlignLeft, text)
        painter.drawText(below, Qt.AlignRight, f"{detector.colours.high:g} × threshold")
