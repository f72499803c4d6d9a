import re
import shutil

import numpy as np

from orangecontrib.cracks.detection.model_file import save_detector
from orangecontrib.cracks.imaging.samples import sample_folder

from .canvas import CrackWidgetTest, Workflow
from .support import DATA, ROOT, detector, folder, needs_data, scratch

FIRST = ROOT / "tutorials" / "1-train-a-crack-detector.ows"


class WorkflowTest(CrackWidgetTest):
    def load(self, text, basedir=None):
        workflow = Workflow(text, basedir)
        self.addCleanup(workflow.close)
        return workflow


class TestFirstTutorial(WorkflowTest):
    def figures(self, workflow):
        assert workflow.run().errors() == {}
        detection = workflow["Crack Detector"].detection
        assert len(workflow["Confusion Matrix"].results.actual) == len(detection.paths)
        assert workflow["ROC Analysis"].results is not None
        assert len(workflow["Heatmap Viewer"].gallery.cards.rows) == len(detection.paths)
        assert "Youden" in workflow["Heatmap Viewer"].detection.detector.threshold_rule
        return detection.evidence.figures(detection.detector.threshold)

    def test_as_shipped(self):
        assert self.figures(self.load(FIRST.read_text()))["AUC"] > 0.9

    def test_fed_by_import_images(self):
        text = FIRST.read_text().replace(
            "orangecontrib.cracks.widgets.owcrackimages.OWCrackImages",
            "orangecontrib.imageanalytics.widgets.owimageimport.OWImportImages",
        )
        workflow = self.load(re.sub(r'<properties node_id="0".*', "", text))
        workflow["Crack Images"].setCurrentPath(str(sample_folder()))
        workflow["Crack Images"].start()
        assert self.figures(workflow)["AUC"] > 0.9

    @needs_data
    def test_on_real_pavements_with_no_real_cracks(self):
        workflow = self.load(FIRST.read_text())
        workflow["Crack Images"].open_folder(str(DATA / "sdnet2018" / "pavement"))
        splitter = workflow["Crack Splitter"]
        splitter.by_counts, splitter.balanced, splitter.training_cracks = True, True, 0
        assert self.figures(workflow)["AUC"] > 0.89


class TestSavedWorkflows(WorkflowTest):
    def test_tutorials_hold_no_pickle(self):
        for path in (ROOT / "tutorials").glob("*.ows"):
            assert set(re.findall(r'format="(\w+)"', path.read_text())) == {"literal"}

    def detecting(self, home):
        """Images and a model file, wired to the detector; the trainer waits."""
        shutil.copytree(folder("test").root, home / "photos")
        save_detector(detector(), home / "a.fcdd")
        workflow = self.load(FIRST.read_text(), home)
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
