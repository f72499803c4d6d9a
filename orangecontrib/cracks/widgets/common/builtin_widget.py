"""A widget that may rest on the built-in weights: it remembers which, and offers newer ones."""

from typing import Any
from weakref import WeakSet

from AnyQt.QtCore import QTimer
from Orange.data import Table
from Orange.widgets.settings import Setting
from Orange.widgets.widget import Msg

from ...detection.builtin import EDITION, FIRST_EDITION, builtin_detector
from ...detection.detector import Detector
from .base import CrackWidget
from .question_bar import QuestionBar
from .upstream import links_into, widgets_with

OFFER = (
    "Switch this workflow to the better {}?\n"
    "Scores and clusters will change, so thresholds set by hand and the names and marks of "
    "clusters are set aside. Reviews and audit decisions stay."
)
SWITCHED = "This workflow now uses {}.\nSwitching back restores all that was set aside."


class BuiltinWidget(CrackWidget, openclass=True):  # type: ignore[call-arg]
    """Subclasses take `builtin`, and call `rest_on_builtin` after `begin` if they use it."""

    class Warning(CrackWidget.Warning):
        newer_edition = Msg(
            "This workflow was made with a newer built-in detector.\n"
            "Its results differ here. Update the add-on."
        )

    class Information(CrackWidget.Information):
        better = Msg("A better built-in detector is available.")

    edition = Setting(0, schema_only=True)  # 0 until the widget is placed

    data: Table | None = None
    _all: WeakSet["BuiltinWidget"] = WeakSet()
    _resting = _links_known = _dismissed = False
    _switched_from = 0

    def __init__(self) -> None:
        super().__init__()
        # Beside widgets on older weights, a new one must give the scores that they give.
        self.edition = self.edition or min([EDITION, *self._editions_in_use()])
        self._all.add(self)
        self.edition_bar = QuestionBar(self)
        self.switch_button = self.edition_bar.add_button("Switch", self._switch)
        self.dismiss_button = self.edition_bar.add_button("Not Now", self._dismiss)
        QTimer(self, singleShot=True, timeout=self._placed).start()

    @classmethod
    def migrate_settings(cls, settings: dict[str, Any], version: int) -> None:
        if version:  # all that Orange saves has one; a workflow written by hand follows the newest
            settings.setdefault("edition", FIRST_EDITION)
            if hasattr(cls, "stand_in"):  # thresholds and marks downstream rest on the built-in
                settings.setdefault("stand_in", False)

    @property
    def shipped_edition(self) -> int:
        return min(self.edition, EDITION)

    @property
    def builtin(self) -> Detector:
        return builtin_detector(self.shipped_edition)

    def begin(self) -> None:
        super().begin()
        self.rest_on_builtin(False)

    def rest_on_builtin(self, resting: bool = True) -> None:
        self._resting = resting
        self._show_edition()

    def _placed(self) -> None:
        self._links_known = True
        self._show_edition()

    def _in_use(self) -> bool:
        """An empty link may yet bring another detector, or its scores."""
        return self._resting and (
            self.data is not None or (self._links_known and not links_into(self))
        )

    def _editions_in_use(self) -> list[int]:
        """Of the widgets made so far: asking the workflow for the others would make them now."""
        manager = self.signalManager
        beside = (w for w in list(self._all) if manager is not None and w.signalManager is manager)
        return [widget.edition for widget in beside if widget._in_use()]

    def _show_edition(self) -> None:
        better = self.edition < EDITION and self._in_use() and not self._dismissed
        self.Information.better(shown=better)
        self.Warning.newer_edition(shown=self.edition > EDITION and self._in_use())
        switched = bool(self._switched_from) and self._in_use()
        if better or switched:
            self.edition_bar.text.setText(
                (OFFER if better else SWITCHED).format(builtin_detector().name)
            )
            self.switch_button.setText("Switch" if better else "Switch Back")
            self.dismiss_button.setText("Not Now" if better else "OK")
        self.edition_bar.setVisible(better or switched)

    def _whole_workflow(self) -> list["BuiltinWidget"]:
        return [widget for widget in widgets_with(self) if isinstance(widget, BuiltinWidget)]

    def _switch(self) -> None:
        earlier = self._switched_from
        for widget in self._whole_workflow():
            if earlier:  # also those placed since
                widget._use_edition(widget._switched_from or earlier, switched_from=0)
            elif widget.edition < EDITION:
                widget._use_edition(EDITION, switched_from=widget.edition)

    def _use_edition(self, edition: int, switched_from: int) -> None:
        self.edition, self._switched_from = edition, switched_from
        if self._resting:
            self.refresh()

    def _dismiss(self) -> None:
        """One answer serves for all, until the workflow is opened again."""
        for widget in self._whole_workflow():
            widget._dismissed, widget._switched_from = True, 0
            widget._show_edition()

    def onDeleteWidget(self) -> None:
        self._all.discard(self)
        self._resting = False
        super().onDeleteWidget()
