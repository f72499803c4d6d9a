"""FCDD Trainer: trains a crack detector on images of uncracked concrete."""

import threading
from dataclasses import replace
from functools import partial
from typing import Any

from AnyQt.QtWidgets import QComboBox, QFormLayout
from Orange.data import Table
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.widget import Input, Output

from ..adapters import locations
from ..adapters.models import CrackModel, FCDDLearner
from ..detection.builtin import BACKBONE_TITLES, BUILTIN, backbone_named, builtin_name
from ..detection.recipes import DEFAULT, RECIPES, Recipe
from ..detection.stand_in import stand_in_recipe
from ..imaging.reading import Skipped
from ..progress import Progress, Step, StopAndKeep
from .common.builtin_widget import BuiltinWidget
from .common.choices import choice_combo
from .common.label_box import LabelBox
from .common.model_facts import model_facts
from .common.stand_in_box import StandInBox
from .common.weights_box import WeightsBox
from .fcdd_trainer.training_view import TrainingView

RECIPE_TITLES = {"default": "Default (drawn cracks)", "paper": "Gao et al. (confetti; slow)"}
TUNABLE = ("backbone", "epochs", "batch_size", "learning_rate")


def _needs_stand_in(recipe: Recipe, data: Table, progress: Progress) -> bool:
    return stand_in_recipe(recipe, locations.image_paths(data), progress) is not None


class OWFCDDTrainer(BuiltinWidget):
    name = "FCDD Trainer"
    description = "Train a crack detector on images of uncracked concrete, with few or no cracks."
    icon = "icons/FCDDTrainer.svg"
    priority = 30
    keywords = "fcdd trainer, crack, anomaly detection, learner, one class"
    opening_size = (900, 620)

    class Inputs:
        data = Input("Data", Table)

    class Outputs:
        model = Output("Model", CrackModel, default=True, dynamic=False)
        learner = Output("Learner", FCDDLearner, dynamic=False)

    recipe = Setting(DEFAULT.name)
    backbone = Setting(DEFAULT.backbone)
    epochs = Setting(DEFAULT.epochs)
    batch_size = Setting(DEFAULT.batch_size)
    learning_rate = Setting(DEFAULT.learning_rate)
    seed = Setting(0)
    auto_commit = Setting(True)
    stand_in = Setting(True, schema_only=True)
    weights_file = Setting({}, schema_only=True)
    meanings = Setting({}, schema_only=True)

    def __init__(self) -> None:
        super().__init__()
        self.data: Table | None = None
        self.model: CrackModel | None = None
        self._stop = threading.Event()

        form = QFormLayout()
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

    def handleNewSignals(self) -> None:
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
        self.model = None
        self.view.clear()
        self.stop_button.setEnabled(False)
        self.Outputs.model.send(None)

    def refresh(self) -> None:
        self.commit.now()

    @gui.deferred
    def commit(self) -> None:
        self.begin()
        self._describe_weights()
        recipe = replace(
            RECIPES[self.recipe], **self._tuned(), weights_file=self.weights.file.value or None
        )
        learner = FCDDLearner(
            recipe if self.stand_in else replace(recipe, stand_in=None), self.meanings
        )
        self.Outputs.learner.send(learner)
        if (data := self.data) is None:
            self.weights.ask_ahead()
        else:  # check first, so that the stand-in box can explain a question about a download
            self.run(partial(_needs_stand_in, recipe, data), partial(self._train, learner, data))

    def _train(self, learner: FCDDLearner, data: Table, needs_stand_in: bool) -> None:
        self.stand_in_box.offer(needs_stand_in)
        self._describe_weights()
        stop = self._stop = threading.Event()

        def job(progress: Progress) -> tuple[CrackModel, list[Skipped]]:
            def watched(step: Step) -> None:
                progress(step)
                if step.loss is not None and stop.is_set():
                    raise StopAndKeep

            return learner.train(data, watched)

        self.run(job, self._finished)

    def on_partial_result(self, step: Step) -> None:
        self.stop_button.setEnabled(step.loss is not None)
        self.view.add(step)

    def on_exception(self, error: BaseException) -> None:
        self.reset()
        super().on_exception(error)

    def _finished(self, result: tuple[CrackModel, list[Skipped]]) -> None:
        self.model, skipped = result
        detector = self.model.detector
        facts = model_facts(detector)
        self.stop_button.setEnabled(False)
        record = detector.training
        used = record["sound_images"] + record["cracked_images"] + record["held_back_images"]
        sample = ", a sample," if self.data and used + len(skipped) < len(self.data) else ""
        self.view.finish(
            f"Trained on {facts['Trained on']}{sample} in {record['seconds']:.0f} s.\n"
            f"Threshold {facts['Threshold']}."
        )
        self._describe_weights()
        self.show_skipped(skipped)
        self.Outputs.model.send(self.model)

    def send_report(self) -> None:
        settings = {
            name.replace("_", " ").capitalize(): value
            for name, value in {"recipe": RECIPE_TITLES[self.recipe], **self._tuned()}.items()
        }
        settings["Backbone"] = self._backbone_in_use()
        self.report_facts("Settings", settings)
        if self.model is not None:
            self.report_facts("Model", model_facts(self.model.detector))
            self.report_plot("Loss", self.view.plot)
