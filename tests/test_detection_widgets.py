import shutil
from dataclasses import replace
from unittest.mock import patch

import numpy as np
from AnyQt.QtCore import Qt
from AnyQt.QtGui import QImage
from AnyQt.QtTest import QTest
from Orange.widgets.data.owconcatenate import OWConcatenate

from orangecontrib.cracks.adapters import labelling, locations, tables
from orangecontrib.cracks.adapters.folders import folder_table
from orangecontrib.cracks.adapters.models import CrackModel
from orangecontrib.cracks.adapters.scores import detect
from orangecontrib.cracks.detection.builtin import builtin_detector
from orangecontrib.cracks.detection.mapping import Mapper
from orangecontrib.cracks.detection.scoring import score
from orangecontrib.cracks.imaging.folders import find_images
from orangecontrib.cracks.progress import silent
from orangecontrib.cracks.synthetic.samples import sample_folder
from orangecontrib.cracks.widgets.owcrackdetector import OWCrackDetector
from orangecontrib.cracks.widgets.owcrackimages import OWCrackImages
from orangecontrib.cracks.widgets.owcracksplitter import OWCrackSplitter
from orangecontrib.cracks.widgets.owfcddtrainer import OWFCDDTrainer
from orangecontrib.cracks.widgets.owheatmapviewer import OWHeatmapViewer
from orangecontrib.cracks.widgets.owyoudencalibrator import OWYoudenCalibrator

from .canvas import CrackWidgetTest, choose, imported, messages, table, wait_until
from .support import QUICK, detector, folder, planted, save, scratch, sound, write_folder

NO_NETWORK = patch("orangecontrib.cracks.detection.mapping.Mapper", None)


class TestCrackImages(CrackWidgetTest):
    def setUp(self):
        self.widget = self.create_widget(OWCrackImages)

    def test_the_sample_says_that_it_is_generated(self):
        data = self.output("data")
        assert data.domain["surface"].values == ("deck", "pavement", "wall")
        assert len(data.domain["photograph"].values) == 30
        assert set(labelling.truth(data)) == {0, 1}
        assert "generated" in messages(self.widget.Information)
        assert "generated" in self.report()

    def test_a_folder_and_its_loss(self):
        root = write_folder(scratch() / "<b>site", 2, 1, 0, names=("Negative", "Positive"))
        self.widget.open_folder(str(root))
        assert labelling.label_counts(self.output("data")) == {"cracked": 1, "uncracked": 2}
        assert "&lt;b&gt;site" in self.report()
        shutil.rmtree(root)
        self.widget.job_button.click()
        assert self.output("data") is None
        assert "no folder" in messages(self.widget.Error)

    def test_paths_survive_concatenate(self):
        joiner = self.create_widget(OWConcatenate)
        for key, role in enumerate(("test", "calibration")):
            self.send_signal(joiner.Inputs.additional_data, table(role), key, widget=joiner)
        paths = locations.image_paths(self.output("data", joiner))
        assert paths == folder("test").paths + folder("calibration").paths


class TestCrackSplitter(CrackWidgetTest):
    def setUp(self):
        self.widget = self.create_widget(OWCrackSplitter)

    def sets(self):
        return [self.output(name) for name in ("training", "calibration", "test")]

    def test_photographs_stay_apart_also_from_import_images(self):
        results = []
        for data in (folder_table(find_images(sample_folder())), imported(sample_folder())):
            self.give(data=data)
            photographs = [set(locations.source_groups(part)) for part in self.sets()]
            assert sum(map(len, photographs)) == len(set.union(*photographs)) == 30
            results.append([sorted(locations.image_paths(part)) for part in self.sets()])
        assert results[0] == results[1]
        assert "30 groups" in self.report()

    def test_any_column_and_no_cracks(self):
        self.give(data=folder_table(find_images(sample_folder())))
        self.widget.controls.training_cracks.setValue(0)
        self.widget.apart_combo.textActivated.emit("surface")
        assert [len(set(part.get_column("surface"))) for part in self.sets()] == [1, 1, 1]
        assert not labelling.truth(self.output("training")).any()
        self.give(data=table("test"))
        assert "no column 'surface'" in messages(self.widget.Error)

    def test_an_answer_about_labels_travels_on(self):
        self.give(data=imported(write_folder(scratch(), 10, 6, 0, names=("A", "B"))))
        assert "unclear" in messages(self.widget.Error)
        choose(self.widget.labels.combos["B"], "cracked")
        self.widget.labels.rest_button.click()
        assert sum(labelling.truth(part).sum() for part in self.sets()) == 6

    def test_too_few_for_the_counts(self):
        self.widget.by_counts = True
        self.give(data=table("training"))
        assert "training has 12 uncracked" in messages(self.widget.Warning)


class TestFCDDTrainer(CrackWidgetTest):
    def setUp(self):
        self.enterContext(
            patch.dict("orangecontrib.cracks.detection.recipes.RECIPES", default=QUICK)
        )
        self.widget = self.create_widget(
            OWFCDDTrainer, {"backbone": "resnet18", "epochs": QUICK.epochs}
        )

    def test_the_widget_trains_what_python_does(self):
        self.give(data=imported(folder("training").root))
        assert self.output("model").detector == detector()
        assert len(self.widget.view.previews.pictures) == 6
        assert len(self.widget.view.curve.yData) > 20
        assert "3 cracked" in self.report()

    def test_sound_images_with_no_class(self):
        self.give(data=imported(folder("training").root / "uncracked"))
        model = self.output("model")
        assert model.detector.training["cracked_images"] == 0
        assert np.array_equal(model(table("test")), table("test").Y)

    def test_it_asks_about_unclear_labels(self):
        self.give(data=imported(write_folder(scratch(), 6, 2, 0, names=("0", "1"))))
        assert self.output("model") is None
        assert "unclear" in messages(self.widget.Error)
        choose(self.widget.labels.combos["0"], "uncracked")
        choose(self.widget.labels.combos["1"], "cracked")
        assert self.output("model").detector.training["cracked_images"] == 2

    def test_cracks_left_out_of_training_still_count_in_a_test(self):
        self.give(data=table("training"))
        choose(self.widget.labels.combos["cracked"], "ignored")
        found = self.output("model").detector
        assert found.training["cracked_images"] == 0
        assert detect(found, table("test"), silent).labelled.cracked.sum() == 5

    def test_stop_and_keep_then_cancel(self):
        self.widget.epochs = 1000
        self.send_signal(self.widget.Inputs.data, table("training"), wait=-1)
        wait_until(self.widget.stop_button.isEnabled)
        self.widget.stop_button.click()
        assert self.output("model").detector.training["stopped_early"]
        self.widget.job_button.click()
        assert self.widget.job_button.text() == "Cancel"
        self.widget.job_button.click()
        assert self.output("model") is None
        assert self.widget.Information.cancelled.is_shown()

    def test_the_papers_settings(self):
        choose(self.widget.recipe_combo, "paper")
        recipe = self.output("learner").recipe
        assert (recipe.backbone, recipe.epochs, recipe.batch_size, recipe.learning_rate) == (
            "vgg16",
            50,
            2,
            1e-4,
        )

    def test_missing_weights_are_not_replaced(self):
        with patch.dict("os.environ", HF_HUB_OFFLINE="1", ORANGE_CRACKS_DATA=str(scratch())):
            choose(self.widget.backbone_combo, "alexnet")
            assert "244 MB" in self.widget.weights.note.text()
            self.give(data=table("training"))
        assert self.output("model") is None
        assert "AlexNet weights could not be downloaded" in messages(self.widget.Error)


class TestYoudenCalibrator(CrackWidgetTest):
    def setUp(self):
        self.widget = self.create_widget(OWYoudenCalibrator)
        self.give(model=CrackModel(detector()), data=table("calibration"))

    def test_youden_then_other_rules_recompute_nothing(self):
        scores, truth = self.output("data").get_column("crack score"), folder("calibration").truth()
        gap = scores[truth == 0].max(), scores[truth == 1].min()
        assert self.output("model").detector.threshold == sum(gap) / 2
        with NO_NETWORK:
            self.widget.cap = 25
            choose(self.widget.rule_combo, "misses")
            assert "misses at most 25" in self.output("model").detector.threshold_rule
            self.give(data=table("calibration"))
            assert self.output("model") is not None
        assert "Accuracy" in self.report()

    def test_j_is_a_number_and_a_gap_that_follows_the_line(self):
        labelled, plots = self.widget.labelled, self.widget.plots
        assert "Add 22 cracked images and 22" in messages(self.widget.Warning)
        threshold = np.median(labelled.scores[~labelled.cracked])
        plots.dragged.emit(threshold)
        assert np.allclose(plots.roc_gap.bar.getData(), [[0.5, 0.5], [0.5, 1]])
        assert np.allclose(plots.rates_gap.bar.getData(), [[np.log10(threshold)] * 2, [0.5, 1]])
        assert plots.roc_gap.label.toPlainText() == "J = 0.500"
        assert all(text in self.report() for text in ("Youden's J", "0.500", "67.6% to 100.0%"))
        self.give(data=None)
        assert not self.widget.figures.text() and not messages(self.widget.Warning)

    def test_labels_that_arrive_while_it_is_open_are_not_cut_off(self):
        widget, root = self.create_widget(OWYoudenCalibrator), scratch()
        widget.show()
        QTest.qWait(50)
        for number in range(6):
            save(root / f"north abutment, lower face {number}" / "a.png", sound(number))
        widget.labels.set_data(folder_table(find_images(root)))
        QTest.qWait(50)
        for combo in (widget.rule_combo, next(iter(widget.labels.combos.values()))):
            assert combo.visibleRegion().boundingRect().width() == combo.width()

    def test_dragging_the_line(self):
        line = self.widget.plots.lines[0]
        line.setValue(3)
        line.sigDragged.emit(line)
        assert "0 of 20 cracks found" in self.widget.forecast.text()
        line.sigPositionChangeFinished.emit(line)
        assert self.output("model").detector.threshold == 1000
        assert set(
            tables.texts_of(self.output("data"), self.output("data").domain["prediction"])
        ) == {"uncracked"}

    def test_a_new_widget_does_not_inherit_a_rule_without_its_threshold(self):
        choose(self.widget.rule_combo, "manual")
        saved = self.widget.settingsHandler.pack_data(self.widget)
        assert self.create_widget(OWYoudenCalibrator, saved).rule == "manual"
        self.widget.saveSettings()
        assert type(self.widget)().rule == "youden"

    def test_with_no_model_it_recalibrates_the_built_in_one(self):
        self.give(model=None)
        found = self.output("model").detector
        assert found.map_identity == builtin_detector().map_identity
        assert (len(found.calibrated_on), "Youden" in found.threshold_rule) == (16, True)

    def test_training_images_are_left_out(self):
        self.give(data=table("training"))
        assert "27 of 27 images left out" in messages(self.widget.Warning)
        assert self.output("model") is None

    def test_sound_images_only(self):
        self.give(data=imported(folder("calibration").root / "uncracked"))
        assert "needs cracked images" in messages(self.widget.Error)
        choose(self.widget.rule_combo, "false-alarms")
        assert not messages(self.widget.Error)
        assert self.output("data").get_column("prediction").all()


class TestCrackDetector(CrackWidgetTest):
    def setUp(self):
        self.widget = self.create_widget(OWCrackDetector)

    def test_scores_results_and_skipped_images(self):
        root = shutil.copytree(folder("test").root, scratch() / "copy")
        (root / "cracked" / "0.png").write_text("broken")
        shutil.copy(folder("training").paths[0], root / "cracked" / "seen.png")
        self.give(model=CrackModel(detector()), data=folder_table(find_images(root)))
        assert len(self.output("data")) == 12
        assert "not an image" in self.output("skipped").get_column("reason")[0]
        results = self.output("results")
        assert len(results.actual) == 11
        assert np.array_equal(results.predicted[0], results.actual)
        assert "1 of 12 images left out" in messages(self.widget.Information)
        assert "AUC" in self.report() and "51.0% to 100.0%" in self.report()  # 4 cracks of 4
        assert "Add 26 cracked images and 23" in messages(self.widget.Warning)

    def test_save_and_open(self):
        path = str(scratch() / "a.fcdd")
        self.give(model=CrackModel(detector()), data=table("test"))
        self.widget.save_model(path)
        self.give(model=None)
        assert self.output("model").detector == builtin_detector()
        assert "Built-in" in self.widget.model_text.text()
        assert np.array_equal(self.output("data").get_column("prediction"), table("test").Y)
        self.widget.open_model(path)
        expected = score(detector(), folder("test").paths).values
        assert np.array_equal(self.output("data").get_column("crack score"), expected)
        self.widget.open_model(folder("test").paths[0])
        assert "not a crack detector" in messages(self.widget.Error)
        assert self.output("model") is None

    def test_scoring_twice_leaves_one_score(self):
        self.give(model=CrackModel(detector()), data=table("test"))
        once = self.output("data")
        self.give(model=CrackModel(replace(detector(), threshold=1e3)), data=once)
        assert [v.name for v in self.output("data").domain.metas] == [
            v.name for v in once.domain.metas
        ]
        assert self.output("data").get_column("prediction").all()


class TestHeatmapViewer(CrackWidgetTest):
    def setUp(self):
        self.widget = self.create_widget(OWHeatmapViewer)
        self.data = detect(detector(), table("test"), silent).table
        self.enterContext(NO_NETWORK)
        self.give(data=self.data)

    def test_data_alone_shows_its_detectors_maps(self):
        rows = self.widget.gallery.cards.rows
        assert (np.diff(self.data.get_column("crack score")[rows]) <= 0).all()
        wait_until(lambda: self.widget.view.layers is not None)
        wait_until(
            lambda: isinstance(self.widget.gallery.loader.get(folder("test").paths[0]), QImage)
        )
        assert "ResNet-18" in self.widget.detector_text.text()
        assert "called cracked" in self.report()

    def test_stepping_from_crack_to_crack(self):
        image = planted(planted(sound(3, 900), 200, 700, 0, 250, 5), 700, 150, 1, 120)
        root = save(scratch() / "two.png", image).parent
        with patch("orangecontrib.cracks.detection.mapping.Mapper", Mapper):
            self.give(data=imported(root))
            wait_until(lambda: self.widget.view.layers is not None)
        assert "Built-in" in self.widget.detector_text.text()
        for place in ((200, 700), (700, 150), (450, 450)):
            self.widget.next_button.click()
            centre = self.widget.view.overlaid.box.viewRect().center()
            assert np.allclose((centre.x(), centre.y()), place, atol=25)

    def test_filters(self):
        middle = np.sort(self.data.get_column("crack score"))[-3:-1].mean()
        self.give(model=CrackModel(replace(detector(), threshold=middle)))
        for name, count in {"TP": 2, "FN": 3, "FP": 0, "TN": 7, "uncracked": 10}.items():
            choose(self.widget.filter_combo, name)
            assert len(self.widget.gallery.cards.rows) == count

    def test_keyboard_selection_is_saved_by_image(self):
        QTest.keyClick(self.widget.gallery, Qt.Key_Right)
        chosen = locations.image_paths(self.output("selected"))
        assert chosen == [folder("test").paths[self.widget.gallery.cards.rows[1]]]
        assert self.output("data").get_column("Selected").sum() == 1
        reopened = self.create_widget(
            OWHeatmapViewer, self.widget.settingsHandler.pack_data(self.widget)
        )
        self.give(reopened, data=self.data[::-1])
        assert locations.image_paths(self.output("selected", reopened)) == chosen

    def test_export(self):
        out = scratch() / "heatmaps"
        choose(self.widget.filter_combo, "cracked")
        self.widget.export(str(out))
        self.settle()
        assert find_images(out).names == [f"cracked/{n}.png.jpg" for n in range(5)]
