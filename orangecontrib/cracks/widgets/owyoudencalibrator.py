"""Youden Calibrator: chooses a detector's threshold from labelled images."""

from dataclasses import replace
from functools import partial
from math import isnan
from typing import Any

from AnyQt.QtCore import Qt
from AnyQt.QtWidgets import QFormLayout
from Orange.data import Table
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.widget import Input, Msg, Output

from ..adapters import labelling
from ..adapters.models import CrackModel
from ..adapters.scores import Detection, detect, scored_table
from ..detection.builtin import FIRST_EDITION, edition_of
from ..detection.metrics import LabelledScores, evidence_for_calibrating
from ..detection.thresholds import Rule, calibrate
from ..errors import CrackError
from ..imaging.labels import remembered_meanings
from ..wording import counted
from .common.builtin_widget import BuiltinWidget
from .common.choices import choice_combo
from .common.figure_table import estimates_html, figure_label, table_html
from .common.label_box import LabelBox
from .common.model_facts import WAITING, detector_for, model_facts
from .common.texts import text_label
from .youden_calibrator.calibration_plots import CalibrationPlots

RULES = {
    "youden": "Largest Youden's J (TPR − FPR)",
    "f1": "Best F1",
    "false-alarms": "Cap on false alarms",
    "misses": "Cap on misses",
    "manual": "By hand (drag the line)",
}
SURVEY = 1000  # the number of images in the forecast of false alarms and cracks found
ABOUT_FIGURES = "A little optimistic, as the same images chose the threshold. J is TPR − FPR."


class OWYoudenCalibrator(BuiltinWidget):
    name = "Youden Calibrator"
    description = "Set a crack detector's threshold on labelled images."
    icon = "icons/YoudenCalibrator.svg"
    priority = 40
    keywords = "youden calibrator, threshold, roc, crack, false alarms"
    opening_size = (1040, 620)

    class Inputs:
        model = Input("Model", CrackModel)
        data = Input("Data", Table)

    class Outputs:
        model = Output("Model", CrackModel, default=True, dynamic=False)
        data = Output("Data", Table)

    class Information(BuiltinWidget.Information):
        set_aside = Msg(
            "The threshold of {} that was set by hand is not applied.\n"
            "It was for another detector, whose scores differ."
        )

    rule = Setting("youden", schema_only=True)  # not a default: "manual" needs its threshold
    cap = Setting(5.0)
    threshold = Setting(1.0, schema_only=True)
    threshold_edition = Setting(0, schema_only=True)  # the built-in edition behind the scores
    set_aside = Setting({}, schema_only=True)  # by edition, thresholds set by hand on others
    crack_share = Setting(2.0)
    meanings = Setting({}, schema_only=True)

    def __init__(self) -> None:
        super().__init__()
        self.model: CrackModel | None = None
        self.data: Table | None = None
        self.detection: Detection | None = None
        self.labelled: LabelledScores | None = None
        self.calibrated: CrackModel | None = None

        self.detector_text = text_label(gui.vBox(self.controlArea, "Detector"))
        form = QFormLayout()
        gui.widgetBox(self.controlArea, "Threshold", orientation=form)
        self.rule_combo = choice_combo(self, "rule", RULES, self.apply)
        form.addRow(self.rule_combo)
        cap = gui.doubleSpin(None, self, "cap", 0, 100, 0.5, decimals=1, callback=self.apply)
        cap.setSuffix(" %")
        form.addRow("At most:", cap)
        form.addRow(
            "Threshold:",
            gui.doubleSpin(None, self, "threshold", 0, 1e6, 0.05, decimals=6, callback=self._typed),
        )
        self.labels = LabelBox(
            self.controlArea, self.meanings, self.refresh, "None: all are taken as uncracked."
        )
        box = gui.vBox(self.controlArea, "When cracks are rare")
        gui.doubleSpin(
            box,
            self,
            "crack_share",
            0.1,
            100,
            0.5,
            decimals=1,
            label="Cracked images:",
            callback=self._show_figures,
        ).setSuffix(" %")
        self.forecast = text_label(box)
        gui.rubber(self.controlArea)

        self.plots = CalibrationPlots()
        self.plots.dragged.connect(self._dragged)
        self.plots.dropped.connect(self.apply)
        self.figures = figure_label(ABOUT_FIGURES)
        self.plots.grid.addWidget(self.figures, 1, 0, Qt.AlignCenter)
        for index in (0, 1):
            self.plots.grid.setRowStretch(index, 1)
            self.plots.grid.setColumnStretch(index, 3 + index)
        self.mainArea.layout().addWidget(self.plots)
        self.refresh()

    @classmethod
    def migrate_settings(cls, settings: dict[str, Any], version: int) -> None:
        super().migrate_settings(settings, version)
        if version:
            settings.setdefault("threshold_edition", FIRST_EDITION)

    @Inputs.model
    def set_model(self, model: CrackModel | None) -> None:
        self.model = model

    @Inputs.data
    def set_data(self, data: Table | None) -> None:
        self.data = self.located(data)

    def handleNewSignals(self) -> None:
        detector = detector_for(self, self.model, self.data)
        self.labels.set_data(self.data, detector.labels if detector else None)
        super().handleNewSignals()

    def reset(self) -> None:
        self.detection = self.labelled = None
        self.plots.set_scores(None)
        self.apply()

    def refresh(self) -> None:
        self.begin()
        detector = detector_for(self, self.model, self.data)
        self.detector_text.setText(detector.name if detector else WAITING)
        if detector and self.data is not None:
            self.run(
                partial(detect, detector, self.data, meanings=self.labels.meanings),
                self._finished,
            )

    def _finished(self, detection: Detection) -> None:
        self.show_skipped(detection.scores.skipped)
        if detection.unclear:
            self.Error.failed(detection.unclear)
            return
        truth = labelling.training_truth(detection.table, self.labels.meanings)
        self.detection = detection
        self._follow_edition(edition_of(detection.detector.backbone))
        self.labelled = evidence_for_calibrating(detection.detector, detection.scores, truth)
        self.show_seen(self.labelled.seen, len(self.labelled.rows), detection.detector)
        self.show_shortage(self.labelled.cracked)
        self.plots.set_scores(self.labelled)
        self.apply()

    def _follow_edition(self, edition: int | None) -> None:
        """Set aside a manual threshold from another edition, and restore any from this one.

        Editions score differently, so a threshold set by hand suits only the one it was set on.
        """
        if edition is None or edition == self.threshold_edition:
            return
        if self.rule == "manual" and self.threshold_edition:
            self.set_aside[self.threshold_edition], self.rule = self.threshold, "youden"
        if edition in self.set_aside:
            self.rule, self.threshold = "manual", self.set_aside.pop(edition)
        self.threshold_edition = edition
        self.rule_combo.setCurrentIndex(self.rule_combo.findData(self.rule))

    def _dragged(self, threshold: float) -> None:
        self.rule, self.threshold = "manual", threshold
        self.rule_combo.setCurrentIndex(self.rule_combo.findData(self.rule))
        self._show_figures()

    def _typed(self) -> None:
        self._dragged(self.threshold)
        self.apply()

    def apply(self) -> None:
        """Choose the threshold by the rule and send the outputs, without scoring images again."""
        self.controls.cap.setEnabled(self.rule in ("false-alarms", "misses"))
        aside = " and ".join(f"{threshold:.3g}" for threshold in self.set_aside.values())
        self.Information.set_aside(aside, shown=bool(aside) and self.rule != "manual")
        self.calibrated = table = None
        if self.detection and self.labelled and self.data:
            self.Error.failed.clear()
            scores = self.detection.scores
            rule = Rule(self.rule, self.threshold if self.rule == "manual" else self.cap / 100)
            try:
                detector = calibrate(self.detection.detector, scores, self.labelled, rule)
            except CrackError as error:
                self.on_exception(error)
            else:
                detector = replace(
                    detector,
                    labels={**detector.labels, **remembered_meanings(self.labels.meanings)},
                )
                self.threshold = detector.threshold
                self.calibrated = CrackModel(detector, labelling.label_variable(self.data.domain))
                table = scored_table(self.data, detector, scores.values)
        self._show_figures()
        self.Outputs.model.send(self.calibrated)
        self.Outputs.data.send(table)

    def _show_figures(self) -> None:
        self.figures.clear()
        self.forecast.clear()
        if self.labelled is None:
            return
        confusion = self.labelled.confusion(self.threshold)
        self.plots.set_threshold(self.threshold, confusion)
        counts = (
            ("Labelled cracked", f"<b>{confusion.tp}</b>", f"{confusion.fn}"),
            ("Labelled uncracked", f"{confusion.fp}", f"<b>{confusion.tn}</b>"),
        )
        self.figures.setText(
            table_html(("Called<br>cracked", "Called<br>uncracked"), counts)
            + "<hr>"
            + estimates_html(self.labelled.estimates(self.threshold))
        )
        found, alarms = confusion.expected(SURVEY, self.crack_share / 100)
        expected = []
        if not isnan(alarms.value):
            count = counted(round(alarms.value), "false alarm")
            expected.append(f"{count} (up to {alarms.high:.0f})")
        if not isnan(found.value):
            cracks = counted(round(SURVEY * self.crack_share / 100), "crack")
            expected.append(f"{found.value:.0f} of {cracks} found (at least {found.low:.0f})")
        if expected:
            self.forecast.setText(f"In {SURVEY:,} images, expect about {' and '.join(expected)}.")

    def send_report(self) -> None:
        if self.calibrated is None or self.labelled is None:
            return
        self.report_facts("Model", model_facts(self.calibrated.detector))
        self.report_raw("On the calibration images", self.figures.text())
        self.report_paragraph(self.forecast.text())
        for plot in (self.plots.roc, self.plots.histogram, self.plots.rates):
            self.report_plot(plot)
