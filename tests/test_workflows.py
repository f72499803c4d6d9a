import re
import shutil

import numpy as np
from sklearn.metrics import rand_score

from orangecontrib.cracks.adapters import labelling, locations
from orangecontrib.cracks.detection.builtin import builtin_detector
from orangecontrib.cracks.detection.model_file import save_detector
from orangecontrib.cracks.exploration.clustering import Cut, ward
from orangecontrib.cracks.imaging.sample_site import PHOTOGRAPHS
from orangecontrib.cracks.imaging.samples import sample_folder

from .canvas import CrackWidgetTest, Workflow
from .support import DATA, ROOT, detector, folder, needs_data, scratch

TRAINING = ROOT / "tutorials" / "2-train-a-crack-detector.ows"


class WorkflowTest(CrackWidgetTest):
    def load(self, text, basedir=None):
        workflow = Workflow(text, basedir)
        self.addCleanup(workflow.close)
        return workflow


class TestTrainingTutorial(WorkflowTest):
    def figures(self, workflow):
        assert workflow.run().errors() == {}
        detection = workflow["Crack Detector"].detection
        counted = len(workflow["Confusion Matrix"].results.actual)
        assert counted == len(detection.paths) - detection.evidence.seen
        assert workflow["ROC Analysis"].results is not None
        assert len(workflow["Heatmap Viewer"].gallery.cards.rows) == len(detection.paths)
        assert "Youden" in workflow["Heatmap Viewer"].detection.detector.threshold_rule
        return detection.evidence.figures(detection.detector.threshold)

    def test_as_shipped(self):
        assert self.figures(self.load(TRAINING.read_text()))["AUC"] > 0.9

    def test_no_widget_names_the_built_in_detector_while_it_waits_for_training(self):
        workflow = self.load(TRAINING.read_text())
        for title, text in (
            ("Crack Detector", "model_text"),
            ("Youden Calibrator", "detector_text"),
        ):
            workflow[title].show()
            assert "Waiting" in getattr(workflow[title], text).text()
        assert not workflow["Crack Detector"].save_button.isEnabled()

    def test_fed_by_import_images(self):
        text = TRAINING.read_text().replace(
            "orangecontrib.cracks.widgets.owcrackimages.OWCrackImages",
            "orangecontrib.imageanalytics.widgets.owimageimport.OWImportImages",
        )
        workflow = self.load(re.sub(r'<properties node_id="0".*', "", text))
        workflow["Crack Images"].setCurrentPath(str(sample_folder()))
        workflow["Crack Images"].start()
        assert self.figures(workflow)["AUC"] > 0.9

    @needs_data
    def test_on_real_pavements_with_no_real_cracks(self):
        workflow = self.load(TRAINING.read_text())
        workflow["Crack Images"].open_folder(str(DATA / "sdnet2018" / "pavement"))
        splitter = workflow["Crack Splitter"]
        splitter.by_counts, splitter.training_cracks = True, 0
        assert self.figures(workflow)["AUC"] > 0.89
        detection = workflow["Crack Detector"].detection
        counted = {locations.photographs(detection.table)[row] for row in detection.evidence.rows}
        assert counted and not counted & detection.detector.photographs


class TestOtherTutorials(WorkflowTest):
    def test_the_first_minute(self):
        workflow = self.load((ROOT / "tutorials" / "1-find-cracks-at-once.ows").read_text()).run()
        assert workflow.errors() == {}
        detection = workflow["Heatmap Viewer"].detection
        assert (detection.detector, detection.evidence.seen) == (builtin_detector(), 0)
        assert detection.evidence.confusion(detection.detector.threshold).accuracy > 0.93

    def test_the_inspection(self):
        workflow = self.load((ROOT / "tutorials" / "5-inspect-a-structure.ows").read_text()).run()
        assert workflow.errors() == {}
        photos = workflow["Crack Measure"].inspection.assessed.values()
        for photo, (_, widths, fault) in zip(photos, PHOTOGRAPHS.values(), strict=True):
            assert photo.is_assessed == (fault is None)
            found = [g.crack.max_width for g in photo.cracks]
            assert np.allclose(found, sorted(widths, reverse=True), rtol=0.2, atol=0.5)
        assert len(workflow["Heatmap Viewer"].gallery.cards.rows) == 6
        assert {photo.scale.mm_per_pixel for photo in photos} == {0.08}
        workflow["Crack Images"].open_folder(str(folder("test").root))
        assert workflow.run().errors() == {}
        assert not any(p.scale for p in workflow["Crack Measure"].inspection.assessed.values())

    def test_the_second_papers_workflow(self):
        workflow = self.load((ROOT / "tutorials" / "3-cluster-and-map.ows").read_text()).run()
        assert workflow.errors() == {}
        profiler, tsne = workflow["Cluster Profiler"], workflow["t-SNE"]
        own = ward(workflow["Distances"].data.X).cut(Cut(20))
        by_id = dict(zip(profiler.data.ids, profiler.found.clusters, strict=True))
        assert rand_score([by_id[i] for i in workflow["Distances"].data.ids], own) == 1
        assert (tsne.data.X.shape[1], tsne.perplexity, tsne.exaggeration) == (2, 100, 1)
        image_map = workflow["Image Map"]
        assert labelling.truth(image_map.data).mean() > 0.8
        assert len(image_map.plot.paths) == len(profiler.gallery.cards.rows) > 10
        assert image_map.combos["x"].currentText() == "t-SNE-x"

    def test_both_parts_joined(self):
        workflow = self.load(
            (ROOT / "tutorials" / "4-clean-labels-and-retrain.ows").read_text()
        ).run()
        assert workflow.errors() == {}
        pile, cleaned = workflow["Cluster Profiler"].data, workflow["Second Trainer"].data
        dropped = set(locations.image_names(pile)) - set(locations.image_names(cleaned))
        assert len(dropped) > 3
        assert all(name.endswith("-14.jpg") for name in dropped)  # the plants
        assert np.array_equal(cleaned.Y, cleaned.get_column("prediction"))
        assert workflow["Second Trainer"].model.detector.training["cracked_images"] > 30
        evidence = workflow["Test"].detection.evidence
        assert evidence.seen == 0
        assert evidence.auc > 0.9


class TestSavedWorkflows(WorkflowTest):
    def test_tutorials_hold_no_pickle(self):
        for path in (ROOT / "tutorials").glob("*.ows"):
            assert set(re.findall(r'format="(\w+)"', path.read_text())) == {"literal"}

    def detecting(self, home):
        """Images and a model file, wired to the detector; the trainer waits."""
        shutil.copytree(folder("test").root, home / "photos")
        save_detector(detector(), home / "a.fcdd")
        workflow = self.load(TRAINING.read_text(), home)
        workflow["FCDD Trainer"].auto_commit = False
        workflow["Crack Images"].open_folder(str(home / "photos"))
        workflow["Crack Detector"].open_model(str(home / "a.fcdd"))
        return workflow.run()

    def unlink_model(self, workflow):
        links = workflow.scheme.links
        workflow.scheme.remove_link(
            next(
                k
                for k in links
                if (k.sink_node.title, k.sink_channel.name) == ("Crack Detector", "Model")
            )
        )

    def test_an_empty_link_waits_rather_than_use_the_file(self):
        workflow = self.detecting(scratch())
        assert workflow["Crack Detector"].detection is None
        self.unlink_model(workflow)
        assert workflow.run()["Crack Detector"].detection.detector == detector()

    def test_a_workflow_moves_with_its_files(self):
        home = scratch() / "before"
        workflow = self.detecting(home)
        self.unlink_model(workflow)
        before = workflow.run()["Crack Detector"].detection.scores.values
        for title in ("Confusion Matrix", "ROC Analysis"):  # Orange's own contexts are pickles
            workflow.scheme.remove_node(next(n for n in workflow.scheme.nodes if n.title == title))
        text = workflow.saved()
        moved = self.load(text, home.rename(home.with_name("after"))).run()
        assert np.array_equal(moved["Crack Detector"].detection.scores.values, before)
