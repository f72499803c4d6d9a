"""FCDD Trainer: trains a crack detector on uncracked images, outlines or reviews."""

import threading
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from AnyQt.QtWidgets import QComboBox, QFormLayout
from Orange.data import Table
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.widget import Input, Msg, Output

from ..adapters import labelling, locations
from ..adapters.models import CrackModel, FCDDLearner
from ..detection.builtin import BACKBONE_TITLES, BUILTIN, backbone_named, builtin_name
from ..detection.comparison import Trained
from ..detection.detector import Detector
from ..detection.recipes import DEFAULT, RECIPES, Recipe
from ..detection.stand_in import stand_in_recipe
from ..progress import Progress, Step, StopAndKeep
from ..teaching.lessons import FEWEST_LESSONS, Lesson
from ..teaching.outline_files import lessons_among
from ..teaching.reviews import lessons_of, settled_reviews
from ..wording import of_each_class
from .common.base import headlined
from .common.builtin_widget import BuiltinWidget
from .common.choices import choice_combo
from .common.comparisons import comparison_html
from .common.label_box import LabelBox
from .common.model_facts import model_facts
from .common.stand_in_box import StandInBox
from .common.survey_signal import Survey
from .common.weights_box import WeightsBox
from .fcdd_trainer.outlines_box import OutlinesBox
from .fcdd_trainer.training_view import TrainingView

RECIPE_TITLES = {"default": "Default (drawn cracks)", "paper": "Gao et al. (confetti; slow)"}
TUNABLE = ("backbone", "epochs", "batch_size", "learning_rate")


def _look_at(
    data: Table, recipe: Recipe, outlines: str | None, progress: Progress
) -> tuple[list[Lesson], bool]:
    """The images that have outlines, and otherwise whether the recipe needs its stand-in.

    `outlines` is their folder, or empty to look near the images, or None not to look.
    """
    paths = locations.image_paths(data)
    lessons = [] if outlines is None else lessons_among(paths, outlines or None)
    return lessons, not lessons and stand_in_recipe(recipe, paths, progress) is not None


def _teach(lessons: list[Lesson], start: Detector, seed: int, progress: Progress) -> Trained:
    from ..teaching.teacher import teach

    return teach(lessons, start, seed, progress)


class OWFCDDTrainer(BuiltinWidget):
    name = "FCDD Trainer"
    description = "Train a crack detector on uncracked images, outlined cracks or your reviews."
    icon = "icons/FCDDTrainer.svg"
    priority = 30
    keywords = "fcdd trainer, crack, anomaly detection, learner, one class, masks, labelme"
    opening_size = (900, 620)

    class Inputs:
        data = Input("Data", Table)
        survey = Input("Survey", Survey)

    class Outputs:
        model = Output("Model", CrackModel, default=True, dynamic=False)
        learner = Output("Learner", FCDDLearner, dynamic=False)

    class Warning(BuiltinWidget.Warning):
        worse = Msg("{}")
        unused = Msg("Data is not used while a survey is connected.")

    class Information(BuiltinWidget.Information):
        waiting = Msg(f"Waiting for at least {FEWEST_LESSONS} reviewed photographs.")

    recipe = Setting(DEFAULT.name)
    backbone = Setting(DEFAULT.backbone)
    epochs = Setting(DEFAULT.epochs)
    batch_size = Setting(DEFAULT.batch_size)
    learning_rate = Setting(DEFAULT.learning_rate)
    seed = Setting(0)
    auto_commit = Setting(True)
    stand_in = Setting(True, schema_only=True)
    weights_file = Setting({}, schema_only=True)
    keep_worse = Setting(False, schema_only=True)
    outlines_folder = Setting({}, schema_only=True)
    meanings = Setting({}, schema_only=True)

    def __init__(self) -> None:
        super().__init__()
        self.data: Table | None = None
        self.survey: Survey | None = None
        self.trained: Trained | None = None
        self.model: CrackModel | None = None
        self._has_new_input = False
        self._lessons: list[Lesson] = []
        self._stop = threading.Event()

        form = self._form = QFormLayout()
        gui.widgetBox(self.controlArea, "Method", orientation=form)
        self.recipe_combo = choice_combo(self, "recipe", RECIPE_TITLES, self._recipe_changed)
        self.backbone_combo: QComboBox = choice_combo(
            self, "backbone", BACKBONE_TITLES, self._backbone_changed
        )
        form.addRow("Recipe:", self.recipe_combo)
        form.addRow("Backbone:", self.backbone_combo)
        for title, setting, least, most in (
            ("Epochs:", "epochs", 1, 1000),
            ("Batch size:", "batch_size", 1, 256),
            ("Seed:", "seed", 0, 10**6),
        ):
            form.addRow(title, gui.spin(None, self, setting, least, most, callback=self._changed))
        rate = gui.doubleSpin(
            None, self, "learning_rate", 1e-5, 0.1, 1e-4, decimals=5, callback=self._changed
        )
        form.insertRow(4, "Learning rate:", rate)
        keep = gui.checkBox(
            None, self, "keep_worse", "Use the new model even if worse", callback=self._hand_on
        )
        form.addRow(keep)
        self.outlines = OutlinesBox(self, self._changed)
        self.stand_in_box = StandInBox(self, self._changed)
        self.weights = WeightsBox(self, self._changed)
        self.labels = LabelBox(
            self.controlArea, self.meanings, self._changed, "None: all are taken as uncracked."
        )
        gui.rubber(self.controlArea)
        self.stop_button = gui.button(
            self.controlArea, self, "Stop and Keep", self.stop_and_keep, autoDefault=False
        )
        self.stop_button.setToolTip("End training now, and use the model as it stands.")
        gui.auto_apply(self.buttonsArea, self, "auto_commit")
        self.view = TrainingView(self)
        self.refresh()

    @Inputs.data
    def set_data(self, data: Table | None) -> None:
        self.data = self.located(data)
        self.labels.set_data(self.data)
        self._has_new_input = True

    @Inputs.survey
    def set_survey(self, survey: Survey | None) -> None:
        # Every edit sends a survey, and most change nothing that teaches.
        before, after = (each and settled_reviews(each) for each in (self.survey, survey))
        self._has_new_input |= before != after
        self.survey = survey

    def handleNewSignals(self) -> None:
        if not self._has_new_input:
            return
        self._has_new_input = False
        self.begin()
        self.stand_in_box.offer(False)
        self._changed()

    def _recipe_changed(self) -> None:
        for setting in TUNABLE:
            setattr(self, setting, getattr(RECIPES[self.recipe], setting))
        self.backbone_combo.setCurrentIndex(self.backbone_combo.findData(self.backbone))
        self._backbone_changed()

    def _backbone_changed(self) -> None:
        self.weights.file.value = ""  # that file was for the other network
        self.stand_in_box.offer(False)
        self._changed()

    def _changed(self) -> None:
        self._describe_weights()
        self.commit.deferred()

    def _describe_weights(self) -> None:
        on_builtin = self.backbone == BUILTIN
        self.note_builtin_in_use(on_builtin and not self.stand_in_box.in_use)
        self.weights.describe(backbone_named(self._backbone_in_use()), takes_file=not on_builtin)

    def _backbone_in_use(self) -> str:
        stand_in = RECIPES[self.recipe].stand_in if self.stand_in_box.in_use else None
        return stand_in or self._tuned()["backbone"]

    def _tuned(self) -> dict[str, Any]:
        """The recipe's fields that the widget's controls set, by name."""
        settings = {setting: getattr(self, setting) for setting in (*TUNABLE, "seed")}
        if self.backbone == BUILTIN:
            settings["backbone"] = builtin_name(self.shipped_edition)
        return settings

    def stop_and_keep(self) -> None:
        """End training at its next step, and output the model as it stands."""
        self._stop.set()

    def reset(self) -> None:
        self.model = self.trained = None
        self.view.clear()
        self.stop_button.setEnabled(False)
        self.Outputs.model.send(None)

    def refresh(self) -> None:
        self.commit.now()

    @gui.deferred
    def commit(self) -> None:
        self.begin()
        self._describe_weights()
        self.Outputs.learner.send(self._learner())
        self._show_lessons(lessons := lessons_of(self.survey) if self.survey else [])
        if self.survey:
            self.Warning.unused(shown=self.data is not None)
            self.Information.waiting(shown=len(lessons) < FEWEST_LESSONS)
            if len(lessons) >= FEWEST_LESSONS:
                self._start(partial(_teach, lessons, self.builtin, self.seed))
        elif (data := self.data) is None:
            self.weights.ask_ahead()
        else:  # check first, so that the stand-in box can explain a question about a download
            job = partial(_look_at, data, self._recipe(), self._outlines_wanted())
            self.run(job, partial(self._train, data))

    def _recipe(self) -> Recipe:
        file = self.weights.file.value or None
        return replace(RECIPES[self.recipe], **self._tuned(), weights_file=file)

    def _learner(self) -> FCDDLearner:
        recipe = self._recipe() if self.stand_in else replace(self._recipe(), stand_in=None)
        return FCDDLearner(recipe, self.meanings, self.keep_worse)

    def _outlines_wanted(self) -> str | None:
        """As `_look_at` takes it. Labels or another method say that the user wants no outlines."""
        is_usual = (self.recipe, self.backbone) == (DEFAULT.name, BUILTIN)
        return self.outlines.folder.value or ("" if is_usual and not self.labels.meanings else None)

    def _show_lessons(self, lessons: list[Lesson]) -> None:
        self._lessons, teaches = lessons, bool(lessons or self.survey)
        self.outlines.describe(len(lessons), of_survey=bool(self.survey))
        self.view.expect_outlines(teaches)
        self.labels.box.setVisible(not teaches)
        self.weights.box.setVisible(not teaches)
        tuned = self.controls.epochs, self.controls.batch_size, self.controls.learning_rate
        for control in (self.recipe_combo, self.backbone_combo, *tuned):
            control.setEnabled(not teaches)
            self._form.labelForField(control).setEnabled(not teaches)
        if teaches:
            self.note_builtin_in_use()

    def _train(self, data: Table, found: tuple[list[Lesson], bool]) -> None:
        lessons, needs_stand_in = found
        self.stand_in_box.offer(needs_stand_in)
        self._describe_weights()
        self._show_lessons(lessons)
        if lessons:
            self._start(partial(_teach, lessons, self.builtin, self.seed))
        else:
            self._start(partial(self._learner().train, data))

    def _start(self, train: Callable[[Progress], Trained]) -> None:
        stop = self._stop = threading.Event()

        def job(progress: Progress) -> Trained:
            def watched(step: Step) -> None:
                progress(step)
                if step.loss is not None and stop.is_set():
                    raise StopAndKeep

            return train(watched)

        self.run(job, self._finished)

    def on_partial_result(self, step: Step) -> None:
        self.stop_button.setEnabled(step.loss is not None)
        self.view.add(step)

    def on_exception(self, error: BaseException) -> None:
        self.reset()
        super().on_exception(error)

    def _finished(self, trained: Trained) -> None:
        self.trained, record = trained, trained.new.training
        self.stop_button.setEnabled(False)
        images = of_each_class(record["sound_images"], record["cracked_images"])
        used = record["sound_images"] + record["cracked_images"] + record["held_back_images"]
        given = len(self._lessons or self.data or ())
        sample = ", a sample," if used + len(trained.skipped) < given else ""
        self.view.finish(
            f"Trained on {images}{sample} in {record['seconds']:.0f} s.\n"
            f"Threshold {model_facts(trained.new)['Threshold']}.",
            trained.comparison,
        )
        if not self._lessons:
            self._describe_weights()
        self.show_skipped(trained.skipped)
        self._send_model()

    def _hand_on(self) -> None:
        self.Outputs.learner.send(self._learner())
        self._send_model()

    def _send_model(self) -> None:
        if self.trained:
            trained = replace(self.trained, keep_worse=self.keep_worse)
            self.Warning.worse(headlined(trained.warning), shown=bool(trained.warning))
            data = None if self._lessons else self.data
            labels = labelling.label_variable(data.domain) if data else None
            self.model = CrackModel(trained.detector, labels)
            self.Outputs.model.send(self.model)

    def send_report(self) -> None:
        settings = {
            name.replace("_", " ").capitalize(): value
            for name, value in {"recipe": RECIPE_TITLES[self.recipe], **self._tuned()}.items()
        }
        settings["Backbone"] = self._backbone_in_use()
        if self._lessons:
            settings = {"Outlines": self.outlines.note.text(), "Seed": self.seed}
        self.report_facts("Settings", settings)
        if self.model and self.trained:
            self.report_facts("Model", model_facts(self.model.detector))
            if self.trained.comparison:
                self.report_raw("Check", comparison_html(self.trained.comparison))
            self.report_plot("Loss", self.view.plot)
