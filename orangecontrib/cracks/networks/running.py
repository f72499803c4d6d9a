"""Running a frozen network on the best device there is."""

import hashlib
import os
import threading
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from torch import nn

from ..errors import CrackError
from ..progress import Progress, Step, silent
from .catalog import Backbone
from .jobs import DEVICE_VARIABLE
from .loading import load_module

NETWORKS_KEPT = 3
SHARED_BYTES = 2e9
_shared: ContextVar[dict[Any, torch.Tensor] | None] = ContextVar("features", default=None)


@contextmanager
def sharing_features(store: dict[Any, torch.Tensor] | None) -> Iterator[None]:
    """For experiments that meet the same tiles again: their features stay in `store`."""
    token = _shared.set(store)
    try:
        yield
    finally:
        _shared.reset(token)


@dataclass(frozen=True)
class Device:
    name: str
    precision: torch.dtype = torch.float32

    @property
    def batch(self) -> int:
        """One image's activations stay in a processor's cache; a batch's do not."""
        return 1 if self.name == "cpu" else 32

    def __str__(self) -> str:
        return self.name + (" (bf16)" if self.precision == torch.bfloat16 else "")


def best_device() -> Device:
    present = {
        "cuda": torch.cuda.is_available(),
        "mps": torch.backends.mps.is_available(),
        "cpu": True,
        "cpu-fp32": True,
    }
    name = os.environ.get(DEVICE_VARIABLE) or next(n for n, there in present.items() if there)
    if not present.get(name):
        choices = ", ".join(n for n, there in present.items() if there)
        raise CrackError(f"{DEVICE_VARIABLE} is '{name}', but this computer has: {choices}.")
    if name == "cuda":
        torch.backends.cudnn.deterministic = True  # or a seed would not repeat a run
    # Without these instructions bf16 is emulated, and slower than fp32.
    if name == "cpu" and torch.cpu._is_avx512_bf16_supported():
        return Device("cpu", torch.bfloat16)
    return Device(name.removesuffix("-fp32"))


def _fold_batch_norms(network: nn.Module) -> None:
    """In our torchvision networks a batch norm is listed right after its convolution."""
    for parent in list(network.modules()):
        for (first, conv), (second, norm) in pairwise(list(parent.named_children())):
            if isinstance(conv, nn.Conv2d) and isinstance(norm, nn.BatchNorm2d):
                setattr(parent, first, nn.utils.fuse_conv_bn_eval(conv, norm))
                setattr(parent, second, nn.Identity())


class _PackedConvolution(nn.Module):
    """Lays its weights out for oneDNN once; nn.Conv2d does so again for every image."""

    def __init__(self, conv: nn.Conv2d) -> None:
        super().__init__()
        self._weight, self._bias = conv.weight.data, conv.bias
        self._geometry = conv.padding, conv.stride, conv.dilation, conv.groups

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        kernels, weight = torch.ops.mkldnn, self._weight
        if not weight.is_mkldnn:
            weight = kernels._reorder_convolution_weight(weight, *self._geometry, x.shape)
            self._weight = weight
        return kernels._convolution_pointwise(
            x, weight, self._bias, *self._geometry, "none", [], ""
        )


def _pack_convolutions(network: nn.Module) -> None:
    for parent in list(network.modules()):
        for name, child in list(parent.named_children()):
            if isinstance(child, nn.Conv2d):
                setattr(parent, name, _PackedConvolution(child))


def made_fast(module: Any, device: Device, plain: bool = True) -> Any:
    """Only a `plain` network, of torch's own layers, can be folded and packed."""
    if plain:
        _fold_batch_norms(module)
    module = module.to(device.name, device.precision, memory_format=torch.channels_last)
    if plain and device.precision == torch.bfloat16:
        _pack_convolutions(module)
    return module


class FrozenNetwork:
    """The one path from pixels to features."""

    def __init__(self, backbone: Backbone, device: Device, progress: Progress = silent) -> None:
        self.device, self._identity = device, backbone.identity
        plain = backbone.architecture.startswith("torchvision/")
        self.module = made_fast(load_module(backbone, progress), device, plain)
        self._mean, self._std = (
            torch.tensor(values, device=device.name) * 255
            for values in (backbone.mean, backbone.std)
        )

    def normalised(self, images: np.ndarray) -> torch.Tensor:
        pixels = torch.tensor(images, device=self.device.name).contiguous().float()
        rows, width = pixels.flatten(2), images.shape[2]  # whole rows vectorise; threes do not
        rows.sub_(self._mean.repeat(width)).div_(self._std.repeat(width))
        return pixels.to(self.device.precision).permute(0, 3, 1, 2)

    @torch.no_grad()
    def __call__(self, images: np.ndarray) -> torch.Tensor:
        """Features as (image, channel, …) for 8-bit pixels as (image, row, column, colour)."""
        shared = _shared.get()
        if shared is None:
            return self.module(self.normalised(images))
        key = hashlib.sha1(images.tobytes()).digest(), self._identity
        if (features := shared.get(key)) is None:
            features = self.module(self.normalised(images))
            if len(shared) * features.nbytes < SHARED_BYTES:
                shared[key] = features
        return features.clone()


_kept: OrderedDict[tuple[str, Device], FrozenNetwork] = OrderedDict()
_keeping = threading.Lock()


def frozen_network(backbone: Backbone, progress: Progress = silent) -> FrozenNetwork:
    """The network, shared between the widgets that ask for it."""
    key = (backbone.identity, best_device())
    while not _keeping.acquire(timeout=0.1):  # another widget may be downloading
        progress(Step(0, f"Waiting for {backbone.title}"))
    try:
        if key not in _kept:
            progress(Step(0, f"Loading {backbone.title}"))
            _kept[key] = FrozenNetwork(backbone, key[1], progress)
            if len(_kept) > NETWORKS_KEPT:
                _kept.popitem(last=False)
        _kept.move_to_end(key)
        return _kept[key]
    finally:
        _keeping.release()
