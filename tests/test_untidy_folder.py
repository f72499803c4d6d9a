"""One folder with every oddity, through every command and every widget."""

import functools
import os
import shutil
import sys

import numpy as np
import pytest
from Orange.data import ContinuousVariable
from PIL import Image

from orangecontrib.cracks.adapters.folders import folder_table
from orangecontrib.cracks.adapters.tables import with_metas
from orangecontrib.cracks.imaging.folders import find_images
from orangecontrib.cracks.widgets.common.pictures import PictureLoader
from orangecontrib.cracks.widgets.owclusterprofiler import OWClusterProfiler
from orangecontrib.cracks.widgets.owcrackdetector import OWCrackDetector
from orangecontrib.cracks.widgets.owcrackembedder import OWCrackEmbedder
from orangecontrib.cracks.widgets.owcrackimages import OWCrackImages
from orangecontrib.cracks.widgets.owcrackmeasure import OWCrackMeasure
from orangecontrib.cracks.widgets.owcracksplitter import OWCrackSplitter
from orangecontrib.cracks.widgets.owfcddtrainer import OWFCDDTrainer
from orangecontrib.cracks.widgets.owheatmapviewer import OWHeatmapViewer
from orangecontrib.cracks.widgets.owimagemap import OWImageMap
from orangecontrib.cracks.widgets.owlabelaudit import OWLabelAudit
from orangecontrib.cracks.widgets.owyoudencalibrator import OWYoudenCalibrator

from .canvas import CrackWidgetTest, messages, wait_until
from .support import cracked, rows, run, save, scratch, sound, two_cracks

SOUND, CRACKED = "Non-Cracked", "WITH CRACKS"
SUFFIXES = ("JPG", "png", "TIFF", "bmp", "webp", "HEIC")
BROKEN = [f"{CRACKED}/cut.jpg", f"{CRACKED}/empty.png"]
READABLE = 25
# An archive from another system can leave a name that is no valid UTF-8.
ODD_NAME = os.fsdecode(b"b\xe9ton") if sys.platform == "linux" else "béton"


@functools.cache
def untidy():
    root = scratch() / "pont fissuré 桥 & <b>"
    for number in range(12):
        save(root / SOUND / f"mur é {number}.{SUFFIXES[number % 6]}", sound(7000 + number))
    for number, suffix in enumerate(SUFFIXES):
        save(root / CRACKED / f"裂缝 {number}.{suffix}", cracked(7100 + number))
    for height, width in ((1, 1), (3, 700), (700, 2), (40, 40)):
        save(root / SOUND / f"={height}x{width}.png", sound(height + width, 700)[:height, :width])
    save(root / CRACKED / f"{ODD_NAME}.tif", cracked(7200)[..., 1].astype(np.uint16) * 16)
    exif = Image.Exif()
    exif[0x0112] = 6
    save(root / CRACKED / "turned.jpg", np.rot90(two_cracks()), exif=exif, quality=95)
    Image.fromarray(cracked(7201)).convert("CMYK").save(root / CRACKED / "print.jpeg")
    whole = save(root / BROKEN[0], cracked(7202)).read_bytes()
    (root / BROKEN[0]).write_bytes(whole[: len(whole) // 2])
    (root / BROKEN[1]).touch()
    for junk in (".DS_Store", "._turned.jpg", "Thumbs.db"):
        (root / CRACKED / junk).write_text("junk")
    assert run("detect", root, "-o", root / "results", "--heatmaps") == 3
    return root


@pytest.mark.parametrize(
    ("words", "sheet"),
    [
        (["detect", "--heatmaps"], "results.csv"),
        (["inspect", "--mm-per-pixel", 0.1], "images.csv"),
        (["cluster", "--clusters", 3], "clusters.csv"),
        (["cluster", "--network", "inception-v3"], "suspects.csv"),
    ],
)
def test_commands_that_write_a_folder(tmp_path, words, sheet):
    assert run(words[0], untidy(), "-o", tmp_path, *words[1:]) == 3
    assert [row["image"] for row in rows(tmp_path / "skipped.csv")] == BROKEN
    found = rows(tmp_path / sheet)
    assert len(found) == READABLE
    if words[0] in ("detect", "inspect"):
        called = [row.get("prediction", row.get("verdict")) == "cracked" for row in found]
        assert called == [row["image"].startswith(CRACKED) for row in found]


@pytest.mark.parametrize("words", [["embed"], ["train"], ["calibrate", "builtin"]])
def test_commands_that_write_a_file(tmp_path, words):
    assert run(*words, untidy(), "-o", tmp_path / "made") == 3
    assert [row["image"] for row in rows(tmp_path / "made.skipped.csv")] == BROKEN
    assert (tmp_path / "made").stat().st_size


class TestWidgets(CrackWidgetTest):
    def shown(self, kind, **inputs):
        """The widget, once it has run, painted its pictures and written its report."""
        widget = self.widget = self.create_widget(kind)
        self.give(**inputs)
        widget.show()
        widget.grab()
        for loader in widget.findChildren(PictureLoader):
            wait_until(lambda loader=loader: not loader._asked)
            assert not [made for made in loader._kept.values() if isinstance(made, Exception)]
        widget.grab()
        widget.hide()
        assert self.report() and not messages(widget.Error)
        return widget

    def test_detection(self):
        self.widget = self.create_widget(OWCrackImages)
        self.widget.open_folder(str(untidy()))
        data = self.output("data")
        assert (len(data), data.Y.sum()) == (READABLE + len(BROKEN), 16)
        self.shown(OWCrackSplitter, data=data)
        self.shown(OWFCDDTrainer, data=self.output("training"))
        model = self.output("model")
        for kind in (OWYoudenCalibrator, OWHeatmapViewer, OWCrackMeasure, OWCrackDetector):
            warnings = messages(self.shown(kind, data=data, model=model).Warning)
            assert "2 images could not be read" in warnings
        found = self.output("data")
        scores, is_cracked = found.get_column("crack score"), found.Y == 0
        assert scores[is_cracked].min() > 2 * scores[~is_cracked].max()
        assert not found.get_column("prediction")[is_cracked].any()

    def test_exploration(self):
        self.shown(OWCrackEmbedder, images=folder_table(find_images(untidy())))
        data = self.output("embeddings")
        self.shown(OWLabelAudit, data=data)
        assert np.array_equal(self.output("corrected").Y, data.Y)
        placed = with_metas(data, {ContinuousVariable(f"PC{n}"): data.X[:, n] for n in (1, 2)})
        for kind in (OWClusterProfiler, OWImageMap):
            self.shown(kind, data=placed)
            assert len(self.output("data")) == READABLE

    def test_the_folder_is_moved_while_its_table_is_in_use(self):
        root = shutil.copytree(untidy(), scratch() / "survey")
        data = folder_table(find_images(root))
        root.rename(root.with_name("moved"))
        for kind in (OWCrackDetector, OWCrackMeasure):
            self.shown(kind, data=data)
            assert self.output("data") is None
            assert str(root) in messages(self.widget.Warning)
            assert "No such file" in self.output("skipped").get_column("reason")[0]
