"""Widths that the user has read on site, and which part of a crack each one speaks for."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from .cracks import Crack, Line
from .outlines import NEAR, SHORTEST_REST, covered

WIDER_BY, WIDER_TIMES = 0.4, 1.15  # pixels, or a factor: more than measuring errs by


class Reading(NamedTuple):
    """A review keeps it as a list."""

    x: int
    y: int
    millimetres: float
    lines: Sequence[Line] = ()  # the crack as it was then; version 0.2 did not keep it


def readings_on(cracks: Sequence[Crack], gauges: Sequence[Sequence[Any]]) -> list[list[Reading]]:
    """For each crack, the readings taken on it. A reading belongs to one crack at most."""
    taken: list[list[Reading]] = [[] for _ in cracks]
    for reading in (Reading(*gauge) for gauge in gauges if cracks):
        away = [np.linalg.norm(crack.points - reading[:2], axis=1) for crack in cracks]
        nearest = int(np.argmin([distances.min() for distances in away]))
        if (away[nearest] < NEAR + cracks[nearest].stations["width"] / 2).any():
            taken[nearest].append(reading)
    return taken


def unread_part(crack: Crack, readings: Sequence[Reading]) -> Crack | None:
    """What the readings do not speak for, such as another crack that has since been joined on."""
    if not readings:
        return crack
    widths = crack.stations["width"]
    unread, wider = np.ones((2, len(widths)), bool)
    for reading in readings:
        there = widths[np.linalg.norm(crack.points - reading[:2], axis=1).argmin()]
        over = widths > max(there + WIDER_BY, there * WIDER_TIMES)
        unread &= ~covered([crack], reading.lines)[0] if reading.lines else over
        wider &= over
    rest = crack.only(unread)
    return rest if (unread & wider).any() or rest.length >= SHORTEST_REST else None
