"""Crack Embedder: images as vectors, computed on this computer."""

from functools import partial

from Orange.data import Table
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.widget import Input, Msg, Output

from ..adapters import labelling, locations, tables
from ..adapters.embeddings import embedded_table
from ..adapters.models import CrackModel
from ..detection.detector import Detector
from ..exploration.embedding import (
    CRACK_FOCUSED,
    FOCUSED,
    GENERAL_FOCUSED,
    NETWORKS,
    embedder_for,
    stand_in_focus,
)
from ..imaging.reading import Skipped
from ..progress import Progress
from ..wording import counted
from .common.builtin_widget import BuiltinWidget
from .common.choices import choice_combo
from .common.model_facts import WAITING
from .common.stand_in_box import StandInBox
from .common.texts import fact_lines, text_label
from .common.weights_box import WeightsBox


def _embed(
    data: Table, network: str, focus: Detector | None, file: str, progress: Progress
) -> tuple[Table | None, list[Skipped]]:
    return embedded_table(embedder_for(network, focus, file), data, progress)


def _stand_in(builtin: Detector, data: Table, progress: Progress) -> Detector | None:
    """The detector to use in place of `builtin`, if that was trained on these images; else None.

    Unlabelled data needs none: no accuracy is computed from it, and `builtin` is the better one.
    """
    if not (data.domain.class_vars or labelling.label_variable(data.domain)):
        return None
    return stand_in_focus(builtin, locations.image_paths(data), progress)


class OWCrackEmbedder(BuiltinWidget):
    name = "Crack Embedder"
    description = "Turn images into vectors for clustering and learning, without uploading them."
    icon = "icons/CrackEmbedder.svg"
    priority = 110
    keywords = "crack embedder, embedding, inception, vgg, features, local"
    want_main_area = False
    resizing_enabled = False

    class Inputs:
        images = Input("Images", Table)
        model = Input("Model", CrackModel)

    class Outputs:
        embeddings = Output("Embeddings", Table, default=True)
        skipped = Output("Skipped Images", Table)

    class Information(BuiltinWidget.Information):
        model_unused = Msg("Only the crack-focused network uses the connected model.")

    settings_version = 2
    network = Setting(CRACK_FOCUSED)
    stand_in = Setting(True, schema_only=True)
    weights_file = Setting({}, schema_only=True)

    def __init__(self) -> None:
        super().__init__()
        self.data: Table | None = None
        self.model: CrackModel | None = None
        self._stand_in: Detector | None = None
        self.facts: dict[str, object] = {}
        box = gui.vBox(self.controlArea, "Network")
        self.network_combo = choice_combo(self, "network", NETWORKS, lambda: self.weights.use(""))
        box.layout().addWidget(self.network_combo)
        self.about = text_label(box)
        self.about.setMinimumWidth(320)
        self.stand_in_box = StandInBox(self, self.refresh)
        self.weights = WeightsBox(self, self.refresh)
        self.summary = text_label(gui.vBox(self.controlArea, "Results"))
        self.refresh()

    @classmethod
    def migrate_settings(cls, settings: dict[str, object], version: int) -> None:
        super().migrate_settings(settings, version)
        # Keep version 1's network, since cluster names and marks saved downstream depend on it.
        if version == 1 and settings.get("network") == CRACK_FOCUSED:
            settings["network"] = GENERAL_FOCUSED

    @Inputs.images
    def set_images(self, data: Table | None) -> None:
        self.data = self.located(data)

    @Inputs.model
    def set_model(self, model: CrackModel | None) -> None:
        self.model = model

    def reset(self) -> None:
        self.stand_in_box.offer(False)
        self._finished((None, []))

    def _focus(self) -> Detector | None:
        """The detector that picks the place to embed; None leaves it to `embedder_for`."""
        if self.model is not None:
            return self.model.detector
        if self.stand_in_box.in_use:
            return self._stand_in
        return self.builtin if self.network == CRACK_FOCUSED else None

    def refresh(self) -> None:
        self.begin()
        focused, focus = self.network in FOCUSED, self.model and self.model.detector
        self.Information.model_unused(shown=focus is not None and not focused)
        if focused and focus is None and self.is_linked("Model"):
            self.about.setText(WAITING)
            return
        self._describe()
        if self.data is None:
            self.weights.ask_ahead()
        elif focus is None and self.network == CRACK_FOCUSED:
            self.run(partial(_stand_in, self.builtin, self.data), self._embed)
        else:
            self._embed(None)

    def _describe(self) -> None:
        focused, focus = self.network in FOCUSED, self.model and self.model.detector
        on_builtin = not focus and self.network == CRACK_FOCUSED and not self.stand_in_box.in_use
        self.note_builtin_in_use(on_builtin)
        shipped = f"the {self.builtin.name}" if on_builtin else "a shipped detector"
        finder = f"the connected detector ({focus.name})" if focus else shipped
        where = (
            f"the place where {finder} finds a crack most likely" if focused else "the whole image"
        )
        self.about.setText(f"Describes {where}. No image leaves this computer.")
        backbone = embedder_for(self.network, self._focus()).backbone
        self.weights.describe(backbone, takes_file=not focused)

    def _embed(self, stand_in: Detector | None) -> None:
        self._stand_in = stand_in
        self.stand_in_box.offer(stand_in is not None)
        self._describe()
        job = partial(_embed, self.data, self.network, self._focus(), self.weights.file.value)
        self.run(job, self._finished)

    def _finished(self, result: tuple[Table | None, list[Skipped]]) -> None:
        table, skipped = result
        if table:
            self._describe()  # the weights may have arrived meanwhile
        self.facts = (
            {"Embedded": counted(len(table), "image"), "Values": table.X.shape[1]} if table else {}
        )
        if skipped:
            self.facts["Unreadable"] = len(skipped)
        self.summary.setText(fact_lines(self.facts))
        self.show_skipped(skipped)
        self.Outputs.embeddings.send(table)
        self.Outputs.skipped.send(tables.skipped_table(self.data, skipped))

    def send_report(self) -> None:
        method = {"Network": NETWORKS[self.network], "Method": self.about.text()}
        self.report_facts("", {**method, "Weights": self.weights.note.text(), **self.facts})
