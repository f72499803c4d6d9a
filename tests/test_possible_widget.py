"""Possible cracks in Crack Measure and the command, and in the files that they write."""

import base64
import io
from ast import literal_eval
from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pytest
from AnyQt.QtCore import QPointF, QRectF, Qt
from AnyQt.QtTest import QTest
from PIL import Image, ImageQt

from orangecontrib.cracks.adapters import tables
from orangecontrib.cracks.adapters.folders import folder_table
from orangecontrib.cracks.imaging.folders import find_images
from orangecontrib.cracks.imaging.reading import pixel_hash
from orangecontrib.cracks.measuring.findings import Findings, runs_of
from orangecontrib.cracks.survey import inspection
from orangecontrib.cracks.widgets.owcrackmeasure import OWCrackMeasure

from .canvas import CrackWidgetTest, wait_until
from .support import Page, rows, run, save, scratch
from .surveys import SHAPE, findings_of, line, unmeasured

CRACK, SEAM = line((100, 100), (700, 100)), line((800, 50), (800, 550), width=5)
FAINT = unmeasured(line((100, 300), (500, 300)))
FINDINGS = {
    "deck/clean.png": findings_of([]),
    "deck/doubt.png": findings_of([], [FAINT, SEAM]),
    "deck/hunch.png": findings_of([], flagged=True),
    "pier/both.png": findings_of([CRACK], [FAINT, SEAM]),
}
GREY = 140


class WrittenDown:
    """In place of the detector's job. It knows a photograph by its shade of grey."""

    identity, result_type = "written down", Findings

    def __init__(self, _detector):
        pass

    def __call__(self, source, _progress):
        findings = list(FINDINGS.values())[source.pixels[0, 0, 0] - GREY]
        mask = np.zeros(SHAPE, bool)
        mask[99:102, 100:700] = bool(findings.cracks)
        return replace(findings, mask_runs=runs_of(mask), pixel_hash=pixel_hash(source.pixels))


@pytest.fixture(autouse=True)
def _written_down():
    with patch.object(inspection, "FindingsJob", WrittenDown):
        yield


def site():
    root = scratch()
    for number, name in enumerate(FINDINGS):
        save(root / name, np.full((*SHAPE, 3), GREY + number, np.uint8))
    return root


def mask(folder, name):
    return np.asarray(Image.open(folder / "masks" / f"{name}.png")) > 0


def is_dashed(band):
    """Whether blue comes and goes along a strip that runs from left to right."""
    blue = (band[..., 2].astype(int) - band[..., 0] > 50).any(0)
    return 0.3 < blue.mean() < 0.8 and np.count_nonzero(np.diff(blue)) > 10


def test_the_command(tmp_path, capsys):
    assert run("inspect", site(), "-o", tmp_path, "--mm-per-pixel", 0.1) == 0
    said = capsys.readouterr().out
    assert "1 cracked, 2 possible crack, 0 cannot assess, 1 no crack found." in said
    assert "left out of cracks.csv: 4." in said
    images = rows(tmp_path / "images.csv")
    assert [(row["verdict"], row["cracks"], row["possible_cracks"]) for row in images] == [
        ("none found", "0", "0"),
        ("possible crack", "0", "2"),
        ("possible crack", "", ""),
        ("cracked", "1", "2"),
    ]
    assert [row["image"] for row in rows(tmp_path / "cracks.csv")] == ["pier/both.png"]
    assert [mask(tmp_path, name).sum() for name in FINDINGS] == [0, 0, 0, 1800]

    page = Page(tmp_path / "report.html")
    text = " ".join(page.text.split())
    assert "1 with cracks, 2 with only possible cracks, 1 with no crack found, and 0" in text
    assert "some in 1 photograph with cracks" in text and "none found" not in text.lower()
    cracked, _, doubtful = text.partition("Possible cracks The detector is in doubt")
    assert "1 crack and 2 possible cracks" in cracked and "1.P2 0.5 mm50 mm90°" in cracked
    assert "Finding 2: deck/doubt.png" in doubtful and "2.P2 not measurable40 mm" in doubtful
    assert "Finding 3: deck/hunch.png the detector suspects a crack" in doubtful
    assert "deck/clean.png" in doubtful.partition("No crack found")[2]
    assert [link for link in page.links if link.startswith("#")] == ["#f1", "#f2"]
    pictures = [
        np.asarray(Image.open(io.BytesIO(base64.b64decode(link.partition(",")[2]))))
        for link in page.links
        if link.startswith("data:")
    ]
    assert [picture.shape[1] for picture in pictures] == [900, 320, 900, 320, 900]
    assert [is_dashed(picture[299:302, 100:280]) for picture in pictures[::2]] == [1, 1, 0]


class TestCrackMeasure(CrackWidgetTest):
    def setUp(self):
        self.data = folder_table(find_images(site()))
        self.open()

    def open(self, stored=None):
        self.widget = self.create_widget(OWCrackMeasure, stored)
        self.panel = self.widget.panel
        self.give(data=self.data)

    def show(self):
        self.widget.resize(*self.widget.opening_size)  # more than the screen of the tests
        self.widget.show()
        self.widget.activateWindow()
        assert QTest.qWaitForWindowActive(self.widget)
        wait_until(lambda: not self.panel.view.photograph.boundingRect().isEmpty())

    def press(self, key):
        QTest.keyClick(self.panel.cracks, key)
        self.settle()

    def texts(self, name):
        data = self.output("data")
        return tables.texts_of(data, data.domain[name])

    def numbers(self, name, output="cracks"):
        return self.output(output).get_column(name).tolist()

    @staticmethod
    def listed(table, column):
        return [table.rows.index(row, column).data() for row in range(table.rows.count)]

    def test_lists_and_outputs(self):
        results = ["3.0 px", "possible crack", "possible crack", "no crack found"]
        assert self.listed(self.panel.list.table, 1) == results
        first, heading, *others = self.listed(self.panel.cracks, 0)
        assert (first, others) == ("1", ["P2", "P3"]) and heading.startswith("Possible cracks")
        assert self.listed(self.panel.cracks, 1)[2:] == ["5.0 px", "not measurable"]
        assert self.numbers("length_px") == pytest.approx([600])
        assert self.texts("verdict") == ["none found", *["possible crack"] * 2, "cracked"]
        released = ("cracked", "none found", "cannot assess")
        assert self.output("data").domain["verdict"].values[:3] == released
        assert self.texts("prediction") == ["uncracked", None, None, "cracked"]
        assert "No crack found" in self.report() and "Possible crack" in self.report()

    def test_it_is_drawn_dashed_until_accepted(self):
        def along_faint():
            view = self.panel.view
            picture = np.asarray(ImageQt.fromqpixmap(view.grab()).convert("RGB"))
            ends = (view.box.mapViewToScene(QPointF(x, 300.5)) for x in (150, 450))
            left, right = map(view.mapFromScene, ends)
            return picture[left.y() - 2 : left.y() + 3, left.x() : right.x()]

        self.show()
        assert is_dashed(along_faint())
        self.panel.view.click(QPointF(200, 302))
        self.panel.accept.trigger()
        assert not is_dashed(along_faint())

    def test_one_key_each_and_undo(self):
        self.show()
        self.panel.cracks.selectRow(0)
        assert not self.panel.accept.isEnabled()
        self.press(Qt.Key_Down)
        assert self.panel.cracks.selected == [1]
        self.panel.view.frame(800, 300, 800, 300)
        self.press(Qt.Key_A)
        assert self.panel.view.box.viewRect().contains(QPointF(100, 300))  # the next one
        assert self.numbers("length_px") == pytest.approx([500, 600])
        assert self.numbers("total_length_px", "data")[3] == pytest.approx(1100)
        assert self.listed(self.panel.cracks, 5)[:2] == ["reviewed", "automatic"]
        self.press(Qt.Key_Delete)
        assert self.listed(self.panel.cracks, 0) == ["2", "1"] and not self.panel.cracks.selected
        assert self.numbers("possible_cracks", "data")[3] == 0
        for _ in range(2):
            self.panel.undo.trigger()
        assert (self.numbers("possible_cracks", "data")[3], self.widget.reviews) == (2, {})

    def test_accepting_a_mixed_selection_leaves_the_crack_as_it_was(self):
        self.panel.view.drag(QRectF(0, 0, 900, 600))
        self.panel.accept.trigger()
        assert self.listed(self.panel.cracks, 5) == ["reviewed", "automatic", "reviewed"]

    def test_a_saved_review_and_its_export(self):
        self.panel.list.table.selectRow(1)
        self.panel.view.click(QPointF(800, 200))
        self.panel.accept.trigger()
        self.panel.reviewed.trigger()
        self.settle()
        self.open(literal_eval(repr(self.widget.settingsHandler.pack_data(self.widget))))
        assert self.texts("finding")[1] == "1 crack; the review dismissed 1 possible crack"
        self.widget.export(out := scratch() / "inspection")
        self.settle()
        first, _ = rows(out / "cracks.csv")
        assert (first["image"], first["reviewed"]) == ("deck/doubt.png", "yes")
        assert float(first["max_width_px"]) == 5
        written = mask(out, "deck/doubt.png")
        assert written[60:540, 798:803].all() and not written[:, :795].any()
        assert self.panel.photo.photograph.name == "deck/doubt.png"
        self.panel.reviewed.trigger()
        assert self.texts("finding")[1] == "1 crack and 1 possible crack"
