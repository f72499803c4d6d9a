"""Leaving short cracks off the lists, without making a photograph look better than it is."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from .grading import Graded
from .reshaping import parts_of
from .standards import MM_IN
from .widest import has_chosen_width

PIXELS = "px"


class Shortest(NamedTuple):
    """The length under which a crack is hidden. In "mm" or "in", it needs a scale to apply."""

    length: float
    unit: str  # "mm", "in" or "px"

    def __str__(self) -> str:
        return f"{self.length:g} {self.unit}"

    def hides(self, graded: Graded) -> bool:
        if self.unit == PIXELS:
            return graded.crack.length < self.length
        return graded.surface is not None and graded.length < self.length * MM_IN[self.unit]


def _is_users(graded: Graded) -> bool:
    is_drawn = not all(part.is_found for part in parts_of(graded.crack))
    return is_drawn or graded.gauge is not None or has_chosen_width(graded.crack)


def shown_and_hidden(
    lines: Sequence[Graded], shortest: Shortest | None, noted: Collection[object]
) -> tuple[set[Graded], list[Graded]]:
    """Which of a photograph's lines are listed, and the others in their order.

    The first, which is the worst, always is: it gives the photograph's verdict and band. So are
    those that the user has traced, measured or `noted`.
    """
    short = (graded for graded in lines[1:] if shortest and shortest.hides(graded))
    hidden = [graded for graded in short if not _is_users(graded) and graded not in noted]
    return set(lines).difference(hidden), hidden
