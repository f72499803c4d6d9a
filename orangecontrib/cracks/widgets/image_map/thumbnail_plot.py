"""A scatter plot that shows as many of its points as thumbnails as there is room for."""

from collections.abc import Sequence
from itertools import product

import numpy as np
import pyqtgraph as pg
from AnyQt.QtCore import QPointF, QRect, QRectF, pyqtSignal
from AnyQt.QtGui import QColor, QPainter, QPen, QTransform
from AnyQt.QtWidgets import QWidget
from Orange.widgets.visualize.utils.plotutils import PlotWidget
from pyqtgraph.functions import create_qpolygonf, ndarray_from_qpolygonf

from ..common.gallery import paint_thumbnail
from ..common.picking import PickingBox
from ..common.pictures import PictureLoader, plain_thumbnail

LARGEST_SIDE = 128
SELECTED = QColor("#F0C000")


def spread_out(places: np.ndarray, side: int) -> list[int]:
    """Indices of `places` at which squares of `side` pixels can be drawn without overlapping.

    `places` is (n, 2), as (x, y) in screen pixels. Earlier places are preferred.
    """
    cells = np.floor(places / (side / 2)).astype(np.int64)
    firsts = np.sort(np.unique(cells[:, 0] * 2**20 + cells[:, 1], return_index=True)[1])
    taken: dict[tuple[int, int], tuple[float, float]] = {}
    chosen = []
    for number, (x, y) in zip(firsts.tolist(), places[firsts].tolist(), strict=True):
        i, j = int(x // side), int(y // side)
        around = (taken.get(cell) for cell in product((i - 1, i, i + 1), (j - 1, j, j + 1)))
        if not any(o and abs(o[0] - x) < side and abs(o[1] - y) < side for o in around):
            taken[i, j] = x, y
            chosen.append(number)
    return chosen


class _Thumbnails(pg.GraphicsObject):
    def __init__(self, plot: "ThumbnailPlot") -> None:
        super().__init__()
        self.plot = plot
        self.shown: list[tuple[int, float, float]] = []  # rows, and their places in the view

    def boundingRect(self) -> QRectF:
        return self.viewRect() or QRectF()

    def viewTransformChanged(self) -> None:
        super().viewTransformChanged()
        self.prepareGeometryChange()

    def paint(self, painter: QPainter, *_: object) -> None:
        plot, t = self.plot, painter.worldTransform()
        area = t.mapRect(self.boundingRect())
        places = plot.points * (t.m11(), t.m22()) + (t.dx(), t.dy())
        inside = (places >= (area.left(), area.top())) & (places <= (area.right(), area.bottom()))
        rows = plot.priority[inside.all(1)[plot.priority]]
        painter.setWorldTransform(QTransform())
        layers = [(plot.selected, SELECTED, 9)]
        layers += [(plot.codes == code, plot.colours[code], 5) for code in np.unique(plot.codes)]
        for members, colour, size in layers:
            some = places[rows[members[rows]]]
            polygon = create_qpolygonf(len(some))
            ndarray_from_qpolygonf(polygon)[:] = some
            painter.setPen(QPen(colour, size))
            painter.drawPoints(polygon)
        # Measured from the data's origin, so that panning does not change the choice.
        chosen = rows[spread_out(places[rows] - (t.dx(), t.dy()), plot.side + 6)].tolist()
        self.shown = [(row, *places[row]) for row in chosen]
        painter.setPen(plot.palette().text().color())
        for row, x, y in self.shown:
            box = QRect(round(x - plot.side / 2), round(y - plot.side / 2), plot.side, plot.side)
            if plot.selected[row]:
                painter.fillRect(box.adjusted(-5, -5, 5, 5), SELECTED)
            paint_thumbnail(
                painter, box, plot.loader.get(plot.paths[row]), plot.colours[plot.codes[row]]
            )


class ThumbnailPlot(PlotWidget):
    """A scatter plot of images, which can be selected by clicking or dragging.

    `points` holds each image's (x, y) in data units, and `selected` a bool for each image.
    """

    selection_changed = pyqtSignal()

    def __init__(self, parent: QWidget) -> None:
        view = PickingBox()
        super().__init__(parent, viewBox=view)
        self.view = view
        self.hideButtons()
        self.side = 48
        self.loader = PictureLoader(self, most=2000)
        self.item = _Thumbnails(self)
        self.loader.loaded.connect(self.item.update)
        self.set_images([])
        self.addItem(self.item, ignoreBounds=True)
        view.picked.connect(self.select_area)
        view.clicked.connect(self._click)

    def set_images(self, paths: Sequence[str]) -> None:
        """Start again with these images, unselected and with no positions yet."""
        self.paths, count = paths, len(paths)
        self.priority = np.random.default_rng(0).permutation(count)
        self.selected = np.zeros(count, bool)
        self.points = np.full((count, 2), np.nan)
        self.set_colours(np.zeros(count, int), [QColor("gray")])
        self.loader.use(plain_thumbnail(LARGEST_SIDE))

    def set_colours(self, codes: np.ndarray, colours: Sequence[QColor]) -> None:
        """Give image i the colour `colours[codes[i]]`."""
        self.codes, self.colours = codes, colours
        self.item.update()

    def fit(self) -> None:
        """Zoom to show all points."""
        known = self.points[np.isfinite(self.points).all(1)]
        if len(known):
            (left, bottom), (right, top) = known.min(0), known.max(0)
            self.view.setRange(xRange=(left, right), yRange=(bottom, top), padding=0.08)
        self.item.update()

    def select_area(self, area: QRectF, add: bool = False) -> None:
        """Select the images in `area`, in data units. With `add`, keep the old selection too."""
        inside = (self.points >= (area.left(), area.top())) & (
            self.points <= (area.right(), area.bottom())
        )
        self._select(inside.all(1) | (self.selected & add))

    def _click(self, place: QPointF, add: bool) -> None:
        at, selected = self.viewportTransform().map(place), self.selected & add
        for row, x, y in self.item.shown:
            if max(abs(x - at.x()), abs(y - at.y())) <= self.side / 2:
                selected[row] = not selected[row]
        self._select(selected)

    def _select(self, selected: np.ndarray) -> None:
        self.selected = selected
        self.item.update()
        self.selection_changed.emit()
