import hashlib
import http.server
import socket
import threading
from dataclasses import replace

import numpy as np
import pytest
import torch
import torchvision

from orangecontrib.cracks.errors import WeightsUnavailable
from orangecontrib.cracks.networks import weights
from orangecontrib.cracks.networks.catalog import BACKBONES, WEIGHTS, hub_weights
from orangecontrib.cracks.networks.devices import Device
from orangecontrib.cracks.networks.loading import load_module
from orangecontrib.cracks.networks.running import FrozenNetwork

from .support import cracked

CONTENT = bytes(range(256)) * 4000
ROW = hub_weights("tiny", "Tiny", 1, hashlib.sha256(CONTENT).hexdigest())


@pytest.fixture
def hub(tmp_path, monkeypatch):
    class Handler(http.server.BaseHTTPRequestHandler):
        status, body = 200, CONTENT

        def do_GET(self):
            self.send_response(self.status)
            self.send_header("Content-Length", str(len(CONTENT)))
            self.end_headers()
            self.wfile.write(self.body)

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("ORANGE_CRACKS_DATA", str(tmp_path / "data"))
        yield Handler
        server.shutdown()


def test_a_download_shows_its_size_and_happens_once(hub):
    steps = []
    assert weights.fetch(ROW, progress=steps.append).read_bytes() == CONTENT
    assert (steps[-1].fraction, steps[-1].message) == (1, "Downloading Tiny weights: 1 of 1 MB")
    hub.status = 500
    assert weights.fetch(ROW).read_bytes() == CONTENT


@pytest.mark.parametrize(
    ("status", "body", "cause"),
    [
        (403, CONTENT, "403"),
        (200, CONTENT[:5000], "broke"),
        (200, CONTENT[::-1], "not the published"),
    ],
    ids=["refused", "cut short", "changed"],
)
def test_a_failed_download_says_what_to_do_and_leaves_nothing(hub, status, body, cause):
    hub.status, hub.body = status, body
    with pytest.raises(WeightsUnavailable, match=f"{cause}.*weights fetch"):
        weights.fetch(ROW)
    assert not list(weights.download_folder().iterdir())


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


def test_another_networks_weights_are_refused():
    file = weights.fetch(WEIGHTS["resnet18.tv_in1k"])
    with pytest.raises(WeightsUnavailable, match="does not hold ResNet-34"):
        load_module(weights.with_file(BACKBONES["resnet34"], file))


def test_a_weights_file_runs_no_code(tmp_path):
    class Trap:
        def __reduce__(self):
            return open, (str(tmp_path / "ran"), "w")

    torch.save({"x": Trap()}, tmp_path / "a.pth")
    with pytest.raises(WeightsUnavailable, match="more than weights"):
        load_module(weights.with_file(BACKBONES["resnet18"], tmp_path / "a.pth"))
    assert not (tmp_path / "ran").exists()


def test_a_model_is_not_scored_with_other_weights():
    with pytest.raises(WeightsUnavailable, match="used before"):
        load_module(replace(BACKBONES["resnet18"], checksum="0" * 64))


def test_features_are_torchvisions_and_need_no_connection(monkeypatch):
    from safetensors.torch import load_file

    plain = torchvision.models.resnet18().eval()
    plain.load_state_dict(load_file(weights.fetch(WEIGHTS["resnet18.tv_in1k"])))
    backbone, image = BACKBONES["resnet18"], cracked(1)
    pixels = torch.tensor((image / 255 - backbone.mean) / backbone.std).float().permute(2, 0, 1)
    expected = torch.nn.Sequential(*list(plain.children())[:7])(pixels[None])
    monkeypatch.setattr(socket, "socket", None)
    found = FrozenNetwork(backbone, Device("cpu"))(image[None])
    np.testing.assert_allclose(found, expected.detach(), atol=1e-3)
