"""Crack Detector: scores and predictions from the built-in, a connected or a saved model."""

import os
from functools import partial

from AnyQt.QtWidgets import QFileDialog
from Orange.data import Table
from Orange.evaluation import Results
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.widget import Input, Msg, Output

from ..adapters import tables
from ..adapters.models import CrackModel
from ..adapters.scores import Detection, detect
from ..detection.model_file import SUFFIX, load_detector, save_detector
from ..detection.scoring import size_warning
from ..errors import CrackError
from ..wording import counted, of_each_class
from .common.builtin_widget import BuiltinWidget
from .common.figure_table import estimates_html, figure_label
from .common.model_facts import WAITING, detector_for, model_facts
from .common.paths import SavedPath
from .common.texts import fact_lines, text_label

KIND = f"Crack detector (*{SUFFIX})"


class OWCrackDetector(BuiltinWidget):
    name = "Crack Detector"
    description = "Score images with the built-in crack detector, or with one of your own."
    icon = "icons/CrackDetector.svg"
    priority = 50
    keywords = "crack detector, predict, score, test, load, save, fcdd"
    want_main_area = False
    resizing_enabled = False

    class Inputs:
        data = Input("Data", Table)
        model = Input("Model", CrackModel)

    class Outputs:
        data = Output("Data", Table, default=True)
        results = Output("Evaluation Results", Results)
        model = Output("Model", CrackModel, dynamic=False)
        skipped = Output("Skipped Images", Table)

    class Warning(BuiltinWidget.Warning):
        larger = Msg("{}")
        not_saved = Msg("The model was not saved: {}.")

    class Information(BuiltinWidget.Information):
        unclear = Msg(  # not a warning: sub-folders often name a structure's elements, not labels
            "No accuracy is given. {}\nTo test, say what they mean in Crack Splitter."
        )

    model_file = Setting({}, schema_only=True)

    def __init__(self) -> None:
        super().__init__()
        self.data: Table | None = None
        self.connected: CrackModel | None = None
        self.model: CrackModel | None = None
        self.detection: Detection | None = None
        self.path = SavedPath(self, "model_file")
        box = gui.vBox(self.controlArea, "Model")
        self.model_text = text_label(box)
        self.model_text.setMinimumWidth(380)
        row = gui.hBox(box)
        self.open_button = gui.button(row, self, "Open…", self._browse, autoDefault=False)
        self.save_button = gui.button(row, self, "Save As…", self._save_as, autoDefault=False)
        self.close_button = gui.button(
            row, self, "Close File", lambda: self.open_model(""), autoDefault=False
        )
        box = gui.vBox(self.controlArea, "Results")
        self.summary, self.figures = text_label(box), figure_label()
        box.layout().addWidget(self.figures)
        self.refresh()

    @Inputs.data
    def set_data(self, data: Table | None) -> None:
        self.data = self.located(data)

    @Inputs.model
    def set_model(self, model: CrackModel | None) -> None:
        self.connected = model

    def _browse(self) -> None:
        if path := QFileDialog.getOpenFileName(self, "Open Model", self.path.value, KIND)[0]:
            self.open_model(path)

    def open_model(self, path: str) -> None:
        """Use the model file at `path`; an empty path closes the file."""
        self.path.value = path
        self.refresh()

    def _save_as(self) -> None:
        dialog = QFileDialog(self, "Save Model", self.path.value or f"detector{SUFFIX}", KIND)
        dialog.setAcceptMode(QFileDialog.AcceptSave)
        dialog.setDefaultSuffix(SUFFIX[1:])
        if dialog.exec():
            self.save_model(dialog.selectedFiles()[0])

    def save_model(self, path: str) -> None:
        """Save the model in use to `path`. A failure is shown as a warning."""
        self.Warning.not_saved.clear()
        try:
            if self.model is not None:
                save_detector(self.model.detector, path)
        except OSError as error:
            self.Warning.not_saved(error.strerror)

    def reset(self) -> None:
        self.detection = None
        self.summary.setText("None.")
        self.figures.clear()
        self.figures.hide()
        for output in (self.Outputs.data, self.Outputs.results, self.Outputs.skipped):
            output.send(None)

    def refresh(self) -> None:
        self.begin()
        linked = self.connected is not None or self.is_linked("Model")
        self.model = self.connected
        if self.path.value and not linked:
            try:
                self.model = CrackModel(load_detector(self.path.value))
            except CrackError as error:
                self.on_exception(error)
        elif not linked and (detector := detector_for(self, None, self.data)):
            self.model = CrackModel(detector)
        self.close_button.setVisible(bool(self.path.value) and not linked)
        self.open_button.setEnabled(not linked)
        self.save_button.setEnabled(self.model is not None)
        self.Outputs.model.send(self.model)
        if self.model is None:
            self.model_text.setText(WAITING if linked else "The model file could not be opened.")
            return
        source = (
            {} if linked or not self.path.value else {"File": os.path.basename(self.path.value)}
        )
        facts = {**source, **model_facts(self.model.detector)}
        self.model_text.setText(fact_lines(facts))
        if self.data is not None:
            self.run(partial(detect, self.model.detector, self.data), self._finished)

    def _finished(self, detection: Detection) -> None:
        self.detection = detection
        scores = detection.scores
        larger = size_warning(detection.detector, scores)
        self.show_skipped(scores.skipped)
        self.Information.unclear(detection.unclear, shown=bool(detection.unclear))
        self.Warning.larger(larger, shown=bool(larger))
        labelled = detection.labelled
        self.show_seen(labelled.seen, len(labelled.rows), detection.detector)
        self.summary.setText(fact_lines(self._facts()))
        if len(labelled.rows):
            self.show_shortage(labelled.cracked)
            self.figures.setText(estimates_html(labelled.estimates(detection.detector.threshold)))
            self.figures.show()
        self.Outputs.data.send(detection.table[scores.readable] or None)
        self.Outputs.results.send(detection.results())
        self.Outputs.skipped.send(tables.skipped_table(self.data, scores.skipped))

    def _facts(self) -> dict[str, object]:
        if (detection := self.detection) is None:
            return {}
        detector, scores, labelled = detection.detector, detection.scores, detection.labelled
        cracked = int(detector.is_cracked(scores.values).sum())
        facts: dict[str, object] = {
            "Called cracked": f"{cracked} of {counted(scores.readable.sum(), 'image')}"
        }
        if scores.skipped:
            facts["Unreadable"] = len(scores.skipped)
        if len(labelled.rows):
            facts["Tested on"] = of_each_class((~labelled.cracked).sum(), labelled.cracked.sum())
        if labelled.seen:
            facts["Left out of the test"] = f"{labelled.seen}, which the detector has seen"
        return facts

    def send_report(self) -> None:
        if self.model is not None:
            self.report_facts("Model", model_facts(self.model.detector))
            self.report_facts("Results", self._facts())
            self.report_raw(self.figures.text())
