"""What the user says about two photographs: that they match at some points, or not at all."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, TypedDict

import numpy as np

from ..registration.overlaps import Overlap
from ..survey.assessment import Assessment

FEWEST_POINTS = 2
LEAST_SPAN = 20  # pixels between the points; nearer ones give no direction


class Tie(TypedDict):
    """Workflows store these fields."""

    first: str  # the photographs' pixel hashes
    second: str
    points: list[list[float]]  # x and y in the first, then in the second; none keeps them apart


class Ties(NamedTuple):
    overlaps: list[Overlap]
    refused: set[tuple[int, int]]  # the lower place first

    @property
    def settled(self) -> set[tuple[int, int]]:
        """The pairs that are not to be matched automatically."""
        return self.refused | {_pair(each.first, each.second) for each in self.overlaps}


def _pair(one: int, other: int) -> tuple[int, int]:
    return min(one, other), max(one, other)


def is_enough(points: Sequence[Sequence[float]]) -> bool:
    """Whether these points of a tie fix a turn and a size."""
    if len(points) < FEWEST_POINTS:
        return False
    return bool(np.ptp(np.reshape(points, (-1, 2, 2)), axis=0).max(1).min() >= LEAST_SPAN)


def _placed(
    ties: Sequence[Tie], firsts: Mapping[int, Assessment], seconds: Mapping[int, Assessment]
) -> Iterator[tuple[int, int, Tie]]:
    ours, theirs = ({p.hash: n for n, p in side.items()} for side in (firsts, seconds))
    for tie in ties:
        if tie["first"] in ours and tie["second"] in theirs:
            yield ours[tie["first"]], theirs[tie["second"]], tie


def ties_between(
    ties: Sequence[Tie], firsts: Mapping[int, Assessment], seconds: Mapping[int, Assessment]
) -> Ties:
    """Those ties that lead from one of `firsts` to one of `seconds`. A pair's last one holds."""
    last = {_pair(a, b): (a, b, tie) for a, b, tie in _placed(ties, firsts, seconds) if a != b}
    overlaps = [
        Overlap(a, b, *np.hsplit(np.array(tie["points"], float), 2), by_hand=True)  # type: ignore[misc]
        for a, b, tie in last.values()
        if is_enough(tie["points"])
    ]
    return Ties(overlaps, {pair for pair, (_, _, tie) in last.items() if not tie["points"]})
