"""One image with its heatmap, to zoom and pan, and the colour bar."""

from dataclasses import dataclass

import numpy as np
import pyqtgraph as pg
from AnyQt.QtCore import QEvent, QRect, QRectF, Qt
from AnyQt.QtGui import QImage, QPainter, QPaintEvent, QPixmap, QTransform
from AnyQt.QtWidgets import QGraphicsPixmapItem, QHBoxLayout, QWidget
from Orange.widgets.visualize.utils.plotutils import PlotWidget

from ...detection.detector import Detector
from ...detection.heatmaps import heat_levels, palette
from ...detection.scoring import map_of
from ...imaging.reading import read_image
from ...progress import Progress
from .pictures import to_qimage

LARGEST_LAYER = 2048


@dataclass(frozen=True)
class Layers:
    image: QImage
    heat: QImage


def layers_of(detector: Detector, path: str, progress: Progress) -> Layers:
    image, heat = read_image(path), map_of(detector, path, progress)
    shrink = min(1, LARGEST_LAYER / max(image.shape))
    shape = [max(1, round(n * shrink)) for n in image.shape[:2]]
    levels = heat_levels(detector, heat, image.shape, shape)
    return Layers(to_qimage(image), to_qimage(palette()[levels]))


class _Pane(PlotWidget):
    def __init__(self) -> None:
        super().__init__(enableMenu=False)
        self.hideAxis("left")
        self.hideAxis("bottom")
        self.hideButtons()
        self.box: pg.ViewBox = self.getViewBox()
        self.box.setAspectLocked(True)
        self.box.invertY(True)
        self.image, self.heat = QGraphicsPixmapItem(), QGraphicsPixmapItem()
        for item in (self.image, self.heat):
            item.setTransformationMode(Qt.SmoothTransformation)
            item.setShapeMode(QGraphicsPixmapItem.BoundingRectShape)
            self.box.addItem(item)

    def fit(self) -> None:
        if not self.image.pixmap().isNull():
            self.box.setRange(QRectF(self.image.pixmap().rect()), padding=0.01)

    def mouseDoubleClickEvent(self, _event: QEvent) -> None:
        self.fit()


class HeatView(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.plain, self.overlaid = _Pane(), _Pane()
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        for pane, other in ((self.plain, self.overlaid), (self.overlaid, self.plain)):
            layout.addWidget(pane)
            pane.setFocusPolicy(Qt.NoFocus)  # the arrow keys stay with the gallery
            pane.box.sigRangeChangedManually.connect(
                lambda _, a=pane.box, b=other.box: b.setRange(a.viewRect(), padding=0)
            )
        self.layers: Layers | None = None
        self.setToolTip("Scroll to zoom, drag to pan, double-click to fit.")

    def set_layers(self, layers: Layers | None) -> None:
        if layers is self.layers:
            return
        self.layers = layers
        image = QPixmap.fromImage(layers.image) if layers else QPixmap()
        heat = QPixmap.fromImage(layers.heat) if layers else QPixmap()
        self.overlaid.heat.setPixmap(heat)
        if layers:
            stretch = QTransform.fromScale(
                image.width() / heat.width(), image.height() / heat.height()
            )
            self.overlaid.heat.setTransform(stretch)
        for pane in (self.plain, self.overlaid):
            pane.image.setPixmap(image)
            pane.fit()

    def set_look(self, side_by_side: bool, opacity: float) -> None:
        self.overlaid.heat.setOpacity(opacity)
        if side_by_side == self.plain.isHidden():
            self.plain.setVisible(side_by_side)
            self.layout().activate()
            self.plain.fit()
            self.overlaid.fit()


class ColourBar(QWidget):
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
