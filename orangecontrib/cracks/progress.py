"""The one callback through which long jobs report and are cancelled."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any


@dataclass(frozen=True)
class Step:
    """One report of a job's progress. `fraction` is the share done, from 0 to 1.

    Training also reports its `loss`, and once a few example `pictures` as RGB arrays.
    """

    fraction: float
    message: str
    loss: float | None = None
    pictures: tuple[Any, ...] = ()


Progress = Callable[[Step], None]
"""A callback that a job calls often. An exception raised in it cancels the job."""


class StopAndKeep(Exception):
    """Ends training early and keeps the model as it stands.

    Raise it from the progress callback, on a step that has a loss.
    """


def silent(_step: Step) -> None:
    """Report nothing."""


def part(progress: Progress, start: float, end: float) -> Progress:
    """A callback for one stage of a job, which maps the stage's 0 to 1 onto `start` to `end`."""
    return lambda step: progress(replace(step, fraction=start + step.fraction * (end - start)))


def worded(progress: Progress, message: str) -> Progress:
    """A callback that reports every step with this message."""
    return lambda step: progress(replace(step, message=message))
