"""A pane that shows a photograph of any size and can zoom in to single pixels."""

import math
from typing import Any

import numpy as np
import pyqtgraph as pg
from AnyQt.QtCore import QEvent, QRectF, Qt
from AnyQt.QtGui import QImage, QPainter
from AnyQt.QtWidgets import QGraphicsItem, QStyleOptionGraphicsItem, QWidget
from Orange.widgets.visualize.utils.plotutils import PlotWidget
from PIL import Image

from .pictures import to_qimage

SMALLEST_LEVEL = 512  # pixels; a pyramid ends once its longer side is no more than this
PIXELS_SHOW_AT = 4  # from this zoom on, image pixels are drawn as squares
NEAREST_VIEW = 12  # image pixels across the view at the greatest zoom
SMALLEST_FRAME = 240  # the least width and height that `frame` shows, in image pixels


def pyramid(pixels: np.ndarray) -> list[QImage]:
    """The picture, followed by copies that are each half the size of the one before.

    Painting from the copy nearest to the zoom is fast, and keeps hairline cracks visible.
    """
    levels, picture = [to_qimage(pixels)], Image.fromarray(pixels)
    while max(picture.size) > SMALLEST_LEVEL:
        picture = picture.reduce(2)
        levels.append(to_qimage(np.asarray(picture)))
    return levels


class PyramidItem(QGraphicsItem):
    """Paints the level of a `pyramid` that suits the zoom.

    With `blocky`, enlarged pixels are drawn as squares rather than smoothed.
    """

    def __init__(self, blocky: bool = True) -> None:
        super().__init__()
        self.setFlag(QGraphicsItem.ItemUsesExtendedStyleOption)
        self._levels: list[QImage] = []
        self._rect, self._blocky = QRectF(), blocky

    def set_levels(self, levels: list[QImage], rect: QRectF | None = None) -> None:
        """Show a pyramid stretched over `rect`, by default its own size. `[]` clears the item."""
        self.prepareGeometryChange()
        self._levels = levels
        self._rect = rect or (QRectF(levels[0].rect()) if levels else QRectF())
        self.update()

    def boundingRect(self) -> QRectF:
        return self._rect

    def paint(
        self, painter: QPainter, option: QStyleOptionGraphicsItem, _: QWidget | None = None
    ) -> None:
        if not self._levels:
            return
        zoom = abs(painter.deviceTransform().m11()) * self._rect.width() / self._levels[0].width()
        number = int(np.clip(-math.log2(max(zoom, 1e-9)), 0, len(self._levels) - 1))
        level = self._levels[number]
        wide, tall = self._rect.width() / level.width(), self._rect.height() / level.height()
        seen = option.exposedRect
        piece = QRectF(seen.x() / wide, seen.y() / tall, seen.width() / wide, seen.height() / tall)
        piece = piece.toAlignedRect().adjusted(-1, -1, 1, 1).intersected(level.rect())
        if not piece.isEmpty():
            place = QRectF(
                piece.x() * wide, piece.y() * tall, piece.width() * wide, piece.height() * tall
            )
            smooth = zoom < PIXELS_SHOW_AT or not self._blocky
            painter.setRenderHint(QPainter.SmoothPixmapTransform, smooth)
            painter.drawImage(place, level.copy(piece))


class PhotoPane(PlotWidget):
    """A view of one photograph, to zoom and pan. Coordinates are image pixels (x, y), y down."""

    def __init__(self, box: pg.ViewBox | None = None) -> None:
        super().__init__(enableMenu=False, viewBox=box or pg.ViewBox(enableMenu=False))
        self.hideAxis("left")
        self.hideAxis("bottom")
        self.hideButtons()
        self.setFocusPolicy(Qt.NoFocus)  # the arrow keys stay with the list of images
        self.box: pg.ViewBox = self.getViewBox()
        self.box.setAspectLocked(True)
        self.box.invertY(True)
        self.box.disableAutoRange()
        self.box.setLimits(minXRange=NEAREST_VIEW)
        self.photograph = PyramidItem()
        self.box.addItem(self.photograph)
        self._layers: dict[str, list[Any]] = {}
        self._fitted = True
        self.box.sigRangeChangedManually.connect(lambda: setattr(self, "_fitted", False))
        self.box.sigResized.connect(lambda: self.fit() if self._fitted else None)

    @property
    def is_fitted(self) -> bool:
        """Whether the whole photograph is shown, as it is until the user zooms or pans."""
        return self._fitted

    def show_layer(self, name: str, items: list[Any], height: float = 1) -> None:
        """Draws these items over the photograph, in place of the last ones of that name."""
        for item in self._layers.get(name, ()):
            self.box.removeItem(item)
        self._layers[name] = items
        for item in items:
            item.setZValue(height)
            self.box.addItem(item, ignoreBounds=True)

    def fit(self) -> None:
        """Show the whole photograph, and keep it fitted when the pane is resized."""
        self._fitted = True
        if not self.photograph.boundingRect().isEmpty():
            self.box.setRange(self.photograph.boundingRect(), padding=0.01)

    def show_area(self, area: QRectF, padding: float = 0) -> None:
        """Zoom to `area`, in image pixels. `padding` is a margin, as a share of its size."""
        self._fitted = False
        self.box.setRange(area, padding=padding)

    def frame(self, left: float, top: float, right: float, bottom: float) -> None:
        """Zoom to a box given in image pixels, with some of its surroundings."""
        area = QRectF(0, 0, max(right - left, SMALLEST_FRAME), max(bottom - top, SMALLEST_FRAME))
        area.moveCenter(QRectF(left, top, right - left, bottom - top).center())
        self.show_area(area, 0.08)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.EnabledChange:  # or the grey of a disabled pane would stay
            self.resetCachedContent()
        super().changeEvent(event)

    def mouseDoubleClickEvent(self, _event: QEvent) -> None:
        self.fit()
