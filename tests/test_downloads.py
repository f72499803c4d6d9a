import errno
import hashlib
import threading
import time
from collections import OrderedDict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import safetensors.numpy
from huggingface_hub import constants, file_download

from orangecontrib.cracks.detection.builtin import builtin_detector
from orangecontrib.cracks.errors import WeightsUnavailable, explained
from orangecontrib.cracks.networks import downloading, frozen, weights
from orangecontrib.cracks.networks.catalog import BACKBONES, hub_weights

from .hub import CUT, PAGE, serving, starts

CONTENT = safetensors.numpy.save({"x": np.arange(255_000, dtype=np.float32)})
ROW = hub_weights("tiny", "Tiny", 1, hashlib.sha256(CONTENT).hexdigest())
CUSTOM = hub_weights("custom", "Custom")


class Cancelled(Exception):
    pass


def cancel_if(condition):
    def progress(step):
        if condition(step):
            raise Cancelled

    return progress


def kept():
    return {p.name: size for p in weights.download_folder().iterdir() if (size := p.stat().st_size)}


@pytest.fixture
def hub(tmp_path, monkeypatch):
    monkeypatch.setattr(downloading, "PAUSES", (0, 0, 0))
    monkeypatch.setattr(file_download, "time", SimpleNamespace(sleep=lambda _: None))
    with serving(CONTENT, tmp_path / "data") as server:
        yield server


def test_a_download_shows_its_size_and_happens_once(hub, capfd):
    steps = []
    assert weights.fetch(ROW, progress=steps.append).read_bytes() == CONTENT
    assert (steps[-1].fraction, steps[-1].message) == (1, "Downloading Tiny weights: 1 of 1 MB")
    assert weights.fetch(ROW).read_bytes() == CONTENT
    assert [path for _, path, _ in hub.requests] == ["/timm/tiny/resolve/main/model.safetensors"]
    assert [path.name for path in weights.download_folder().iterdir()] == ["tiny.safetensors"]
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("row", [ROW, CUSTOM], ids=["listed", "custom"])
@pytest.mark.parametrize("status", [429, 503])
def test_a_busy_server_is_asked_again(hub, row, status):
    hub.faults = [status]
    assert weights.fetch(row).read_bytes() == CONTENT


def test_a_broken_connection_carries_on_from_another_host_too(hub):
    hub.faults = ["cut", "cut"]
    row = replace(ROW, url=f"{hub.url}/models/tiny.pth", file_name="tiny.pth")
    assert weights.fetch(row).read_bytes() == CONTENT
    assert starts(hub) == pytest.approx([0, CUT, 2 * CUT], rel=0.25)
    assert {path for _, path, _ in hub.requests} == {"/models/tiny.pth"}


def test_a_stalled_download_is_cancelled_at_once_and_carries_on_later(hub, monkeypatch):
    hub.faults = ["stall"]
    monkeypatch.setattr(constants, "HF_HUB_DOWNLOAD_TIMEOUT", 3600)
    with pytest.raises(Cancelled):
        weights.fetch(ROW, progress=cancel_if(lambda step: step.fraction > 0.25))
    assert weights.find(ROW) is None and len(hub.requests) == 1
    assert weights.fetch(ROW).read_bytes() == CONTENT
    assert starts(hub) == pytest.approx([0, CUT], rel=0.25)


def test_a_long_rest_can_be_cancelled(hub):
    hub.faults, hub.rest = [429], 3600
    with pytest.raises(Cancelled):
        weights.fetch(ROW, progress=cancel_if(lambda _: hub.requests))
    assert len(hub.requests) == 1


@pytest.mark.parametrize(
    ("left", "fault"),
    [(b"wrong", None), (CONTENT, None), (CONTENT + b"?", None), (CONTENT[:99], "no ranges")],
    ids=["wrong", "whole", "too long", "no ranges"],
)
def test_whatever_an_earlier_download_left(hub, left, fault):
    weights.download_folder().mkdir(parents=True)
    (weights.download_folder() / ".tiny.safetensors.partial").write_bytes(left)
    hub.always = fault
    assert weights.fetch(ROW).read_bytes() == CONTENT
    assert starts(hub)[0] == len(left) and kept() == {"tiny.safetensors": len(CONTENT)}


@pytest.mark.parametrize(
    ("row", "fault", "cause"),
    [
        (ROW, 403, "answered 403"),
        (ROW, 500, "answered 500"),
        (ROW, "changed", "not the published"),
        (CUSTOM, 404, "answered 404"),
        (CUSTOM, "changed", "not the published"),
        (CUSTOM, "page", "not the published"),
    ],
)
def test_a_failed_download_says_what_to_do_and_keeps_nothing(hub, row, fault, cause):
    hub.always = fault
    with pytest.raises(WeightsUnavailable, match=f"{cause}.* as {row.file_name}.*--weights"):
        weights.fetch(row)
    assert not weights.download_folder().exists() or kept() == {}


def test_a_full_disk_is_not_blamed_on_the_server(hub, monkeypatch):
    def full(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(file_download, "http_get", full)
    with pytest.raises(OSError) as caught:
        weights.fetch(ROW)
    assert explained(caught.value).endswith("tiny.safetensors: No space left on device.")


def test_an_error_page_that_was_kept_as_weights_is_replaced(hub):
    weights.download_folder().mkdir(parents=True)
    (weights.download_folder() / CUSTOM.file_name).write_bytes(PAGE)
    assert weights.fetch(CUSTOM).read_bytes() == CONTENT


@pytest.mark.parametrize("row", [ROW, CUSTOM], ids=["listed", "custom"])
def test_what_version_0_2_downloaded_is_still_found(hub, tmp_path, row):
    path = tmp_path / "data" / "weights" / f"{row.name}.safetensors"
    path.parent.mkdir(parents=True)
    path.write_bytes(CONTENT)
    assert (weights.fetch(row), hub.requests) == (path, [])


def test_no_token_and_no_usage_data_are_sent(hub, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "hf_madeup")
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", False)
    monkeypatch.setattr(constants, "ENDPOINT", hub.url)
    weights.fetch(CUSTOM)
    assert [method for method, _, _ in hub.requests] == ["HEAD", "GET"]
    sent = "".join(str(headers) for _, _, headers in hub.requests).lower()
    assert not [word for word in ("madeup", "authorization", "torch", "agent/") if word in sent]


def test_a_download_holds_up_no_other_network(hub, monkeypatch):
    monkeypatch.setattr(frozen, "_kept", OrderedDict())
    hub.faults, stop = ["stall"], threading.Event()
    with ThreadPoolExecutor() as pool:
        slow = pool.submit(
            frozen.frozen_network, BACKBONES["resnet34"], cancel_if(lambda _: stop.is_set())
        )
        try:
            while not hub.requests and not slow.done():
                time.sleep(0.01)
            never_waiting = cancel_if(lambda step: step.message.startswith("Waiting"))
            frozen.frozen_network(builtin_detector().backbone, never_waiting)
        finally:
            stop.set()
        assert isinstance(slow.exception(), Cancelled)


def test_two_jobs_share_one_download(hub):
    hub.faults = ["stall"]
    with ThreadPoolExecutor() as pool:
        first = pool.submit(weights.fetch, ROW)
        while not hub.requests and not first.done():
            time.sleep(0.01)
        assert weights.fetch(ROW, progress=lambda _: hub.released.set()) == first.result()
    assert (first.result().read_bytes() == CONTENT, starts(hub)) == (True, [0])


def test_a_shared_folder_serves_offline(hub, tmp_path, monkeypatch):
    path = weights.fetch(ROW, tmp_path / "shared")
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    with pytest.raises(WeightsUnavailable, match="switched off"):
        weights.fetch(ROW)
    weights.use_shared_folder(tmp_path / "shared")
    assert weights.fetch(ROW) == path
    path.write_bytes(b"damaged")
    with pytest.raises(WeightsUnavailable, match="damaged"):
        weights.fetch(ROW)
    assert path.read_bytes() == b"damaged"
