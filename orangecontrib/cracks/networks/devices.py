"""Which device networks run on, and at what precision."""

import os
from dataclasses import dataclass

import torch

from ..errors import CrackError
from .jobs import DEVICE_VARIABLE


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
