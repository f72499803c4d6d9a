"""A measured crack, in pixels of the upright photograph."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

# A place on a crack: the length that it stands for, and the width there with its range.
STATION = np.dtype([(name, "f4") for name in ("x", "y", "step", "width", "low", "high", "line")])
LONGEST_STEP = 12
Line = list[list[int]]  # corners, each x and y


def in_box(points: np.ndarray, box: Sequence[float]) -> np.ndarray:
    """Which points (x, y) lie in a box of left, top, right and bottom."""
    return np.asarray(((points >= box[:2]) & (points <= box[2:])).all(1))


@dataclass(frozen=True, eq=False)
class Crack:
    stations: np.ndarray
    score: float  # the detector's; NaN where the user supplied the crack
    drawn_as: list[Line] | None = None  # the lines in the review, if so

    @property
    def is_found(self) -> bool:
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
                whole[name][~known] = 0.99 * np.median(whole[name][known])
        return cls(whole, max(piece.score for piece in pieces))

    def only(self, kept: np.ndarray) -> "Crack":
        return self if kept.all() else replace(self, stations=self.stations[kept])

    @property
    def points(self) -> np.ndarray:
        return np.column_stack([self.stations["x"], self.stations["y"]])

    @property
    def lines(self) -> list[np.ndarray]:
        """Unbroken runs of points."""
        jumps = np.linalg.norm(np.diff(self.points, axis=0), axis=1) > LONGEST_STEP
        return np.split(
            self.points, np.flatnonzero(jumps | (np.diff(self.stations["line"]) != 0)) + 1
        )

    @cached_property
    def length(self) -> float:
        """Along its path, branches included."""
        return float(self.stations["step"].sum(dtype=float))

    @property
    def branches(self) -> int:
        return len(np.unique(self.stations["line"])) - 1

    @cached_property
    def area(self) -> float:
        return float(self.stations["step"] @ self.stations["width"])

    @property
    def mean_width(self) -> float:
        return self.area / self.length

    @cached_property
    def _widest(self) -> np.void:
        return self.stations[self.stations["width"].argmax()]

    @property
    def max_width(self) -> float:
        return float(self._widest["width"])

    @property
    def widest_point(self) -> tuple[float, float]:
        return float(self._widest["x"]), float(self._widest["y"])

    @property
    def width_range(self) -> tuple[float, float]:
        """Where the true greatest width lies; up to infinity if nothing could be seen."""
        return float(self.stations["low"].max()), float(self.stations["high"].max())

    @property
    def centre(self) -> tuple[float, float]:
        x, y = np.average(self.points, 0, self.stations["step"]).tolist()
        return x, y

    @property
    def orientation(self) -> float:
        """Degrees anticlockwise from the horizontal, from 0 to 180."""
        x, y = (self.points - self.centre).T
        return float(np.degrees(np.arctan2(-2 * x @ y, x @ x - y @ y) / 2) % 180)
