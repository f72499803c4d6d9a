import pickle

import numpy as np
import pytest
from Orange.base import Model
from Orange.data import DiscreteVariable, Domain
from Orange.widgets.evaluate.owpredictions import OWPredictions
from Orange.widgets.evaluate.owtestandscore import OWTestAndScore
from Orange.widgets.model.owloadmodel import OWLoadModel
from Orange.widgets.model.owsavemodel import OWSaveModel

from orangecontrib.cracks.adapters import labelling, locations
from orangecontrib.cracks.adapters.folders import folder_table
from orangecontrib.cracks.adapters.models import CrackModel, FCDDLearner
from orangecontrib.cracks.imaging.folders import find_images
from orangecontrib.cracks.widgets.owfcddtrainer import OWFCDDTrainer

from .canvas import CrackWidgetTest, imported, messages, table, wait_until
from .support import QUICK, detector, folder, scratch, write_folder


class TestInOrangesWidgets(CrackWidgetTest):
    def model(self, data):
        return CrackModel(detector(), data.domain.class_var)

    def predictions(self, model, data):
        widget = self.create_widget(OWPredictions)
        self.send_signal(widget.Inputs.predictors, model, 1, widget=widget)
        self.send_signal(widget.Inputs.data, data, widget=widget)
        return widget.predictors[0].results

    def test_another_folder_with_the_same_names_is_the_one_scored(self):
        model = self.model(imported(folder("training").root))
        swapped = imported(write_folder(scratch(), 3, 3, 70, names=("cracked", "uncracked")))
        results = self.predictions(model, swapped)
        assert (results.predicted[0] != results.actual).all()

    def test_labels_in_other_words_and_another_order(self):
        model = self.model(imported(write_folder(scratch(), 1, 1, 0, names=("UD", "CD"))))
        results = self.predictions(
            model, imported(write_folder(scratch(), 3, 2, 70, names=("Negative", "Positive")))
        )
        assert np.array_equal(results.predicted[0], results.actual)
        assert np.array_equal(results.probabilities[0].argmax(1), results.actual)

    def test_a_saved_model_keeps_classes_that_would_now_be_asked_about(self):
        model = self.model(table("test"))
        model.domain = Domain([], DiscreteVariable("category", ("cracked/up", "sound/CW")))
        assert np.array_equal(pickle.loads(pickle.dumps(model))(table("test")), table("test").Y)

    def test_the_trainer_asks_about_folders_that_disagree(self):
        root = write_folder(scratch(), 2, 2, 0, names=("uncracked", "cracked/up"))
        trainer = self.create_widget(OWFCDDTrainer)
        self.give(trainer, data=folder_table(find_images(root)))
        assert self.output("model", trainer) is None
        assert "'cracked/up'" in messages(trainer.Error)
        assert trainer.labels.combos["cracked/up"].currentIndex() == -1

    def test_an_unreadable_image_is_an_error_not_a_prediction(self):
        root = write_folder(scratch(), 2, 1, 0)
        data = imported(root)
        (root / "cracked" / "0.png").unlink()
        assert "cannot be read" in self.predictions(self.model(data), data)

    def test_save_model_and_load_model(self):
        model, path = self.model(table("test")), str(scratch() / "a.pkcls")
        saver = self.create_widget(OWSaveModel)
        self.send_signal(saver.Inputs.model, model, widget=saver)
        saver.filename = path
        saver.do_save()
        loader = self.create_widget(OWLoadModel)
        loader.add_path(path)
        loader.open_file()
        loaded = self.output("model", loader)
        assert np.array_equal(loaded(table("test"), Model.Probs), model(table("test"), Model.Probs))
        assert b"torch." not in pickle.dumps(model)

    def test_test_and_score(self):
        widget = self.create_widget(OWTestAndScore, {})
        widget.resampling = widget.TestOnTest
        self.send_signal(widget.Inputs.train_data, table("training"), widget=widget)
        self.send_signal(widget.Inputs.test_data, table("test"), widget=widget)
        self.send_signal(widget.Inputs.learner, FCDDLearner(QUICK), 1, widget=widget, wait=-1)
        wait_until(lambda: all(slot.results is not None for slot in widget.learners.values()))
        results = self.output("evaluations_results", widget)
        assert np.array_equal(results.predicted[0], table("test").Y)

    def test_a_selection_column_is_no_label(self):
        from Orange.widgets.utils.annotated_data import create_annotated_table

        data = create_annotated_table(imported(folder("test").root / "uncracked"), [0])
        assert not labelling.training_truth(data).any()

    def test_a_table_without_images(self):
        from Orange.data import Table

        with pytest.raises(ValueError, match="no images"):
            locations.image_paths(Table("iris"))
