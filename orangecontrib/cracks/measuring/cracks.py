"""A measured crack. Places are (x, y) in pixels from the upright photograph's top left."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Final

import numpy as np

# A station is a place on a crack's centre line: the length of crack that it stands for (step),
# the width there, the range that holds the true width, and its line (0, or a branch's number).
STATION = np.dtype([(name, "f4") for name in ("x", "y", "step", "width", "low", "high", "line")])
LONGEST_STEP = 12  # pixels; stations further apart have a gap between them
NEVER_WIDEST = 0.99  # times the usual width, for a place where none could be measured
CRACK: Final = "crack"  # the kind of defect
Line = list[list[int]]  # corners, each x and y


def in_box(points: np.ndarray, box: Sequence[float]) -> np.ndarray:
    """Which points (x, y) lie in a box of left, top, right and bottom."""
    return np.asarray(((points >= box[:2]) & (points <= box[2:])).all(1))


@dataclass(frozen=True, eq=False)
class Crack:
    """Sizes are in the stations' unit: pixels, or millimetres after `Scale.on_surface`."""

    stations: np.ndarray
    score: float  # the detector's; NaN where the user supplied the crack
    drawn_as: list[Line] | None = None  # the lines in the review, if so
    number: int = 0  # within its photograph, from 1; a survey gives it
    kind: str = CRACK

    @property
    def is_found(self) -> bool:
        """Whether the detector found it, and not the user."""
        return not np.isnan(self.score)

    @classmethod
    def of_pieces(cls, pieces: Sequence["Crack"]) -> "Crack":
        """One crack whose main line is theirs together. The gaps between them add no length."""
        stations, branches = [piece.stations.copy() for piece in pieces], 0
        for own, piece in zip(stations, pieces, strict=True):
            own["line"][own["line"] > 0] += branches
            branches += int(piece.stations["line"].max())
        whole = np.concatenate(stations)
        known = np.isfinite(whole["high"])
        if known.mean() > 0.5:  # a piece too faint to measure must not hide the others' width
            for name in ("width", "high"):
                whole[name][~known] = NEVER_WIDEST * np.median(whole[name][known])
        return cls(whole, max(piece.score for piece in pieces))

    def only(self, kept: np.ndarray) -> "Crack":
        """The same crack, with only the stations for which `kept` is true."""
        return self if kept.all() else replace(self, stations=self.stations[kept])

    @property
    def points(self) -> np.ndarray:
        """A row (x, y) for each station."""
        return np.column_stack([self.stations["x"], self.stations["y"]])

    @property
    def lines(self) -> list[np.ndarray]:
        """`points`, split at each gap and at each new branch."""
        jumps = np.linalg.norm(np.diff(self.points, axis=0), axis=1) > LONGEST_STEP
        return np.split(
            self.points, np.flatnonzero(jumps | (np.diff(self.stations["line"]) != 0)) + 1
        )

    @cached_property
    def length(self) -> float:
        """The length along its path, branches included."""
        return float(self.stations["step"].sum(dtype=float))

    @property
    def branches(self) -> int:
        """The number of lines that leave its main line."""
        return len(np.unique(self.stations["line"])) - 1

    @cached_property
    def area(self) -> float:
        """The sum of width times length over its stations, in the unit squared."""
        return float(self.stations["step"] @ self.stations["width"])

    @property
    def mean_width(self) -> float:
        """Its area divided by its length."""
        return self.area / self.length

    @property
    def is_measurable(self) -> bool:
        """Whether its edges could be seen, so that it has a width."""
        return self.width_range[1] < np.inf

    @cached_property
    def _widest(self) -> np.void:
        return self.stations[self.stations["width"].argmax()]

    @property
    def max_width(self) -> float:
        """Its greatest width, which leaves out forks, ends and blowholes."""
        return float(self._widest["width"])

    @property
    def widest_point(self) -> tuple[float, float]:
        """The place (x, y) of `max_width`."""
        return float(self._widest["x"]), float(self._widest["y"])

    @property
    def width_range(self) -> tuple[float, float]:
        """The least and the most that its greatest width may be; the most is infinite if unseen."""
        return float(self.stations["low"].max()), float(self.stations["high"].max())

    @property
    def centre(self) -> tuple[float, float]:
        """The mean place (x, y) of its centre line."""
        x, y = np.average(self.points, 0, self.stations["step"]).tolist()
        return x, y

    @property
    def orientation(self) -> float:
        """Its main direction, in degrees anticlockwise from the horizontal, from 0 to 180."""
        x, y = (self.points - self.centre).T
        return float(np.degrees(np.arctan2(-2 * x @ y, x @ x - y @ y) / 2) % 180)
