"""Images and lists of them, as people bring them."""

import functools
import http.server
import re
import threading

import numpy as np
import pandas
import pytest
from Orange.data import Domain, StringVariable, Table
from PIL import Image

from orangecontrib.cracks.adapters import locations
from orangecontrib.cracks.adapters.models import FCDDLearner
from orangecontrib.cracks.detection.builtin import builtin_detector
from orangecontrib.cracks.detection.scoring import score
from orangecontrib.cracks.imaging import sources
from orangecontrib.cracks.imaging.labels import UnclearLabels

from .canvas import CrackWidgetTest, Workflow, messages
from .support import ROOT, cracked, folder, rows, run, save, scratch, sound, write_folder


def test_one_picture_in_every_form_gives_one_result(tmp_path):
    picture = Image.fromarray(cracked(2)[:200])
    grey, images = np.asarray(picture.convert("L")), tmp_path / "pont fissuré 桥"
    forms = {
        "plain.png": (picture, {}),
        "progressive.JPG": (picture, {"progressive": True, "quality": 95}),
        "cmyk.jpeg": (picture.convert("CMYK"), {"quality": 95}),
        "grey.png": (picture.convert("L"), {}),
        "grey alpha.png": (picture.convert("LA"), {}),
        "palette.png": (picture.quantize(), {}),
        "alpha.png": (picture.convert("RGBA"), {}),
        "deep.png": (Image.fromarray(grey.astype(np.uint16) * 257), {}),
        "deep.tif": (Image.fromarray(grey.astype(np.uint16) * 257), {"compression": "tiff_lzw"}),
        "packed.TIFF": (picture, {"compression": "tiff_adobe_deflate"}),
        "a.bmp": (picture, {}),
        "a.webp": (picture, {"quality": 95}),
        "a.HEIC": (picture, {"quality": 95}),
    }
    undone = [
        "FLIP_LEFT_RIGHT",
        "ROTATE_180",
        "FLIP_TOP_BOTTOM",
        "TRANSPOSE",
        "ROTATE_90",
        "TRANSVERSE",
        "ROTATE_270",
    ]
    for number, turn in enumerate(undone, 2):
        exif = Image.Exif()
        exif[0x0112] = number
        for suffix in ("png", "tif"):
            forms[f"turn {number}.{suffix}"] = (
                picture.transpose(Image.Transpose[turn]),
                {"exif": exif},
            )
    images.mkdir()
    for name, (image, options) in forms.items():
        image.save(images / name, **options)
    for junk in (".DS_Store", "._plain.jpg", "Thumbs.db", "plain.NEF"):
        (images / junk).write_text("junk")
    assert run("inspect", images, "-o", tmp_path) == 0
    cracks = {row["image"]: row for row in rows(tmp_path / "cracks.csv")}
    assert set(cracks) == set(forms)
    for column, share in (
        ("score", 0.15),
        ("x", 0.02),
        ("y", 0.02),
        ("length_px", 0.03),
        ("mean_width_px", 0.08),
    ):
        expected = pytest.approx(float(cracks["plain.png"][column]), rel=share)
        assert [name for name, row in cracks.items() if float(row[column]) != expected] == []


def test_what_lies_under_transparency_is_not_seen(tmp_path):
    hidden = np.dstack([cracked(2), 255 * (cracked(2) == sound(2)).all(2)]).astype(np.uint8)
    found = score(builtin_detector(), [save(tmp_path / "a.png", hidden)])
    assert found.values[0] < builtin_detector().threshold


def test_files_that_hold_more_or_less_than_a_photograph_are_named(tmp_path):
    picture = Image.fromarray(sound(1))
    picture.save(tmp_path / "pages.tif", save_all=True, append_images=[picture])
    picture.save(tmp_path / "preview.tif", save_all=True, append_images=[picture.reduce(4)])
    picture.save(tmp_path / "raw.dng", "TIFF")
    for number, shape in enumerate([(1, 1), (3, 900), (900, 2), (40, 40)]):
        save(
            tmp_path / f"{number}.png", cracked(1).repeat(4, 0).repeat(4, 1)[: shape[0], : shape[1]]
        )
    assert run("inspect", tmp_path, "-o", tmp_path / "out") == 3
    assert [row["image"] for row in rows(tmp_path / "out" / "skipped.csv")] == [
        "pages.tif",
        "raw.dng",
    ]
    verdicts = [row["verdict"] for row in rows(tmp_path / "out" / "images.csv")]
    assert verdicts[:3] == ["cannot assess"] * 3 and verdicts[-1] == "none found"


@pytest.fixture
def server():
    release = threading.Event()

    class Handler(http.server.SimpleHTTPRequestHandler):
        def do_GET(self):
            release.wait() if "silent" in self.path else super().do_GET()

    handler = functools.partial(Handler, directory=folder("test").root)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as running:
        threading.Thread(target=running.serve_forever).start()
        yield f"http://127.0.0.1:{running.server_port}"
        release.set()
        running.shutdown()


def test_web_addresses_in_a_table(server, monkeypatch):
    monkeypatch.setattr(sources, "SILENCE_SECONDS", 0.3)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    image = StringVariable("image")
    image.attributes.update(type="image", origin=server)
    names = ["cracked/0.png", f"{server}/uncracked/0.png", "gone.png", "silent.png"]
    data = Table.from_list(Domain([], None, [image]), [[name] for name in names])
    found = score(builtin_detector(), locations.image_paths(data))
    local = [folder("test").root / kind / "0.png" for kind in ("cracked", "uncracked")]
    assert np.array_equal(found.values[:2], score(builtin_detector(), local).values)
    assert ["404" in found.skipped[0].reason, "timed out" in found.skipped[1].reason] == [
        True,
        True,
    ]


class TestSpreadsheets(CrackWidgetTest):
    def through_the_file_widget(self, heading, no, yes, last=None, name="list.csv"):
        root = write_folder(scratch(), 12, 12, 60, names=("a", "b"))
        lines = [f"{d}\\{n}.png,{label}" for d, label in (("a", no), ("b", yes)) for n in range(12)]
        lines[-1] = f"b/11.png,{last or yes}"
        (root / "list.csv").write_text("\n".join([f"File,{heading}", *lines]))
        pandas.read_csv(root / "list.csv").to_excel(root / "list.xlsx", index=False)
        text = (ROOT / "tutorials" / "1-find-cracks-at-once.ows").read_text()
        text = re.sub(r'<properties node_id="0".*', "", text)
        text = re.sub(r"[\w.]+OWCrackImages", "Orange.widgets.data.owfile.OWFile", text)
        workflow = Workflow(text)
        self.addCleanup(workflow.close)
        source = workflow["Crack Images"]
        source.add_path(str(root / name))
        source.load_data()
        assert workflow.run().errors() == {}
        return workflow["Crack Detector"]

    def test_a_spreadsheet_of_paths_and_labels(self):
        for words in (
            ("State", "No crack", "Crack"),
            ("Cracked?", "No", "Yes"),
            ("has_crack", "0", "1"),
            ("crack free", "TRUE", "FALSE"),
            ("crack", "0", "1", None, "list.xlsx"),
            ("Is cracked", "FALSE", "TRUE", None, "list.xlsx"),
        ):
            results = self.through_the_file_widget(*words).detection.results()
            assert results.actual.tolist() == results.predicted[0].tolist() == [1] * 12 + [0] * 12

    def test_an_odd_label_in_a_spreadsheet_does_not_make_all_images_sound(self):
        widget = self.through_the_file_widget("State", "No crack", "Crack", "unsure")
        assert "'unsure'" in messages(widget.Information)
        with pytest.raises(UnclearLabels):
            FCDDLearner().train(widget.data)
