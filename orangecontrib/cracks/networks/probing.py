"""Choosing a device by trying it: one that is present may still not work with this torch."""

import copy
import functools
import logging
from collections.abc import Callable
from typing import TypeVar

import torch
from torch import nn

from ..environment import DEVICE_VARIABLE, chosen_device
from ..errors import CrackError, DeviceFailed
from .devices import FAST_CPU, PLAIN_CPU, Device, running_on
from .speedups import made_fast

TOLERANCE = 0.05  # the error allowed, as a share of a result's norm; bf16's stays under 0.01
T = TypeVar("T")

log = logging.getLogger(__name__)


def has_bf16() -> bool:
    """Whether the CPU has bf16 instructions. Without them bf16 is slower than fp32."""
    if hasattr(torch.cpu, "get_capabilities"):
        return bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return getattr(torch.cpu, "_is_avx512_bf16_supported", bool)()  # older torch has only this


def candidates() -> tuple[Device, ...]:
    """The devices that are present and allowed, the fastest first."""
    processor = (FAST_CPU, PLAIN_CPU) if has_bf16() else (PLAIN_CPU,)
    chosen = chosen_device()
    choices = {"cpu": processor, "cpu-fp32": (PLAIN_CPU,)}
    if chosen in choices:  # return early, so that no GPU driver is started
        return choices[chosen]
    cards = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available()}
    present = [name for name, is_there in cards.items() if is_there]
    if not chosen:
        return (*map(Device, present), *processor)
    if chosen not in present:
        names = ", ".join([*present, *choices])
        raise CrackError(f"{DEVICE_VARIABLE} is '{chosen}', but this computer has: {names}.")
    return (Device(chosen),)


@torch.inference_mode(False)  # which also turns gradients on, whatever the caller has set
def _exercise(layers: nn.Module, images: torch.Tensor, device: Device) -> list[torch.Tensor]:
    """Run `layers` on `device`: return their output when frozen, and a gradient when trained."""
    frozen = made_fast(copy.deepcopy(layers).requires_grad_(False), device)
    trained = copy.deepcopy(layers).to(device.name)
    images = images.to(device.name, device.precision, memory_format=torch.channels_last)
    with device.autocast():
        output = trained(images)
    (gradient,) = torch.autograd.grad(output.float().square().sum(), next(trained.parameters()))
    return [result.float().cpu() for result in (frozen(images), gradient)]


@functools.cache
def _fault(device: Device) -> str | None:
    """Why the device cannot be used, or None if a small test network gives the right results."""
    if device == PLAIN_CPU:
        return None
    if device.name == "cuda":
        torch.backends.cudnn.deterministic = True  # or a seed would not repeat a run
    generator = torch.Generator().manual_seed(0)
    layers = nn.Sequential(nn.Conv2d(3, 32, 3, padding=1), nn.GELU(), nn.Conv2d(32, 32, 1))
    for parameter in layers.parameters():
        nn.init.uniform_(parameter, -0.2, 0.2, generator)
    images = torch.rand(2, 3, 32, 32, generator=generator)
    try:
        with running_on(device):
            found = _exercise(layers, images, device)
    except DeviceFailed as error:
        return str(error)
    pairs = zip(found, _exercise(layers, images, PLAIN_CPU), strict=True)
    if all((ours - right).norm() <= TOLERANCE * right.norm() for ours, right in pairs):
        return None
    return f"PyTorch gives wrong results on {device}."


@functools.cache
def _pass_over(device: Device, cause: str) -> None:
    """Log that a device is skipped. The cache keeps the same warning from being repeated."""
    log.warning("Using a slower device than %s. %s", device, cause)


def first_working(make: Callable[[Device], T]) -> T:
    """Return `make(device)` for the fastest device on which it does not raise `DeviceFailed`."""

    def attempt(device: Device) -> T:
        if fault := _fault(device):
            raise DeviceFailed(fault)
        return make(device)

    *faster, last = candidates()
    for device in faster:
        try:
            return attempt(device)
        except DeviceFailed as error:
            _pass_over(device, str(error))
    return attempt(last)


def best_device() -> Device:
    """The fastest device that works."""
    return first_working(lambda device: device)
