"""The base class of widgets that can use the built-in detector.

An edition is a numbered release of the built-in weights. A widget saves its edition with the
workflow, so that an update changes no results, and offers to switch to a newer one.
"""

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
    """A widget that remembers which edition of the built-in detector it uses.

    A subclass gets the detector from `builtin`. If its result depends on that detector, it calls
    `note_builtin_in_use` after `begin`.
    """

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
    _uses_builtin = _links_known = _dismissed = False
    _switched_from = 0

    def __init__(self) -> None:
        super().__init__()
        # A new widget takes the oldest edition in use in its workflow, so that their scores agree.
        self.edition = self.edition or min([EDITION, *self._editions_in_use()])
        self._all.add(self)
        self.edition_bar = QuestionBar(self)
        self.switch_button = self.edition_bar.add_button("Switch", self._switch)
        self.dismiss_button = self.edition_bar.add_button("Not Now", self._dismiss)
        QTimer(self, singleShot=True, timeout=self._placed).start()

    @classmethod
    def migrate_settings(cls, settings: dict[str, Any], version: int) -> None:
        # Settings saved by Orange have a version. Those written by hand get the newest edition.
        if version:
            settings.setdefault("edition", FIRST_EDITION)
            if hasattr(cls, "stand_in"):  # saved thresholds and marks assume no stand-in
                settings.setdefault("stand_in", False)

    @property
    def shipped_edition(self) -> int:
        """The saved edition, or the newest one installed if the workflow asks for a later one."""
        return min(self.edition, EDITION)

    @property
    def builtin(self) -> Detector:
        """The built-in detector of this widget's edition."""
        return builtin_detector(self.shipped_edition)

    def begin(self) -> None:
        super().begin()
        self.note_builtin_in_use(False)

    def note_builtin_in_use(self, resting: bool = True) -> None:
        """Record whether the result depends on the built-in detector, and update the messages."""
        self._uses_builtin = resting
        self._show_edition()

    def _placed(self) -> None:
        self._links_known = True
        self._show_edition()

    def _in_use(self) -> bool:
        """Whether the widget is known to use the built-in detector.

        That is unknown while it is connected but has no data: a link may still bring another
        detector, or data that another detector scored.
        """
        return self._uses_builtin and (
            self.data is not None or (self._links_known and not links_into(self))
        )

    def _editions_in_use(self) -> list[int]:
        """The editions that this workflow's widgets use.

        Only widgets that exist already count: asking the workflow for the others would create them.
        """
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
        """Switch the whole workflow to the newest edition, or back if it was just switched."""
        earlier = self._switched_from
        for widget in self._whole_workflow():
            if earlier:  # switch back, including widgets that were added since the switch
                widget._use_edition(widget._switched_from or earlier, switched_from=0)
            elif widget.edition < EDITION:
                widget._use_edition(EDITION, switched_from=widget.edition)

    def _use_edition(self, edition: int, switched_from: int) -> None:
        self.edition, self._switched_from = edition, switched_from
        if self._uses_builtin:
            self.refresh()

    def _dismiss(self) -> None:
        """Hide the question in all the workflow's widgets, until the workflow is opened again."""
        for widget in self._whole_workflow():
            widget._dismissed, widget._switched_from = True, 0
            widget._show_edition()

    def onDeleteWidget(self) -> None:
        self._all.discard(self)
        self._uses_builtin = False
        super().onDeleteWidget()
