"""Frozen networks, loaded once and shared."""

import hashlib
import threading
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import numpy as np
import torch

from ..progress import Progress, Step, silent
from .catalog import Backbone
from .devices import Device, best_device
from .loading import load_module
from .speedups import made_fast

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
