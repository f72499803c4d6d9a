"""Computers and files that let the user down."""

import errno
import functools
import importlib
import json
import os
import re
import resource
import struct
import subprocess
import sys
import tempfile
import zlib
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest
import safetensors.numpy
from hypothesis import given
from hypothesis import strategies as st

from orangecontrib.cracks.adapters.folders import folder_table
from orangecontrib.cracks.detection import model_file
from orangecontrib.cracks.detection.builtin import builtin_detector
from orangecontrib.cracks.detection.scoring import score
from orangecontrib.cracks.errors import CrackError, DeviceFailed
from orangecontrib.cracks.imaging.folders import find_images
from orangecontrib.cracks.widgets.owcrackmeasure import OWCrackMeasure

from .canvas import CrackWidgetTest, messages, table
from .support import ROOT, folder, run, save, scratch, sound, write_folder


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
    out = tmp_path / "file" / "out"
    with patch("orangecontrib.cracks.execution.runner.Source") as opened:
        assert run("inspect", folder("test").root, "-o", out) == 1
    opened.assert_not_called()
    said = capsys.readouterr().err
    assert said == f"orange-cracks: Nothing can be written in {out}: Not a directory.\n"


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
    except CrackError as error:
        assert not isinstance(error, DeviceFailed)  # the file is to blame, not the computer


class TestWidgets(CrackWidgetTest):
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
        assert job.done() and doomed.survey is None
