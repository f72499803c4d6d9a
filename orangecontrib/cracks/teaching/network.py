"""A detector's backbone, head and mask decoder as one network that can be trained."""

import hashlib
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import safetensors.numpy
import torch
from torch import nn
from torch.nn.functional import conv2d

from ..detection.decoder import stages
from ..detection.detector import Detector
from ..detection.heads import restored, stored
from ..detection.outlining import decoder_of
from ..networks.devices import Device
from ..networks.loading import load_module


class Output(NamedTuple):
    """What a network gives for a batch. A cell is 16 pixels a side."""

    cells: torch.Tensor  # logits as (image, map, row, column), of any crack and of a wide one
    pixels: torch.Tensor  # logits as (image, row, column)


def _fold(conv: Any, norm: Any) -> None:
    """A folded batch norm is far faster to train."""

    def forward(x: torch.Tensor) -> torch.Tensor:
        scale = norm.weight * (norm.running_var + norm.eps).rsqrt()
        weight, bias = conv.weight * scale.view(-1, 1, 1, 1), norm.bias - norm.running_mean * scale
        return conv2d(x, weight, bias, conv.stride, conv.padding)

    conv.forward, norm.forward = forward, lambda x: x


def _halved(module: nn.Module) -> dict[str, np.ndarray]:
    """The module's tensors with convolution weights as float16. The few others keep float32."""
    state = module.state_dict().items()
    return {k: (v.half() if v.ndim == 4 else v).cpu().contiguous().numpy().copy() for k, v in state}


def fold_norms(resnet: nn.Module) -> None:
    """Freeze the statistics of a ResNet's batch norms, and fold each into its convolution."""
    layers = [m for m in resnet.modules() if isinstance(m, nn.Conv2d | nn.BatchNorm2d)]
    for conv, norm in zip(layers[::2], layers[1::2], strict=True):
        _fold(conv, norm)


class Network(nn.Module):
    """The layers of `start`, which must have a mask decoder. Its batch norms stay frozen."""

    def __init__(self, start: Detector, device: Device) -> None:
        super().__init__()
        self.start, self.device = start, device
        self.resnet: Any = load_module(start.backbone).whole
        self.head, self.decoder = restored(start.head)[:-1], decoder_of(start)
        fold_norms(self.resnet)
        self.requires_grad_(True).to(device.name, memory_format=torch.channels_last)  # type: ignore[call-overload]

    def forward(self, images: torch.Tensor) -> Output:
        """The `Output` for RGB values of 0 to 255 as (image, row, column, colour)."""
        backbone, device = self.start.backbone, self.device
        mean, std = torch.tensor([backbone.mean, backbone.std], device=device.name) * 255
        pixels = ((images - mean) / std).permute(0, 3, 1, 2)
        with device.autocast():
            *finer, features = stages(self.resnet, pixels)
            cells, mask = self.head(features), self.decoder(pixels, *finer, features)
        return Output(cells.float(), mask.float())

    def detector(self) -> Detector:
        """`start` with this network's weights."""
        tensors = _halved(self.resnet)
        checksum = hashlib.sha256(safetensors.numpy.save(tensors)).hexdigest()
        return replace(
            self.start,
            backbone=replace(self.start.backbone, checksum=checksum, tensors=tensors),
            head=stored(nn.Sequential(*self.head, nn.Softplus())),
            decoder=_halved(self.decoder),
        )
