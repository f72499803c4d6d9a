"""Lines over a picture."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pyqtgraph as pg

from ...measuring.cracks import Line

CENTRE = 0.5  # a pixel's centre, from its corner
Lines = Iterable[Line | np.ndarray]


def curve(lines: Lines, colour: Any, width: int) -> pg.PlotCurveItem:
    """Lines of points (x, y) in pixels as one item, `width` pixels wide on the screen."""
    gap = np.full((1, 2), np.nan)
    points = np.vstack([gap, *(part for line in lines for part in (line, gap))])
    pen = pg.mkPen(colour, width=width)
    item = pg.PlotCurveItem(*(points + CENTRE).T, connect="finite", pen=pen)
    item.setSegmentedLineMode("on")  # wide paths are slow to paint
    return item


def tag(text: str, point: Iterable[float], colour: str = "w", to_left: bool = False) -> pg.TextItem:
    """Plain text on a small plate, beside a point (x, y)."""
    item = pg.TextItem(text, "k", anchor=(1.1 if to_left else -0.1, 1.2), fill=pg.mkBrush(colour))
    item.setPos(*map(float, point))
    return item
