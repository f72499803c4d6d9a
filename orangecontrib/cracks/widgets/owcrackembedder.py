"""Crack Embedder: images as vectors, computed on this computer."""

from functools import partial

from Orange.data import Table
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.widget import Input, Msg, Output

from ..adapters import tables
from ..adapters.embeddings import embedded_table
from ..adapters.models import CrackModel
from ..detection.detector import Detector
from ..exploration.embedding import CRACK_FOCUSED, FOCUSED, GENERAL_FOCUSED, NETWORKS, embedder_for
from ..imaging.reading import Skipped
from ..progress import Progress
from ..wording import counted
from .common.builtin_widget import BuiltinWidget
from .common.choices import choice_combo
from .common.model_facts import WAITING
from .common.texts import fact_lines, text_label
from .common.weights_box import WeightsBox


def _embed(
    data: Table, network: str, focus: Detector | None, file: str, progress: Progress
) -> tuple[Table | None, list[Skipped]]:
    return embedded_table(embedder_for(network, focus, file), data, progress)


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
    weights_file = Setting({}, schema_only=True)

    def __init__(self) -> None:
        super().__init__()
        self.data: Table | None = None
        self.model: CrackModel | None = None
        self.facts: dict[str, object] = {}
        box = gui.vBox(self.controlArea, "Network")
        self.network_combo = choice_combo(self, "network", NETWORKS, lambda: self.weights.use(""))
        box.layout().addWidget(self.network_combo)
        self.about = text_label(box)
        self.about.setMinimumWidth(320)
        self.weights = WeightsBox(self, self.refresh)
        self.summary = text_label(gui.vBox(self.controlArea, "Results"))
        self.refresh()

    @classmethod
    def migrate_settings(cls, settings: dict[str, object], version: int) -> None:
        super().migrate_settings(settings, version)
        # Names and marks saved downstream belong to the clusters of that very embedding.
        if version == 1 and settings.get("network") == CRACK_FOCUSED:
            settings["network"] = GENERAL_FOCUSED

    @Inputs.images
    def set_images(self, data: Table | None) -> None:
        self.data = self.located(data)

    @Inputs.model
    def set_model(self, model: CrackModel | None) -> None:
        self.model = model

    def reset(self) -> None:
        self._finished((None, []))

    def _focus(self) -> Detector | None:
        if self.model is not None:
            return self.model.detector
        return self.builtin if self.network == CRACK_FOCUSED else None

    def refresh(self) -> None:
        self.begin()
        focused, focus = self.network in FOCUSED, self.model and self.model.detector
        self.Information.model_unused(shown=focus is not None and not focused)
        if focused and focus is None and self.is_linked("Model"):
            self.about.setText(WAITING)
            return
        on_builtin = focus is None and self.network == CRACK_FOCUSED
        self.rest_on_builtin(on_builtin)
        shipped = f"the {self.builtin.name}" if on_builtin else "a shipped detector"
        finder = f"the connected detector ({focus.name})" if focus else shipped
        where = (
            f"the place where {finder} finds a crack most likely" if focused else "the whole image"
        )
        self.about.setText(f"Describes {where}. No image leaves this computer.")
        if self.data is None:
            self.weights.ask_ahead()
        else:
            job = partial(_embed, self.data, self.network, self._focus(), self.weights.file.value)
            self.run(job, self._finished)

    def _finished(self, result: tuple[Table | None, list[Skipped]]) -> None:
        table, skipped = result
        backbone = embedder_for(self.network, self._focus()).backbone
        self.weights.describe(backbone, takes_file=self.network not in FOCUSED)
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
