"""A change's two photographs, laid over each other."""

from typing import NamedTuple

import cv2
import numpy as np

from ..imaging.homographies import shifting
from ..imaging.reading import decode
from ..survey.document import Survey
from ..survey.locating import content_of
from .comparing import Change, Changes

PAPER = (235, 235, 235)  # where the other photograph does not reach


class Pair(NamedTuple):
    """RGB pictures of one size. One is None if its visit does not show the place."""

    earlier: np.ndarray | None
    later: np.ndarray | None


def surveys_of(changes: Changes, change: Change) -> tuple[Survey, Survey]:
    """The survey that holds the change's `stretch`, and the other one."""
    return (changes.later, changes.earlier) if change.later else (changes.earlier, changes.later)


def pair_of(changes: Changes, change: Change, box: tuple[int, ...] | None = None) -> Pair:
    """Both visits' pictures, in the pixels of the stretch's photograph. Raises `UnreadableImage`.

    `box` is the left, top, right and bottom of the part that is wanted.
    """
    (ours, theirs), way, other = surveys_of(changes, change), change.stretch.way, None
    own = decode(content_of(ours, change.stretch.photo))
    left, top, right, bottom = box or (0, 0, *own.shape[1::-1])
    if way is not None:
        pixels = decode(content_of(theirs, way.second))
        if way.zoom > 1.5:
            pixels = cv2.GaussianBlur(pixels, (0, 0), 0.35 * way.zoom)
        size, flags = (right - left, bottom - top), cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        matrix = way.matrix @ shifting(left, top)
        other = cv2.warpPerspective(pixels, matrix, size, None, flags, cv2.BORDER_CONSTANT, PAPER)
    own = own[top:bottom, left:right]
    return Pair(other, own) if change.later else Pair(own, other)
