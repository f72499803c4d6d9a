"""A device that networks run on, its precision, and what to say when it fails."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import torch

from ..environment import DEVICE_VARIABLE
from ..errors import DeviceFailed, explained


@dataclass(frozen=True)
class Device:
    """A torch device ("cpu", "cuda" or "mps") and the precision that networks run in on it."""

    name: str
    precision: torch.dtype = torch.float32

    @property
    def batch(self) -> int:
        """The number of images to run at once.

        A CPU takes one, because one image's activations fit in its cache and a batch's do not.
        """
        return 1 if self.name == "cpu" else 32

    def autocast(self) -> torch.autocast:
        """A context in which layers that are being trained compute in this device's precision."""
        halved = self.precision == torch.bfloat16
        return torch.autocast(self.name if halved else "cpu", torch.bfloat16, halved)

    def __str__(self) -> str:
        return self.name + (" (bf16)" if self.precision == torch.bfloat16 else "")


PLAIN_CPU, FAST_CPU = Device("cpu"), Device("cpu", torch.bfloat16)


@contextmanager
def running_on(device: Device) -> Iterator[None]:
    """Turns what torch raises in the block into `DeviceFailed`."""
    try:
        yield
    # The last three are how torch says that an operator or a backend is not in this build.
    except (RuntimeError, AssertionError, AttributeError, TypeError) as error:
        cause = str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
        advice = "" if device == PLAIN_CPU else f" Set {DEVICE_VARIABLE}=cpu-fp32 to do without it."
        raise DeviceFailed(
            explained(error) or f"PyTorch failed on {device}: {cause}.{advice}"
        ) from error
