"""Widths that the user has read on site, and which part of a crack each applies to."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..measuring.cracks import Crack, Line
from .outlines import NEAR, SHORTEST_REST, covered, nearest_crack, points_along, runs_along
from .review import Review

# Pixels and a factor, beyond which a stretch is clearly wider than a reading's place.
WIDER, FAR_WIDER = (0.4, 1.15), (1.5, 2.0)


class Reading(NamedTuple):
    """A gauge reading at a pixel (x, y). A review holds the first four fields as a list."""

    x: int
    y: int
    millimetres: float
    lines: Sequence[Line] = ()  # the crack as it was then
    guessed: bool = False  # version 0.2 kept no lines, so these are of a crack accepted there


def readings_of(review: Review) -> list[Reading]:
    """A reading for each of the review's `gauges`."""

    def with_lines(reading: Reading) -> Reading:
        for lines in () if reading.lines else (*review.confirmed, *review.traced):
            if np.linalg.norm(points_along(lines) - reading[:2], axis=1).min() < NEAR:
                return reading._replace(lines=lines, guessed=True)
        return reading

    return [with_lines(Reading(*gauge)) for gauge in review.gauges]


def readings_on(cracks: Sequence[Crack], readings: Sequence[Reading]) -> list[list[Reading]]:
    """For each crack, the readings taken on it, or on a crack of which it is now a piece."""
    taken: list[list[Reading]] = [[] for _ in cracks]
    for reading in readings if cracks else ():
        there = nearest_crack(cracks, reading[:2], NEAR)
        for number, along in enumerate(covered(cracks, reading.lines)):
            if number == there or runs_along(cracks[number], along):
                taken[number].append(reading)
    return taken


def ungauged_part(crack: Crack, readings: Sequence[Reading]) -> Crack | None:
    """The part to which no reading applies, such as another crack that was since joined on."""
    if not readings:
        return crack
    widths = crack.stations["width"]
    ungauged, wider = np.ones((2, len(widths)), bool)
    for reading in readings:
        there = widths[np.linalg.norm(crack.points - reading[:2], axis=1).argmin()]
        over, far = (widths > max(there + by, there * times) for by, times in (WIDER, FAR_WIDER))
        off = ~covered([crack], reading.lines)[0] if reading.lines else over
        ungauged &= off | (far & reading.guessed)
        wider &= over
    rest = crack.only(ungauged)
    return rest if (ungauged & wider).any() or rest.length >= SHORTEST_REST else None
