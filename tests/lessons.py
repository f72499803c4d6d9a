"""Outlined and reviewed photographs, and ways to make teaching quick or bad."""

import functools
from dataclasses import replace
from unittest.mock import patch

from scipy import ndimage

from orangecontrib.cracks.survey import edits
from orangecontrib.cracks.synthetic.ivy_wall import ivy_photograph
from orangecontrib.cracks.teaching import fitting, teacher

from .support import cracked, save, scratch, sound
from .surveys import edited

briefly = patch.object(fitting, "STEPS", 2)


def blinded(head):
    """The head with a last bias so low that it finds nothing."""
    last = max(name for name in head.tensors if name.endswith("bias"))
    return replace(head, tensors={**head.tensors, last: head.tensors[last] - 100})


def spoilt():
    """A context in which teaching gives a detector that finds nothing."""
    return patch.object(
        teacher, "fit", lambda start, *_: (replace(start, head=blinded(start.head)), 1)
    )


@functools.cache
def outlined_folder():
    """Four cracked tiles in `images`, with their `masks`."""
    root = scratch()
    for number in range(4):
        save(root / "images" / f"{number}.png", pixels := cracked(number))
        save(root / "masks" / f"{number}.png", pixels[..., 1] < 0.8 * sound(number)[..., 1])
    return root


@functools.cache
def _around_crack(number):
    return ndimage.maximum_filter(ivy_photograph(number)[1], 9)


def is_on_crack(crack, number):
    """Whether a line in this photograph of the ivy wall is its crack, and not its stem."""
    x, y = crack.points.T.astype(int)
    return bool(_around_crack(number)[y, x].mean() > 0.5)


def stems_in(photo, number):
    return [graded.crack for graded in photo.lines if not is_on_crack(graded.crack, number)]


def review_ivy(survey, numbers):
    """The survey of the ivy wall with the stems of these photographs rejected."""
    for number in numbers:
        survey = edited(survey, number, edits.rejecting, stems_in(survey.assessed[number], number))
        survey = edited(survey, number, edits.marking, True)
    return survey
