"""Teaching on the canvas: in FCDD Trainer, and with one click in Crack Measure."""

import shutil
from base64 import b64encode
from unittest.mock import patch

from orangecontrib import cracks
from orangecontrib.cracks.adapters.folders import folder_table
from orangecontrib.cracks.adapters.models import CrackModel
from orangecontrib.cracks.detection.builtin import builtin_detector
from orangecontrib.cracks.detection.model_file import to_bytes
from orangecontrib.cracks.imaging.folders import find_images
from orangecontrib.cracks.survey import edits
from orangecontrib.cracks.teaching import fitting
from orangecontrib.cracks.widgets.owcrackmeasure import OWCrackMeasure
from orangecontrib.cracks.widgets.owfcddtrainer import OWFCDDTrainer

from .canvas import CrackWidgetTest, messages, wait_until
from .lessons import briefly, is_on_crack, outlined_folder, spoilt, stems_in
from .support import scratch
from .surveys import edited
from .test_workflows import WorkflowTest, tutorial


class TestTrainer(CrackWidgetTest):
    def setUp(self):
        self.widget = self.create_widget(OWFCDDTrainer)

    def test_masks_are_found_and_a_worse_model_needs_a_tick(self):
        with spoilt():
            self.give(data=folder_table(find_images(outlined_folder())))
        assert self.widget.outlines.note.text() == "Found for 4 images."
        assert self.output("model").detector == builtin_detector()
        assert "worse" in messages(self.widget.Warning)
        assert "Line F1" in self.widget.view.comparison.text() and "Line F1" in self.report()
        self.widget.controls.keep_worse.click()
        assert self.output("model").detector == self.widget.trained.new != builtin_detector()
        assert "used anyway" in messages(self.widget.Warning)

    @briefly
    def test_a_folder_of_outlines_is_chosen_and_saved(self):
        masks = shutil.copytree(outlined_folder() / "masks", scratch() / "drawn")
        (masks / "3.png").unlink()
        self.widget.outlines.use(str(masks))
        stored = self.widget.settingsHandler.pack_data(self.widget)
        self.widget = self.create_widget(OWFCDDTrainer, stored)
        self.give(data=folder_table(find_images(outlined_folder() / "images")))
        assert self.widget.outlines.note.text() == "Found for 3 images in 'drawn'."
        assert len(self.widget.trained.new.training["taught_by"]) == 2

    @briefly
    def test_a_survey_teaches_only_when_its_reviews_change(self):
        survey = edited(cracks.inspect(outlined_folder() / "images"), 0, edits.marking, True)
        self.give(survey=survey)
        assert self.output("model") is None and "Waiting" in messages(self.widget.Information)
        self.give(survey=(survey := edited(survey, 1, edits.marking, True)))
        first = self.widget.trained
        assert len(first.new.training["taught_by"]) == 1
        survey = edited(edited(survey, 0, edits.noting, "wet"), 2, edits.excluding, [0, 0, 9, 9])
        self.give(survey=survey)
        assert self.widget.trained is first
        self.give(survey=edited(survey, 2, edits.marking, True))
        assert len(self.widget.trained.new.training["taught_by"]) == 2
        self.give(survey=None)
        assert self.output("model") is None


class TestMeasure(CrackWidgetTest):
    def setUp(self):
        self.widget = self.create_widget(OWCrackMeasure)
        self.box = self.widget.learning_box
        self.give(data=folder_table(find_images(outlined_folder() / "images")))
        for _ in range(2):
            assert not self.box.learn_button.isEnabled()
            self.box.suggest_button.click()
            self.widget.panel.edit(edits.marking, True)
            self.settle()
        assert self.box.learn_button.text() == "Learn from 2 Reviews"

    def test_a_worse_model_changes_nothing(self):
        survey = self.widget.editor.survey
        with spoilt():
            self.box.learn_button.click()
            self.settle()
        assert "worse" in messages(self.widget.Warning) and not self.widget.taught
        assert self.widget.editor.survey is survey and self.widget.panel.isEnabled()

    def test_cancelling_leaves_the_survey(self):
        with patch.object(fitting, "STEPS", 10**6):
            self.box.learn_button.click()
            wait_until(lambda: "Learning" in self.widget.statusMessage())
            assert not self.widget.panel.isEnabled()
            self.widget.job_button.click()
        assert len(self.output("survey").reviews) == 2 and not self.widget.taught
        assert self.widget.panel.isEnabled() and self.box.learn_button.isEnabled()


class TestStored(CrackWidgetTest):
    def test_a_taught_model_as_version_0_7_stores_it(self):
        start = "8da4ad56adbc39c0c823ade6cd2ed0275c977408c7fd44e84a230d10ad225c7c"
        model = b64encode(to_bytes(builtin_detector(1))).decode()
        stored = {"start": f"{start} 2.1071653366088867", "model": model}
        self.widget = self.create_widget(OWCrackMeasure, {"edition": 2, "taught": stored})
        assert self.widget.detector_text.text() == builtin_detector(1).name
        stored["model"] = model[:-1001]
        self.widget = self.create_widget(OWCrackMeasure, {"edition": 2, "taught": stored})
        assert "damaged" in messages(self.widget.Error)
        self.widget.learning_box.forget_button.click()
        assert self.widget.detector_text.text() == builtin_detector(2).name


class TestTutorial(WorkflowTest):
    def test_review_learn_save_and_forget(self):
        workflow = self.load(tutorial(7)).run()
        measure = workflow["Crack Measure"]
        for _ in range(4):
            measure.learning_box.suggest_button.click()
            panel = measure.panel
            panel.edit(edits.rejecting, stems_in(panel.photo, panel.list.current))
            panel.edit(edits.marking, True)
            workflow.run()
        reviews = measure.reviews
        measure.learning_box.learn_button.click()
        assert workflow.run().errors() == workflow.warnings() == {}
        assert "Line F1" in messages(measure.Information) and measure.reviews == reviews
        photos = measure.survey.assessed.items()
        right = [[is_on_crack(graded.crack, n) for graded in photo.cracks] for n, photo in photos]
        assert list(map(any, right)) == [True, True, False] * 4
        assert sum(map(all, right)) >= 9  # before, each of the twelve had a false crack
        taught = workflow["Heatmap Viewer"].detection.detector
        assert measure.detector_text.text() == taught.name != builtin_detector().name

        again = self.load(workflow.saved()).run()["Crack Measure"]
        assert again.survey.detectors[0].identity == taught.map_identity
        again.set_data(again.data[:1])
        again.set_model(CrackModel(builtin_detector(1)))
        again.handleNewSignals()
        assert "another detector" in messages(again.Information)
        measure.learning_box.forget_button.click()
        assert workflow.run()["Heatmap Viewer"].detection.detector == builtin_detector()
        assert measure.reviews == reviews
