"""Large weights are not downloaded from the canvas until the user has said yes."""

from collections import OrderedDict
from dataclasses import replace
from unittest.mock import patch

import numpy as np
from Orange.widgets.evaluate.owpredictions import OWPredictions

from orangecontrib.cracks.adapters.folders import folder_table
from orangecontrib.cracks.adapters.models import CrackModel
from orangecontrib.cracks.detection.model_file import save_detector
from orangecontrib.cracks.exploration.embedding import GENERAL_FOCUSED, embedder_for
from orangecontrib.cracks.imaging.folders import find_images
from orangecontrib.cracks.networks import frozen, weights
from orangecontrib.cracks.networks.catalog import BACKBONES, WEIGHTS
from orangecontrib.cracks.widgets.owcrackdetector import OWCrackDetector
from orangecontrib.cracks.widgets.owcrackembedder import OWCrackEmbedder
from orangecontrib.cracks.widgets.owcrackmeasure import OWCrackMeasure
from orangecontrib.cracks.widgets.owfcddtrainer import OWFCDDTrainer
from orangecontrib.cracks.widgets.owheatmapviewer import OWHeatmapViewer
from orangecontrib.cracks.widgets.owyoudencalibrator import OWYoudenCalibrator

from .canvas import CrackWidgetTest, choose, messages, table, wait_until
from .hub import serving, starts
from .support import scratch, write_folder

GENERAL = WEIGHTS[BACKBONES["general"].weights]


def asks(widget):
    return not widget.download_bar.isHidden()


class TestOnANewComputer(CrackWidgetTest):
    def setUp(self):
        content = weights.fetch(GENERAL).read_bytes()
        self.data = folder_table(find_images(write_folder(scratch(), 1, 1, 0)))
        self.model = CrackModel(embedder_for(GENERAL_FOCUSED).focus)
        self.enterContext(patch.object(weights, "_asking", True))
        self.hub = self.enterContext(serving(content, scratch()))
        self.enterContext(patch.dict("os.environ", ORANGE_CRACKS_CACHE=str(scratch())))
        self.enterContext(patch.object(frozen, "_kept", OrderedDict()))

    def test_every_widget_asks_and_one_yes_serves_for_all(self):
        kinds = OWHeatmapViewer, OWYoudenCalibrator, OWCrackMeasure
        widgets = [self.create_widget(kind) for kind in kinds]
        for widget in widgets:
            self.give(widget, model=self.model, data=self.data)
        detector, embedder = map(self.create_widget, (OWCrackDetector, OWCrackEmbedder))
        save_detector(self.model.detector, path := scratch() / "a.fcdd")
        detector.open_model(str(path))
        self.give(detector, data=self.data)
        self.give(embedder, model=self.model, images=self.data)
        widgets += [detector, embedder]
        for widget in widgets:
            assert asks(widget) and "ConvNeXt-T weights (114 MB)" in widget.download_bar.text.text()
            assert (messages(widget.Warning), messages(widget.Error)) == (
                "Needs a download of 114 MB.",
                "",
            )
        assert self.hub.requests == [] and self.output("data", detector) is None

        detector.download_bar.button.click()
        assert np.isfinite(self.output("data", detector).get_column("crack score")).all()
        assert len(self.output("embeddings", embedder)) == 2
        for widget in widgets:
            self.settle(widget)
            assert not asks(widget) and not messages(widget.Error)
            assert not widget.Warning.download.is_shown()
        assert starts(self.hub) == [0]

    def test_a_new_input_keeps_the_yes_and_cancel_takes_it_back(self):
        self.hub.faults = ["stall", "stall"]
        widget = self.widget = self.create_widget(OWCrackDetector)
        self.give(model=self.model, data=self.data)
        widget.download_bar.button.click()
        wait_until(lambda: "0 of 114 MB" in widget.statusMessage() and self.hub.requests)
        self.send_signal(widget.Inputs.data, self.data[:1], wait=-1)
        wait_until(lambda: len(self.hub.requests) == 2)
        assert not asks(widget)
        widget.job_button.click()
        assert widget.Information.cancelled.is_shown()
        widget.job_button.click()
        self.settle()
        assert asks(widget) and len(self.hub.requests) == 2

    def test_a_failed_download_is_not_repeated_unasked(self):
        self.hub.always = 403
        widget = self.widget = self.create_widget(OWCrackDetector)
        self.give(model=self.model, data=self.data)
        widget.download_bar.button.click()
        self.settle()
        assert "answered 403" in messages(widget.Error)
        widget.job_button.click()
        self.settle()
        assert asks(widget) and len(self.hub.requests) == 1

    def test_the_trainer_asks_without_data_and_only_about_large_weights(self):
        widget = self.widget = self.create_widget(OWFCDDTrainer)
        choose(widget.backbone_combo, "resnet34")
        assert not asks(widget)
        choose(widget.backbone_combo, "general")
        widget.download_bar.button.click()
        self.settle()
        assert not asks(widget) and "On this computer" in widget.weights.note.text()
        choose(widget.backbone_combo, "vgg16")
        self.give(data=table("training"))
        assert "553 MB" in messages(widget.Warning) and len(self.hub.requests) == 1

    def test_the_trainer_asks_only_about_applied_settings_and_keeps_the_yes(self):
        self.hub.faults = ["stall"]
        widget = self.widget = self.create_widget(OWFCDDTrainer, {"auto_commit": False})
        choose(widget.backbone_combo, "general")
        assert not asks(widget)
        widget.commit.now()
        widget.download_bar.button.click()
        wait_until(lambda: self.hub.requests)
        widget.controls.epochs.setValue(3)
        widget.commit.now()
        self.settle()
        assert not asks(widget) and weights.find(GENERAL)

    def test_the_embedder_asks_without_images(self):
        widget = self.create_widget(OWCrackEmbedder, {"network": "vgg16"})
        assert asks(widget) and "VGG-16 weights (553 MB)" in widget.download_bar.text.text()
        choose(widget.network_combo, "inception-v3")
        assert not asks(widget) and not messages(widget.Warning)

    def test_small_weights_need_no_question(self):
        self.enterContext(patch.dict(WEIGHTS, {GENERAL.name: replace(GENERAL, megabytes=100)}))
        self.widget = self.create_widget(OWCrackDetector)
        self.give(model=self.model, data=self.data)
        assert len(self.output("data")) == 2

    def test_predictions_says_where_to_say_yes(self):
        widget = self.create_widget(OWPredictions)
        self.send_signal(widget.Inputs.predictors, self.model, 1, widget=widget)
        self.send_signal(widget.Inputs.data, self.data, widget=widget)
        assert "Crack Embedder and click Download" in messages(widget.Error)
        assert self.hub.requests == []
