"""What is drawn over a photograph: its lines, outlines and excluded regions."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any

import numpy as np
import pyqtgraph as pg
from AnyQt.QtCore import Qt
from AnyQt.QtGui import QPainterPath
from AnyQt.QtWidgets import QGraphicsPathItem

from ...survey.assessment import Assessment
from ...survey.grading import Graded
from ...survey.notes import Defect
from ...survey.other_defects import OTHER_COLOUR
from ...survey.polygons import box_corners, closed
from ...survey.standards import POSSIBLE_COLOUR
from ..common.lines import CENTRE, Lines, curve

DASH = 7  # pixels on the screen


def _path(line: Sequence | np.ndarray) -> QPainterPath:
    return pg.arrayToQPath(*(np.array(line) + CENTRE).T)


def _dashed(lines: Lines, colour: str, width: int) -> QGraphicsPathItem:
    """A path, as `curve` would begin the dashes anew at every point."""
    path = QPainterPath()
    for line in lines:
        path.addPath(_path(line))
    pen = pg.mkPen(colour, width=width, dash=[DASH / width] * 2)
    pen.setCapStyle(Qt.FlatCap)
    item = QGraphicsPathItem(path)
    item.setPen(pen)
    return item


def _shade(photo: Assessment) -> QGraphicsPathItem:
    def union(polygons: Iterable[Any]) -> QPainterPath:
        path = QPainterPath()
        for corners in polygons:
            path |= _path(closed(corners))
        return path

    boxes, polygons, kept = photo.review.regions
    path = union([*map(box_corners, boxes), *polygons])
    if kept:
        height, width = photo.findings.shape
        path |= union([box_corners((-1, -1, width, height))]) - union(kept)
    shade = QGraphicsPathItem(path)
    shade.setBrush(pg.mkBrush(0, 0, 0, 110))
    shade.setPen(pg.mkPen("w", style=Qt.DashLine))
    return shade


def _lines(cracks: Iterable[Graded]) -> list[np.ndarray]:
    return [line for graded in cracks for line in graded.crack.lines]


def marks_of(photo: Assessment, chosen: Collection[Defect]) -> list[Any]:
    """Graphics items, the lowest first. The `chosen` defects have a white rim."""
    cracks, possible, others = photo.cracks, photo.possible, photo.other_defects
    rims = _lines(graded for graded in cracks if graded in chosen)
    rims += [np.array(closed(other.corners)) for other in others if other in chosen]
    marks = [_shade(photo), curve(rims, "w", 6)]
    # The gaps stay clear, as it is through them that the user judges the line.
    marks.append(_dashed(_lines(graded for graded in possible if graded in chosen), "w", 10))
    marks += [_dashed(_lines(possible), "w", 4), _dashed(_lines(possible), POSSIBLE_COLOUR, 2)]
    outlines = [closed(other.corners) for other in others]
    marks += [curve(outlines, "w", 3), curve(outlines, OTHER_COLOUR, 2)]
    for colour in dict.fromkeys(graded.band.colour for graded in cracks[::-1]):
        marks.append(curve(_lines(g for g in cracks if g.band.colour == colour), colour, 2))
    measured = [crack.drawn_as for crack in photo.drawn]
    waiting = (lines for lines in photo.review.traced if lines not in measured)
    return [*marks, curve((line for lines in waiting for line in lines), "w", 2)]
