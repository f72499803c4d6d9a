"""What released versions saved must open whole. Add specimens; never make the old ones anew."""

import pickle
import shutil

import numpy as np
import pytest

from orangecontrib.cracks.adapters import tables
from orangecontrib.cracks.detection.builtin import builtin_detector
from orangecontrib.cracks.detection.model_file import load_detector
from orangecontrib.cracks.detection.scoring import score
from orangecontrib.cracks.imaging.card_finding import cards_in
from orangecontrib.cracks.imaging.folders import find_images
from orangecontrib.cracks.imaging.reading import pixel_hash, read_image
from orangecontrib.cracks.survey.mapping import scale_found
from orangecontrib.cracks.survey.survey_file import open_survey
from orangecontrib.cracks.widgets.owcrackembedder import OWCrackEmbedder

from .canvas import CrackWidgetTest, Workflow, table
from .support import ROOT, save, scratch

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


def test_a_version_1_survey_is_whole():
    survey = open_survey(STORED / "version-1-survey.json")
    disputed, clean = survey.assessed.values()
    assert (survey.missing, survey.heading.structure) == ({}, "Bridge 7")
    assert disputed.hash == pixel_hash(read_image(disputed.photograph.path))
    sizes = [(graded.number, graded.width, graded.surface.length) for graded in disputed.cracks]
    assert np.allclose(sizes, [(1, 0.45, 15.397), (2, 0.03566, 7.736)], rtol=1e-3)
    assert (disputed.status, disputed.review.note) == ("disputed", "by the drain")
    assert [list(review["reviewers"]) for review in disputed.review.originals] == [["Ann"], ["Bo"]]
    assert disputed.findings.mask().sum() == 664
    assert (clean.status, clean.verdict) == ("reviewed", "none found")


def test_a_version_2_survey_is_whole():
    survey = open_survey(STORED / "version-2-survey.json")
    cracked, spalled = survey.assessed.values()
    sizes = [(graded.number, graded.width, graded.length) for graded in cracked.cracks]
    assert np.allclose(sizes, [(2, 0.3008, 11.463), (1, 0.2844, 10.889)], rtol=1e-3)
    assert cracked.said_of(cracked.cracks[1]) == ("leaks\nafter rain", True)
    assert (cracked.status, str(survey.criteria.shortest)) == ("reviewed", "2 mm")
    assert (cracked.area, spalled.area) == pytest.approx((15_437, 12_723), rel=1e-3)
    (spall,) = spalled.other_defects
    assert (spall.kind, spall.surface_area) == ("spall", pytest.approx(20))
    assert spalled.said_of(None) == ("hollow", True)


def test_a_version_3_survey_is_whole():
    survey = open_survey(STORED / "version-3-survey.json")
    ((_, _, whole),) = survey.cracks()
    assert (whole.length, whole.width, whole.high) == pytest.approx(
        (159.82, 1.605, 1.965), rel=1e-3
    )
    sources = [photo.scale.source for photo in survey.assessed.values()]
    assert sources == ["the scale card", "from a.jpg, by the mosaic"] and not survey.missing
    assert survey.mosaics[0].overlaps[0].by_hand


def test_a_card_of_the_first_design_is_still_read():
    (card,) = cards_in(read_image(STORED / "wall" / "a.jpg"))
    assert scale_found(card.scale, (400, 520)).mm_per_pixel == pytest.approx(0.403, rel=0.005)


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

    def test_version_4(self):
        workflow = Workflow.open(STORED / "version-4.ows")
        self.addCleanup(workflow.close)
        assert workflow.run().errors() == {}
        settled = workflow["Crack Measure"].survey.assessed[0]
        assert (settled.status, list(settled.review.reviewers)[-1]) == ("reviewed", "Cy")
        assert [graded.number for graded in settled.cracks] == [1, 2]
        assert "pickle" not in workflow.saved()

    def test_version_5(self):
        workflow = Workflow.open(STORED / "version-5.ows")
        self.addCleanup(workflow.close)
        assert workflow.run().errors() == {}
        widget = workflow["Crack Measure"]
        cracked, spalled = widget.survey.assessed.values()
        assert [g.length for g in cracked.cracks] == pytest.approx([11.463, 10.889], rel=1e-3)
        others = [(other.number, other.kind) for other in spalled.other_defects]
        assert (others, widget.shortest) == ([(1, "spall"), (2, "exposed rebar")], 2)

    def test_version_6(self):
        workflow = Workflow.open(STORED / "version-6.ows")
        self.addCleanup(workflow.close)
        assert workflow.run().errors() == {}
        assert workflow["Crack Mosaic"].survey.apart[0] == "it was set apart from b.jpg"
        changes = workflow["Crack Compare"].changes.cracks
        assert [change.change for change in changes] == ["new", "unchanged"]

    def test_a_released_review_moves_to_its_photograph_s_pixels(self):
        root = shutil.copytree(STORED, scratch() / "stored")
        workflow = Workflow.open(root / "version-3.ows").run()
        before, text = workflow["Crack Measure"].survey.reviews, workflow.saved()
        workflow.close()
        for path in (root / "images").rglob("*.png"):
            save(path, read_image(path), compress_level=0)
        workflow = Workflow(text, root).run()
        self.addCleanup(workflow.close)
        assert len(before) == 2 and workflow["Crack Measure"].survey.reviews == before

    def test_a_version_1_embedder_keeps_its_embedding(self):
        widget = self.create_widget(OWCrackEmbedder, {"network": "crack-focused", "__version__": 1})
        self.give(widget, images=table("test")[:1])
        assert self.output("embeddings", widget).X.shape == (1, 386)
