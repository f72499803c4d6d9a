"""The brightness across a crack at one point, with the edges that its width was taken between."""

import pyqtgraph as pg
from AnyQt.QtCore import Qt
from AnyQt.QtWidgets import QGridLayout, QLabel, QPushButton, QSizePolicy, QWidget

from ...measuring.spots import Spot
from ...survey.grading import Graded
from ...survey.mapping import Scale
from ...survey.notes import name_of
from ...survey.size_texts import measured_text
from ..common.plots import still_plot

EDGE_COLOUR = "#E69F00"


def comparison(spot: Spot, graded: Graded) -> str:
    """It warns against making a narrow place the widest. Empty if the spot has no width."""
    if not spot.is_seen:
        return ""
    share, name = spot.share_wider(graded.crack), name_of(graded)
    if not share:
        return f"No part of {name} is clearly wider than here."
    return f"{max(100 * share, 1):.0f} % of the length of {name} is clearly wider than here."


class ProfileBox(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.text = QLabel(textFormat=Qt.PlainText)
        self.text.setSizePolicy(QSizePolicy.Ignored, QSizePolicy.Preferred)
        self.use = QPushButton("Make Widest", autoDefault=False)
        self.use.setToolTip("Take the width here as the crack's greatest, as beside a blowhole.")
        self.reset = QPushButton("Reset", autoDefault=False)
        self.reset.setToolTip("Put the widest point back where it was found.")
        self.plot = still_plot("", "")
        self.plot.setToolTip(
            "Brightness against pixels across the crack. The band is its width, "
            "and the dashed lines are the most that it may be."
        )
        self.plot.setSizePolicy(QSizePolicy.Ignored, QSizePolicy.Ignored)
        self.edges = pg.LinearRegionItem(movable=False, brush=(230, 159, 0, 60), pen=EDGE_COLOUR)
        dashed = pg.mkPen(EDGE_COLOUR, style=Qt.DashLine)
        self.most = pg.LinearRegionItem(movable=False, brush=(0, 0, 0, 0), pen=dashed)
        self.curve = self.plot.plot(pen=pg.mkPen(self.palette().text().color(), width=2))
        self.plot.addItem(self.edges)
        self.plot.addItem(self.most, ignoreBounds=True)
        layout = QGridLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(3)
        for column, part in enumerate((self.text, self.reset, self.use)):
            layout.addWidget(part, 0, column)
        layout.addWidget(self.plot, 1, 0, 1, 3)
        layout.setColumnStretch(0, 1)
        layout.setRowStretch(1, 1)

    def show_spot(self, spot: Spot | None, scale: Scale | None, unit: str, is_chosen: bool) -> None:
        """`is_chosen` says whether the user has placed this crack's widest point."""
        is_seen = bool(spot and spot.is_seen)
        self.use.setEnabled(is_seen)
        self.edges.setVisible(is_seen)
        self.most.setVisible(is_seen)
        self.reset.setVisible(is_chosen)
        if spot is None:
            self.text.setText("Click on a crack.")
            self.curve.setData([], [])
            return
        self.text.setText(f"Here: {measured_text(spot.as_crack, scale, unit)}")
        self.curve.setData(spot.offsets, spot.brightness)
        for band, width in zip((self.edges, self.most), spot.widths[::2], strict=True):
            band.setRegion((-width / 2, width / 2) if is_seen else (0, 0))
