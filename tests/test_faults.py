"""Files as people bring them, and computers that let them down."""

import errno
import functools
import http.server
import importlib
import json
import os
import re
import resource
import struct
import subprocess
import sys
import tempfile
import threading
import zlib
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
from hypothesis import given
from hypothesis import strategies as st
from Orange.data import Domain, StringVariable, Table
from PIL import Image

from orangecontrib.cracks.adapters import locations
from orangecontrib.cracks.adapters.folders import folder_table
from orangecontrib.cracks.adapters.models import FCDDLearner
from orangecontrib.cracks.detection import model_file
from orangecontrib.cracks.detection.builtin import builtin_detector
from orangecontrib.cracks.detection.scoring import score
from orangecontrib.cracks.errors import CrackError
from orangecontrib.cracks.imaging import sources
from orangecontrib.cracks.imaging.folders import find_images
from orangecontrib.cracks.imaging.labels import UnclearLabels
from orangecontrib.cracks.widgets.owcrackmeasure import OWCrackMeasure

from .canvas import CrackWidgetTest, Workflow, messages, table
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


def test_a_huge_declared_size_is_refused_under_a_cap_on_memory(tmp_path):
    content = bytearray(save(tmp_path / "a.png", sound(1)).read_bytes())
    content[16:24] = struct.pack(">II", 14000, 12700)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    (tmp_path / "a.png").write_bytes(content)
    result = subprocess.run(
        [sys.executable, "-m", "orangecontrib.cracks", "inspect", tmp_path, "-o", tmp_path / "out"],
        preexec_fn=functools.partial(resource.setrlimit, resource.RLIMIT_DATA, (6 * 10**8,) * 2),
        capture_output=True,
        text=True,
    )
    assert (result.returncode, "175 megapixels" in result.stderr) == (3, True)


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


def test_a_full_disk_leaves_the_old_results(tmp_path, monkeypatch, capsys):
    assert run("detect", folder("test").root, "-o", tmp_path) == 0
    before = (tmp_path / "results.csv").read_bytes()

    def full(stream):
        stream.write("image,sco")
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("csv.writer", full)
    assert run("detect", folder("calibration").root, "-o", tmp_path) == 1
    assert f"{tmp_path / 'results.csv'}: No space left" in capsys.readouterr().err
    assert (tmp_path / "results.csv").read_bytes() == before


def test_an_output_that_cannot_be_written_fails_before_the_work(tmp_path, capsys):
    (tmp_path / "file").touch()
    assert run("inspect", folder("test").root, "-o", tmp_path / "file" / "out") == 1
    assert "file" in capsys.readouterr().err


@pytest.mark.parametrize("command", ["detect", "inspect", "cluster", "embed", "train"])
def test_a_read_only_folder_is_named_before_the_work(command, capsys):
    with tempfile.TemporaryDirectory() as name:
        root = write_folder(Path(name), 1, 1, 0)
        for module in ("detection", "exploration", "survey"):
            importlib.import_module(f"orangecontrib.cracks.commands.{module}")
        builtin_detector()
        root.chmod(0o555)
        user = os.geteuid()
        os.seteuid(user or 65534)  # root may write anywhere
        try:
            status = run(command, root, "-o", root / "out")
        finally:
            os.seteuid(user)
    assert status == 1
    assert re.search(f"written in {re.escape(name)}.*Permission denied", capsys.readouterr().err)


def test_torch_failing_to_load(tmp_path):
    (tmp_path / "torch.py").write_text("raise OSError('[WinError 1114] A DLL failed')")
    command = [sys.executable, "-m", "orangecontrib.cracks", "detect", folder("test").root]
    result = subprocess.run(
        [*command, "-o", "out", "--no-cache"], cwd=tmp_path, capture_output=True, text=True
    )
    assert result.stderr.startswith("orange-cracks: PyTorch could not be loaded ([WinError 1114]")


def test_memory_running_short(tmp_path, monkeypatch, capsys):
    import torch

    monkeypatch.setattr(
        "orangecontrib.cracks.detection.mapping.Mapper._run", lambda *_: torch.empty(2**58)
    )
    assert run("detect", folder("test").root, "-o", tmp_path, "--no-cache") == 1
    assert "not enough memory" in capsys.readouterr().err


ODD_VALUES = [None, -1, 0, 1e99, float("nan"), "", "os.system", [], [0], {}, [[]], True]


@given(st.data())
def test_a_model_file_with_odd_values_is_refused_or_works(data):
    tensors = safetensors.numpy.load_file(ROOT / "tests" / "stored" / "version-1.fcdd")
    holder = description = json.loads(tensors["description"].tobytes())
    key = data.draw(st.sampled_from(sorted(holder)))
    while isinstance(holder[key], dict | list) and holder[key] and data.draw(st.booleans()):
        holder = holder[key]
        key = data.draw(
            st.sampled_from(sorted(holder) if isinstance(holder, dict) else range(len(holder)))
        )
    holder[key] = data.draw(st.sampled_from(ODD_VALUES))
    tensors["description"] = np.frombuffer(json.dumps(description).encode(), np.uint8)
    del tensors["sha256"]
    tensors["sha256"] = np.frombuffer(model_file._digest(tensors), np.uint8)
    try:
        found = model_file.from_bytes(safetensors.numpy.save(tensors))
        assert np.isfinite(score(found, folder("test").paths[:1]).values).all()
    except CrackError:
        pass


class TestWidgets(CrackWidgetTest):
    def through_the_file_widget(self, heading, no, yes, last=None):
        root = write_folder(scratch(), 12, 12, 60, names=("a", "b"))
        lines = [f"{d}\\{n}.png,{label}" for d, label in (("a", no), ("b", yes)) for n in range(12)]
        lines[-1] = f"b/11.png,{last or yes}"
        (root / "list.csv").write_text("\n".join([f"File,{heading}", *lines]))
        text = (ROOT / "tutorials" / "1-find-cracks-at-once.ows").read_text()
        text = re.sub(r'<properties node_id="0".*', "", text)
        text = re.sub(r"[\w.]+OWCrackImages", "Orange.widgets.data.owfile.OWFile", text)
        workflow = Workflow(text)
        self.addCleanup(workflow.close)
        source = workflow["Crack Images"]
        source.add_path(str(root / "list.csv"))
        source.load_data()
        assert workflow.run().errors() == {}
        return workflow["Crack Detector"]

    def test_a_spreadsheet_of_paths_and_labels(self):
        for words in (
            ("State", "No crack", "Crack"),
            ("Cracked?", "No", "Yes"),
            ("has_crack", "0", "1"),
            ("crack free", "TRUE", "FALSE"),
        ):
            results = self.through_the_file_widget(*words).detection.results()
            assert results.actual.tolist() == results.predicted[0].tolist() == [1] * 12 + [0] * 12

    def test_an_odd_label_in_a_spreadsheet_does_not_make_all_images_sound(self):
        widget = self.through_the_file_widget("State", "No crack", "Crack", "unsure")
        assert "'unsure'" in messages(widget.Information)
        with pytest.raises(UnclearLabels):
            FCDDLearner().train(widget.data)

    def test_the_input_changes_or_the_widget_goes_in_the_middle_of_a_job(self):
        self.widget = self.create_widget(OWCrackMeasure)
        many = folder_table(find_images(write_folder(scratch(), 0, 40, 9000)))
        self.send_signal(self.widget.Inputs.data, many, wait=-1)
        self.give(data=table("test"))
        assert len(self.output("data")) == 12 and not messages(self.widget.Error)
        doomed = OWCrackMeasure()
        doomed.set_data(many)
        doomed.handleNewSignals()
        job = doomed.task.future
        doomed.onDeleteWidget()
        assert job.done() and doomed.inspection is None
