import re
import shutil
from ast import literal_eval
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
from sklearn.metrics import rand_score, roc_auc_score

from orangecontrib.cracks.adapters import labelling, locations
from orangecontrib.cracks.detection.builtin import builtin_detector
from orangecontrib.cracks.detection.model_file import save_detector
from orangecontrib.cracks.detection.recipes import PAPER
from orangecontrib.cracks.exploration.clustering import Cut, ward
from orangecontrib.cracks.imaging.folders import find_images
from orangecontrib.cracks.synthetic.sample_site import PHOTOGRAPHS
from orangecontrib.cracks.synthetic.samples import WRONG_LABELS, sample_folder

from .canvas import CrackWidgetTest, Workflow
from .support import DATA, ROOT, detector, folder, needs_data, scratch

WIDTH, HEIGHT = 605, 475  # the canvas, on a screen of 1366 by 768


def tutorial(number):
    return next((ROOT / "tutorials").glob(f"{number}-*.ows")).read_text("utf-8")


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
        assert counted == len(detection.paths) - detection.labelled.seen
        assert workflow["ROC Analysis"].results is not None
        assert len(workflow["Heatmap Viewer"].gallery.cards.rows) == len(detection.paths)
        assert "Youden" in workflow["Heatmap Viewer"].detection.detector.threshold_rule
        return detection.labelled.figures(detection.detector.threshold)

    def test_as_shipped(self):
        assert self.figures(self.load(tutorial(2)))["AUC"] > 0.9

    def test_no_widget_names_the_built_in_detector_while_it_waits_for_training(self):
        workflow = self.load(tutorial(2))
        for title, text in (
            ("Crack Detector", "model_text"),
            ("Youden Calibrator", "detector_text"),
        ):
            workflow[title].show()
            assert "Waiting" in getattr(workflow[title], text).text()
        assert not workflow["Crack Detector"].save_button.isEnabled()

    def test_fed_by_import_images(self):
        text = tutorial(2).replace(
            "orangecontrib.cracks.widgets.owcrackimages.OWCrackImages",
            "orangecontrib.imageanalytics.widgets.owimageimport.OWImportImages",
        )
        workflow = self.load(re.sub(r'<properties node_id="0".*', "", text))
        workflow["Crack Images"].setCurrentPath(str(sample_folder()))
        workflow["Crack Images"].start()
        assert self.figures(workflow)["AUC"] > 0.9

    @needs_data
    def test_on_360_tiles_of_sdnet(self):
        images, root = find_images(DATA / "sdnet2018"), scratch()
        for row in np.random.default_rng(0).permutation(len(images.names))[:360]:
            (root / images.names[row]).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(images.paths[row], root / images.names[row])
        workflow = self.load(tutorial(2))
        workflow["Crack Images"].open_folder(str(root))
        assert self.figures(workflow)["AUC"] > 0.82
        calibrator, detection = workflow["Youden Calibrator"], workflow["Crack Detector"].detection
        assert len(calibrator.labelled.rows) == len(calibrator.data)
        assert len(detection.labelled.rows) == len(detection.paths)
        assert detection.detector.backbone.pretraining.startswith("ImageNet-22k")


class TestOtherTutorials(WorkflowTest):
    def test_the_first_minute(self):
        workflow = self.load(tutorial(1)).run()
        assert workflow.errors() == {}
        detection = workflow["Heatmap Viewer"].detection
        assert (detection.detector, detection.labelled.seen) == (builtin_detector(), 0)
        assert detection.labelled.confusion(detection.detector.threshold).accuracy > 0.93

    def test_the_inspection(self):
        workflow = self.load(tutorial(5)).run()
        assert workflow.errors() == {}
        photos = workflow["Crack Measure"].survey.assessed.values()
        for photo, (_, widths, fault) in zip(photos, PHOTOGRAPHS.values(), strict=True):
            assert photo.is_assessed == (fault is None)
            found = [g.crack.max_width for g in photo.cracks]
            assert np.allclose(found, sorted(widths, reverse=True), rtol=0.2, atol=0.5)
        assert len(workflow["Heatmap Viewer"].gallery.cards.rows) == 6
        assert {photo.scale.mm_per_pixel for photo in photos} == {0.08}
        workflow["Crack Images"].open_folder(str(folder("test").root))
        assert workflow.run().errors() == workflow.warnings() == {}
        assert workflow["Crack Measure"].structure == ""
        assert not any(p.scale for p in workflow["Crack Measure"].survey.assessed.values())

    def test_clustering_and_mapping(self):
        workflow = self.load(tutorial(3)).run()
        assert workflow.errors() == workflow.warnings() == {}
        profiler, tsne = workflow["Cluster Profiler"], workflow["t-SNE of All"]
        own = ward(workflow["Distances"].data.X).cut(Cut(20))
        by_id = dict(zip(profiler.data.ids, profiler.found.clusters, strict=True))
        assert rand_score([by_id[i] for i in workflow["Distances"].data.ids], own) == 1
        assert (tsne.data.X.shape[1], tsne.perplexity, tsne.exaggeration) == (2, 100, 1)
        assert len(workflow["Map of All"].plot.paths) == len(profiler.data)
        image_map = workflow["Image Map"]
        assert labelling.truth(image_map.data).mean() > 0.7
        assert len(image_map.plot.paths) > 3 * workflow["t-SNE"].perplexity
        assert image_map.combos["x"].currentText() == "t-SNE-x"
        assert "Along y" in image_map.trend.text()

    def test_cleaning(self):
        workflow = self.load(tutorial(4)).run()
        assert workflow.errors() == {}
        assert all(text.endswith("It is used anyway.") for text in workflow.warnings().values())
        pile, cleaned = workflow["First Trainer"].data, workflow["Second Trainer"].data
        names = set(locations.image_names(pile))
        dropped = names - set(locations.image_names(cleaned))
        assert len(dropped) > 3
        assert all(name.endswith("-14.jpg") for name in dropped)  # the plants
        found = workflow["Label Audit"].found
        wrong = {name for name in names if Path(name).stem in WRONG_LABELS}
        suspects = {found.names[row] for row in found.suspects()}
        assert len(wrong) > 2 and wrong <= suspects and len(suspects) < len(names) / 20
        before, after = (workflow[title].detection for title in ("Test Before", "Test After"))
        assert before.paths == after.paths and before.detector != after.detector
        for labelled in (before.labelled, after.labelled):
            assert labelled.seen == 0 and labelled.auc > 0.9

    def test_fcdd_as_published(self):
        workflow = self.load(tutorial(6))
        trainer = workflow["Gao Trainer"]
        assert (trainer.recipe, trainer.epochs) == (PAPER.name, PAPER.epochs)
        assert workflow.run()["Gao Test"].detection is None  # it would hold up a change of folder
        trainer.epochs = 3
        trainer.commit.now()
        assert workflow.run().errors() == workflow.warnings() == {}
        theirs, ours = (workflow[f"{whose} Heatmaps"].detection for whose in ("Gao", "Our"))
        assert theirs.paths == ours.paths and len(ours.labelled.rows) == len(ours.paths)
        assert (
            theirs.detector.backbone.name == "vgg16" and "Youden" in theirs.detector.threshold_rule
        )
        assert theirs.detector.training["anomalies"] == "draw_confetti"
        right = np.array([Path(path).stem not in WRONG_LABELS for path in ours.paths])
        aucs = [
            roc_auc_score(d.labelled.cracked[right], d.labelled.scores[right])
            for d in (theirs, ours)
        ]
        assert 0.6 < aucs[0] < aucs[1]


class TestSavedWorkflows(WorkflowTest):
    def test_tutorials_hold_no_pickle(self):
        for path in (ROOT / "tutorials").glob("*.ows"):
            assert set(re.findall(r'format="(\w+)"', path.read_text())) == {"literal"}

    def test_tutorials_fit_the_canvas_that_orange_opens_on_a_laptop(self):
        for path in (ROOT / "tutorials").glob("*.ows"):
            scheme = ElementTree.parse(path)
            for node in scheme.iter("node"):
                x, y = literal_eval(node.get("position"))
                assert 45 <= x <= WIDTH - 50 and 35 <= y <= HEIGHT - 70, path
            for note in scheme.iter("text"):
                x, y, width, height = literal_eval(note.get("rect"))
                assert x + width <= WIDTH and y + height <= HEIGHT, path

    def detecting(self, home):
        """Images and a model file, wired to the detector; the trainer waits."""
        shutil.copytree(folder("test").root, home / "photos")
        save_detector(detector(), home / "a.fcdd")
        workflow = self.load(tutorial(2), home)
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
