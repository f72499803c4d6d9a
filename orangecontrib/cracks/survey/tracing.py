"""What a trace adds to the cracks that it runs over."""

from collections.abc import Sequence
from itertools import chain

import numpy as np
from scipy.spatial import KDTree

from ..measuring.cracks import Crack, Line
from .outlines import (
    ON_THE_LINE,
    SAME_COURSE,
    SHORTEST_REST,
    covered,
    near_lines,
    rest_of,
    stretches,
)

SHORTEST_BRIDGE = 12  # pixels of a trace between two pieces; less is the two courses differing
WIDEST_DETOUR = 32  # pixels beside a crack's edge, by which a trace may stray from it and return


def _known(drawn: Crack, cracks: Sequence[Crack]) -> np.ndarray:
    return covered([drawn], chain(*(crack.lines for crack in cracks)), SAME_COURSE)[0]


def unfound_part(drawn: Crack, cracks: Sequence[Crack]) -> Crack | None:
    """The part of a drawn crack that runs along none of `cracks`, unless that is only a stub."""
    return rest_of(drawn, _known(drawn, cracks))


def _beside(
    trace: Crack, known: np.ndarray, cracks: Sequence[Crack], cut: Sequence[Line]
) -> np.ndarray:
    """Which stations have running beside them a line that the trace also lies on where `known`."""
    lines = [line for crack in cracks for line in crack.lines]
    is_inner = np.concatenate([np.arange(len(line)) % max(len(line) - 1, 1) > 0 for line in lines])
    points, widths = np.vstack(lines), np.concatenate([crack.stations["width"] for crack in cracks])
    distances, nearest = KDTree(points).query(trace.points)
    owners = np.repeat(np.arange(len(lines)), list(map(len, lines)))[nearest]
    is_near = (distances < WIDEST_DETOUR + widths[nearest] / 2) & np.isin(owners, owners[known])
    return is_near & is_inner[nearest] & ~near_lines(points[nearest], cut, ON_THE_LINE)


def bridges(trace: Crack, cracks: Sequence[Crack], cut: Sequence[Line]) -> Crack | None:
    """As `unfound_part`, for a trace that makes one crack of the pieces under it.

    It fills short gaps too. Where it strays from a faint piece and returns, that piece counts
    once, unless it lies along the lines that were `cut` off.
    """
    known = _known(trace, cracks)
    if trace.stations["step"] @ known < SHORTEST_REST:  # it only meets or crosses them
        return rest_of(trace, known)
    first, last = np.flatnonzero(known)[[0, -1]]
    known[first:last] |= _beside(trace, known, cracks, cut)[first:last]
    new = stretches(trace, ~known, SHORTEST_BRIDGE)
    return trace.only(new) if new.any() else None
