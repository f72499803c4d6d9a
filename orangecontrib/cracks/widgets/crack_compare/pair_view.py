"""A change's two photographs, aligned: side by side, or blinking in one place."""

from typing import Any, NamedTuple

import numpy as np
from AnyQt.QtCore import QPointF, Qt, QTimer, pyqtSignal
from AnyQt.QtGui import QImage
from AnyQt.QtWidgets import QGridLayout, QLabel, QSizePolicy, QWidget

from ...changes.comparing import Change, Changes
from ...changes.counterparts import Row
from ...changes.views import pair_of, surveys_of
from ...imaging.homographies import depths, projected
from ...measuring.cracks import Crack
from ...progress import Progress
from ...reporting.changes import COLOURS
from ...survey.whole_cracks import sightings_of
from ..common.lines import curve, tag
from ..common.photo_pane import PhotoPane, pyramid
from ..common.picking import PickingBox
from ..common.pictures import PictureLoader

BLINK = 600  # milliseconds
PICK_PIXELS = 15  # on the screen
EARLIER_COLOUR = "#56B4E9"
VISITS = "Earlier", "Later"


class Shown(NamedTuple):
    """Changes that are in the same two photographs are equal, so they share their pictures."""

    is_later: bool
    photo: int
    other: int | None


def _shown(change: Change) -> Shown:
    stretch = change.stretch
    return Shown(
        change.later is not None, stretch.photo, stretch.way.second if stretch.way else None
    )


class PairView(QWidget):
    picked = pyqtSignal(object)  # the row of the earlier crack that was clicked

    def __init__(self, loader: PictureLoader) -> None:
        super().__init__()
        self._loader = loader
        self._changes: Changes | None = None
        self._change: Change | None = None
        self._pictures: list[list[QImage]] = [[], []]
        self._names, self._phase, self._has_lines = ["", ""], 0, True
        self._earlier: list[tuple[Row, list[np.ndarray]]] = []
        self.panes = [PhotoPane(PickingBox(pans=True)) for _ in VISITS]
        self.titles = [QLabel(textFormat=Qt.PlainText) for _ in VISITS]
        self._blinking = QTimer(self, interval=BLINK, timeout=self._blink)
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, 0)
        for column, (title, pane) in enumerate(zip(self.titles, self.panes, strict=True)):
            title.setSizePolicy(QSizePolicy.Ignored, QSizePolicy.Fixed)
            self._grid.addWidget(title, 0, column)
            self._grid.addWidget(pane, 1, column)
            self._grid.setColumnStretch(column, 1)
        for pane, other in (self.panes, self.panes[::-1]):
            pane.box.sigRangeChangedManually.connect(
                lambda *_, pane=pane, other=other: other.show_area(pane.box.viewRect())
            )
        self.panes[0].box.clicked.connect(self._clicked)
        loader.loaded.connect(self._load)

    def use(self, changes: Changes | None) -> None:
        """From now on it shows changes from among these."""
        examples = {_shown(change): change for change in changes.cracks} if changes else {}

        def make(shown: Shown, _progress: Progress) -> list[list[QImage]]:
            assert changes is not None
            pair = pair_of(changes, examples[shown])
            return [[] if pixels is None else pyramid(pixels) for pixels in pair]

        self._changes = changes
        self._loader.use(make if changes else None)
        self.show_change(None)

    def set_options(self, blinks: bool, has_lines: bool) -> None:
        self._has_lines, self._phase = has_lines, 0
        for part in (self.titles[1], self.panes[1]):
            part.setVisible(not blinks)
        self._grid.setColumnStretch(1, int(not blinks))
        self._blinking.start() if blinks else self._blinking.stop()
        self._paint()
        self._draw()
        QTimer.singleShot(0, self._frame)  # once the panes have their new sizes

    def show_change(self, change: Change | None) -> None:
        self._change, self._names, self._earlier = change, ["", ""], []
        if change and self._changes:
            (ours, theirs), shown = surveys_of(self._changes, change), _shown(change)
            other = "not seen" if shown.other is None else theirs.photographs[shown.other].name
            self._names = [other, ours.photographs[shown.photo].name][
                :: 1 if shown.is_later else -1
            ]
            self._earlier = self._earlier_lines(self._changes, change)
        self._load()
        self._draw()
        self._frame()

    @staticmethod
    def _earlier_lines(changes: Changes, change: Change) -> list[tuple[Row, list[np.ndarray]]]:
        """The cracks of the earlier photograph that is shown, where they lie in the view."""
        way, index, matrix = change.stretch.way, change.stretch.photo, np.eye(3)
        if change.later:
            if way is None:
                return []
            index, matrix = way.second, way.reverse.matrix

        def lines(crack: Crack) -> list[np.ndarray]:
            return [projected(matrix, p) for p in crack.lines if (depths(matrix, p) > 0).all()]

        return [
            (Row(place, graded), lines(seen.graded.crack))
            for place, _, graded in changes.earlier.cracks()
            for seen in sightings_of(place, graded)
            if seen.photo == index
        ]

    def _load(self) -> None:
        loaded = self._loader.get(_shown(self._change)) if self._change else None
        self._pictures = loaded if isinstance(loaded, list) else [[], []]
        if isinstance(loaded, Exception):
            self._names = [f"cannot be shown, as {loaded}", ""]
        self._paint()

    def _paint(self) -> None:
        for visit, title, pane in zip((self._phase, 1), self.titles, self.panes, strict=True):
            title.setText(f"{VISITS[visit]}: {self._names[visit]}" if self._change else "")
            pane.photograph.set_levels(self._pictures[visit])

    def _blink(self) -> None:
        if self.isVisible():
            self._phase = 1 - self._phase
            self._paint()

    def _draw(self) -> None:
        earlier: list[Any] = []
        later: list[Any] = []
        if (change := self._change) and self._has_lines:
            crack = change.stretch.crack
            grown = crack.only(change.grown).lines if change.grown.any() else []
            for row, lines in self._earlier:
                earlier.append(curve(lines, EARLIER_COLOUR, 1 + (row == change.earlier)))
                for line in sorted(lines, key=len)[-1:]:
                    earlier.append(
                        tag(str(row.graded.number), line[len(line) // 2], EARLIER_COLOUR)
                    )
            later = [curve(crack.lines, "w", 1), curve(grown, COLOURS[change.change], 3)]
        blinks = self._blinking.isActive()
        self.panes[1].show_layer("lines", [])
        self.panes[0].show_layer("lines", later if blinks else earlier)
        self.panes[1].show_layer("lines", [] if blinks else later)

    def _frame(self) -> None:
        if self._change:
            points = self._change.stretch.crack.points
            for pane in self.panes:
                pane.frame(*points.min(0).tolist(), *points.max(0).tolist())

    def _clicked(self, at: QPointF, _adds: bool) -> None:
        box = self.panes[0].box
        place = box.mapSceneToView(at)
        gaps = {
            row: np.linalg.norm(np.vstack(lines) - (place.x(), place.y()), axis=1).min()
            for row, lines in self._earlier
            if lines
        }
        nearest = min(gaps, key=gaps.__getitem__, default=None)
        if nearest and gaps[nearest] < 3 + PICK_PIXELS * box.viewPixelSize()[0]:
            self.picked.emit(nearest)
