"""Widest points that the user has placed, such as beside a blowhole that was taken for one."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypedDict

import numpy as np

from ..measuring.cracks import NEVER_WIDEST, Crack, Line
from .outlines import SAME_COURSE, covered, nearest_crack
from .reshaping import Reshaped


class Widest(TypedDict):
    """A width that was measured at a pixel (x, y). It and its range are in pixels."""

    x: int
    y: int
    width: float
    low: float
    high: float
    lines: list[Line]  # the crack as it was then


def holder_of(choice: Widest, cracks: Sequence[Crack]) -> int | None:
    """The place in `cracks` of the one on which the point lies, if it still lies on any."""
    return nearest_crack(cracks, (choice["x"], choice["y"]), SAME_COURSE)


def _with_widest(crack: Crack, choices: Sequence[Widest]) -> Crack:
    """No stretch that the user saw is wider than its chosen point. Of two, the wider holds."""
    stations = crack.stations.copy()
    for choice in sorted(choices, key=lambda choice: choice["width"]):
        (seen,) = covered([crack], choice["lines"])
        capped, below = crack.stations[seen], NEVER_WIDEST * choice["width"]
        is_known = np.isfinite(capped["high"])
        capped["width"] = np.where(is_known, np.minimum(capped["width"], below), below)
        capped["low"] = np.minimum(capped["low"], choice["low"])
        capped["high"] = np.minimum(capped["high"], choice["high"])
        stations[seen] = capped
        there = np.linalg.norm(crack.points - (choice["x"], choice["y"]), axis=1).argmin()
        for name in ("width", "low", "high"):
            stations[name][there] = choice[name]  # type: ignore[literal-required]
    if isinstance(crack, Reshaped):
        return replace(crack, stations=stations, has_chosen_width=True)
    return Reshaped(stations, crack.score, None, crack.number, crack.kind, (crack,), False, True)


def with_widest(cracks: Sequence[Crack], choices: Sequence[Widest]) -> list[Crack]:
    """The cracks, each with the greatest width that was measured at its chosen point."""
    own: dict[int | None, list[Widest]] = {}
    for choice in choices:
        own.setdefault(holder_of(choice, cracks), []).append(choice)
    return [_with_widest(crack, own[n]) if n in own else crack for n, crack in enumerate(cracks)]


def has_chosen_width(crack: Crack) -> bool:
    """Whether the user has placed this crack's widest point."""
    return isinstance(crack, Reshaped) and crack.has_chosen_width
