"""What released versions saved must open whole. Add specimens; never make the old ones anew."""

import pickle

import pytest

from orangecontrib.cracks.adapters import tables
from orangecontrib.cracks.detection.model_file import load_detector
from orangecontrib.cracks.detection.scoring import score
from orangecontrib.cracks.imaging.folders import find_images
from orangecontrib.cracks.widgets.owcrackembedder import OWCrackEmbedder

from .canvas import CrackWidgetTest, Workflow, table
from .support import ROOT

STORED = ROOT / "tests" / "stored"


def test_a_version_1_model_keeps_its_scores(monkeypatch):
    monkeypatch.setenv("ORANGE_CRACKS_DEVICE", "cpu-fp32")
    detector = load_detector(STORED / "version-1.fcdd")
    scores = score(detector, find_images(STORED / "images").paths).values
    assert scores == pytest.approx([17.659, 1.0998], rel=1e-3)
    assert (detector.threshold, len(detector.trained_on)) == (2, 27)


def test_version_1_orange_models_still_predict():
    data = table("test")
    detector, by_clusters, clusters = pickle.loads((STORED / "version-1-models.pkcls").read_bytes())
    for model in (detector, by_clusters, clusters):
        assert model(data).tolist() == data.Y.tolist()


class TestStoredWorkflow(CrackWidgetTest):
    def test_version_1(self):
        workflow = Workflow.open(STORED / "version-1.ows")
        self.addCleanup(workflow.close)
        assert workflow.run().errors() == {}
        found = workflow["Label Audit"].found
        assert tables.texts_of(found.data, found.data.domain["Cluster"]) == ["wide", "C2"]
        assert found.decided(workflow["Label Audit"].decisions) == {1: "drop"}

    def test_a_version_1_embedder_keeps_its_embedding(self):
        widget = self.create_widget(OWCrackEmbedder, {"network": "crack-focused", "__version__": 1})
        self.give(widget, images=table("test")[:1])
        assert self.output("embeddings", widget).X.shape == (1, 386)
