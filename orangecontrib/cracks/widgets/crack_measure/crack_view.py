"""A photograph with its defects, and what the mouse does there with each tool."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyqtgraph as pg
from AnyQt.QtCore import QEvent, QPointF, QRectF, Qt, pyqtSignal

from ...measuring.cracks import Crack, in_box
from ...measuring.spots import Spot
from ...survey.assessment import Assessment
from ...survey.dividing import shorter_side
from ...survey.outlines import nearest_crack
from ...survey.polygons import box_corners, in_polygons
from ..common.lines import CENTRE, curve
from ..common.photo_pane import PhotoPane
from ..common.picking import PickingBox
from .marks import marks_of
from .tags import Tags
from .tools import CORNERS, DEFECT, EXCLUDE, KEEP, SCALE, SELECT, SHORTEN, SPLIT, TRACE, WIDTH

PICK_PIXELS, SHORTEST_STROKE = 12, 8  # on the screen
ON_A_CRACK = (SPLIT, SHORTEN, WIDTH)  # tools that act at one point of a crack
BY_CORNERS = (TRACE, EXCLUDE, KEEP, DEFECT)  # tools that take clicks until a double-click
FREEHAND, BY_BOX = (TRACE, SHORTEN, DEFECT), (EXCLUDE, KEEP)
SCALE_CLICKS = {SCALE: 2, CORNERS: 4}
SIDE_COLOURS = {SPLIT: "w", SHORTEN: "r"}


class _DrawingBox(PickingBox):
    """With `draws`, the left button drags out a stroke. The right button always pans."""

    stroked = pyqtSignal(list, bool)  # points in the view's coordinates, and whether it has ended

    def __init__(self) -> None:
        super().__init__(pans=True, shift_picks=True)
        self.draws = False
        self._stroke: list[QPointF] = []

    def mouseDragEvent(self, event: Any, axis: int | None = None) -> None:
        if event.button() == Qt.RightButton:
            event.accept()
            self.translateBy(self.mapToView(event.lastPos()) - self.mapToView(event.pos()))
            self.sigRangeChangedManually.emit([True, True])
        elif self.draws and event.button() == Qt.LeftButton:
            event.accept()
            before = [self.mapToView(event.buttonDownPos())] if event.isStart() else self._stroke
            self._stroke = [*before, self.mapToView(event.pos())]
            self.stroked.emit(self._stroke, event.isFinish())
        else:
            super().mouseDragEvent(event, axis)


class CrackView(PhotoPane):
    picked = pyqtSignal(list, bool)  # places in the photograph's `defects`, and whether to add them
    pointed = pyqtSignal(int, list)  # a place in its `lines`, and the point (x, y) that was clicked
    drawn = pyqtSignal(list)  # the corners of a line or polygon
    stroked = pyqtSignal(list)  # the points of a freehand line or loop
    boxed = pyqtSignal(list)  # left, top, right and bottom
    spanned = pyqtSignal(list)  # the two ends of a known length, or a known rectangle's corners

    def __init__(self) -> None:
        super().__init__(_DrawingBox())
        self.tool = SELECT
        self.photo: Assessment | None = None
        self._clicks: list[list[float]] = []
        self._sketch = pg.PlotDataItem(pen=pg.mkPen("w", width=2), symbolSize=7)
        self._sketch.setZValue(2)
        self._sketch.scatter.setAcceptedMouseButtons(Qt.NoButton)
        self._sketch.scatter.mouseClickEvent = lambda event: event.ignore()  # it may close a loop
        self.box.addItem(self._sketch)
        self.box.clicked.connect(lambda at, adds: self.click(self.box.mapSceneToView(at), adds))
        self.box.picked.connect(lambda area, _adds: self.drag(area))
        self.box.stroked.connect(self._stroke)
        self.scene().sigMouseMoved.connect(self._hover)

    @property
    def pixel(self) -> float:
        """The photograph's pixels that one pixel of the screen spans."""
        return float(self.box.viewPixelSize()[0])

    def use_tool(self, tool: str) -> None:
        self.tool = tool
        self.box.setCursor(Qt.ArrowCursor if tool == SELECT else Qt.CrossCursor)
        self.show_layer("side", [])
        self._set_clicks([])

    def show_cracks(self, photo: Assessment | None, selected: Sequence[int], drawn: bool) -> None:
        if (photo and photo.hash) != (self.photo and self.photo.hash):
            self._set_clicks([])
        self.photo, marks = photo, []
        if photo and drawn:
            defects = photo.defects
            chosen = {defects[place] for place in selected}
            marks = [*marks_of(photo, chosen), Tags(self.box, photo, chosen)]
        self.show_layer("marks", marks)
        self.show_layer("side", [])

    def show_spot(self, spot: Spot | None) -> None:
        """Draws the line that a profile was taken along, and the two edges on it."""
        items = []
        if spot:
            along = np.outer((-0.5, 0.5), spot.normal[::-1] * (1, -1)) * max(spot.widths[0], 6)
            profile = spot.middle + np.outer(spot.offsets[[0, -1]], spot.normal)
            lines = [profile, *(edge + along for edge in spot.edges if spot.is_seen)]
            items = [curve(lines, "k", 3), curve(lines, "y", 1)]
        self.show_layer("spot", items, 2)

    def frame_whole(self, points: np.ndarray) -> None:
        self.frame(*points.min(0).tolist(), *points.max(0).tolist())

    def keep_in_sight(self, crack: Crack) -> None:
        if not self.is_fitted:
            self.frame_whole(crack.points)

    def _set_clicks(self, clicks: list[list[float]]) -> None:
        self._clicks = clicks
        self._sketch.setData(*(np.reshape(clicks, (-1, 2)) + CENTRE).T, symbol="o")
        # Between two clicks, a drag moves the photograph.
        self.box.draws = self.tool in FREEHAND and not clicks
        self.box.pans = self.tool not in BY_BOX or bool(clicks)

    def take_back_click(self) -> None:
        self._set_clicks(self._clicks[:-1])

    def drop_clicks(self) -> bool:
        """True if there were any."""
        had_any = bool(self._clicks)
        self._set_clicks([])
        return had_any

    def _pixels(self, places: Sequence[QPointF]) -> np.ndarray:
        """Rows (x, y), moved into the photograph."""
        assert self.photo is not None
        points = np.array([(place.x(), place.y()) for place in places]) - CENTRE
        return np.clip(points, 0, np.subtract(self.photo.findings.shape[::-1], 1))

    def _line_at(self, point: np.ndarray) -> int | None:
        cracks = [graded.crack for graded in self.photo.lines] if self.photo else []
        return nearest_crack(cracks, point.tolist(), 3 + PICK_PIXELS * self.pixel)

    def _defect_at(self, point: np.ndarray) -> list[int]:
        """A line goes first, and then the smallest of the outlines around the point."""
        assert self.photo is not None
        if (line := self._line_at(point)) is not None:
            return [line]
        others = enumerate(self.photo.other_defects, len(self.photo.lines))
        around = [(d.area, n) for n, d in others if in_polygons(point[None], [d.corners])[0]]
        return [min(around)[1]] if around else []

    def _hover(self, at: QPointF) -> None:
        """Shows the side that a click would take off."""
        if self.photo is None or self.tool not in SIDE_COLOURS:
            return
        (point,), items = self._pixels([self.box.mapSceneToView(at)]), []
        if not self.scene().dragButtons and (line := self._line_at(point)) is not None:
            crack = self.photo.lines[line].crack
            items = [
                curve(crack.only(shorter_side(crack, point)).lines, SIDE_COLOURS[self.tool], 4)
            ]
        self.show_layer("side", items, 2)

    def click(self, place: QPointF, adds: bool = False) -> None:
        if self.photo is None:
            return
        (point,), clicks = self._pixels([place]), self._clicks
        if self.tool == SELECT:
            self.picked.emit(self._defect_at(point), adds)
        elif self.tool in ON_A_CRACK:
            if (line := self._line_at(point)) is not None:
                self.pointed.emit(line, point.tolist())
        elif self.tool not in (TRACE, CORNERS) and clicks[2:] and self._is_near(point, clicks[0]):
            self.finish_drawing()
        elif not clicks or math.dist(point, clicks[-1]) > 3:
            self._set_clicks([*clicks, point.tolist()])
            if len(self._clicks) == SCALE_CLICKS.get(self.tool):
                self.spanned.emit(self._clicks)
                self._set_clicks([])

    def _is_near(self, point: Any, other: Any) -> bool:
        return math.dist(point, other) < SHORTEST_STROKE * self.pixel

    def _stroke(self, places: list[QPointF], has_ended: bool) -> None:
        if self.photo is None:
            return
        points = self._pixels(places)
        self._sketch.setData(*(points + CENTRE).T, symbol=None)
        if has_ended:
            self._set_clicks([])
            if self._is_near(points.min(0), points.max(0)):  # a click during which the hand moved
                self.click(places[0])
            else:
                self.stroked.emit(points.tolist())

    def drag(self, area: QRectF) -> None:
        if self.photo is None:
            return
        box = [round(edge) for edge in area.getCoords()]
        if self.tool in BY_BOX and self._is_near(box[:2], box[2:]):
            self.click(area.center())
        elif self.tool == EXCLUDE:
            self.boxed.emit(box)
        elif self.tool == KEEP:
            self.drawn.emit(box_corners(box))
        else:
            places = [graded.crack.points for graded in self.photo.lines]
            inside = [in_box(points, box).any() for points in places]
            # An outline must lie wholly inside, as cracks often lie in or beside one.
            inside += [in_box(np.array(d.corners), box).all() for d in self.photo.other_defects]
            self.picked.emit(np.flatnonzero(inside).tolist(), False)

    def finish_drawing(self) -> None:
        clicks = np.rint(self._clicks).astype(int).tolist()
        self._set_clicks([])
        if self.tool in BY_CORNERS and len(clicks) > 1:
            self.drawn.emit(clicks)

    def mouseDoubleClickEvent(self, event: QEvent) -> None:
        if self._clicks and self.tool in BY_CORNERS:
            self.finish_drawing()
        elif self.tool == SELECT or self.tool in BY_CORNERS:
            super().mouseDoubleClickEvent(event)
