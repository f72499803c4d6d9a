"""Two photographs side by side, on which the user clicks matching points."""

from functools import partial

import numpy as np
import pyqtgraph as pg
from AnyQt.QtCore import QPointF, Qt
from AnyQt.QtGui import QImage
from AnyQt.QtWidgets import (
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QGridLayout,
    QLabel,
    QPushButton,
    QWidget,
)

from ...imaging.reading import decode
from ...registration.overlaps import inside
from ...stitching.ties import Tie, is_enough
from ...survey.assessment import Assessment
from ...survey.document import Survey
from ...survey.locating import content_of
from .lines import CENTRE, tag
from .photo_pane import PhotoPane, pyramid
from .picking import PickingBox
from .pictures import PictureLoader

HINT = (
    "Click a spot in one photograph, then the same spot in the other. Two spots far apart are "
    "enough; for a slanted view, give six. Scroll to zoom, drag to pan."
)
Choice = tuple[Survey, list[int], int | None]  # the photographs on offer, and the one to start on


class _Side:
    def __init__(self, choice: Choice, loader: PictureLoader) -> None:
        self._survey, self._places, start = choice
        self.combo, self.pane, self._loader = QComboBox(), PhotoPane(PickingBox(pans=True)), loader
        self.combo.addItems([self._survey.photographs[n].name for n in self._places])
        self.combo.setCurrentIndex(self._places.index(start) if start in self._places else 0)
        self.combo.setSizeAdjustPolicy(QComboBox.AdjustToMinimumContentsLengthWithIcon)
        self.points: list[list[float]] = []
        self._levels: list[QImage] = []

    @property
    def photo(self) -> Assessment:
        return self._survey.assessed[self._places[self.combo.currentIndex()]]

    def show(self) -> None:
        loaded = self._loader.get((self._survey, self._places[self.combo.currentIndex()]))
        if (levels := loaded if isinstance(loaded, list) else []) is not self._levels:
            self._levels = levels
            self.pane.photograph.set_levels(levels)
            self.pane.fit()
        places = np.reshape(self.points, (-1, 2)) + CENTRE
        dots = pg.ScatterPlotItem(pos=places, symbol="+", size=14, pen="k", brush="y")
        dots.mouseClickEvent = lambda event: event.ignore()
        tags = [tag(str(number), place, "y") for number, place in enumerate(places, 1)]
        self.pane.show_layer("points", [dots, *tags])


class TieDialog(QDialog):
    """Once it is accepted, `tie` holds the user's word on the two photographs."""

    def __init__(self, parent: QWidget, first: Choice, second: Choice) -> None:
        super().__init__(parent, windowTitle="Match Points")
        self._loader = PictureLoader(self, most=3)
        self._loader.use(lambda key, _progress: pyramid(decode(content_of(*key))))
        self.sides = [_Side(choice, self._loader) for choice in (first, second)]
        layout, buttons = QGridLayout(self), QDialogButtonBox(QDialogButtonBox.Cancel)
        for column, side in enumerate(self.sides):
            layout.addWidget(side.combo, 0, column)
            layout.addWidget(side.pane, 1, column)
            layout.setColumnStretch(column, 1)
            side.combo.currentIndexChanged.connect(self._start_again)
            side.pane.box.clicked.connect(partial(self._clicked, side))
        self.join_button = buttons.addButton("Match", QDialogButtonBox.AcceptRole)
        self.apart_button = QPushButton("Keep Apart", autoDefault=False, clicked=self._keep_apart)
        self.apart_button.setToolTip("These two do not show the same place.")
        again = QPushButton("Clear Points", autoDefault=False, clicked=self._start_again)
        for button in (again, self.apart_button):
            buttons.addButton(button, QDialogButtonBox.ActionRole)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        layout.addWidget(QLabel(HINT, wordWrap=True, textFormat=Qt.PlainText), 2, 0, 1, 2)
        layout.addWidget(buttons, 3, 0, 1, 2)
        layout.setRowStretch(1, 1)
        self._loader.loaded.connect(self._show)
        self.finished.connect(self._loader.close)
        self.resize(1150, 600)
        self._show()

    @property
    def tie(self) -> Tie:
        first, second = self.sides
        points = [[*a, *b] for a, b in zip(first.points, second.points, strict=False)]
        return Tie(first=first.photo.hash, second=second.photo.hash, points=points)

    def _show(self) -> None:
        for side in self.sides:
            side.show()
        tie = self.tie
        self.apart_button.setEnabled(differ := tie["first"] != tie["second"])
        self.join_button.setEnabled(differ and is_enough(tie["points"]))

    def _clicked(self, side: _Side, at: QPointF, _adds: bool) -> None:
        """A second click on one side moves the point that has no partner yet."""
        place = side.pane.box.mapSceneToView(at)
        point = [round(place.x() - CENTRE, 1), round(place.y() - CENTRE, 1)]
        if inside(np.array([point]), side.photo.findings.shape)[0]:
            side.points[min(len(each.points) for each in self.sides) :] = [point]
            self._show()

    def _start_again(self) -> None:
        for side in self.sides:
            side.points.clear()
        self._show()

    def _keep_apart(self) -> None:
        self._start_again()
        self.accept()
