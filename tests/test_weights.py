import socket
from dataclasses import replace

import numpy as np
import pytest
import torch
import torchvision

from orangecontrib.cracks.errors import WeightsUnavailable
from orangecontrib.cracks.networks import weights
from orangecontrib.cracks.networks.catalog import BACKBONES, WEIGHTS
from orangecontrib.cracks.networks.devices import Device
from orangecontrib.cracks.networks.frozen import FrozenNetwork
from orangecontrib.cracks.networks.loading import load_module

from .support import cracked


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
