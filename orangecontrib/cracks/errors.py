"""Errors whose text is written for the user."""

import re
from traceback import walk_tb


class CrackError(ValueError):
    """A problem that the user can put right, with a message written for them.

    It is a ValueError because Orange's Predictions widget catches only those.
    """


class UnreadableImage(CrackError):
    """One file cannot be used; the rest of the job goes on."""


class WeightsUnavailable(CrackError):
    """Pretrained weights are missing, damaged or meant for another network."""


class DeviceFailed(CrackError):
    """PyTorch cannot run a network on a device. The model itself may be fine."""


def explained(error: BaseException) -> str | None:
    """A message for the user if their input or computer caused `error`; None if it is a bug."""
    if isinstance(error, CrackError):
        return str(error)
    if isinstance(error, MemoryError) or (
        isinstance(error, RuntimeError) and re.search("(allocate|enough|out of) memory", str(error))
    ):
        return "There is not enough memory. Close other programs, or use fewer or smaller images."
    modules = [frame.f_globals.get("__name__") for frame, _ in walk_tb(error.__traceback__)]
    if isinstance(error, ImportError | OSError) and (
        {"torch", "torchvision"} & {*modules, getattr(error, "name", None)}
    ):
        return f"PyTorch could not be loaded ({error}). Install torch and torchvision again."
    if isinstance(error, OSError):
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error}."
    return None
