"""Crack Measure: where each crack is, how long and how wide, and a report to hand in."""

import datetime
from collections.abc import Callable
from functools import partial
from pathlib import Path

from AnyQt.QtWidgets import QFileDialog, QFormLayout
from Orange.data import Table
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.widget import Input, Msg, Output

from ..adapters import tables
from ..adapters.measures import SCALE, ScaleRule, crack_table, image_table, photographs_of
from ..adapters.models import CrackModel
from ..files import unused_name
from ..imaging.folders import shared_folder
from ..progress import Progress
from ..survey.assessment import Criteria, Photograph, verdict_counts
from ..survey.editor import Editor, Literals
from ..survey.grading import SCALE_CHANGED
from ..survey.inspection import Inspection, inspect, reassessed
from ..survey.scales import Kind
from ..survey.standards import STANDARDS, USUAL_STANDARD, own_standard
from .common.builtin_widget import BuiltinWidget
from .common.choices import choice_combo, column_combo, offer
from .common.model_facts import WAITING, detector_for, model_facts
from .common.texts import photographs_text, text_label
from .crack_measure.journal import Journal
from .crack_measure.restore_bar import RestoreBar
from .crack_measure.review_panel import ReviewPanel
from .crack_measure.scale_box import ScaleBox

OWN_LIMITS, SUBFOLDER = "own", "(sub-folder)"
# Each rule's title, what its numbers are, and whether they come from a column.
SCALE_RULES: dict[str, tuple[str, Kind | None, bool]] = {
    "none": ("None (pixels)", None, False),
    "same-scale": ("Same mm per pixel", "mm_per_pixel", False),
    "same-distance": ("Same distance (m)", "distance_m", False),
    "scale-column": ("Column of mm per pixel", "mm_per_pixel", True),
    "distance-column": ("Column of distances (m)", "distance_m", True),
}
Result = tuple[Inspection, Table | None, Table | None]


class OWCrackMeasure(BuiltinWidget):
    name = "Crack Measure"
    description = "Measure each crack's length and width, review them, and write a report."
    icon = "icons/CrackMeasure.svg"
    priority = 70
    keywords = "crack measure, width, length, inspection, report, survey"
    opening_size = (1200, 700)

    class Inputs:
        data = Input("Data", Table)
        model = Input("Model", CrackModel)

    class Outputs:
        cracks = Output("Cracks", Table, default=True)
        data = Output("Data", Table)
        skipped = Output("Skipped Images", Table)

    class Warning(BuiltinWidget.Warning):
        no_column = Msg("The data has no column '{}', so it gives no scale.")
        no_scale = Msg("The scale given cannot be used for {}.\nEach one's caption says why.")
        scale_changed = Msg("The scale of {} has changed since the review.\nThey are marked ⚠.")
        unsaved = Msg("Unsaved reviews of {} can be restored.")

    class Information(BuiltinWidget.Information):
        exported = Msg("The report, tables and masks are in {}.")

    scale_rule = Setting("none", schema_only=True)
    scale_value = Setting(0.0, schema_only=True)
    scale_column = Setting("", schema_only=True)
    element_column = Setting(SUBFOLDER, schema_only=True)
    standard = Setting(USUAL_STANDARD)
    limits = Setting("0.2 0.5")
    limits_unit = Setting("mm")
    unit = Setting("mm")
    structure = Setting("", schema_only=True)
    inspector = Setting("", schema_only=True)
    date = Setting("", schema_only=True)
    reviews = Setting({}, schema_only=True)

    def __init__(self) -> None:
        super().__init__()
        self.data: Table | None = None
        self.model: CrackModel | None = None
        self._exporting = False
        self.journal = Journal()
        self.editor = Editor(self.reviews, self._reviews_changed)
        self.panel = ReviewPanel(self, self.editor)
        self.restore_bar = RestoreBar(self, self.editor, self.journal)
        self.restore_bar.offered.connect(lambda count: self._count(self.Warning.unsaved, count))
        self.restore_bar.restored.connect(self.panel.announce)
        self.panel.edited.connect(self.reassess)
        self.mainArea.layout().addWidget(self.restore_bar)
        self.mainArea.layout().addWidget(self.panel, 1)
        self.detector_text = text_label(gui.vBox(self.controlArea, "Detector"))
        self._scale_controls()
        self._limit_controls()
        self._report_controls()
        gui.rubber(self.controlArea)
        self.refresh()

    @property
    def inspection(self) -> Inspection | None:
        return self.editor.inspection

    def _scale_controls(self) -> None:
        self.scale_box = ScaleBox(self.controlArea, self.panel)
        box = gui.vBox(self.controlArea, "Scale of all others")
        titles = {name: rule[0] for name, rule in SCALE_RULES.items()}
        self.rule_combo = choice_combo(self, "scale_rule", titles, self._rule_changed)
        box.layout().addWidget(self.rule_combo)
        gui.doubleSpin(box, self, "scale_value", 0, 1000, 0.01, decimals=4, callback=self.reassess)
        self.scale_combo = column_combo(partial(self._use_column, "scale_column"))
        box.layout().addWidget(self.scale_combo)

    def _limit_controls(self) -> None:
        box = gui.vBox(self.controlArea, "Width limits")
        titles = {name: standard.title for name, standard in STANDARDS.items()}
        self.standard_combo = choice_combo(
            self, "standard", {**titles, OWN_LIMITS: "My own"}, self.reassess
        )
        box.layout().addWidget(self.standard_combo)
        self.limits_row = gui.hBox(box)
        gui.lineEdit(self.limits_row, self, "limits", callback=self.reassess)
        self.limits_row.layout().addWidget(
            choice_combo(self, "limits_unit", {"mm": "mm", "in": "in"}, self.reassess)
        )
        units = {"mm": "Show millimetres", "in": "Show inches"}
        self.unit_combo = choice_combo(self, "unit", units, self.reassess)
        box.layout().addWidget(self.unit_combo)

    def _report_controls(self) -> None:
        form = QFormLayout()
        gui.widgetBox(self.controlArea, "Report", orientation=form)
        for setting in ("structure", "inspector", "date"):
            form.addRow(f"{setting.title()}:", gui.lineEdit(None, self, setting))
        self.controls.date.setPlaceholderText("today")
        self.element_combo = column_combo(partial(self._use_column, "element_column"))
        form.addRow("Element:", self.element_combo)
        self.export_button = gui.button(None, self, "Export…", self._export_as, autoDefault=False)
        self.export_button.setToolTip(
            "Write the report, both tables and the masks into a new folder."
        )
        form.addRow(self.export_button)

    @Inputs.data
    def set_data(self, data: Table | None) -> None:
        self.data = self.located(data)

    @Inputs.model
    def set_model(self, model: CrackModel | None) -> None:
        self.model = model

    def _rule_changed(self) -> None:
        self.scale_value = 0.0  # a distance is no scale
        self.reassess()

    def _use_column(self, setting: str, name: str) -> None:
        setattr(self, setting, name)
        self.reassess()

    def _scale_column(self) -> str:
        """Until the user picks one, the column with the usual name, if the data has it."""
        usual = self.scale_rule == "scale-column" and self.data and SCALE in self.data.domain
        return self.scale_column or (SCALE if usual else "")

    def _show_controls(self) -> None:
        _, kind, from_column = SCALE_RULES[self.scale_rule]
        self.controls.scale_value.setVisible(kind is not None and not from_column)
        self.scale_combo.setVisible(from_column)
        self.limits_row.setVisible(self.standard == OWN_LIMITS)
        domain = self.data.domain if self.data else None
        columns = (*domain.variables, *domain.metas) if domain is not None else ()
        numeric = [v.name for v in columns if v.is_continuous and not v.attributes.get("hidden")]
        offer(self.scale_combo, numeric, self._scale_column())
        named = [v.name for v in columns if not v.is_continuous]
        offer(self.element_combo, [SUBFOLDER, *named], self.element_column)

    def _asked(self, data: Table) -> Callable[[], tuple[list[Photograph], Criteria, dict]]:
        """The settings as they are now, to be worked out in the background."""
        _, kind, from_column = SCALE_RULES[self.scale_rule]
        column = self._scale_column() if from_column else None
        missing = column is not None and column not in data.domain
        self.Warning.no_column(column, shown=missing and bool(column))
        rule = ScaleRule(kind, self.scale_value, column) if kind and not missing else None
        element = None if self.element_column == SUBFOLDER else self.element_column
        standard, unit, reviews = STANDARDS.get(self.standard), self.unit, self.reviews
        limits = self.limits.replace(";", " ").replace(", ", " ").split(), self.limits_unit
        return lambda: (
            photographs_of(data, rule, element),
            Criteria(standard or own_standard(*limits), unit),
            reviews,
        )

    def _reviews_changed(self, before: Literals, after: Literals) -> None:
        self.reviews = self.editor.reviews
        self.journal.write(before, after)

    @staticmethod
    def _count(message: Msg, photographs: int) -> None:
        message(photographs_text(photographs), shown=bool(photographs))

    def reset(self) -> None:
        self.editor.remember_scales()
        self.panel.set_inspection(None, fresh=True)
        self._set_exporting(False)
        self.restore_bar.look()
        self._send(None, None, None)

    def refresh(self) -> None:
        self.begin()
        self._show_controls()
        detector = detector_for(self, self.model, self.data)
        self.detector_text.setText(detector.name if detector else WAITING)
        if detector and self.data is not None:
            self._run(self.data, partial(inspect, detector))

    def reassess(self) -> None:
        if self.inspection is None or self.data is None:
            self.refresh()
            return
        self._show_controls()
        self.Error.failed.clear()
        self.Information.exported.clear()
        self.editor.remember_scales()
        self._run(self.data, partial(reassessed, self.inspection))

    def _run(self, data: Table, make: Callable[..., Inspection]) -> None:
        asked = self._asked(data)

        def job(progress: Progress) -> Result:
            inspection = make(*asked(), progress)
            return inspection, crack_table(data, inspection), image_table(data, inspection)

        self.export_button.setEnabled(False)
        self.run(job, self._finished)

    def _finished(self, result: Result) -> None:
        inspection, cracks, images = result
        fresh = self.inspection is None
        self.panel.set_inspection(inspection, fresh)
        self.show_skipped(inspection.skipped)
        photos = inspection.assessed.values()
        refused = sum(bool(p.no_scale) and not p.review.is_unscaled for p in photos)
        self._count(self.Warning.no_scale, refused)
        self._count(self.Warning.scale_changed, sum(p.status == SCALE_CHANGED for p in photos))
        if fresh:
            self.restore_bar.look()
        self._send(cracks, images, tables.skipped_table(self.data, inspection.skipped))

    def _send(self, cracks: Table | None, images: Table | None, skipped: Table | None) -> None:
        self.export_button.setEnabled(images is not None)
        self.Outputs.cracks.send(cracks)
        self.Outputs.data.send(images)
        self.Outputs.skipped.send(skipped)

    def on_exception(self, error: BaseException) -> None:
        if not self._exporting:  # what is on the outputs no longer fits the settings
            self._send(None, None, None)
        self._set_exporting(False)
        super().on_exception(error)

    def _set_exporting(self, exporting: bool) -> None:
        """An edit would start a job of its own, and so cut the export short."""
        self._exporting = exporting
        self.controlArea.setEnabled(not exporting)
        self.restore_bar.setEnabled(not exporting)
        self.panel.setEnabled(not exporting and self.inspection is not None)

    def _export_as(self) -> None:
        if parent := QFileDialog.getExistingDirectory(self, "Make the Folder 'inspection' In"):
            self.export(unused_name(Path(parent, "inspection")))

    def export(self, folder: Path) -> None:
        if (inspection := self.inspection) is None:
            return
        reviews, fields = (
            self.reviews,
            (self.structure, self.inspector, self.date or str(datetime.date.today())),
        )

        def job(progress: Progress) -> None:
            from ..reporting.export import export
            from ..reporting.report import Heading

            root = shared_folder([photo.photograph.path for photo in inspection.assessed.values()])
            given = inspection.detector, inspection.photographs, root, folder, inspection.criteria
            export(*given, reviews, Heading(*fields), progress)

        def done(_: None) -> None:
            self._set_exporting(False)
            self.Information.exported(folder)

        self.Error.failed.clear()
        self._set_exporting(True)
        self.run(job, done)

    def onDeleteWidget(self) -> None:
        self.panel.set_inspection(None, fresh=True)  # a pause in typing must start no job
        self.journal.close()
        super().onDeleteWidget()

    def send_report(self) -> None:
        if (inspection := self.inspection) is None:
            return
        counts = verdict_counts(inspection.assessed.values())
        facts = {text.capitalize(): count for text, count in counts.items()}
        self.report_facts("Model", model_facts(inspection.detector))
        self.report_facts("Photographs", {**facts, "Limits": inspection.criteria.standard.title})
        self.report_facts("Shown", {"Photograph": self.panel.caption.text()})
        self.report_plot(self.panel.view)
