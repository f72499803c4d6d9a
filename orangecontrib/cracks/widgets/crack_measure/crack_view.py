"""A photograph with its cracks, and the mouse tools for reviewing it."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyqtgraph as pg
from AnyQt.QtCore import QEvent, QPointF, QRectF, Qt, pyqtSignal
from AnyQt.QtGui import QPainterPath
from AnyQt.QtWidgets import QGraphicsPathItem

from ...measuring.cracks import Crack, in_box
from ...survey.assessment import Assessment
from ...survey.standards import POSSIBLE_COLOUR
from ..common.photo_pane import PhotoPane
from ..common.picking import PickingBox

SELECT, TRACE, EXCLUDE, SCALE = "select", "trace", "exclude", "scale"
PICK_PIXELS, DASH = 12, 7  # on the screen
CENTRE = 0.5  # a pixel's centre, from its corner


class _Rings(pg.ScatterPlotItem):
    def mouseClickEvent(self, event: Any) -> None:
        event.ignore()  # it is meant for the crack below


def _curve(cracks: Sequence[Crack], colour: str, width: int) -> pg.PlotCurveItem:
    gap = np.full((1, 2), np.nan)
    points = np.vstack([gap, *(part for c in cracks for line in c.lines for part in (line, gap))])
    pen = pg.mkPen(colour, width=width)
    curve = pg.PlotCurveItem(*(points + CENTRE).T, connect="finite", pen=pen)
    curve.setSegmentedLineMode("on")  # wide paths are slow to paint
    return curve


def _dashed(cracks: Sequence[Crack], colour: str, width: int) -> QGraphicsPathItem:
    """A path, as `_curve` would begin the dashes anew at every point."""
    path = QPainterPath()
    for line in (line for crack in cracks for line in crack.lines):
        path.addPath(pg.arrayToQPath(*(line + CENTRE).T))
    pen = pg.mkPen(colour, width=width, dash=[DASH / width] * 2)
    pen.setCapStyle(Qt.FlatCap)
    item = QGraphicsPathItem(path)
    item.setPen(pen)
    return item


class CrackView(PhotoPane):
    picked = pyqtSignal(list, bool)  # places in the photograph's `lines`, and whether to add them
    traced = pyqtSignal(list)
    excluded = pyqtSignal(list)
    spanned = pyqtSignal(float)

    def __init__(self) -> None:
        super().__init__(PickingBox(pans=True, shift_picks=True))
        self.tool = SELECT
        self.photo: Assessment | None = None
        self._clicks: list[list[float]] = []
        self._marks: list[Any] = []
        self._sketch = pg.PlotDataItem(pen=pg.mkPen("w", width=2), symbol="o", symbolSize=7)
        self._sketch.setZValue(2)
        self.box.addItem(self._sketch)
        self.box.clicked.connect(lambda at, adds: self.click(self.box.mapSceneToView(at), adds))
        self.box.picked.connect(lambda area, _adds: self.drag(area))

    def use_tool(self, tool: str) -> None:
        self.tool, self.box.pans = tool, tool != EXCLUDE
        self.box.setCursor(Qt.ArrowCursor if tool == SELECT else Qt.CrossCursor)
        self._set_clicks([])

    def show_cracks(self, photo: Assessment | None, selected: Sequence[int], drawn: bool) -> None:
        if (photo and photo.hash) != (self.photo and self.photo.hash):
            self._set_clicks([])
        self.photo = photo
        for mark in self._marks:
            self.box.removeItem(mark)
        self._marks = self._marks_of(photo, selected) if photo and drawn else []
        for mark in self._marks:
            self.box.addItem(mark)

    def _marks_of(self, photo: Assessment, selected: Sequence[int]) -> list[Any]:
        regions = QPainterPath()
        regions.setFillRule(Qt.WindingFill)
        for left, top, right, bottom in photo.review.excluded:
            regions.addRect(left, top, right - left, bottom - top)
        shade = QGraphicsPathItem(regions)
        shade.setBrush(pg.mkBrush(0, 0, 0, 110))
        shade.setPen(pg.mkPen("w", style=Qt.DashLine))
        cracks, possible = photo.cracks, [graded.crack for graded in photo.possible]
        chosen = {photo.lines[place].crack for place in selected}
        marks = [shade, _curve(list(chosen.difference(possible)), "w", 6)]
        # The gaps stay clear, as it is through them that the user judges the line.
        marks += [_dashed(list(chosen.intersection(possible)), "w", 10), _dashed(possible, "w", 4)]
        marks.append(_dashed(possible, POSSIBLE_COLOUR, 2))
        for colour in dict.fromkeys(graded.band.colour for graded in cracks[::-1]):
            marks.append(_curve([g.crack for g in cracks if g.band.colour == colour], colour, 2))
        widest = np.reshape([graded.widest_point for graded in cracks], (-1, 2)) + CENTRE
        for colour, size in (("k", 13), ("w", 17)):  # to show on pale concrete and in a black crack
            marks.append(_Rings(pos=widest, size=size, brush=None, pen=pg.mkPen(colour, width=2)))
        return marks

    def frame_whole(self, crack: Crack) -> None:
        self.frame(*crack.points.min(0).tolist(), *crack.points.max(0).tolist())

    def keep_in_sight(self, crack: Crack) -> None:
        if not self._fitted:
            self.frame_whole(crack)

    def _set_clicks(self, clicks: list[list[float]]) -> None:
        self._clicks = clicks
        self._sketch.setData(*(np.reshape(clicks, (-1, 2)) + CENTRE).T)

    def click(self, place: QPointF, adds: bool = False) -> None:
        if self.photo is None:
            return
        last = np.subtract(self.photo.findings.shape[::-1], 1)
        point = np.clip([place.x() - CENTRE, place.y() - CENTRE], 0, last)
        if self.tool == SELECT:
            away = [np.linalg.norm(g.crack.points - point, axis=1).min() for g in self.photo.lines]
            near = min(away, default=np.inf) < 3 + PICK_PIXELS * self.box.viewPixelSize()[0]
            self.picked.emit([int(np.argmin(away))] if near else [], adds)
        elif self.tool != EXCLUDE and (not self._clicks or math.dist(point, self._clicks[-1]) > 3):
            self._set_clicks([*self._clicks, point.tolist()])
            if self.tool == SCALE and len(self._clicks) == 2:
                self.spanned.emit(math.dist(*self._clicks))
                self._set_clicks([])

    def drag(self, area: QRectF) -> None:
        if self.photo is None:
            return
        box = [round(edge) for edge in area.getCoords()]
        if self.tool == EXCLUDE:
            self.excluded.emit(box)
        else:
            inside = [in_box(graded.crack.points, box).any() for graded in self.photo.lines]
            self.picked.emit(np.flatnonzero(inside).tolist(), False)

    def finish_trace(self) -> None:
        clicks = np.rint(self._clicks).astype(int).tolist()
        self._set_clicks([])
        if self.tool == TRACE and len(clicks) > 1:
            self.traced.emit(clicks)

    def mouseDoubleClickEvent(self, event: QEvent) -> None:
        if self.tool == TRACE:
            self.finish_trace()
        else:
            super().mouseDoubleClickEvent(event)
