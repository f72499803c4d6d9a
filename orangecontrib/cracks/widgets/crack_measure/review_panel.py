"""Crack Measure's main area: the photographs, one of them with its defects, and the tools."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from AnyQt.QtCore import Qt, pyqtSignal
from AnyQt.QtGui import QAction, QImage, QKeySequence
from AnyQt.QtWidgets import (
    QLabel,
    QMenu,
    QStackedWidget,
    QToolBar,
    QToolButton,
    QWidget,
)

from ...imaging.reading import read_image
from ...measuring.cracks import Crack, Line
from ...measuring.jobs import grey_of
from ...measuring.snapping import HAND_REACH, snapped
from ...measuring.spots import Spot, spot_on
from ...progress import Progress
from ...reporting.sheets import reviewers_text
from ...survey import crack_edits, edits
from ...survey.assessment import Assessment
from ...survey.document import Survey
from ...survey.editor import Editor
from ...survey.grading import POSSIBLE, REVIEWED, Graded
from ...survey.notes import Defect
from ...survey.polygons import corners_of
from ...survey.review import Review
from ...survey.scales import ScaleInput
from ...survey.widest import has_chosen_width
from ..common.layouts import column, splitter
from ..common.photo_pane import pyramid
from ..common.pictures import PictureLoader
from .crack_table import CrackTable
from .crack_view import CrackView
from .note_box import NoteBox
from .photo_list import PhotoList
from .profile_box import ProfileBox, comparison
from .questions import ask_millimetres
from .tools import (
    DEFECT,
    EXCLUDE,
    KEEP,
    SELECT,
    SHORTEN,
    SPLIT,
    TOOLS,
    TRACE,
    WIDTH,
    ToolBar,
    action,
    bar_of,
    hint_label,
)

BY_TOOL: dict[str, Callable[..., Review]] = {
    TRACE: edits.tracing,
    SHORTEN: crack_edits.erasing,
    EXCLUDE: edits.excluding_polygon,
    KEEP: edits.keeping_polygon,
}


class _Picture(NamedTuple):
    levels: list[QImage]
    grey: np.ndarray


def _read_picture(path: str, _progress: Progress) -> _Picture:
    pixels = read_image(path)
    return _Picture(pyramid(pixels), grey_of(pixels))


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
        self._picture: _Picture | None = None
        self._spot: Spot | None = None
        self._in_use = False  # the user has begun on this survey
        self.view = CrackView()
        self.list = PhotoList(editor)
        self.cracks = CrackTable()
        self.caption = QLabel(textFormat=Qt.PlainText, wordWrap=True)
        self.hint = hint_label()
        self.note = NoteBox(editor)
        self.profile = ProfileBox()
        self.loader = PictureLoader(self, most=2)
        self.toolbar = ToolBar(self._own_kinds)
        self.tools = self.toolbar.tools
        self._add_general_actions()
        self._lay_out(self._decision_bar())

        self.loader.loaded.connect(self._show_picture)
        self.toolbar.changed.connect(self._tool_changed)
        self.list.changed.connect(self._photograph_chosen)
        self.cracks.changed.connect(self._defects_chosen)
        self.cracks.doubleClicked.connect(self._zoom)
        self.note.typed.connect(self._note_typed)
        self.note.finished.connect(self.announce)
        self.profile.use.clicked.connect(lambda: self._place_widest(self._spot))
        self.profile.reset.clicked.connect(lambda: self._place_widest(None))
        self.view.picked.connect(self._picked)
        self.view.pointed.connect(self._pointed)
        self.view.drawn.connect(self._drawn)
        self.view.stroked.connect(self._stroked)
        self.view.boxed.connect(lambda box: self.edit(edits.excluding, box))

    def _add_general_actions(self) -> None:
        tip = "Draw over the cracks, or see them bare"
        self.lines = action(self, "Lines", "L", tip, self._draw, checked=True)
        back, forth = (partial(self._go, step) for step in (self.editor.undo, self.editor.redo))
        self.undo = action(self, "Undo", QKeySequence.Undo, "Take back the last change", back)
        self.redo = action(self, "Redo", QKeySequence.Redo, "Make that change again", forth)
        self.redo.setShortcuts(QKeySequence.Redo)  # each of the system's keys
        menu = QMenu("Clear", self)
        self.clear_regions = menu.addAction("Regions", lambda: self.edit(edits.including_all))
        self.clear = menu.addAction("Whole Review", lambda: self.edit(edits.clearing))
        menu.menuAction().setToolTip("Forget this photograph's regions, or its whole review")
        bar_of(self.toolbar, [], [self.lines, self.undo, self.redo, menu.menuAction()])
        self.toolbar.widgetForAction(menu.menuAction()).setPopupMode(QToolButton.InstantPopup)
        self._drawing_keys = [
            QAction(self, shortcut=QKeySequence(key), triggered=act, enabled=False)
            for key, act in (
                (Qt.Key_Return, self.view.finish_drawing),
                (Qt.Key_Enter, self.view.finish_drawing),
                (Qt.Key_Backspace, self.view.take_back_click),
            )
        ]
        self.addActions([*self._drawing_keys, action(self, "", Qt.Key_Escape, "", self._escape)])

    def _decision_bar(self) -> QToolBar:
        self.accept = action(self, "Accept", "A", "These possible cracks are cracks", self._accept)
        self.reject = action(self, "Reject", Qt.Key_Delete, "Drop these defects", self._reject)
        self.join = action(self, "Join", "J", "These are one crack", self._join)
        self.gauge = action(self, "Gauge", "G", "Type in this crack's width", self._ask_gauge)
        tip = "I have checked this photograph, and dismiss the possible cracks that are left"
        self.reviewed = action(self, "Reviewed", "R", tip, self._mark, checked=False)
        tip = "Mark this photograph as reviewed, and go to the next one that is not"
        self.next = action(self, "Reviewed, Next ›", "N", tip, self._mark_and_go_on)
        decisions = [self.accept, self.reject, self.join, self.gauge]
        return bar_of(QToolBar(), decisions, [self.reviewed, self.next], self.hint)

    def _lay_out(self, decisions: QToolBar) -> None:
        self._details = QStackedWidget()
        self._details.addWidget(self.note)
        self._details.addWidget(self.profile)
        upper = splitter(Qt.Horizontal, {self.list: 320, self.view: 700})
        lower = splitter(Qt.Horizontal, {self.cracks: 720, self._details: 300})
        parts = {column(QWidget(), upper, self.caption): 470}
        parts[column(QWidget(), decisions, lower)] = 165
        column(self, self.toolbar, splitter(Qt.Vertical, parts))

    @property
    def photo(self) -> Assessment | None:
        index = self.list.current
        return None if index is None else self.editor.photo(index)

    @property
    def _missing(self) -> str | None:
        """Why the photograph shown cannot be pictured, if it cannot."""
        index, survey = self.list.current, self.editor.survey
        return survey.missing.get(index) if survey and index is not None else None

    @property
    def is_editable(self) -> bool:
        """Whether a photograph is shown. Nobody can review one that is missing."""
        return self.list.current is not None and not self._missing

    @property
    def unit(self) -> str:
        return self.editor.survey.criteria.unit if self.editor.survey else "mm"

    @property
    def _only(self) -> Defect | None:
        """The selected defect, if just one is."""
        chosen = self.cracks.chosen
        return chosen[0] if len(chosen) == 1 else None

    @property
    def _chosen_lines(self) -> list[Graded]:
        return [defect for defect in self.cracks.chosen if isinstance(defect, Graded)]

    @property
    def _chosen_cracks(self) -> list[Crack]:
        return [graded.crack for graded in self._chosen_lines]

    def _own_kinds(self) -> list[str]:
        reviews = self.editor.reviews.values()
        return sorted({d["kind"] for review in reviews for d in review.get("other_defects", ())})

    def set_survey(self, survey: Survey | None, fresh: bool) -> None:
        """Shows a survey. Unless it is `fresh`, it has all the photographs of the last one."""
        if fresh:
            self._in_use = False
            self.list.clear()
            self.loader.use(_read_picture)
        self.editor.use(survey)
        self.list.refresh()
        self.setEnabled(bool(survey and survey.assessed))
        self._show_photograph()

    def start_at_worst(self) -> None:
        """Once all are measured, unless the user has already begun on another."""
        is_viewing = not self.view.is_fitted or self.toolbar.tool != SELECT
        if not (self._in_use or is_viewing):
            self.list.sort()
            self.list.go_to_top()
            self._show_photograph()

    def _photograph_chosen(self) -> None:
        self._in_use = True
        self._show_photograph()

    def _show_photograph(self) -> None:
        photo = self.photo
        self.cracks.show_photograph(photo, self.unit)
        self.reviewed.setChecked(bool(photo and photo.status == REVIEWED))
        for control in (self.reviewed, *self.tools.values()):
            control.setEnabled(self.is_editable)
        self._show_picture()
        self._draw()
        self.shown.emit()

    def _enable_taking_back(self) -> None:
        review = self.photo.review if self.photo and self.is_editable else Review()
        self.clear.setEnabled(bool(review.literal()))
        self.clear_regions.setEnabled(bool(review.regions))
        self.undo.setEnabled(self.editor.can_undo)
        self.redo.setEnabled(self.editor.can_redo)

    def _show_picture(self) -> None:
        photo = self.photo
        loaded = self.loader.get(photo.photograph.path) if photo and not self._missing else None
        picture = loaded if isinstance(loaded, _Picture) else None
        if picture is not self._picture:
            self._picture = picture
            self.view.photograph.set_levels(picture.levels if picture else [])
            self.view.fit()
        self.next.setEnabled(bool(picture))  # so that no quick hand clears a photograph unseen
        fault = loaded if isinstance(loaded, Exception) else self._missing
        self.caption.setText(_caption(photo, fault) if photo else "")

    def _draw(self) -> None:
        photo, editable, lines, only = self.photo, self.is_editable, self._chosen_lines, self._only
        self.view.show_cracks(photo, self.cracks.selected, editable and self.lines.isChecked())
        self.accept.setEnabled(editable and any(graded.status == POSSIBLE for graded in lines))
        self.reject.setEnabled(editable and bool(self.cracks.selected))
        self.join.setEnabled(editable and len(lines) > 1)
        self.gauge.setEnabled(editable and isinstance(only, Graded))
        self.note.setEnabled(editable)
        self.note.show_note(self.list.current, only)
        self._draw_spot(only if isinstance(only, Graded) else None)
        self._enable_taking_back()

    def _draw_spot(self, graded: Graded | None) -> None:
        if graded is None or self.view.tool != WIDTH:
            self._spot = None
        spot, scale = self._spot, self.photo.scale if self.photo else None
        is_chosen = graded is not None and has_chosen_width(graded.crack)
        self.profile.show_spot(spot, scale, self.unit, is_chosen)
        self.view.show_spot(spot)
        compared = comparison(spot, graded) if spot and graded else ""
        self.hint.setText(compared or TOOLS[self.view.tool].hint)

    def _tool_changed(self) -> None:
        self.view.use_tool(tool := self.toolbar.tool)
        self._details.setCurrentWidget(self.profile if tool == WIDTH else self.note)
        for key in self._drawing_keys:
            key.setEnabled(tool != SELECT)
        self.cracks.setFocus()  # or the next key would be typed into the note
        self._defects_chosen()

    def _escape(self) -> None:
        """Ends the drawing, or else the tool's use, or else the selection."""
        if self.note.text.hasFocus():
            self.cracks.setFocus()
        elif self.toolbar.tool == SELECT:
            self._picked([], False)
        elif not self.view.drop_clicks():
            self.tools[SELECT].trigger()

    def _defects_chosen(self, point: Any = None) -> None:
        """The Width tool measures at `point`, or else at the selected crack's widest point."""
        only, self._spot, self._in_use = self._only, None, True
        if self.view.tool == WIDTH and isinstance(only, Graded) and self._picture:
            point = np.array(point or only.widest_point)
            self._spot = spot_on(self._picture.grey, only.crack, point)
        self._draw()

    def _picked(self, places: list[int], adds: bool) -> None:
        self.cracks.select(sorted(set(places) ^ set(self.cracks.selected if adds else [])))
        self.cracks.setFocus()
        self._defects_chosen()

    def _pointed(self, place: int, point: list[float]) -> None:
        if self.view.tool == WIDTH:
            self.cracks.select([place])
            self._defects_chosen(point)
        elif photo := self.photo:
            change = crack_edits.splitting if self.view.tool == SPLIT else crack_edits.shortening
            self.edit(change, photo.lines[place].crack, point)

    def _drawn(self, corners: Line) -> None:
        if self.view.tool != DEFECT:
            self.edit(BY_TOOL[self.view.tool], corners)
        elif self.edit(edits.outlining, corners, self.toolbar.kind) and self.photo:
            self._picked([len(self.photo.defects) - 1], False)  # to show its area, and take a note

    def _stroked(self, points: list[list[float]]) -> None:
        if self.view.tool != TRACE:
            self._drawn(corners_of(points, self.view.pixel))
        elif self._picture:
            corners = snapped(self._picture.grey, np.array(points), HAND_REACH * self.view.pixel)
            if corners[1:]:
                self._drawn(corners)

    def _zoom(self) -> None:
        for defect in self.cracks.chosen[:1]:
            if not isinstance(defect, Graded):
                self.view.frame_whole(np.array(defect.corners))
            elif defect.status == POSSIBLE:  # it is judged by its course, not by its width
                self.view.frame_whole(defect.crack.points)
            else:
                self.view.frame(*defect.widest_point, *defect.widest_point)

    def edit(self, change: Callable[..., Review], *given: Any) -> bool:
        """Applies a function of `edits` to the photograph shown. True if anything changed."""
        index = self.list.current
        if index is None or not self.is_editable:
            return False
        if changed := self.editor.edit([index], lambda photo: change(photo, *given)):
            self.announce()
        return changed

    def announce(self, go_to: int | None = None) -> None:
        """Shows an edit at once; the outputs follow in the background."""
        self.note.pause.stop()
        self.list.refresh(go_to)
        self._photograph_chosen()
        self.repaint()  # now, as the job that follows would slow the painting down
        self.edited.emit()

    def _go(self, step: Callable[[], list[str]]) -> None:
        """Undoes or redoes, and shows a photograph that this changed."""
        changed, shown, survey = step(), self.photo, self.editor.survey
        if survey is None or (shown and shown.hash in changed):
            self.announce()
        else:
            self.announce(next((n for n, p in survey.assessed.items() if p.hash in changed), None))

    def _possible_places(self) -> list[int]:
        photo = self.photo
        return self.cracks.in_order(range(len(photo.cracks), len(photo.lines))) if photo else []

    def _decide(self, change: Callable[..., Review], chosen: list[Any]) -> None:
        """From a possible crack it moves on to the next, so that each takes one key."""
        selected = self.cracks.selected
        decided = [n for n, place in enumerate(self._possible_places()) if place in selected]
        self.edit(change, chosen)
        if decided and (places := self._possible_places()):
            self.cracks.select([places[min(*decided, len(places) - 1)]])
            self.view.keep_in_sight(*self._chosen_cracks)
            self._defects_chosen()

    def _accept(self) -> None:
        self._decide(edits.accepting, self._chosen_cracks)

    def _reject(self) -> None:
        chosen = self.cracks.chosen
        self._decide(edits.rejecting, [d.crack if isinstance(d, Graded) else d for d in chosen])

    def _join(self) -> None:
        self.edit(crack_edits.joining, self._chosen_cracks)

    def _place_widest(self, spot: Spot | None) -> None:
        for crack in self._chosen_cracks[:1]:
            self.edit(crack_edits.placing_widest, crack, spot)

    def _note_typed(self) -> None:
        self._in_use = True
        self.cracks.show_photograph(self.photo, self.unit)
        self.note.show_note(self.list.current, self._only)
        self._enable_taking_back()

    def _mark(self) -> None:
        self.edit(edits.marking, self.reviewed.isChecked())

    def _mark_and_go_on(self) -> None:
        if (index := self.list.current) is not None and self.is_editable:
            self.editor.edit([index], lambda photo: edits.marking(photo, True))
            self.announce(self.list.next_unreviewed())

    def _ask_gauge(self) -> None:
        question = "The crack's greatest width in {} (0 for no reading):"
        width = ask_millimetres(self, "Gauge Reading", question, self.unit)
        if width is not None and (chosen := self._chosen_cracks):
            self.edit(edits.gauging, chosen[0], width)

    def set_scale(self, scale: ScaleInput | None) -> None:
        self.edit(edits.scaling, scale)
