"""Crack Compare: which cracks are new, longer or wider since an earlier survey."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from AnyQt.QtCore import Qt
from AnyQt.QtWidgets import QPushButton, QTableView
from Orange.data import Table
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.widget import Input, Msg, Output

from ..adapters.measures import change_table
from ..changes.comparing import Change, Changes, compare
from ..changes.counterparts import Match, Row, spot_of
from ..progress import Progress
from ..reporting.changes import COLOURS, export_changes, growth_text, row_name
from .common import row_table
from .common.layouts import splitter
from .common.matching_widget import MatchingWidget
from .common.survey_signal import Survey
from .common.texts import fact_lines, show_names
from .common.tie_dialog import Choice
from .crack_compare.pair_view import PairView

COLUMNS = {"Change": 12, "Later": 22, "Earlier": 22, "Longer by": 18, "Wider by": 20, "Remark": 0}
MATCH = "Then click, in the earlier photograph, the crack that the selected one really is."
UNMATCH = "The selected crack is none of the earlier ones."


def _compare(
    earlier: Survey, later: Survey, corrections: Sequence, progress: Progress
) -> tuple[Changes, Table | None]:
    ties, matches = ([c for c in corrections if key in c] for key in ("first", "later"))
    changes = compare(earlier, later, ties, matches, progress)
    return changes, change_table(changes)


class OWCrackCompare(MatchingWidget):
    name = "Crack Compare"
    description = "Find the cracks that are new, longer or wider since an earlier survey."
    icon = "icons/CrackCompare.svg"
    priority = 77
    keywords = "crack compare, change, growth, monitor, second visit, earlier, later"
    opening_size = (1280, 680)
    folder_name = "changes"

    class Inputs:
        earlier = Input("Earlier", Survey)
        later = Input("Later", Survey)

    class Outputs:
        changes = Output("Changes", Table)
        survey = Output("Survey", Survey)

    class Warning(MatchingWidget.Warning):
        unpaired = Msg("{} found no partner in the other visit.\nTry Match Points.\n{}")
        reversed = Msg("The earlier photographs were taken after the later ones. Are they swapped?")

    blinks = Setting(False)
    has_lines = Setting(True)

    def __init__(self) -> None:
        super().__init__()
        self.earlier: Survey | None = None
        self.later: Survey | None = None
        self.changes: Changes | None = None
        self.match_button = QPushButton(
            "Match to a Crack", autoDefault=False, checkable=True, toolTip=MATCH
        )
        self.match_button.toggled.connect(self._options_changed)
        self.new_button = QPushButton(
            "Mark as New", autoDefault=False, toolTip=UNMATCH, clicked=lambda: self.match(None)
        )
        for place, button in enumerate((self.match_button, self.new_button)):
            self.hand_box.layout().insertWidget(place, button)
        box = gui.vBox(None, "View")
        self.controlArea.layout().insertWidget(1, box)
        gui.checkBox(
            box, self, "blinks", "Blink between the visits", callback=self._options_changed
        )
        gui.checkBox(
            box, self, "has_lines", "Mark cracks and growth", callback=self._options_changed
        )
        self.view, self.list = PairView(self.loader), row_table.RowTable(COLUMNS)
        self.list.setSelectionMode(QTableView.SingleSelection)
        self.mainArea.layout().addWidget(splitter(Qt.Vertical, {self.view: 440, self.list: 190}))
        self.list.changed.connect(self._show)
        self.view.picked.connect(
            lambda row: self.match(row) if self.match_button.isChecked() else None
        )
        self._options_changed()
        self.refresh()

    @Inputs.earlier
    def set_earlier(self, survey: Survey | None) -> None:
        self.earlier = survey

    @Inputs.later
    def set_later(self, survey: Survey | None) -> None:
        self.later = survey

    def _options_changed(self) -> None:
        is_picking = self.match_button.isChecked()
        self.view.set_options(self.blinks and not is_picking, self.has_lines or is_picking)

    def reset(self) -> None:
        self._finished((None, None))

    def refresh(self) -> None:
        self.begin()
        if self.earlier and self.later:
            self.run(
                partial(_compare, self.earlier, self.later, list(self.corrections)), self._finished
            )

    def _finished(self, result: tuple[Changes | None, Table | None]) -> None:
        changes, table = result
        self.changes, count = changes, len(changes.cracks) if changes else 0
        self.view.use(changes)
        self.list.show_rows(count, self._row)
        self.list.select([0] if count else [])
        self.summary.setText(fact_lines(self._facts()))
        if changes:
            self._show_messages(changes)
        self._show()
        self.Outputs.changes.send(table)
        self.Outputs.survey.send(changes and changes.later)

    def _show_messages(self, changes: Changes) -> None:
        missing = changes.earlier.missing_texts() + changes.later.missing_texts()
        olds, news = changes.unpaired()
        alone = [f"earlier: {name}" for name in olds] + [f"later: {name}" for name in news]
        show_names(self.Warning.missing, missing)
        show_names(self.Warning.unpaired, alone)
        self.Warning.reversed(shown=changes.is_reversed)

    def _facts(self) -> dict[str, object]:
        counts = self.changes.counts() if self.changes else {}
        return {change.capitalize(): count for change, count in counts.items()}

    def _row(self, place: int) -> row_table.Row:
        assert self.changes is not None
        change, later = self.changes.cracks[place], self.changes.later
        names = row_name(later, change.later), row_name(self.changes.earlier, change.earlier)
        sizes = (growth_text(each, later.criteria.unit) for each in (change.longer, change.wider))
        return (change.change, *names, *sizes, "; ".join(change.remarks)), COLOURS[change.change]

    @property
    def change(self) -> Change | None:
        """The selected one."""
        cracks = self.changes.cracks if self.changes else ()
        return next((cracks[place] for place in self.list.selected), None)

    def _show(self) -> None:
        change = self.change
        self.match_button.setChecked(False)
        self.view.show_change(change)
        self.match_button.setEnabled(bool(change and change.later and change.stretch.way))
        self.new_button.setEnabled(bool(change and change.later))
        self.enable_buttons()

    def match(self, earlier: Row | None) -> None:
        """Notes that the selected crack is this earlier one, or with None that it is new."""
        if self.changes and (change := self.change) and (later := change.later):
            now = spot_of(self.changes.later.assessed[later.photo], later.graded)
            then = earlier and spot_of(self.changes.earlier.assessed[earlier.photo], earlier.graded)
            self.correct(Match(later=now, earlier=then or None))

    def choices(self) -> tuple[Choice, Choice] | None:
        """Each side starts on a photograph that has no partner, if there is one."""
        if not (self.changes and self.changes.earlier.assessed and self.changes.later.assessed):
            return None

        def choice(survey: Survey, alone: list[str]) -> Choice:
            places = list(survey.assessed)
            return (
                survey,
                places,
                next((n for n in places if survey.photographs[n].name in alone), None),
            )

        olds, news = self.changes.unpaired()
        return choice(self.changes.earlier, olds), choice(self.changes.later, news)

    def writer(self) -> Callable[[Path, Progress], object] | None:
        return partial(export_changes, self.changes) if self.changes else None

    def send_report(self) -> None:
        if self.changes:
            self.report_facts("Cracks", self._facts())
            for title, pane in zip(self.view.titles, self.view.panes, strict=True):
                self.report_facts("", {"Shown": title.text()})
                self.report_plot(pane)
