"""Crack Measure's main area: the photographs, one of them with its cracks, and the tools."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from AnyQt.QtCore import Qt, QTimer, pyqtSignal
from AnyQt.QtGui import QAction, QActionGroup, QKeySequence
from AnyQt.QtWidgets import (
    QFormLayout,
    QInputDialog,
    QLabel,
    QLineEdit,
    QSplitter,
    QToolBar,
    QVBoxLayout,
    QWidget,
)

from ...imaging.reading import read_image
from ...measuring.cracks import Crack
from ...reporting.sheets import reviewers_text
from ...survey import edits
from ...survey.assessment import Assessment
from ...survey.document import Survey
from ...survey.editor import Editor
from ...survey.grading import DISPUTED, NEW_CRACKS, REVIEWED, SCALE_CHANGED
from ...survey.review import Review
from ...survey.scales import ScaleInput, clicked_scale
from ...survey.standards import MM_IN, POSSIBLE_COLOUR
from ...survey.verdicts import POSSIBLE_CRACK
from ..common.photo_pane import pyramid
from ..common.pictures import PictureLoader
from ..common.row_table import Row, RowTable
from .crack_table import CrackTable
from .crack_view import EXCLUDE, SCALE, SELECT, TRACE, CrackView

TOOLS = {
    SELECT: ("Select", "Click a crack, or Shift-drag around several. Scroll to zoom, drag to pan."),
    TRACE: ("Trace", "Click along a missed crack, then double-click or press Enter."),
    EXCLUDE: ("Exclude", "Drag around a region that is not to be inspected."),
    SCALE: ("Scale", "Click both ends of something whose length you know."),
}
NOTE_PAUSE = 500  # milliseconds after the last letter
MARKS = {REVIEWED: "✓ ", SCALE_CHANGED: "⚠ ", NEW_CRACKS: "⚠ ", DISPUTED: "⚠ "}


def _same_cracks(one: Assessment | None, other: Assessment | None) -> bool:
    if not (one and other and one.hash == other.hash and len(one.lines) == len(other.lines)):
        return False
    pairs = zip(one.lines, other.lines, strict=True)
    return all(np.array_equal(a.crack.points, b.crack.points) for a, b in pairs)


def _caption(photo: Assessment, fault: object) -> str:
    if fault:
        return f"{photo.photograph.name} cannot be shown: {fault}."
    review = f" Review by {reviewers_text(photo)}." if photo.review.reviewers else ""
    return f"{photo.photograph.name}: {photo.remark}.{review}"


class ReviewPanel(QWidget):
    """Shows `editor`'s photographs, hands it the user's actions, and says so by `edited`."""

    edited = pyqtSignal()
    shown = pyqtSignal()

    def __init__(self, parent: QWidget, editor: Editor) -> None:
        super().__init__(parent)
        self.editor = editor
        self._order: list[int] = []
        self._typing = QTimer(self, singleShot=True, interval=NOTE_PAUSE)
        self._levels: object = None
        self.view = CrackView()
        self.photographs = RowTable({"Photograph": 0, "Result": 14})
        self.photographs.setTextElideMode(Qt.ElideMiddle)
        self.cracks = CrackTable()
        self.caption = QLabel(textFormat=Qt.PlainText, wordWrap=True)
        self.note = QLineEdit(placeholderText="on this photograph, for the report")
        self.loader = PictureLoader(self, most=2)
        self._lay_out(self._toolbar())

        self.loader.loaded.connect(self._show_picture)
        self.photographs.changed.connect(self._show_photograph)
        self.cracks.changed.connect(self._draw)
        self.cracks.doubleClicked.connect(self._zoom)
        self.note.textChanged.connect(self._type_note)
        self._typing.timeout.connect(self._finish_note)
        self.view.picked.connect(self._picked)
        self.view.spanned.connect(self._ask_length)
        self.view.traced.connect(lambda line: self.edit(edits.tracing, line))
        self.view.excluded.connect(lambda box: self.edit(edits.excluding, box))

    def _toolbar(self) -> QToolBar:
        bar, group = QToolBar(), QActionGroup(self)

        def add(
            title: str, keys: Any, tip: str, act: Callable[[], None], checkable: bool = False
        ) -> QAction:
            action = QAction(title, self, checkable=checkable, shortcut=QKeySequence(keys))
            action.setToolTip(f"{tip} ({action.shortcut().toString()})" if keys else tip)
            action.triggered.connect(lambda: act())
            bar.addAction(action)
            return action

        self.tools = {
            name: group.addAction(add(title, "", tip, self._tool_changed, True))
            for name, (title, tip) in TOOLS.items()
        }
        self.tools[SELECT].setChecked(True)
        bar.addSeparator()
        self.accept = add("Accept", "A", "These possible cracks are cracks", self._accept)
        self.reject = add("Reject", Qt.Key_Delete, "These are no cracks", self._reject)
        self.gauge = add("Gauge", "G", "Type in this crack's width", self._ask_gauge)
        self.undo = add("Undo", QKeySequence.Undo, "Take back the last change", self._take_back)
        self.clear = add("Clear", "", "Forget this photograph's review", self._clear)
        bar.addSeparator()
        self.lines = add("Lines", "L", "Draw over the cracks, or see them bare", self._draw, True)
        self.lines.setChecked(True)
        done = "I have checked this photograph, and dismiss the possible cracks that are left"
        self.reviewed = add("Reviewed", "R", done, self._mark, True)
        finish = QAction(self, triggered=self.view.finish_trace)
        finish.setShortcuts([Qt.Key_Return, Qt.Key_Enter])
        finish.setEnabled(False)
        self.tools[TRACE].toggled.connect(finish.setEnabled)
        self.addAction(finish)
        return bar

    def _lay_out(self, toolbar: QToolBar) -> None:
        def column(holder: QWidget, *parts: QWidget) -> QWidget:
            layout = QVBoxLayout(holder)
            layout.setContentsMargins(0, 0, 0, 0)
            layout.setSpacing(3)
            for part in parts:
                layout.addWidget(part, int(part is self.view or isinstance(part, QSplitter)))
            return holder

        note = QWidget()
        form = QFormLayout(note)
        form.setContentsMargins(0, 0, 0, 0)
        form.setFieldGrowthPolicy(QFormLayout.ExpandingFieldsGrow)
        form.addRow("Note:", self.note)
        lower = QSplitter(Qt.Horizontal, childrenCollapsible=False)
        lower.addWidget(self.photographs)
        lower.addWidget(column(QWidget(), self.cracks, note))
        lower.setSizes([270, 550])
        both = QSplitter(Qt.Vertical, childrenCollapsible=False)
        both.addWidget(column(QWidget(), self.view, self.caption))
        both.addWidget(lower)
        both.setSizes([460, 170])
        column(self, toolbar, both)

    @property
    def _current(self) -> list[int]:
        """The index of the photograph shown, if there is one."""
        place = self.photographs.currentIndex().row()
        return [self._order[place]] if self.editor.survey and place >= 0 else []

    @property
    def photo(self) -> Assessment | None:
        return next(map(self.editor.photo, self._current), None)

    @property
    def _missing(self) -> str | None:
        """Why the photograph shown cannot be pictured, if it cannot."""
        missing = self.editor.survey.missing if self.editor.survey else {}
        return next(map(missing.get, self._current), None)

    @property
    def is_editable(self) -> bool:
        """Whether a photograph is shown. Nobody can review one that is missing."""
        return bool(self._current) and not self._missing

    @property
    def _unit(self) -> str:
        return self.editor.survey.criteria.unit if self.editor.survey else "mm"

    def set_survey(self, survey: Survey | None, fresh: bool) -> None:
        """Shows a survey. Only a `fresh` one is sorted, so that an edit moves no row."""
        self.editor.use(survey)
        assessed = survey.assessed if survey else {}
        if fresh:
            self._order = sorted(assessed, key=lambda index: assessed[index].urgency, reverse=True)
            self.loader.use(lambda path, _: pyramid(read_image(path)))
        self.photographs.show_rows(len(self._order), self._photograph_row)
        if fresh:
            self.photographs.select([0] if assessed else [])
        self.setEnabled(bool(assessed))
        self._show_photograph()

    def _photograph_row(self, place: int) -> Row:
        photo, unit = self.editor.photo(self._order[place]), self._unit
        name = MARKS.get(photo.status, "") + photo.photograph.name
        if not photo.cracks:
            colour = POSSIBLE_COLOUR if photo.verdict == POSSIBLE_CRACK else None
            return (name, photo.verdict_text), colour
        return (name, photo.width_text(photo.cracks[0], unit)), photo.cracks[0].band.colour

    def _show_photograph(self) -> None:
        photo = self.photo
        self.cracks.show_photograph(photo, self._unit)
        if not _same_cracks(photo, self.view.photo):
            self.cracks.select([])
        if self.note.text().strip() != (note := photo.review.note if photo else ""):
            self.note.setText(note)
        self.reviewed.setChecked(bool(photo and photo.status == REVIEWED))
        for control in (self.note, self.reviewed, *self.tools.values()):
            control.setEnabled(self.is_editable)
        self._enable_taking_back()
        self._show_picture()
        self._draw()
        self.shown.emit()

    def _enable_taking_back(self) -> None:
        self.clear.setEnabled(bool(self.is_editable and self.photo and self.photo.review.literal()))
        self.undo.setEnabled(self.editor.can_undo)

    def _show_picture(self) -> None:
        photo = self.photo
        levels = self.loader.get(photo.photograph.path) if photo and not self._missing else None
        if levels is not self._levels:
            self._levels = levels
            self.view.photograph.set_levels(levels if isinstance(levels, list) else [])
            self.view.fit()
        fault = levels if isinstance(levels, Exception) else self._missing
        text = _caption(photo, fault) if photo else ""
        self.caption.setText(text if self.view.tool == SELECT else TOOLS[self.view.tool][1])

    def _draw(self) -> None:
        selected = self.cracks.selected
        editable = self.is_editable
        self.view.show_cracks(self.photo, selected, editable and self.lines.isChecked())
        self.accept.setEnabled(editable and bool(self._chosen_possible()))
        self.reject.setEnabled(editable and bool(selected))
        self.gauge.setEnabled(editable and len(selected) == 1)

    def _tool_changed(self) -> None:
        self.view.use_tool(next(name for name, action in self.tools.items() if action.isChecked()))
        self._show_picture()

    def _picked(self, places: list[int], adds: bool) -> None:
        self.cracks.select(sorted(set(places) ^ set(self.cracks.selected if adds else [])))
        self.cracks.setFocus()
        self._draw()

    def _chosen(self) -> list[Crack]:
        lines = self.photo.lines if self.photo else []
        return [lines[place].crack for place in self.cracks.selected]

    def _chosen_possible(self) -> list[int]:
        """Their places among the possible cracks."""
        sure = len(self.photo.cracks) if self.photo else 0
        return [place - sure for place in self.cracks.selected if place >= sure]

    def _zoom(self) -> None:
        if (photo := self.photo) and self.cracks.selected:
            graded = photo.lines[self.cracks.selected[0]]
            if self._chosen_possible():  # it is judged by its course, not by its width
                self.view.frame_whole(graded.crack)
            else:
                self.view.frame(*graded.widest_point, *graded.widest_point)

    def edit(self, change: Callable[..., Review], *given: Any) -> None:
        """Applies a function of `edits` to the photograph shown."""
        if self.is_editable and self.editor.edit(
            self._current, lambda photo: change(photo, *given)
        ):
            self.announce()

    def announce(self) -> None:
        """Shows an edit at once; the outputs follow in the background."""
        self._typing.stop()
        self.photographs.viewport().update()
        self._show_photograph()
        self.edited.emit()

    def _take_back(self) -> None:
        changed, shown = self.editor.undo(), self.photo
        if self.editor.survey and not (shown and shown.hash in changed):
            assessed = self.editor.survey.assessed
            places = [n for n, index in enumerate(self._order) if assessed[index].hash in changed]
            self.photographs.select(places[:1])
        self.announce()

    def _decide(self, change: Callable[..., Review]) -> None:
        """From a possible crack it moves on to the next, so that each takes one key."""
        decided = self._chosen_possible()
        self.edit(change, self._chosen())
        if decided and (photo := self.photo) and photo.possible:
            self.cracks.select([len(photo.cracks) + min(*decided, len(photo.possible) - 1)])
            self.view.keep_in_sight(*self._chosen())
            self._draw()

    def _accept(self) -> None:
        self._decide(edits.accepting)

    def _reject(self) -> None:
        self._decide(edits.rejecting)

    def _clear(self) -> None:
        self.edit(edits.clearing)

    def _type_note(self, text: str) -> None:
        """Each letter is kept at once, as a tool's button or Save does not end the typing."""
        if any(self.editor.type_note(index, text) for index in self._current):
            self._typing.start()
            self._enable_taking_back()

    def _finish_note(self) -> None:
        if self.isEnabled():
            self.announce()
        elif self.editor.survey:  # a job of ours would cut an export short
            self._typing.start()

    def _mark(self) -> None:
        self.edit(edits.marking, self.reviewed.isChecked())

    def _ask_millimetres(self, title: str, question: str) -> float | None:
        unit = self._unit
        value, given = QInputDialog.getDouble(self, title, question.format(unit), 0, 0, 1e6, 3)
        return value * MM_IN[unit] if given else None

    def _ask_gauge(self) -> None:
        width = self._ask_millimetres(
            "Gauge Reading", "The crack's greatest width in {} (0 for no reading):"
        )
        if width is not None and (chosen := self._chosen()):
            self.edit(edits.gauging, chosen[0], width)

    def _ask_length(self, pixels: float) -> None:
        if length := self._ask_millimetres("Scale", "The length between your clicks, in {}:"):
            self.set_scale(clicked_scale(pixels, length))
            self.tools[SELECT].trigger()

    def set_scale(self, scale: ScaleInput | None) -> None:
        self.edit(edits.scaling, scale)

    def copy_scale(self) -> None:
        if (photo := self.photo) and (scale := photo.review.scale_input):
            copied = replace(scale, source=f"copied from {photo.photograph.name}")
            selected = (self._order[place] for place in self.photographs.selected)
            others = [index for index in selected if self.editor.photo(index).hash != photo.hash]
            if self.editor.edit(others, lambda other: edits.scaling(other, copied)):
                self.announce()
