"""Each defect's number, and the ticks at each crack's widest point. Neither covers a crack."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np
import pyqtgraph as pg
from AnyQt.QtCore import QLineF, QPointF, QRectF, Qt
from AnyQt.QtGui import QColor, QFontMetrics, QPainter, QTransform
from AnyQt.QtWidgets import QApplication, QGraphicsItem, QStyleOptionGraphicsItem, QWidget
from scipy.spatial import KDTree

from ...survey.assessment import Assessment
from ...survey.grading import POSSIBLE
from ...survey.notes import Defect
from ...survey.other_defects import OTHER_COLOUR, OtherDefect
from ...survey.outlines import points_along
from ...survey.polygons import closed
from ...survey.standards import POSSIBLE_COLOUR
from ..common.lines import CENTRE

GAP, TICK = 4, 8  # pixels on the screen: beside a crack's edge, and a tick's length
MOST_TAGS = 60  # in sight at once; zooming in shows the others
URGENT_COLOUR = "#B00020"
TURNS = np.exp(1j * np.radians([0, 180, 45, 225, -45, 135, 90, 270]))  # from across the crack


class _Subject(NamedTuple):
    text: str
    paper: str
    points: np.ndarray
    place: int  # among the points, at which the tag would best stand
    half_width: float | None  # there, if ticks mark it


class Tag(NamedTuple):
    text: str
    paper: str
    box: QRectF
    leader: QLineF  # to its defect; of no length if a tick already points the way


def _subject(photo: Assessment, defect: Defect) -> _Subject:
    text, half = str(defect.number), None
    if isinstance(defect, OtherDefect):
        points, paper = points_along([closed(defect.corners)]), OTHER_COLOUR
        place = points.sum(1).argmin()
    elif defect.status == POSSIBLE:
        points, text, paper = defect.crack.points, f"P{text}", POSSIBLE_COLOUR
        place = len(points) // 2
    else:
        points, paper, half = defect.crack.points, "white", defect.crack.max_width / 2
        place = np.linalg.norm(points - defect.widest_point, axis=1).argmin()
    paper = URGENT_COLOUR if photo.said_of(defect).is_urgent else paper
    return _Subject(text, paper, points + CENTRE, int(place), half)


def _across(points: np.ndarray, place: int) -> complex:
    """The unit vector at right angles to a line, as x + iy."""
    near = points[max(place - 3, 0) : place + 4]
    near = near[np.linalg.norm(near - points[place], axis=1) < 24]  # not beyond a gap
    along = complex(*(near[-1] - near[0])) or 1j
    return -1j * along / abs(along)


def _point(place: complex) -> QPointF:
    return QPointF(place.real, place.imag)


class Tags(QGraphicsItem):
    """They keep their size on the screen, so they are placed anew for each view."""

    def __init__(self, box: pg.ViewBox, photo: Assessment, chosen: Collection[Defect]) -> None:
        super().__init__()
        self._box, self._side = box, max(photo.findings.shape)
        defects = sorted(photo.defects, key=lambda defect: defect not in chosen)
        self._subjects = [_subject(photo, defect) for defect in defects]
        self._lines = KDTree(np.vstack([np.empty((0, 2)), *(s.points for s in self._subjects)]))

    def boundingRect(self) -> QRectF:
        return QRectF(-5 * self._side, -5 * self._side, 11 * self._side, 11 * self._side)

    def laid_out(self, to_screen: QTransform) -> tuple[list[QLineF], list[Tag]]:
        """The ticks and the tags in sight, in the screen's pixels."""
        zoom, view = to_screen.m11(), self._box.viewRect()
        origin, sight = complex(to_screen.dx(), to_screen.dy()), to_screen.mapRect(view)
        ticks, wanted, edges = [], [], view.getCoords()
        for subject in self._subjects:
            points, place = subject.points, subject.place
            seen = np.flatnonzero(((points >= edges[:2]) & (points <= edges[2:])).all(1))
            if not len(seen):
                continue
            half = subject.half_width if place in seen else None
            place = place if place in seen else int(seen[len(seen) // 2])
            at, across = origin + zoom * complex(*points[place]), _across(points, place)
            start = GAP + zoom * (half or 0)
            for way in () if half is None else (across, -across):
                ticks.append(QLineF(_point(at + way * start), _point(at + way * (start + TICK))))
            wanted.append((subject, at, across, start + TICK, half is not None))
        taken = [QRectF(t.p1(), t.p2()).normalized().adjusted(-1, -1, 1, 1) for t in ticks]
        metrics, tags = QFontMetrics(QApplication.font()), []
        for subject, at, across, away, has_ticks in wanted[:MOST_TAGS]:
            box = QRectF(0, 0, metrics.horizontalAdvance(subject.text) + 8, metrics.height())
            radius = abs(complex(box.width(), box.height())) / 2 + 2
            centres = at + np.outer((away + radius, away + 3 * radius), across * TURNS).ravel()
            in_picture = (centres - origin) / zoom
            room = self._lines.query(np.column_stack([in_picture.real, in_picture.imag]))[0] * zoom
            for choice in np.argsort(-np.minimum(room, radius), kind="stable"):
                box.moveCenter(_point(centre := centres[choice]))
                if sight.contains(box) and not any(map(box.intersects, taken)):
                    end = at + (centre - at) / abs(centre - at) * (away - TICK)
                    is_beside_tick = has_ticks and choice < len(TURNS)
                    leader = QLineF() if is_beside_tick else QLineF(box.center(), _point(end))
                    tags.append(Tag(subject.text, subject.paper, box, leader))
                    taken.append(box)
                    break
        return ticks, tags

    def paint(
        self, painter: QPainter, _option: QStyleOptionGraphicsItem, _: QWidget | None = None
    ) -> None:
        ticks, tags = self.laid_out(painter.worldTransform())
        painter.setWorldTransform(QTransform())
        painter.setRenderHint(QPainter.Antialiasing)
        for colour, width in (("k", 4), ("w", 2)):  # to show on pale and on dark concrete
            painter.setPen(pg.mkPen(colour, width=width))
            for tick in ticks:
                painter.drawLine(tick)
        for tag in (tag for tag in tags if not tag.leader.isNull()):
            painter.setPen(pg.mkPen(tag.paper, width=1.5))
            painter.drawLine(tag.leader)
        painter.setFont(QApplication.font())
        for text, paper, box, _leader in tags:
            painter.setPen(pg.mkPen(0, 0, 0, 120))
            painter.setBrush(QColor(paper))
            painter.drawRoundedRect(box, 4, 4)
            painter.setPen(QColor("black" if paper == "white" else "white"))
            painter.drawText(box, Qt.AlignCenter, text)
