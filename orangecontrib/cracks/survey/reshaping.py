"""Cracks as the user has joined, split and shortened them.

A review holds these edits as steps, which name cracks by their place and apply in order.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Final, Literal, NotRequired, TypedDict

import numpy as np
from scipy.spatial import KDTree

from ..measuring.cracks import Crack, Line
from .outlines import NEAR, ON_THE_LINE, POINT_SPACING, SHORTEST_REST, points_along

JOIN: Final = "join"  # the cracks along the lines become one
TRACE: Final = "trace"  # the same along a trace's measured course, which also undoes any cut there
SPLIT: Final = "split"  # the part along the lines becomes a crack of its own
CUT: Final = "cut"  # the part along the lines is dropped
DROPPED = -1
TIP_REACH = 12  # pixels beside a crack's tip, within which a trace continues that crack


class Step(TypedDict):
    action: Literal["join", "trace", "split", "cut"]
    lines: list[Line]
    rest: NotRequired[list[Line]]  # what a split or cut leaves of the crack


@dataclass(frozen=True, eq=False)
class Reshaped(Crack):
    """A crack that the user has changed. Its `parts` are stretches of found or drawn cracks."""

    parts: tuple[Crack, ...] = ()
    is_divided: bool = False  # a split or a cut has left it
    has_chosen_width: bool = False  # the user has placed its widest point


def parts_of(*cracks: Crack) -> list[Crack]:
    """The found and drawn cracks, or stretches of them, of which these cracks are made."""
    return [part for c in cracks for part in (c.parts if isinstance(c, Reshaped) else (c,))]


def is_divided(crack: Crack) -> bool:
    """Whether a split or a cut has left this crack."""
    return isinstance(crack, Reshaped) and crack.is_divided


def is_speck(crack: Crack) -> bool:
    """Whether it has only lone stations, and so no course that a review could accept."""
    return all(len(line) < 2 for line in crack.lines)


def _distances(points: np.ndarray, lines: Sequence[Line]) -> np.ndarray:
    return np.asarray(KDTree(points_along(lines)).query(points)[0])


class _Stations:
    """All stations of a photograph's lines, each labelled with the crack that it now belongs to."""

    def __init__(self, pieces: Sequence[Crack], sure: int, known: Sequence[Crack]) -> None:
        self.pieces, self.counts = pieces, [len(piece.stations) for piece in pieces]
        self.labels = np.repeat(np.arange(len(pieces)), self.counts)
        self.numbers = [piece.number for piece in pieces]  # by label
        self.is_sure, self.is_divided = self.labels < sure, np.zeros(len(self.labels), bool)
        stations = np.concatenate([piece.stations for piece in pieces])
        self.steps, self.halves = stations["step"], stations["width"] / 2
        self.points = np.vstack([piece.points for piece in pieces])
        self.tree = KDTree(self.points)
        self.known = KDTree(np.vstack([self.points, *(crack.points for crack in known)]))

    def _met(self, course: np.ndarray) -> np.ndarray:
        """The stations nearest to a course. That of a rejected crack meets none of a neighbour."""
        distances, nearest = self.tree.query(course)
        is_near = distances < NEAR + self.halves[nearest]
        is_near &= distances < self.known.query(course)[0] + ON_THE_LINE
        met = np.zeros(len(self.labels), bool)
        met[nearest[is_near]] = True
        return met

    def _along(self, course: np.ndarray) -> np.ndarray:
        """All stations of those cracks that a course does more than meet or cross."""
        live, bins = self.labels != DROPPED, len(self.numbers)
        shared, whole = (
            np.bincount(self.labels[chosen], self.steps[chosen], bins)
            for chosen in (live & self._met(course), live)
        )
        enough = np.minimum(whole / 2, min(SHORTEST_REST, (len(course) - 4) * POINT_SPACING / 2))
        return live & ((shared > 0) & (shared >= enough))[self.labels]

    def _continued(self, trace: Crack) -> np.ndarray:
        """All stations of those cracks from whose tips a trace sets out."""
        ends = np.cumsum([len(line) for piece in self.pieces for line in piece.lines])
        is_tip = np.zeros(len(self.labels), bool)
        is_tip[ends - 1] = is_tip[ends[:-1]] = is_tip[0] = True
        changes = np.flatnonzero(np.diff(self.labels))
        is_tip[changes] = is_tip[changes + 1] = True
        tips = np.flatnonzero(is_tip & (self.labels != DROPPED))
        to_end = KDTree(trace.points[[0, -1]]).query(self.points[tips])[0]
        to_course = KDTree(trace.points).query(self.points[tips])[0]
        met = (to_end < SHORTEST_REST) & (to_course < TIP_REACH + self.halves[tips])
        return np.isin(self.labels, self.labels[tips[met]])

    def _label(self, stations: np.ndarray, number: int) -> None:
        self.labels[stations] = len(self.numbers)
        self.numbers.append(number)

    def _join(self, stations: np.ndarray) -> None:
        if len(labels := np.unique(self.labels[stations & self.is_sure])) > 1:
            self._label(stations & self.is_sure, min(self.numbers[label] for label in labels))

    def join(self, lines: list[Line]) -> None:
        self._join(self._along(points_along(lines)))

    def trace(self, trace: Crack) -> None:
        course = points_along(trace.lines)
        if (revived := self._met(course) & (self.labels == DROPPED) & self.is_sure).any():
            self._label(revived, trace.number)
        self._join(self._along(course) | self._continued(trace) | revived)

    def _part(self, step: Step, reach: float) -> np.ndarray:
        """The stations that a split or cut takes."""
        along = self._along(points_along(step["lines"]))
        self.is_divided |= along
        points = self.points[along]
        to_rest = _distances(points, step.get("rest", ()))
        along[along] = _distances(points, step["lines"]) < np.minimum(to_rest, reach)
        return along

    def split(self, step: Step, number: int) -> None:
        part = self._part(step, np.inf)
        for kind in (self.is_sure, ~self.is_sure):
            self._label(part & kind, number)

    def cut(self, step: Step) -> None:
        # Another detector's crack may go on beyond the part that the user saw.
        self.labels[self._part(step, NEAR)] = DROPPED

    def _crack(self, label: int) -> Crack:
        own = self.labels == label
        shares = zip(self.pieces, np.split(own, np.cumsum(self.counts)[:-1]), strict=True)
        parts = [piece.only(kept) for piece, kept in shares if kept.any()]
        if not (divided := bool(self.is_divided[own].any())) and len(parts) == 1:
            return parts[0]
        stations = (Crack.of_pieces(parts) if parts[1:] else parts[0]).stations
        score = max((part.score for part in parts if part.is_found), default=np.nan)
        number = self.numbers[label]
        return Reshaped(stations, score, None, number, parts=tuple(parts), is_divided=divided)

    def cracks(self, kind: np.ndarray) -> list[Crack]:
        labels = np.unique(self.labels[kind & (self.labels != DROPPED)])
        cracks = map(self._crack, labels.tolist())
        return [crack for crack in cracks if not (is_divided(crack) and is_speck(crack))]


def reshaped(
    cracks: Sequence[Crack],
    possible: Sequence[Crack],
    steps: Sequence[Step],
    known: Sequence[Crack],
    number_of: Callable[[list[Line]], int],
) -> tuple[list[Crack], list[Crack]]:
    """The cracks and the possible ones after the steps. Possible ones are never joined.

    `known` holds all that was found or drawn, rejected or not. A joined crack has the lowest of
    its pieces' numbers, and `number_of` gives that of the lines which a split takes off.
    """
    if not steps or not (cracks or possible):
        return list(cracks), list(possible)
    stations = _Stations([*cracks, *possible], len(cracks), known)
    for step in steps:
        if step["action"] == JOIN:
            stations.join(step["lines"])
        elif step["action"] == SPLIT:
            stations.split(step, number_of(step["lines"]))
        elif step["action"] == CUT:
            stations.cut(step)
        elif trace := next((crack for crack in known if crack.drawn_as == step["lines"]), None):
            stations.trace(trace)
    return stations.cracks(stations.is_sure), stations.cracks(~stations.is_sure)
