"""A lesson is a photograph together with a way to get the outlines of its cracks."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..errors import UnreadableImage
from ..imaging.sources import read_bytes

Shape = tuple[int, int]  # a photograph's height and width, in pixels
UNCRACKED, IGNORED, CRACK = 0, 1, 2  # IGNORED is where nobody has said whether there is a crack
FEWEST_LESSONS = 2  # one to learn from, and one to check on


class Outline(NamedTuple):
    """What is known of one photograph."""

    labels: np.ndarray  # UNCRACKED, IGNORED or CRACK for each pixel (row, column), as bytes
    refused: np.ndarray = np.empty((0, 2))  # points (x, y) on false cracks that a review rejected


@dataclass(frozen=True)
class Lesson:
    """One outlined photograph. Nothing is read until it is needed.

    Both functions raise `UnreadableImage` if their file cannot be used.
    """

    name: str
    path: str
    outline: Callable[[Shape], Outline]
    read: Callable[[str], bytes] = read_bytes
    outline_files: tuple[Path, ...] = ()
    priority: int = 0  # if there is no time for all, those with the greatest are read


def check_size(what: str, found: Sequence[int], shape: Shape) -> None:
    """Raises `UnreadableImage` unless the height and width `found` in `what` are `shape`."""
    if tuple(found) != shape:
        sizes = (f"{width} × {height}" for height, width in (found, shape))
        raise UnreadableImage("{} is for {} pixels, but it has {}".format(what, *sizes))
