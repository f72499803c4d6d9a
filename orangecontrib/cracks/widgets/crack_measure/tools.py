"""The review's tools and commands, as actions on two bars."""

from collections.abc import Callable
from typing import Any, NamedTuple

from AnyQt.QtCore import Qt, pyqtSignal
from AnyQt.QtGui import QAction, QActionGroup, QKeySequence
from AnyQt.QtWidgets import QInputDialog, QLabel, QMenu, QSizePolicy, QToolBar, QToolButton, QWidget

from ...survey.other_defects import KINDS

SELECT, TRACE, SPLIT, SHORTEN, WIDTH = "select", "trace", "split", "shorten", "width"
EXCLUDE, KEEP, DEFECT, SCALE, CORNERS = "exclude", "keep", "defect", "scale", "corners"
BY_CLICKS = "click its corners and double-click"
LONGEST_KIND = 16  # letters on the button


class Tool(NamedTuple):
    key: str
    hint: str


TOOLS = {
    SELECT: Tool("S", "Click a defect, or Shift-drag around several. Scroll to zoom, drag to pan."),
    TRACE: Tool("T", "Drag along a crack, or click along it and double-click. Pieces become one."),
    SPLIT: Tool("X", "Click where a crack is to become two."),
    SHORTEN: Tool("E", "Click where a crack should end, or draw a loop around what is no crack."),
    WIDTH: Tool("W", "Click on a crack to measure its width there."),
    EXCLUDE: Tool("O", f"To leave a region out, drag a box around it, or {BY_CLICKS}."),
    KEEP: Tool("K", f"To inspect only one region, drag a box around it, or {BY_CLICKS}."),
    DEFECT: Tool("D", f"Draw a loop around the defect, or {BY_CLICKS}."),
    SCALE: Tool("", "Click both ends of something whose length you know."),
    CORNERS: Tool(
        "", "For a slanted view: click in turn the corners of a rectangle of known size."
    ),
}


def action(
    parent: QWidget, title: str, keys: Any, tip: str, act: Callable[[], Any], checked: Any = None
) -> QAction:
    """An action whose tip names its key. Unless `checked` is None, it can be on or off."""
    made = QAction(title, parent, shortcut=QKeySequence(keys), autoRepeat=False)
    made.setCheckable(checked is not None)
    made.setChecked(bool(checked))
    key = made.shortcut().toString(QKeySequence.NativeText)
    made.setToolTip(f"{tip} ({key})" if key else tip)
    made.triggered.connect(lambda: act())
    return made


def hint_label() -> QLabel:
    """It asks for no room, so that a long hint pushes no button off its bar."""
    label = QLabel(textFormat=Qt.PlainText, indent=12, minimumWidth=1)
    font = label.font()
    font.setItalic(True)
    label.setFont(font)
    return label


def bar_of(
    bar: QToolBar, left: list[QAction], right: list[QAction], between: QWidget | None = None
) -> QToolBar:
    """Adds actions at the bar's two ends."""
    bar.addActions(left)
    space = between or QWidget()
    space.setSizePolicy(QSizePolicy.Expanding, QSizePolicy.Preferred)
    bar.addWidget(space)
    bar.addActions(right)
    return bar


class ToolBar(QToolBar):
    """The tools, of which one is in use. `own_kinds` gives the kinds of defect recorded so far."""

    changed = pyqtSignal()

    def __init__(self, own_kinds: Callable[[], list[str]]) -> None:
        super().__init__()
        self._own_kinds, group = own_kinds, QActionGroup(self)
        self.tools: dict[str, QAction] = {}
        for name, (key, hint) in TOOLS.items():
            if name in (EXCLUDE, DEFECT, SCALE):
                self.addSeparator()
            made = action(self, name.title(), key, hint, self.changed.emit, name == SELECT)
            self.tools[name] = group.addAction(made)
            self.addAction(made)
        self.kind_menu = QMenu(self, aboutToShow=self._offer_kinds)
        button = self.widgetForAction(self.tools[DEFECT])
        button.setMenu(self.kind_menu)
        button.setPopupMode(QToolButton.MenuButtonPopup)
        self._show_kind(KINDS[0])

    @property
    def tool(self) -> str:
        return next(name for name, each in self.tools.items() if each.isChecked())

    def _show_kind(self, kind: str) -> None:
        self.kind = kind
        room = self.fontMetrics().averageCharWidth() * LONGEST_KIND
        short = self.fontMetrics().elidedText(kind, Qt.ElideRight, room)
        self.tools[DEFECT].setIconText(f"Defect: {short}")

    def use_kind(self, kind: str) -> None:
        self._show_kind(kind)
        self.tools[DEFECT].trigger()

    def _offer_kinds(self) -> None:
        self.kind_menu.clear()
        for kind in dict.fromkeys([*KINDS, *self._own_kinds(), self.kind]):
            self.kind_menu.addAction(kind.replace("&", "&&"), lambda kind=kind: self.use_kind(kind))
        self.kind_menu.addSeparator()
        self.kind_menu.addAction("Another Kind…", self._ask_kind)

    def _ask_kind(self) -> None:
        text, given = QInputDialog.getText(self, "Defect", "Its kind, such as honeycombing:")
        if given and text.strip():
            self.use_kind(" ".join(text.split()))
