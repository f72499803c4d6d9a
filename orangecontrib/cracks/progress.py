"""The one callback through which long jobs report and are cancelled."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any


@dataclass(frozen=True)
class Step:
    """How far a job is. Training adds its loss and, once, a few of its examples."""

    fraction: float
    message: str
    loss: float | None = None
    pictures: tuple[Any, ...] = ()


Progress = Callable[[Step], None]
"""Called often; an exception raised in it cancels the job."""


class StopAndKeep(Exception):
    """Raise it on a step that has a loss to end training with the model as it stands."""


def silent(_step: Step) -> None:
    """Report nothing."""


def part(progress: Progress, start: float, end: float) -> Progress:
    """The callback for a stage that fills the share from `start` to `end` of a job."""
    return lambda step: progress(replace(step, fraction=start + step.fraction * (end - start)))
