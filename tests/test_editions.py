"""A workflow keeps the built-in weights that it rests on, until its user takes the newer ones."""

import io
import pickle
from dataclasses import replace
from unittest.mock import patch

import pytest
from AnyQt.QtTest import QTest
from Orange.classification import KNNLearner
from Orange.projection import PCA

from orangecontrib.cracks.adapters import tables
from orangecontrib.cracks.adapters.embeddings import embedded_table, focus_of
from orangecontrib.cracks.adapters.folders import folder_table
from orangecontrib.cracks.adapters.models import CrackModel
from orangecontrib.cracks.detection import builtin, training
from orangecontrib.cracks.detection.builtin import EDITION, EDITIONS, builtin_detector, edition_of
from orangecontrib.cracks.detection.model_file import load_detector
from orangecontrib.cracks.detection.recipes import DEFAULT
from orangecontrib.cracks.exploration.embedding import embedder_for
from orangecontrib.cracks.imaging.folders import find_images
from orangecontrib.cracks.widgets.common import builtin_widget
from orangecontrib.cracks.widgets.common.builtin_widget import BuiltinWidget
from orangecontrib.cracks.widgets.owclusterprofiler import OWClusterProfiler
from orangecontrib.cracks.widgets.owcrackdetector import OWCrackDetector
from orangecontrib.cracks.widgets.owcrackembedder import OWCrackEmbedder
from orangecontrib.cracks.widgets.owfcddtrainer import OWFCDDTrainer
from orangecontrib.cracks.widgets.owyoudencalibrator import OWYoudenCalibrator

from .canvas import CrackWidgetTest, Workflow, choose, messages, registry
from .support import ROOT, folder, run

STORED = ROOT / "tests" / "stored"
RELEASED = STORED / "version-3-builtin.ows"
CALIBRATORS = {"Youden Calibrator": 3.25, "Linked Calibrator": 4.5}
OFFERING = {
    "Crack Detector",
    "Youden Calibrator",
    "Heatmap Viewer",
    "Crack Embedder",
    "FCDD Trainer",
}


def images():
    return folder_table(find_images(STORED / "images"))


def test_editions_are_told_apart():
    detectors = [builtin_detector(edition) for edition in EDITIONS]
    assert [edition_of(detector.backbone) for detector in detectors] == list(EDITIONS)
    assert len({detector.name for detector in detectors}) == len(EDITIONS)
    assert len({detector.backbone.title for detector in detectors}) == len(EDITIONS)
    assert edition_of(load_detector(STORED / "version-1.fcdd").backbone) is None


@pytest.mark.parametrize(("name", "edition"), [("builtin", EDITION), ("builtin-1", 1)])
def test_commands_take_an_edition(name, edition, tmp_path):
    assert run("calibrate", name, STORED / "images", "-o", tmp_path / "a.fcdd") == 0
    assert load_detector(tmp_path / "a.fcdd").map_identity == builtin_detector(edition).map_identity
    assert run("weights", "fetch", name) == 0


def test_training_starts_from_the_edition_of_its_backbone():
    recipe, first = (
        replace(DEFAULT, backbone="builtin-1", examples=8, epochs=1),
        builtin_detector(1),
    )
    with patch.object(training, "fit_head", wraps=training.fit_head) as fit_head:
        trained = training.train(folder("training").paths[-8:], recipe=recipe).detector
    assert any(given is first.head for given in fit_head.call_args.args)
    assert trained.backbone == first.backbone


def test_saved_models_hold_their_weights():
    data, first = images(), builtin_detector(1)
    embedded, _ = embedded_table(embedder_for(focus=first), data)
    saved = pickle.dumps((CrackModel(first), KNNLearner(1)(embedded)))
    with patch.object(builtin, "_edition", side_effect=AssertionError):
        model, classifier = pickle.loads(saved)
        assert model.detector == focus_of(classifier.original_domain) == first
        assert classifier(data).tolist() == data.Y.tolist()


class TestWorkflows(CrackWidgetTest):
    def load(self, text):
        workflow = Workflow(text, STORED)
        self.addCleanup(workflow.close)
        return workflow

    def ran(self, text):
        workflow = self.load(text).run()
        assert workflow.errors() == {}
        return workflow

    def users(self, workflow):
        return {t: w for t, w in workflow.widgets.items() if isinstance(w, BuiltinWidget)}

    def offering(self, workflow):
        users = self.users(workflow).items()
        return {title for title, widget in users if widget.Information.better.is_shown()}

    def editions(self, workflow):
        """Of the weights that the results were really made with."""
        scoring = (*CALIBRATORS, "Crack Detector", "Heatmap Viewer", "Scored Viewer")
        detectors = [workflow[title].detection.detector for title in scoring]
        detectors.append(focus_of(workflow["Cluster Profiler"].data.domain))
        return {edition_of(detector.backbone) for detector in detectors}

    def cluster_names(self, workflow):
        found = workflow["Label Audit"].found
        assert found.decided(workflow["Label Audit"].decisions) == {1: "drop"}
        return tables.texts_of(found.data, found.data.domain["Cluster"])

    def assert_as_released(self, workflow):
        assert self.editions(workflow) == {1}
        scores = workflow["Crack Detector"].detection.scores.values
        assert scores == pytest.approx([11.57, 0.006], rel=0.05, abs=0.01)
        for title, threshold in CALIBRATORS.items():
            assert workflow[title].calibrated.detector.threshold == threshold
            assert workflow[title].rule_combo.currentData() == "manual"
        assert self.cluster_names(workflow)[0] == "wide"
        assert self.offering(workflow) == OFFERING

    def assert_switched(self, workflow):
        assert workflow.errors() == {}
        assert self.editions(workflow) == {EDITION}
        for title, threshold in CALIBRATORS.items():
            assert "Youden" in workflow[title].calibrated.detector.threshold_rule
            assert f"{threshold} that was set by hand" in messages(workflow[title].Information)
        assert "wide" not in self.cluster_names(workflow)
        assert "1 cluster that you named" in messages(workflow["Cluster Profiler"].Information)
        assert self.offering(workflow) == set()

    def test_a_released_workflow_opens_and_is_saved_as_it_was(self):
        workflow = self.ran(RELEASED.read_text())
        self.assert_as_released(workflow)
        self.assert_as_released(self.ran(workflow.saved()))

    def test_one_click_switches_all_and_another_switches_back(self):
        workflow = self.ran(RELEASED.read_text())
        workflow["Heatmap Viewer"].switch_button.click()
        self.assert_switched(workflow.run())
        self.assert_switched(self.ran(workflow.saved()))
        workflow["Cluster Profiler"]._note({0: "new"}, "name")
        workflow["Crack Embedder"].switch_button.click()
        self.assert_as_released(workflow.run())
        workflow["Crack Detector"].switch_button.click()
        assert "new" in self.cluster_names(workflow.run())

    def test_not_now_changes_nothing_and_asks_again_next_time(self):
        workflow = self.ran(RELEASED.read_text())
        before = workflow.saved()
        workflow["Crack Detector"].dismiss_button.click()
        assert all(widget.edition_bar.isHidden() for widget in self.users(workflow).values())
        assert workflow.run().saved() == before

    def test_a_widget_that_is_added_joins_the_workflow(self):
        workflow = self.ran(RELEASED.read_text())
        description = registry().widget(f"{OWCrackDetector.__module__}.OWCrackDetector")

        def added(scheme):
            return scheme.widget_for_node(scheme.new_node(description)).model.detector

        assert added(workflow.scheme) == builtin_detector(1)
        assert added(self.load('<scheme version="2.0"/>').scheme) == builtin_detector()
        workflow["Crack Detector"].switch_button.click()
        assert added(workflow.scheme) == builtin_detector()

    def test_no_offer_where_the_built_in_weights_are_not_in_use(self):
        workflow = self.load((STORED / "version-1.ows").read_text())
        QTest.qWait(20)  # while the links have yet to bring anything
        assert self.offering(workflow) == set()
        assert self.offering(workflow.run()) == set()

    def test_reviews_survive_the_switch(self):
        workflow = self.ran((STORED / "version-3.ows").read_text())
        widget = workflow["Crack Measure"]
        reviews = widget.reviews
        assert widget.survey.detectors[0].name == builtin_detector(1).name
        widget.switch_button.click()
        assert workflow.run().errors() == {}
        assert widget.survey.detectors[0].name == builtin_detector().name
        assert widget.reviews == reviews
        photo = widget.survey.assessed[0]
        assert 0.45 in {graded.gauge for graded in photo.cracks}
        assert photo.review.note == "by the drain"

    def test_tutorials_open_on_the_newest(self):
        for path in (ROOT / "tutorials").glob("*.ows"):
            workflow = self.load(path.read_text("utf-8"))
            assert {widget.edition for widget in self.users(workflow).values()} == {EDITION}


class TestWidgets(CrackWidgetTest):
    def test_a_saved_edition_outlasts_the_next(self):
        widget = self.create_widget(OWCrackDetector)
        saved = widget.settingsHandler.pack_data(widget)
        with patch.object(builtin_widget, "EDITION", EDITION + 1):
            widget = self.create_widget(OWCrackDetector, saved)
            self.give(widget, data=images())
        assert widget.detection.detector == builtin_detector()
        assert not widget.edition_bar.isHidden()

    def test_an_edition_from_a_newer_version_is_warned_of(self):
        saved = {"edition": EDITION + 1, "threshold_edition": EDITION + 1, "rule": "manual"}
        widget = self.create_widget(OWYoudenCalibrator, {**saved, "__version__": 1})
        self.give(widget, data=images())
        assert "Update the add-on" in messages(widget.Warning)
        assert (widget.edition, widget.rule) == (EDITION + 1, "youden")

    def test_a_released_versions_defaults_do_not_hold_a_new_widget_back(self):
        for kind in (OWYoudenCalibrator, OWCrackEmbedder, OWFCDDTrainer):
            handler, defaults = kind.settingsHandler, {"controlAreaVisible": True, "__version__": 1}
            with patch.object(handler, "defaults", {}):
                handler.read_defaults_file(io.BytesIO(pickle.dumps(defaults)))
                assert self.create_widget(kind, reset_default_settings=False).edition == EDITION

    def test_the_trainer_offers_only_with_the_built_in_backbone(self):
        widget = self.create_widget(OWFCDDTrainer, {"backbone": "builtin", "__version__": 1})
        QTest.qWait(20)
        assert self.output("learner", widget).recipe.backbone == "builtin-1"
        choose(widget.backbone_combo, "resnet18")
        assert widget.edition_bar.isHidden()
        choose(widget.backbone_combo, "builtin")
        assert not widget.edition_bar.isHidden()
        widget.switch_button.click()
        assert self.output("learner", widget).recipe.backbone == f"builtin-{EDITION}"

    def test_a_threshold_set_by_hand_is_not_applied_to_a_connected_newer_model(self):
        saved = {"rule": "manual", "threshold": 3.25, "__version__": 1}
        widget = self.create_widget(OWYoudenCalibrator, saved)
        self.give(widget, data=images(), model=CrackModel(builtin_detector()))
        assert widget.rule == "youden" and widget.edition_bar.isHidden()
        self.give(widget, model=None)
        assert self.output("model", widget).detector.threshold == 3.25

    def test_marks_know_their_edition_after_pca(self):
        widget = self.create_widget(OWClusterProfiler, {"distance": "euclidean"})
        for edition, applied in ((1, True), (EDITION, False), (1, True)):
            embedded, _ = embedded_table(embedder_for(focus=builtin_detector(edition)), images())
            self.give(widget, data=PCA(n_components=2)(embedded)(embedded))
            if not widget.saved_notes:
                widget._note({0: "junk"}, "mark")
            assert bool(widget.notes) == applied
