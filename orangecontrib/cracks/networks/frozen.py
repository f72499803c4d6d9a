"""Frozen networks, whose weights are not trained. Each is loaded once and shared."""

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
from . import weights
from .catalog import Backbone
from .devices import PLAIN_CPU, Device, running_on
from .loading import load_module
from .probing import candidates, first_working
from .speedups import made_fast

NETWORKS_KEPT = 3
SHARED_BYTES = 2e9
_shared: ContextVar[dict[Any, torch.Tensor] | None] = ContextVar("features", default=None)


@contextmanager
def sharing_features(store: dict[Any, torch.Tensor] | None) -> Iterator[None]:
    """Within the block, cache frozen networks' features in `store`; None turns caching off.

    This speeds up experiments that run the same tiles many times.
    """
    token = _shared.set(store)
    try:
        yield
    finally:
        _shared.reset(token)


class FrozenNetwork:
    """A backbone with fixed weights on one device. Call it to turn pixels into features."""

    def __init__(self, backbone: Backbone, device: Device, progress: Progress = silent) -> None:
        self.device, self._identity = device, backbone.identity
        plain = backbone.architecture.startswith("torchvision/")
        module = load_module(backbone, progress)
        with running_on(device):
            self.module = made_fast(module, device, plain)
            self._mean, self._std = (
                torch.tensor(values, device=device.name) * 255
                for values in (backbone.mean, backbone.std)
            )

    def normalised(self, images: np.ndarray) -> torch.Tensor:
        """The network's input, (image, colour, row, column), on its device and in its precision.

        `images` holds 8-bit pixels as (image, row, column, colour).
        """
        pixels = torch.tensor(images, device=self.device.name).contiguous().float()
        # Arithmetic on whole rows is vectorised; on an axis of three colours it is not.
        rows, width = pixels.flatten(2), images.shape[2]
        rows.sub_(self._mean.repeat(width)).div_(self._std.repeat(width))
        return pixels.to(self.device.precision).permute(0, 3, 1, 2)

    @torch.no_grad()
    def _features(self, images: np.ndarray) -> torch.Tensor:
        with running_on(self.device):
            return self.module(self.normalised(images))

    def try_out(self, side: int) -> None:
        """Run one batch of blank images, `side` pixels square, to test the device.

        Raises `DeviceFailed` if the device lacks an operator or memory, or gives NaN or infinity.
        """
        with running_on(self.device):
            features = self._features(np.zeros((self.device.batch, side, side, 3), np.uint8))
            if not features.isfinite().all():
                raise RuntimeError("its results are not numbers")

    def __call__(self, images: np.ndarray) -> torch.Tensor:
        """Features as (image, channel, …) for 8-bit pixels as (image, row, column, colour)."""
        shared = _shared.get()
        if shared is None:
            return self._features(images)
        key = hashlib.sha1(images.tobytes()).digest(), self._identity
        if (features := shared.get(key)) is None:
            features = self._features(images)
            if len(shared) * features.nbytes < SHARED_BYTES:
                shared[key] = features
        return features.clone()


_kept: OrderedDict[tuple[str, tuple[Device, ...]], FrozenNetwork] = OrderedDict()
_kept_lock = threading.Lock()


def frozen_network(
    backbone: Backbone, progress: Progress = silent, side: int = 256
) -> FrozenNetwork:
    """The backbone's network on the fastest device that can run images `side` pixels square.

    The last few networks stay loaded, and are shared between widgets.
    """

    def load(device: Device) -> FrozenNetwork:
        network = FrozenNetwork(backbone, device, progress)
        if device != PLAIN_CPU:
            network.try_out(side)
        return network

    key = (backbone.identity, candidates())
    if key not in _kept and backbone.tensors is None:
        weights.file_of(backbone, progress)  # outside the lock, so a download blocks no other job
    while not _kept_lock.acquire(timeout=0.1):
        progress(Step(0, f"Waiting for {backbone.title}"))
    try:
        if key not in _kept:
            progress(Step(0, f"Loading {backbone.title}"))
            _kept[key] = first_working(load)
            if len(_kept) > NETWORKS_KEPT:
                _kept.popitem(last=False)
        _kept.move_to_end(key)
        return _kept[key]
    finally:
        _kept_lock.release()
