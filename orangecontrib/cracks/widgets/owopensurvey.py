"""Open Survey: a saved survey on the canvas, or several people's surveys merged into one."""

import os
from collections.abc import Sequence
from functools import partial

from AnyQt.QtCore import Qt
from AnyQt.QtWidgets import QFileDialog, QListWidget
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.widget import Msg, Output

from ..progress import Progress, part
from ..survey.locating import found_again
from ..survey.merging import Merged, disagreements_in, merge
from ..wording import counted
from .common.base import CrackWidget
from .common.paths import SavedPaths
from .common.row_table import RowTable
from .common.survey_signal import Survey
from .common.texts import fact_lines, show_count, text_label

FILTER = "Surveys (*.json)"


def _open(paths: Sequence[str], folders: Sequence[str], progress: Progress) -> Merged:
    from ..survey.survey_file import open_survey  # so that the canvas opens sooner

    surveys, share = [], 0.9 / len(paths)
    for number, path in enumerate(paths):
        within = part(progress, number * share, (number + 1) * share)
        survey = open_survey(path, None, part(within, 0, 0.5))
        for folder in filter(os.path.isdir, folders):
            survey = found_again(survey, folder, part(within, 0.5, 1))
        surveys.append(survey)
    if len(surveys) == 1:
        return Merged(surveys[0], disagreements_in(surveys[0]))
    return merge(*surveys, progress=part(progress, 0.9, 1))


class OWOpenSurvey(CrackWidget):
    name = "Open Survey"
    description = "Open a saved survey, or merge several people's surveys of one job."
    icon = "icons/OpenSurvey.svg"
    priority = 75
    keywords = "open survey, load, merge, review, inspection, json"
    opening_size = (900, 430)

    class Outputs:
        survey = Output("Survey", Survey)

    class Warning(CrackWidget.Warning):
        missing = Msg("{} missing or changed.\nUse Find Photographs if they have moved.")
        disagreements = Msg("The surveys have {}.\nSettle them in Crack Measure.")

    files = Setting([], schema_only=True)
    folders = Setting([], schema_only=True)  # where to look for photographs that have moved

    def __init__(self) -> None:
        super().__init__()
        self.paths, self.searched = SavedPaths(self, "files"), SavedPaths(self, "folders")
        self.merged: Merged | None = None
        box = gui.vBox(self.controlArea, "Surveys")
        self.file_list = QListWidget(textElideMode=Qt.ElideLeft)
        self.file_list.setHorizontalScrollBarPolicy(Qt.ScrollBarAlwaysOff)
        self.file_list.setFixedHeight(5 * self.fontMetrics().height())
        box.layout().addWidget(self.file_list)
        row = gui.hBox(box)
        gui.button(row, self, "Open…", partial(self._browse, False), autoDefault=False)
        self.merge_button = gui.button(
            row, self, "Merge With…", partial(self._browse, True), autoDefault=False
        )
        self.merge_button.setToolTip("Add someone else's survey of the same job. No file changes.")
        self.remove_button = gui.button(row, self, "Remove", self._remove, autoDefault=False)
        box = gui.vBox(self.controlArea, "Contents")
        self.summary = text_label(box)
        self.find_button = gui.button(box, self, "Find Photographs…", self._find, autoDefault=False)
        self.find_button.setToolTip("Look for the missing photographs in a folder, under any name.")
        gui.rubber(self.controlArea)
        self.problems = RowTable({"Photograph": 24, "Missing, changed or disputed": 0})
        self.mainArea.layout().addWidget(self.problems)
        self.refresh()

    def _browse(self, adds: bool) -> None:
        start = os.path.dirname(self.paths.values[-1]) if self.paths.values else ""
        if chosen := QFileDialog.getOpenFileNames(self, "Open Survey", start, FILTER)[0]:
            if not adds:  # another job's folders would only be searched in vain
                self.searched.values = []
            self.open_files([*self.paths.values, *chosen] if adds else chosen)

    def open_files(self, paths: Sequence[str]) -> None:
        """Opens these surveys, merged if there are several."""
        self.paths.values = list(dict.fromkeys(map(os.path.abspath, paths)))
        self.refresh()

    def _remove(self) -> None:
        del self.paths.values[self.file_list.currentRow()]  # the last, if none is current
        self.refresh()

    def _find(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, "Find Photographs In"):
            self.search_in(folder)

    def search_in(self, folder: str) -> None:
        """Looks for the missing photographs below `folder`, now and whenever the survey opens."""
        self.searched.values = list(dict.fromkeys([folder, *self.searched.values]))
        self.refresh()

    def reset(self) -> None:
        self.merged = None
        self.summary.setText("None. Open the survey.json that Export or inspect wrote.")
        self.problems.show_rows(0, lambda _: ((), None))
        self.find_button.setEnabled(False)
        self.Outputs.survey.send(None)

    def refresh(self) -> None:
        self.begin()
        paths = list(self.paths.values)
        self.file_list.clear()
        self.file_list.addItems(paths)
        for button in (self.merge_button, self.remove_button):
            button.setEnabled(bool(paths))
        if paths:
            self.run(partial(_open, paths, list(self.searched.values)), self._finished)

    def _problems(self) -> list[tuple[str, str]]:
        if self.merged is None:
            return []
        survey, disagreements = self.merged
        missing = [(survey.photographs[n].name, why) for n, why in sorted(survey.missing.items())]
        return missing + [(image or "(all)", text) for image, text in disagreements]

    def _finished(self, merged: Merged) -> None:
        self.merged, (survey, disagreements) = merged, merged
        rows = self._problems()
        self.problems.show_rows(len(rows), lambda place: (rows[place], None))
        self.summary.setText(fact_lines(self._facts()))
        self.find_button.setEnabled(bool(survey.missing))
        show_count(self.Warning.missing, len(survey.missing))
        count = counted(len(disagreements), "disagreement")
        self.Warning.disagreements(count, shown=bool(disagreements))
        self.Outputs.survey.send(survey)

    def _facts(self) -> dict[str, object]:
        if self.merged is None:
            return {}
        survey = self.merged.survey
        reviews = [photo.review for photo in survey.assessed.values()]
        facts = {
            "Structure": survey.heading.structure,
            "Date": survey.heading.date,
            "Photographs": len(survey.photographs),
            "Marked as reviewed": sum(review.reviewed for review in reviews),
            "Reviewers": ", ".join(sorted({name for r in reviews for name in r.reviewers})),
        }
        return {name: value for name, value in facts.items() if value != ""}

    def send_report(self) -> None:
        self.report_facts("", {"Files": "; ".join(self.paths.values), **self._facts()})
        for image, text in self._problems():
            self.report_facts("", {image: text})
