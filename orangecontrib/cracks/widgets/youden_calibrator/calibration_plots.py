"""The calibrator's three plots, which share one threshold that can be dragged."""

import numpy as np
import pyqtgraph as pg
from AnyQt.QtCore import Qt, pyqtSignal
from AnyQt.QtGui import QColor
from AnyQt.QtWidgets import QGridLayout, QWidget
from Orange.widgets.visualize.utils.plotutils import PlotWidget

from ...detection.metrics import YOUDEN, Confusion, LabelledScores
from ...detection.thresholds import SMALLEST, Curve
from ..common.figure_table import figure_text
from ..common.gallery import CRACKED_COLOUR, SOUND_COLOUR
from ..common.plots import still_plot

GREY = QColor(128, 128, 128)
GAP_COLOUR = QColor("#009E73")  # Okabe and Ito's green
BINS = 30


def _log(scores: np.ndarray | float) -> np.ndarray:
    return np.log10(np.maximum(scores, SMALLEST))


def _key(cracked: str, sound: str) -> str:
    return (
        f'<span style="color: {SOUND_COLOUR.name()}">■ {sound}</span> &nbsp; '
        f'<span style="color: {CRACKED_COLOUR.name()}">■ {cracked}</span>'
    )


class _Gap:
    """Youden's J as an upright bar from the FPR to the TPR, with its value beside it."""

    def __init__(self) -> None:
        pen = pg.mkPen(GAP_COLOUR, width=5)
        pen.setCapStyle(Qt.FlatCap)
        self.bar, self.label = pg.PlotCurveItem(pen=pen), pg.TextItem(color=GAP_COLOUR)

    def add_to(self, plot: PlotWidget) -> None:
        for item in (self.bar, self.label):
            plot.addItem(item, ignoreBounds=True)

    def place(self, x: float, confusion: Confusion, label_left: bool) -> None:
        ends = np.nan_to_num([confusion.false_alarm_rate, confusion.recall])
        self.bar.setData([x, x], ends)
        self.label.setText(f"J = {figure_text(YOUDEN, confusion.youden)}")
        self.label.setAnchor((1.05 if label_left else -0.05, 0.5))
        self.label.setPos(x, np.clip(ends.mean(), 0.05, 0.95))


class CalibrationPlots(QWidget):
    """The ROC curve, the histogram of scores, and the rates against the threshold.

    `dragged` gives the threshold while the user drags its line; `dropped` follows on release.
    """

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
        self.roc_gap, self.rates_gap = _Gap(), _Gap()
        self.set_scores(None)

    def _line(self) -> pg.InfiniteLine:
        line = pg.InfiniteLine(movable=True, pen=pg.mkPen(GREY, width=3))
        line.setCursor(Qt.SizeHorCursor)
        line.sigDragged.connect(lambda: self.dragged.emit(10 ** line.value()))
        line.sigPositionChangeFinished.connect(lambda: self.dropped.emit())
        return line

    def set_scores(self, labelled: LabelledScores | None) -> None:
        """Redraw the three plots for these labelled scores; None empties them."""
        for plot in (self.roc, self.histogram, self.rates):
            plot.clear()
        ink = self.palette().text().color()
        self.roc.setTitle("ROC", color=ink)
        if labelled is None or not len(labelled.rows):
            return
        scores, cracked = labelled.scores, labelled.cracked
        curve = Curve.of(scores, cracked)
        edges = np.histogram_bin_edges(_log(scores), BINS)
        # Draw the rates as steps at the scores: sloping lines would miss the ends of the J bar.
        jumps = np.r_[curve.thresholds[0], np.unique(scores)[::-1].repeat(2), curve.thresholds[-1]]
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
                self.rates.plot(_log(jumps), rates[-1].repeat(2), pen=pg.mkPen(colour, width=2))
        if labelled.has_both_classes:
            self.roc.setTitle(f"ROC, AUC {labelled.auc:.3f}", color=ink)
            self.roc.plot([0, 1], [0, 1], pen=pg.mkPen(GREY, style=Qt.DashLine))
            self.roc.plot(*rates, pen=pg.mkPen(SOUND_COLOUR, width=2))
            self.roc_gap.add_to(self.roc)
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
        if labelled.has_both_classes:
            self.rates_gap.add_to(self.rates)  # last, to lie over the threshold's line

    def set_threshold(self, threshold: float, confusion: Confusion) -> None:
        """Move the markers to `threshold`, at which the counts are `confusion`."""
        place = float(_log(threshold))
        for line in self.lines:
            line.setValue(place)
        alarms, found = np.nan_to_num([confusion.false_alarm_rate, confusion.recall])
        self.point.setData([alarms], [found])
        self.roc_gap.place(alarms, confusion, label_left=alarms > 0.6)
        self.rates_gap.place(place, confusion, place > np.mean(self.rates.viewRange()[0]))
