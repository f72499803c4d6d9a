"""The calibrator's three plots, which share one threshold that can be dragged."""

import numpy as np
import pyqtgraph as pg
from AnyQt.QtCore import Qt, pyqtSignal
from AnyQt.QtGui import QColor
from AnyQt.QtWidgets import QGridLayout, QWidget
from Orange.widgets.visualize.utils.plotutils import PlotWidget

from ...detection.metrics import Evidence
from ...detection.thresholds import SMALLEST, Curve
from .gallery import CRACKED_COLOUR, SOUND_COLOUR

GREY = QColor(128, 128, 128)
BINS = 30


def still_plot(bottom: str, left: str) -> PlotWidget:
    plot = PlotWidget(enableMenu=False)
    plot.setLabels(bottom=bottom, left=left)
    plot.setMouseEnabled(False, False)
    plot.hideButtons()
    for side in ("bottom", "left"):
        plot.getAxis(side).enableAutoSIPrefix(False)
    return plot


def _log(scores: np.ndarray | float) -> np.ndarray:
    return np.log10(np.maximum(scores, SMALLEST))


def _key(cracked: str, sound: str) -> str:
    return (
        f'<span style="color: {SOUND_COLOUR.name()}">■ {sound}</span> &nbsp; '
        f'<span style="color: {CRACKED_COLOUR.name()}">■ {cracked}</span>'
    )


class CalibrationPlots(QWidget):
    dragged = pyqtSignal(float)
    dropped = pyqtSignal()

    def __init__(self) -> None:
        super().__init__()
        self.roc = still_plot("False alarms (FPR)", "Cracks found (TPR)")
        self.roc.setRange(xRange=(0, 1), yRange=(0, 1), padding=0.04)
        self.histogram = still_plot("Score", "Images")
        self.histogram.setTitle(_key("cracked", "uncracked"))
        self.rates = still_plot("Threshold", "Rate")
        self.rates.setTitle(_key("TPR", "FPR"))
        self.grid = QGridLayout(self)
        self.grid.setContentsMargins(0, 0, 0, 0)
        self.grid.addWidget(self.roc, 0, 0)
        self.grid.addWidget(self.histogram, 0, 1)
        self.grid.addWidget(self.rates, 1, 1)
        self.point = pg.ScatterPlotItem(size=12, brush=CRACKED_COLOUR, pen=None)
        self.lines = [self._line(), self._line()]
        self.set_evidence(None)

    def _line(self) -> pg.InfiniteLine:
        line = pg.InfiniteLine(movable=True, pen=pg.mkPen(GREY, width=3))
        line.setCursor(Qt.SizeHorCursor)
        line.sigDragged.connect(lambda: self.dragged.emit(10 ** line.value()))
        line.sigPositionChangeFinished.connect(lambda: self.dropped.emit())
        return line

    def set_evidence(self, evidence: Evidence | None) -> None:
        for plot in (self.roc, self.histogram, self.rates):
            plot.clear()
        ink = self.palette().text().color()
        self.roc.setTitle("ROC", color=ink)
        if evidence is None or not len(evidence.rows):
            return
        scores, cracked = evidence.scores, evidence.cracked
        curve = Curve.of(scores, cracked)
        edges = np.histogram_bin_edges(_log(scores), BINS)
        rates = []
        for rows, counts, colour in (
            (~cracked, curve.false_alarms, SOUND_COLOUR),
            (cracked, curve.found, CRACKED_COLOUR),
        ):
            if rows.any():
                fill = QColor(colour)
                fill.setAlpha(110)
                heights = np.histogram(_log(scores[rows]), edges)[0]
                self.histogram.plot(
                    edges, heights, stepMode="center", fillLevel=0, brush=fill, pen=colour
                )
                rates.append(counts / rows.sum())
                self.rates.plot(_log(curve.thresholds), rates[-1], pen=pg.mkPen(colour, width=2))
        if evidence.has_both_classes:
            self.roc.setTitle(f"ROC, AUC {evidence.auc:.3f}", color=ink)
            self.roc.plot([0, 1], [0, 1], pen=pg.mkPen(GREY, style=Qt.DashLine))
            self.roc.plot(*rates, pen=pg.mkPen(SOUND_COLOUR, width=2))
            self.roc.addItem(self.point)
        low, high = _log(curve.thresholds[[-1, 0]])
        powers = np.arange(np.floor(low), np.ceil(high) + 1)
        ticks = [
            [(p + np.log10(k), f"{k * 10**p:g}") for p in powers for k in ks] for ks in ((1,), (3,))
        ]
        for plot, line in zip((self.histogram, self.rates), self.lines, strict=True):
            plot.addItem(line)
            plot.setXRange(low, high)
            plot.getAxis("bottom").setTicks(ticks)

    def set_threshold(self, threshold: float, false_alarm_rate: float, recall: float) -> None:
        for line in self.lines:
            line.setValue(float(_log(threshold)))
        self.point.setData(*np.nan_to_num([[false_alarm_rate], [recall]]))
