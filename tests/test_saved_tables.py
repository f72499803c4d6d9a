"""Tables of images that come from files: our own, and people's spreadsheets."""

import os
import shutil
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from Orange.data import Domain, Table
from Orange.widgets.data.owconcatenate import OWConcatenate
from Orange.widgets.data.owcsvimport import Options
from Orange.widgets.data.owfile import OWFile
from Orange.widgets.evaluate.owpredictions import OWPredictions
from Orange.widgets.evaluate.owtestandscore import OWTestAndScore
from orangecontrib.imageanalytics.utils.image_utils import extract_paths

from orangecontrib.cracks.adapters import labelling, locations
from orangecontrib.cracks.adapters.folders import folder_table
from orangecontrib.cracks.adapters.models import CrackModel, FCDDLearner
from orangecontrib.cracks.detection.builtin import builtin_detector
from orangecontrib.cracks.errors import CrackError
from orangecontrib.cracks.files import write_csv
from orangecontrib.cracks.imaging.folders import find_images
from orangecontrib.cracks.widgets.owcrackdetector import OWCrackDetector
from orangecontrib.cracks.widgets.owcracksplitter import OWCrackSplitter
from orangecontrib.cracks.widgets.owfcddtrainer import OWFCDDTrainer
from orangecontrib.cracks.widgets.owyoudencalibrator import OWYoudenCalibrator

from .canvas import CrackWidgetTest, Workflow, messages, wait_until
from .support import QUICK, ROOT, scratch, write_folder

NAMES = [f"{folder}/{number}.png" for folder in "ab" for number in range(4)]
LABELLED = [[name, "Crack" if name[0] == "b" else "No crack"] for name in NAMES]


def site(root=None, names=("a", "b")):
    return write_folder(root or scratch(), 4, 4, 60, names)


def sheet(path, lines):
    if path.suffix == ".csv":
        path.write_text("\n".join(map(",".join, lines)))
    else:
        book = openpyxl.Workbook()
        for line in lines:
            book.active.append(line)
        book.save(path)
    return path


def test_csv_files_tell_excel_of_their_accents(tmp_path):
    names = ["pont fissuré.jpg", "桥.jpg"]
    write_csv(tmp_path / "a.csv", ("image", "score"), [(name, 1.5) for name in names])
    expected = "\ufeffimage,score\r\npont fissuré.jpg,1.5\r\n桥.jpg,1.5\r\n"
    assert (tmp_path / "a.csv").read_bytes() == expected.encode()
    assert [row["image"].value for row in Table(str(tmp_path / "a.csv"))] == names
    write_csv(tmp_path / "a.csv", ("image",), [("a.jpg",)])
    assert (tmp_path / "a.csv").read_bytes() == b"image\r\na.jpg\r\n"


class WithFiles(CrackWidgetTest):
    def load(self, path):
        source = self.create_widget(OWFile)
        source.add_path(str(path))
        source.load_data()
        return self.get_output(source.Outputs.data, source)

    def joined(self, *tables):
        joiner = self.create_widget(OWConcatenate)
        for key, table in enumerate(tables):
            self.send_signal(joiner.Inputs.additional_data, table, key, widget=joiner)
        return self.output("data", joiner)

    def predicted_cracked(self, data):
        widget = self.create_widget(OWPredictions)
        self.send_signal(widget.Inputs.data, data, widget=widget)
        self.send_signal(widget.Inputs.predictors, CrackModel(builtin_detector()), 1, widget=widget)
        assert messages(widget.Error) == ""
        return (widget.predictors[0].results.unmapped_predicted == 0).tolist()


class TestMovedTables(WithFiles):
    def saved(self, name):
        root = site(scratch() / "old job" / "pont é")
        folder_table(find_images(root)).save(str(root / name))
        return root

    def check(self, data, root):
        expected = [str(root / name) for name in NAMES]
        assert locations.image_names(data) == NAMES
        assert self.predicted_cracked(data) == [False] * 4 + [True] * 4
        detector = self.create_widget(OWCrackDetector)
        self.give(detector, data=data)
        scored = self.output("data", detector)
        assert extract_paths(scored, scored.domain["image"]) == expected
        assert locations.image_names(scored) == NAMES

    def test_a_table_moves_with_its_images(self):
        for name in ("../t.tab", "t.tab", "../t.pkl"):
            root = self.saved(name)
            root = root.parent.rename(root.parent.with_name("new job")) / root.name
            self.check(self.load(os.path.normpath(root / name)), root)

    def test_the_folder_may_be_renamed_with_the_table_in_it(self):
        root = self.saved("t.tab")
        root = root.rename(root.with_name("renamed"))
        data = self.load(root / "t.tab")
        self.check(data, root)
        assert all(map(os.path.isfile, extract_paths(data, data.domain["image name"])))

    def test_a_table_of_version_0_2_or_from_windows(self):
        root = site(scratch() / "pont")
        for old, slash, said in (
            ("/gone/pont", "/", ["meta", "meta origin=/gone/pont type=image"]),
            ("C:\\pont", "\\", ["meta listed=C:\\pont origin=C:\\pont"] * 2),
        ):
            said[1] += " type=image"
            lines = [[name, old + slash + name.replace("/", slash)] for name in NAMES]
            lines = [["image name", "image"], ["string"] * 2, said, *lines]
            (root / "t.tab").write_text("\n".join(map("\t".join, lines)))
            self.check(self.load(root / "t.tab"), root)

    def test_joined_folders_move_together_and_never_stand_in_for_each_other(self):
        job = scratch() / "old"
        tables = [folder_table(find_images(site(job / name))) for name in ("one", "two")]
        both = self.joined(*tables)
        both.save(str(job / "t.tab"))
        job = job.rename(job.with_name("new"))
        expected = [str(job / folder / name) for folder in ("one", "two") for name in NAMES]
        assert locations.image_paths(self.load(job / "t.tab")) == expected
        shutil.rmtree(job / "one")
        paths = locations.image_paths(self.load(job / "t.tab"))
        assert list(map(os.path.exists, paths)) == [False] * 8 + [True] * 8


class TestSpreadsheets(WithFiles):
    def test_predictions_finds_each_spreadsheets_own_images(self):
        lines = [["File", "State"], *LABELLED]
        one = self.load(sheet(site() / "list.csv", lines))
        swapped = self.load(sheet(site(names=("b", "a")) / "list.xlsx", lines))
        truth = [False] * 4 + [True] * 4
        assert self.predicted_cracked(one[::-1]) == truth[::-1]
        assert self.predicted_cracked(self.joined(one, swapped)) == truth + truth[::-1]

    def test_test_and_score_finds_them_from_its_own_thread(self):
        root, kinds = write_folder(scratch(), 12, 4, 60), {"uncracked": 12, "cracked": 4}
        lines = [[f"{kind}/{n}.png", "3.5", kind] for kind in kinds for n in range(kinds[kind])]
        widget = self.create_widget(OWTestAndScore, {})
        widget.resampling = widget.TestOnTrain
        data = self.load(sheet(root / "list.csv", [["File", "span", "cD#State"], *lines]))
        self.send_signal(widget.Inputs.train_data, data, widget=widget)
        self.send_signal(widget.Inputs.learner, FCDDLearner(QUICK), 0, widget=widget, wait=-1)
        assert messages(widget.Error) == ""
        wait_until(lambda: all(slot.results is not None for slot in widget.learners.values()))
        (slot,) = widget.learners.values()
        assert slot.results.success, slot.results.exception
        assert slot.results.value.predicted[0].tolist() == data.Y.tolist()

    def test_a_path_that_nothing_locates_is_called_relative(self):
        data = Table(str(sheet(site() / "list.csv", [["File", "State"], *LABELLED])))
        with pytest.raises(CrackError, match="the path is relative"):
            CrackModel(builtin_detector())(data)

    def test_csv_file_import(self):
        path = sheet(site() / "list.csv", [["File", "State"], *LABELLED])
        text = (ROOT / "tutorials" / "1-find-cracks-at-once.ows").read_text()
        ours = "orangecontrib.cracks.widgets.owcrackimages.OWCrackImages"
        workflow = Workflow(text.replace(ours, "Orange.widgets.data.owcsvimport.OWCSVFileImport"))
        self.addCleanup(workflow.close)
        workflow["Crack Images"].set_selected_file(str(path), Options())
        assert workflow.run()["Crack Detector"].detection.scores.readable.tolist() == [True] * 8

    def test_the_column_of_paths_is_preferred_to_one_of_bare_names(self):
        lines = [["Name", "Path"], *([f"x{Path(name).name}", name] for name in NAMES)]
        root = site()
        paths = locations.image_paths(self.load(sheet(root / "list.csv", lines)))
        assert paths == [str(root / name) for name in NAMES]

    def test_a_title_is_named_and_nothing_is_taken_as_sound(self):
        root, headed = site(), [["File", "State"], *LABELLED]
        for name, above in (
            ("a.csv", [["Survey"]]),
            ("b.csv", [["Bridge 12, inspected in May"], [], ["Span"]]),
            ("c.xlsx", [["Survey of the bridge"], []]),
        ):
            data = self.load(sheet(root / name, above + headed))
            for kind, output in (
                (OWFCDDTrainer, "model"),
                (OWCrackSplitter, "training"),
                (OWYoudenCalibrator, "model"),
            ):
                widget = self.create_widget(kind)
                self.give(widget, data=data)
                assert self.output(output, widget) is None
                assert "title above its headings" in messages(widget.Error)
                assert "'File'" in messages(widget.Error)

    def test_a_title_is_noticed_after_sampling_and_stops_no_detection(self):
        data = self.load(sheet(site() / "a.csv", [["Survey"], ["File", "State"], *LABELLED]))
        assert len(data.domain.variables + data.domain.metas) == 1
        with pytest.raises(CrackError, match="title"):
            labelling.training_truth(data[[6, 2, 7]])
        detector = self.create_widget(OWCrackDetector)
        self.give(detector, data=data)
        assert len(self.output("data", detector)) == 8
        assert "title" in messages(detector.Information)

    def test_a_plain_list_is_still_taken_as_sound(self):
        root = site()
        for first in ("IMG_001", "scan.pdf", NAMES[0]):
            data = self.load(sheet(root / "a.csv", [["File"], [first], *([n] for n in NAMES)]))
            assert np.array_equal(labelling.training_truth(data), np.zeros(9))
        (root / "Archive").symlink_to("gone")
        data = folder_table(find_images(root))
        unlabelled = data.transform(Domain([], None, data.domain.metas))
        assert not labelling.training_truth(unlabelled).any()

    def test_headings_that_are_lost_or_lacking_are_named(self):
        for lines in (LABELLED, [["Survey"], ["State", "File"], *(row[::-1] for row in LABELLED)]):
            with pytest.raises(CrackError, match="headings"):
                locations.image_paths(self.load(sheet(site() / "a.csv", lines)))
