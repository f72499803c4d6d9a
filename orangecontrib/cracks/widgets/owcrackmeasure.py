"""Crack Measure: where each crack is, how long and how wide, and a report to hand in."""

import datetime
from dataclasses import replace
from functools import partial
from pathlib import Path

from AnyQt.QtCore import Qt, pyqtSignal
from AnyQt.QtWidgets import QFormLayout
from Orange.data import Table
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.widget import Input, Msg, Output

from ..adapters.models import CrackModel
from ..detection.comparison import Trained
from ..detection.detector import Detector
from ..errors import CrackError
from ..progress import Progress, part
from ..survey.document import Heading
from ..survey.editor import Editor
from ..survey.grading import DISPUTED, SCALE_CHANGED
from ..survey.hiding import PIXELS, Shortest
from ..survey.inspection import reassessed
from ..survey.locating import checked
from ..survey.review import Literals
from ..teaching.reviews import lessons_of
from .common.base import headlined
from .common.choices import column_combo
from .common.model_facts import WAITING, detector_for, model_facts
from .common.new_folder import ask_for_new_folder
from .common.survey_signal import Survey
from .common.texts import show_count, show_names
from .crack_measure.controls import SUBFOLDER, MeasureControls
from .crack_measure.job import Feed, Request, Result, measure
from .crack_measure.journal import Journal
from .crack_measure.learning_box import LearningBox
from .crack_measure.restore_bar import RestoreBar
from .crack_measure.review_panel import ReviewPanel
from .crack_measure.reviewer_edit import ReviewerEdit
from .crack_measure.scale_box import ScaleBox
from .crack_measure.survey_settings import settings_from
from .crack_measure.taught_model import TaughtModel
from .crack_measure.workflow_reviews import WorkflowReviews, files_of, without_photograph


class OWCrackMeasure(MeasureControls):
    name = "Crack Measure"
    description = "Measure each crack's length and width, review them, and write a report."
    icon = "icons/CrackMeasure.svg"
    priority = 70
    keywords = "crack measure, width, length, inspection, report, survey"
    opening_size = (1320, 700)

    class Inputs:
        data = Input("Data", Table)
        model = Input("Model", CrackModel)
        survey = Input("Survey", Survey)

    class Outputs:
        cracks = Output("Cracks", Table, default=True)
        data = Output("Data", Table)
        skipped = Output("Skipped Images", Table)
        survey = Output("Survey", Survey)
        other_defects = Output("Other Defects", Table)
        model = Output("Model", CrackModel, dynamic=False)

    class Warning(MeasureControls.Warning):
        no_scale = Msg("The scale cannot be used for {}.\nEach one's caption says why.")
        scale_changed = Msg("The scale of {} has changed since the review.\nThey are marked ⚠.")
        unsaved = Msg("Unsaved reviews of {} can be restored.")
        disputed = Msg("The reviewers disagree on {}.\nThey are marked ⚠. Reviewed settles one.")
        changed = Msg("{} changed after the review, which no longer applies.\n{}")
        missing = Msg("{} cannot be shown.\nFind them in Open Survey.\n{}")
        unused = Msg("Data and Model are not used while a survey is connected.")
        not_learnt = Msg("{}")

    class Information(MeasureControls.Information):
        learnt = Msg("{}")
        set_aside = Msg("What was learnt is not used, as it belongs to another detector.")
        exported = Msg("The survey, report, tables and masks are in {}.")
        not_hidden = Msg("Nothing is hidden in {} without a scale.\nGive the length in px.")
        absent = Msg("The reviews of {} that are not here are kept.\n{}")

    structure = Setting("", schema_only=True)
    inspector = Setting("", schema_only=True)
    date = Setting("", schema_only=True)
    reviews = Setting({}, schema_only=True)
    reviewed_files = Setting({}, schema_only=True)  # see `WorkflowReviews` for both
    reviews_taken = Setting({}, schema_only=True)
    fields_taken = Setting({}, schema_only=True)  # see `settings_from`
    taught = Setting({}, schema_only=True)  # see `TaughtModel`

    _grown = pyqtSignal(object, object)  # from the worker: a feed, and its survey so far

    def __init__(self) -> None:
        super().__init__()
        self.model: CrackModel | None = None
        self._source: Survey | tuple[Table, Detector] | None = None
        self._is_locked = self._learning = False
        self._start: Detector | None = None  # the detector before any teaching
        self._taught = TaughtModel(self.taught)
        self._feed: Feed | None = None  # of the first job on this source, while that runs
        self._grown.connect(self._show_so_far, Qt.QueuedConnection)
        self.journal = Journal()
        self.editor = Editor(self.reviews, self._reviews_changed)
        self.panel = ReviewPanel(self, self.editor)
        self.restore_bar = RestoreBar(self, self.editor, self.journal)
        self.restore_bar.offered.connect(lambda count: show_count(self.Warning.unsaved, count))
        self.restore_bar.restored.connect(self.panel.announce)
        self.panel.edited.connect(self.reassess)
        self.mainArea.layout().addWidget(self.restore_bar)
        self.mainArea.layout().addWidget(self.panel, 1)
        self.learning_box = LearningBox(self.controlArea, self.panel)
        self.learning_box.learn.connect(self.learn)
        self.learning_box.forget.connect(self._forget)
        self.detector_text = self.learning_box.name
        self.scale_box = ScaleBox(self.controlArea, self.panel)
        self._scale_controls()
        self._limit_controls()
        self._hiding_controls()
        self._report_controls()
        gui.rubber(self.controlArea)
        self.refresh()

    @property
    def survey(self) -> Survey | None:
        """What is on screen, with the report's fields as they are now. None until complete."""
        if self._feed:
            return None
        heading = Heading(self.structure, self.inspector, self.date or str(datetime.date.today()))
        return self.editor.survey and replace(self.editor.survey, heading=heading)

    def _report_controls(self) -> None:
        form = QFormLayout()
        gui.widgetBox(self.controlArea, "Report", orientation=form)
        for setting in ("structure", "inspector", "date"):
            edit = gui.lineEdit(None, self, setting, callback=partial(self._field_changed, setting))
            form.addRow(f"{setting.title()}:", edit)
        self.reviewer_edit = ReviewerEdit(self.editor)
        form.insertRow(2, "Reviewer:", self.reviewer_edit)
        self.controls.date.setPlaceholderText("today")
        self.element_combo = column_combo(partial(self._use_column, "element_column"))
        form.addRow("Element:", self.element_combo)
        self.export_button = gui.button(None, self, "Export…", self._export_as, autoDefault=False)
        self.export_button.setToolTip(
            "Write the survey, the report, the tables and the masks into a new folder."
        )
        form.addRow(self.export_button)

    @Inputs.data
    def set_data(self, data: Table | None) -> None:
        self.data = self.located(data)

    @Inputs.model
    def set_model(self, model: CrackModel | None) -> None:
        self.model = model

    @Inputs.survey
    def set_survey(self, survey: Survey | None) -> None:
        self.saved = survey
        if survey:
            settings, self.fields_taken = settings_from(
                survey, self.fields_taken, self.shortest_unit
            )
            for setting, value in settings.items():
                setattr(self, setting, value)

    def _field_changed(self, setting: str) -> None:
        if setting == "inspector":
            self.reviewer_edit.suggest(self.inspector)
        if self.export_button.isEnabled():  # otherwise a job is under way, and will send it
            self.Outputs.survey.send(self.survey)

    def _reviews_changed(self, before: Literals, after: Literals) -> None:
        self._store_reviews()
        self.journal.write(before, after)

    def _store_reviews(self) -> None:
        self.reviews = self.editor.reviews
        if survey := self.editor.survey:
            self.reviewed_files = files_of(self.reviews, survey, self.reviewed_files)

    def reset(self) -> None:
        self._feed = None
        self.editor.remember_scales()
        self.panel.set_survey(None, fresh=True)
        self._lock(False)
        self.restore_bar.look()
        self._send(None)

    def refresh(self) -> None:
        self.begin()
        self._source = detector = None
        if self.saved:
            self._source = self.saved
            self.Warning.unused(shown=self.data is not None or self.model is not None)
            names = dict.fromkeys(detector.name for detector in self.saved.detectors)
            self.detector_text.setText("; ".join(names))
        else:
            detector = self._detector()
            self.detector_text.setText(detector.name if detector else WAITING)
            if detector and self.data is not None:
                self._source = self.data, detector
        self.Outputs.model.send(detector and CrackModel(detector))
        self._run()

    def _detector(self) -> Detector | None:
        """The connected or built-in detector, as the reviews have taught it."""
        start = self._start = detector_for(self, self.model, self.data)
        try:
            taught = start and self._taught.of(start)
        except CrackError as error:
            self.Error.failed(f"{error}\nClick Forget to go on without it.")
            return None
        self.Information.set_aside(shown=bool(start and self._taught and not taught))
        return taught or start

    def learn(self) -> None:
        """Teaches the detector with the reviews, in the background, and inspects all again."""
        if not (isinstance(self._source, tuple) and (survey := self.survey)):
            return
        detector = self._source[1]

        def job(progress: Progress) -> Trained:
            from ..teaching.teacher import teach

            return teach(lessons_of(survey), detector, progress=progress)

        for message in (self.Error.failed, self.Warning.not_learnt, self.Information.learnt):
            message.clear()
        self._lock(True)
        self._learning = True
        self.run(job, self._learnt)

    def _learnt(self, trained: Trained) -> None:
        if trained.is_refused or not (self._start and trained.comparison):
            self._lock(False)
            self.Warning.not_learnt(headlined(f"{trained.warning} Review more, and try again."))
        else:
            self._taught.keep(self._start, trained.new)
            self.refresh()
            self.Information.learnt(f"The detector has learnt. {trained.comparison.summary()}")
        self.show_skipped(trained.skipped)

    def _toggle(self) -> None:
        if self._learning:  # unlike an inspection, it can be cancelled without losing the survey
            self.cancel()
            self.job_button.setText("Refresh")
            self._lock(False)
        else:
            super()._toggle()

    def _forget(self) -> None:
        self._taught.forget()
        self.refresh()

    def reassess(self) -> None:
        """Applies changed settings or reviews. It inspects only if there is no survey yet."""
        if self.editor.survey is None and not self._feed:
            self.refresh()
            return
        self.Error.failed.clear()
        self.Information.exported.clear()
        self.editor.remember_scales()
        self._run()

    @property
    def _held(self) -> WorkflowReviews:
        return WorkflowReviews(self.reviews, self.reviewed_files, self.reviews_taken)

    def _run(self) -> None:
        self._show_controls()
        if self._source is None:
            return
        request = Request(
            self._source,
            None if self._feed else self.editor.survey,
            self._held,
            self._rule(),
            None if self.element_column == SUBFOLDER else self.element_column,
            self.standard,
            self.limits,
            self.limits_unit,
            self.unit,
            Shortest(self.shortest, self.shortest_unit) if self.shortest else None,
        )
        if self._feed:
            self._feed.request = request
            return
        feed = Feed(request, self._grown.emit)
        self._feed = None if request.shown else feed
        self.export_button.setEnabled(False)
        self.learning_box.learn_button.setEnabled(False)
        self.run(partial(measure, feed), self._finished)

    def _show_survey(self, survey: Survey) -> None:
        self.panel.set_survey(survey, fresh=self.editor.survey is None)
        self._store_reviews()

    def _show_so_far(self, feed: Feed, survey: Survey) -> None:
        if feed is self._feed:
            self.editor.replace_reviews(self._held.fitted_to(survey).reviews)
            self._show_survey(survey)
            if self.restore_bar.isHidden():
                self.restore_bar.look()

    def _finished(self, result: Result) -> None:
        survey, feed, self._feed = result.survey, self._feed, None
        if feed:
            # Photographs can be reviewed while they are inspected, but not while a survey opens.
            held = result.held if self.saved else self._held.fitted_to(survey)
            self.editor.replace_reviews(held.reviews)
            self.reviews_taken = held.taken
        self._show_survey(survey)
        self._show_messages(survey)
        if feed:
            self.panel.start_at_worst()
            self.restore_bar.look()
        if feed and feed.request is not result.request:
            self._run()
        else:
            self._send(result)

    def _show_messages(self, survey: Survey) -> None:
        self.show_skipped(survey.skipped)
        photos = survey.assessed.values()
        refused = sum(bool(p.no_scale) and not p.review.is_unscaled for p in photos)
        show_count(self.Warning.no_scale, refused)
        show_count(self.Warning.scale_changed, sum(p.status == SCALE_CHANGED for p in photos))
        show_count(self.Warning.disputed, sum(p.status == DISPUTED for p in photos))
        changed, absent = without_photograph(self.reviews, self.reviewed_files, survey)
        show_names(self.Warning.changed, changed)
        show_names(self.Information.absent, absent)
        show_names(self.Warning.missing, survey.missing_texts())
        in_length = self.shortest and self.shortest_unit != PIXELS
        show_count(self.Information.not_hidden, sum(not p.scale for p in photos if in_length))

    def _send(self, result: Result | None) -> None:
        self.learning_box.show_state(result and result.survey, bool(self.saved), bool(self._taught))
        self.export_button.setEnabled(bool(result and result.survey.assessed))
        self.Outputs.cracks.send(result and result.cracks)
        self.Outputs.other_defects.send(result and result.other_defects)
        self.Outputs.data.send(result and result.images)
        self.Outputs.skipped.send(result and result.skipped)
        self.Outputs.survey.send(result and self.survey)

    def on_exception(self, error: BaseException) -> None:
        if self._feed:  # a part of the photographs must not pass for all of them
            self._feed = None
            self.panel.set_survey(None, fresh=True)
        if not self._is_locked:  # what is on the outputs no longer fits the settings
            self._send(None)
        self._lock(False)
        super().on_exception(error)

    def _lock(self, locked: bool) -> None:
        """Locks the controls meanwhile: an edit would start a job, and cut this one short."""
        self._is_locked, self._learning = locked, False
        self.controlArea.setEnabled(not locked)
        self.restore_bar.setEnabled(not locked)
        self.panel.setEnabled(not locked and self.editor.survey is not None)

    def _export_as(self) -> None:
        if folder := ask_for_new_folder(self, "inspection"):
            self.export(folder)

    def export(self, folder: Path) -> None:
        """Writes what is on screen into `folder`, in the background."""
        if (survey := self.survey) is None:
            return
        reviews = self.reviews

        def job(progress: Progress) -> Survey:
            from ..reporting.export import export

            # A note may have been typed since the last job.
            shown = reassessed(survey, survey.photographs, survey.criteria, reviews)
            return export(checked(shown, part(progress, 0, 0.1)), folder, part(progress, 0.1, 1))

        def done(written: Survey) -> None:
            self._lock(False)
            self.Information.exported(folder)
            show_names(self.Warning.missing, written.missing_texts())

        self.Error.failed.clear()
        self._lock(True)
        self.run(job, done)

    def onDeleteWidget(self) -> None:
        self._feed = None
        self.panel.set_survey(None, fresh=True)  # a pause in typing must start no job
        self.journal.close()
        super().onDeleteWidget()

    def send_report(self) -> None:
        if (survey := self.survey) is None:
            return
        facts = {text.capitalize(): count for text, count in survey.verdict_counts().items()}
        if isinstance(self._source, tuple):
            self.report_facts("Model", model_facts(self._source[1]))
        else:
            self.report_facts("Model", {"Detector": self.detector_text.text()})
        self.report_facts("Photographs", {**facts, "Limits": survey.criteria.standard.title})
        self.report_facts("Shown", {"Photograph": self.panel.caption.text()})
        self.report_plot(self.panel.view)
