"""What released versions saved must open whole. Add specimens; never make the old ones anew."""

import pickle

import numpy as np
import pytest

from orangecontrib.cracks.adapters import tables
from orangecontrib.cracks.detection.builtin import builtin_detector
from orangecontrib.cracks.detection.model_file import load_detector
from orangecontrib.cracks.detection.scoring import score
from orangecontrib.cracks.imaging.folders import find_images
from orangecontrib.cracks.imaging.reading import read_image
from orangecontrib.cracks.widgets.owcrackembedder import OWCrackEmbedder

from .canvas import CrackWidgetTest, Workflow, table
from .support import ROOT, save

STORED = ROOT / "tests" / "stored"


def test_a_version_1_model_keeps_its_scores(monkeypatch):
    monkeypatch.setenv("ORANGE_CRACKS_DEVICE", "cpu-fp32")
    detector = load_detector(STORED / "version-1.fcdd")
    scores = score(detector, find_images(STORED / "images").paths).values
    assert scores == pytest.approx([17.659, 1.0998], rel=1e-3)
    assert (detector.threshold, len(detector.trained_on)) == (2, 27)


def test_a_version_2_model_keeps_its_scores(monkeypatch, tmp_path):
    monkeypatch.setenv("ORANGE_CRACKS_DEVICE", "cpu-fp32")
    detector, paths = load_detector(STORED / "version-2.fcdd"), find_images(STORED / "images").paths
    large = save(tmp_path / "a.png", np.tile(read_image(paths[0]), (2, 2, 1)))
    scores = score(detector, [*paths, large]).values
    assert scores == pytest.approx([17.659, 1.0998, 27.625], rel=1e-3)
    assert detector.source_photographs == {"7001"}


@pytest.mark.parametrize(("edition", "expected"), [(1, [11.5725, 0.0063]), (2, [13.4836, 0.0062])])
def test_each_built_in_edition_keeps_its_scores(monkeypatch, edition, expected):
    monkeypatch.setenv("ORANGE_CRACKS_DEVICE", "cpu-fp32")
    scores = score(builtin_detector(edition), find_images(STORED / "images").paths).values
    assert scores == pytest.approx(expected, rel=1e-3, abs=1e-3)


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

    def test_version_2(self):
        workflow = Workflow.open(STORED / "version-2.ows")
        self.addCleanup(workflow.close)
        assert workflow.run().errors() == {}
        photo = workflow["Crack Measure"].survey.assessed[0]
        assert {graded.gauge for graded in photo.cracks} == {0.45, None}
        assert (photo.scale.mm_per_pixel, photo.review.note) == (0.2, "by the drain")
        assert photo.review.reviewed and photo.review.excluded and photo.review.rejected

    def test_a_version_2_review_holds_at_the_scale_that_it_opens_with(self):
        workflow = Workflow.open(STORED / "version-2.ows")
        self.addCleanup(workflow.close)
        widget = workflow.run()["Crack Measure"]
        assert widget.panel.photo.status == "reviewed"
        widget.panel.set_scale(None)
        self.settle(widget)
        assert widget.panel.photo.status == "scale changed"

    def test_version_3(self):
        workflow = Workflow.open(STORED / "version-3.ows")
        self.addCleanup(workflow.close)
        assert workflow.run().errors() == {}
        gauged, overview = workflow["Crack Measure"].survey.assessed.values()
        assert [(g.width, g.ungauged) for g in gauged.cracks if g.gauge] == [(0.45, None)]
        assert (gauged.status, gauged.review.note) == ("scale changed", "by the drain")
        assert (overview.status, overview.scale) == ("reviewed", None)

    def test_a_version_1_embedder_keeps_its_embedding(self):
        widget = self.create_widget(OWCrackEmbedder, {"network": "crack-focused", "__version__": 1})
        self.give(widget, images=table("test")[:1])
        assert self.output("embeddings", widget).X.shape == (1, 386)
