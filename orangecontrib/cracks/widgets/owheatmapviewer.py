"""Heatmap Viewer: where in each image the detector sees a crack."""

import os
from functools import partial

import numpy as np
from AnyQt.QtCore import Qt
from AnyQt.QtGui import QImage
from AnyQt.QtWidgets import QFileDialog, QSplitter
from Orange.data import Table
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.widget import Input, Msg, Output

from ..adapters.models import CrackModel
from ..adapters.scores import Detection, detect
from ..detection.detector import Detector
from ..detection.heatmaps import OPACITY, export_overlays, heat_levels, overlay
from ..detection.scoring import Scores, map_of
from ..imaging.folders import shared_folder
from ..imaging.reading import read_image, thumbnail
from ..progress import Progress
from ..wording import counted
from .common.builtin_widget import BuiltinWidget
from .common.choices import choice_combo
from .common.gallery import CRACKED_COLOUR, SOUND_COLOUR, Card, Gallery
from .common.model_facts import WAITING, detector_for, model_facts
from .common.pictures import PictureLoader, to_qimage
from .common.selection import send_selection
from .common.texts import text_label
from .heatmap_viewer.heat_view import ColourBar, HeatView, Layers, layers_of

# Each filter's title, and the predictions and labels that it lets through (None: any).
FILTERS: dict[str, tuple[str, bool | None, int | None]] = {
    "all": ("All images", None, None),
    "cracked": ("Called cracked", True, None),
    "uncracked": ("Called uncracked", False, None),
    "TP": ("Cracks found (TP)", True, 1),
    "FP": ("False alarms (FP)", True, 0),
    "FN": ("Cracks missed (FN)", False, 1),
    "TN": ("Rightly uncracked (TN)", False, 0),
}
OUTCOMES = {(called, label): name for name, (_, called, label) in FILTERS.items()}
ORDERS = {"highest": "Highest score first", "lowest": "Lowest score first"}


def _heat_thumbnail(detector: Detector, side: int, path: str, progress: Progress) -> QImage:
    image = read_image(path)
    small = thumbnail(image, side)
    levels = heat_levels(detector, map_of(detector, path, progress), image.shape, small.shape)
    return to_qimage(overlay(small, levels))


class OWHeatmapViewer(BuiltinWidget):
    name = "Heatmap Viewer"
    description = "Browse images by crack score, and see where the detector sees a crack."
    icon = "icons/HeatmapViewer.svg"
    priority = 60
    keywords = "heatmap viewer, crack, overlay, gallery, explain"
    opening_size = (1040, 690)

    class Inputs:
        data = Input("Data", Table)
        model = Input("Model", CrackModel)

    class Outputs:
        selected = Output("Selected Data", Table, default=True)
        data = Output("Data", Table)

    class Information(BuiltinWidget.Information):
        exported = Msg("Saved {} in {}.")
        no_labels = Msg("This filter needs images labelled cracked or uncracked.")

    shown = Setting("all", schema_only=True)
    order = Setting("highest")
    side_by_side = Setting(True)
    opacity = Setting(round(OPACITY * 100))
    auto_commit = Setting(True)
    selection = Setting([], schema_only=True)  # hashes of the images' content

    def __init__(self) -> None:
        super().__init__()
        self.data: Table | None = None
        self.model: CrackModel | None = None
        self.detection: Detection | None = None

        self.detector_text = text_label(gui.vBox(self.controlArea, "Detector"))
        box = gui.vBox(self.controlArea, "Gallery")
        titles = {name: row[0] for name, row in FILTERS.items()}
        self.filter_combo = choice_combo(self, "shown", titles, self._fill_gallery)
        box.layout().addWidget(self.filter_combo)
        box.layout().addWidget(choice_combo(self, "order", ORDERS, self._fill_gallery))
        self.count_text = text_label(box)
        box = gui.radioButtons(
            self.controlArea,
            self,
            "side_by_side",
            ["Overlay", "Side by side"],
            box="View",
            callback=self._restyle,
        )
        gui.hSlider(
            box,
            self,
            "opacity",
            maxValue=100,
            label="Opacity:",
            createLabel=False,
            callback=self._restyle,
        )
        box = gui.vBox(self.controlArea, "Cracks in this image")
        self.spot_text, row = text_label(box), gui.hBox(box)
        self.previous_button, self.next_button = (
            gui.button(
                row,
                self,
                title,
                partial(self._step, step),
                autoDefault=False,
                shortcut=key,
                tooltip=f"Zoom to it ({key})",
            )
            for title, step, key in (("Previous", -1, "P"), ("Next", 1, "N"))
        )
        gui.rubber(self.controlArea)
        self.export_button = gui.button(
            self.controlArea, self, "Export Overlays…", self._export_as, autoDefault=False
        )
        self.export_button.setToolTip(
            "Save the selected images, or all that are shown, with their heatmaps."
        )
        gui.auto_send(self.buttonsArea, self, "auto_commit")

        splitter = QSplitter(Qt.Vertical, childrenCollapsible=False)
        self.mainArea.layout().addWidget(splitter)
        top = gui.vBox(None)
        self.caption = text_label(top)
        self.view, self.colour_bar = HeatView(), ColourBar()
        top.layout().addWidget(self.view, 1)
        top.layout().addWidget(self.colour_bar)
        self.gallery = Gallery(self)
        self.gallery.current_changed.connect(self._show_current)
        self.gallery.selection_changed.connect(self._selected)
        splitter.addWidget(top)
        splitter.addWidget(self.gallery)
        splitter.setSizes([390, 250])
        self.large = PictureLoader(self, most=2)
        self.large.loaded.connect(self._show_current)
        self._restyle()
        self.refresh()
        self.gallery.setFocus()

    @Inputs.data
    def set_data(self, data: Table | None) -> None:
        self.data = self.located(data)

    @Inputs.model
    def set_model(self, model: CrackModel | None) -> None:
        self.model = model

    def reset(self) -> None:
        self._show(None)

    def refresh(self) -> None:
        self.begin()
        detector = detector_for(self, self.model, self.data)
        self.detector_text.setText(detector.name if detector else WAITING)
        if detector and self.data is not None:
            self.run(partial(detect, detector, self.data), self._show)

    def _show(self, detection: Detection | None) -> None:
        self.detection = detection
        self.show_skipped(detection.scores.skipped if detection else [])
        detector = detection.detector if detection else None
        side = round(self.gallery.side * self.devicePixelRatioF())
        self.gallery.loader.use(partial(_heat_thumbnail, detector, side) if detector else None)
        self.large.use(partial(layers_of, detector) if detector else None)
        self.colour_bar.set_detector(detector)
        self._fill_gallery(now=True)

    def _fill_gallery(self, now: bool = False) -> None:
        rows, selected = [], []
        if detection := self.detection:
            scores = detection.scores
            _, called, label = FILTERS[self.shown]
            passes = scores.readable
            if called is not None:
                passes &= detection.detector.is_cracked(scores.values) == called
            if label is not None:
                passes &= detection.truth == label
            self.Information.no_labels(shown=label is not None and np.isnan(detection.truth).all())
            ranked = np.argsort(
                -scores.values if self.order == "highest" else scores.values, kind="stable"
            )
            rows = ranked[passes[ranked]].tolist()
            selected = np.flatnonzero(scores.among(set(self.selection))).tolist()
        images = counted(len(detection.paths) if detection else 0, "image")
        self.count_text.setText(f"{len(rows)} of {images}")
        self.export_button.setEnabled(bool(rows))
        self.gallery.show_rows(rows, self._card, selected)
        (self.commit.now if now else self.commit.deferred)()

    def _card(self, row: int) -> Card:
        assert self.detection is not None
        value = self.detection.scores.values[row]
        called = bool(self.detection.detector.is_cracked(value))
        outcome = OUTCOMES.get((called, self.detection.truth[row]), "")
        colour = CRACKED_COLOUR if called else SOUND_COLOUR
        return Card(self.detection.paths[row], f"{value:.3g} {outcome}".strip(), colour)

    def _show_current(self) -> None:
        row, detection = self.gallery.current_row(), self.detection
        if row is None or detection is None:
            self.view.set_layers(None)
            self.caption.clear()
            self._show_spot()
            return
        path, value = detection.paths[row], detection.scores.values[row]
        layers = self.large.get(path)
        self.view.set_layers(layers if isinstance(layers, Layers) else None)
        self._show_spot()
        called = "cracked" if detection.detector.is_cracked(value) else "uncracked"
        label = {1: ", labelled cracked", 0: ", labelled uncracked"}.get(detection.truth[row], "")
        facts = (
            str(layers)
            if isinstance(layers, Exception)
            else f"score {value:.3g}, called {called}{label}"
        )
        self.caption.setText(f"{os.path.basename(path)}: {facts}")

    def _step(self, direction: int) -> None:
        self.view.step(direction)
        self._show_spot()

    def _show_spot(self) -> None:
        count, spot = len(self.view.layers.spots) if self.view.layers else 0, self.view.spot
        self.spot_text.setText(
            f"Hot spots: {count}" if spot is None else f"Hot spot {spot + 1} of {count}"
        )
        for button in (self.previous_button, self.next_button):
            button.setEnabled(count > 0)

    def _restyle(self) -> None:
        self.view.set_look(bool(self.side_by_side), self.opacity / 100)

    def _selected(self) -> None:
        if self.detection:
            self.selection = [
                self.detection.scores.hashes[row] for row in self.gallery.selected_rows()
            ]
            self.commit.deferred()

    @gui.deferred
    def commit(self) -> None:
        send_selection(self, self.detection and self.detection.table, self.gallery.selected_rows())

    def _export_as(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, "Make the Folder 'heatmaps' In"):
            self.export(os.path.join(folder, "heatmaps"))

    def export(self, folder: str) -> None:
        """Save overlays of the selected images in `folder`; with no selection, of all shown."""
        if (detection := self.detection) is None:
            return
        paths = [
            detection.paths[row] for row in self.gallery.selected_rows() or self.gallery.cards.rows
        ]
        # One root for the whole table, so that two exports never give two images one name.
        readable = np.flatnonzero(detection.scores.readable)
        root = shared_folder([detection.paths[row] for row in readable])
        save = partial(export_overlays, detection.detector, paths, folder, root, self.opacity / 100)
        self.Error.failed.clear()
        self.run(save, partial(self._exported, folder))

    def _exported(self, folder: str, scores: Scores) -> None:
        self.show_skipped(scores.skipped)
        self.Information.exported(counted(scores.readable.sum(), "overlay"), folder)

    def send_report(self) -> None:
        if self.detection is None:
            return
        self.report_facts("Model", model_facts(self.detection.detector))
        self.report_facts(
            "View", {FILTERS[self.shown][0]: self.count_text.text(), "Image": self.caption.text()}
        )
        self.report_plot(self.view.overlaid)
